"""Errors whose message is meant for the user and is shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class SkewbenchError(ValueError):
    """Bad input. The message names the cause and the remedy, on one line."""


class Unavailable(SkewbenchError):
    """A data set cannot be had at present."""


class NotApplicable(SkewbenchError):
    """A method cannot work with this data, classifier or metric."""


def unknown(kind: str, name: str, known: Iterable[str]) -> SkewbenchError:
    """Build the error for a misspelt name, with the nearest match or else the choices."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(name.lower(), by_lower_case, n=1):
        return SkewbenchError(f"Unknown {kind} {name!r}. Did you mean {by_lower_case[near[0]]!r}?")
    shown = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return SkewbenchError(f"Unknown {kind} {name!r}. Choose from: {shown}.")


def needed(package: str) -> Any:
    """Import a package that not every installation has, or say what to install."""
    try:
        return import_module(package)
    except ModuleNotFoundError as error:
        raise SkewbenchError(
            f"This needs the package {error.name}. Install skewbench with its extra `field`."
        ) from error


def printable(text: str) -> str:
    r"""Spell out the characters that a terminal would obey.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
