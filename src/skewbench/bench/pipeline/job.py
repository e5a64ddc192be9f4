"""Call a step with a command's arguments, and send its output to its log."""

import logging
import os
import sys
import traceback
import warnings
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO, get_args, get_origin, get_type_hints

from skewbench.errors import SkewbenchError

# A fork is safe only in a process without threads, so no library may start its own.
ONE_THREAD = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")},
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}
_ERROR = "Error: "


@cache
def find_step(name: str) -> Callable[..., None]:
    os.environ.update(ONE_THREAD)
    return getattr(import_module(f"skewbench.bench.pipeline.steps.{name}"), name)


def arguments(step: Callable[..., None], words: list[str]) -> dict[str, Any]:
    """Each `--name` takes the words up to the next, as the type that the step declares."""
    types = get_type_hints(step)
    given: dict[str, list[str]] = {}
    for word in words:
        if word.startswith("--") and word[2:] in types:
            values = given[word[2:]] = []
        else:
            values.append(word)
    return {name: _parsed(types[name], values) for name, values in given.items()}


def _parsed(kind: Any, words: list[str]) -> Any:
    if get_origin(kind) is list:
        return [_parsed(get_args(kind)[0], [word]) for word in words]
    if type(None) in get_args(kind):
        return _parsed(get_args(kind)[0], words) if words else None
    (word,) = words
    return getattr(kind, "model_validate_json", kind)(word)


def run_step(name: str, words: list[str], log: str) -> int:
    """Return the exit code. After a failure the log's last line gives the cause."""
    with Path(log).open("a") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    ours = logging.getLogger("skewbench")  # of other libraries, only warnings are shown
    ours.addHandler(logging.StreamHandler())
    ours.setLevel(logging.INFO)
    warnings.formatwarning = _one_line
    try:
        step = find_step(name)
        step(**arguments(step, words))
    except Exception as error:
        sys.stdout.flush()
        text = " ".join(str(error).split())
        if not isinstance(error, SkewbenchError):
            traceback.print_exc()
            text = f"{type(error).__name__}: {text}"
        print(_ERROR + text, file=sys.stderr)
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def _one_line(message: Any, category: type[Warning], *_: Any, **__: Any) -> str:
    """A log's last line is shown as progress, so a warning must not end in a line of code."""
    return f"{category.__name__}: {' '.join(str(message).split())}\n"


def terminal() -> TextIO:
    """Where errors go before `run_step` redirects them."""
    return os.fdopen(os.dup(2), "w", buffering=1)


def last_line(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() or ["running"]
    return "".join(c if c.isprintable() else " " for c in lines[-1])


def cause(log: Path) -> str | None:
    """Why a step failed; None if it did not, or was killed."""
    line = last_line(log)
    return line.removeprefix(_ERROR) if line.startswith(_ERROR) else None
