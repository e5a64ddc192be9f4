"""A label column as two classes."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skewbench.data.words import NO, YES, category, counted, quoted, tidy
from skewbench.errors import SkewbenchError, unknown


@dataclass(frozen=True)
class Labels:
    y: np.ndarray  # -1 where the label is missing
    names: tuple[str, str]
    notes: list[str]


def read_labels(column: pd.Series, positive: str | None, negative: str | None) -> Labels:
    """Name one class to set it against the rest. Of two, the rarer is otherwise positive."""
    codes, distinct = pd.factorize(column)
    spellings = [tidy(str(value)) for value in distinct]
    keys, counts = _keys(spellings), np.bincount(codes[codes >= 0])
    sizes: Counter[str] = Counter()
    names: dict[str, str] = {}
    for index in np.argsort(-counts, kind="stable"):  # the commonest spelling names a class
        sizes[keys[index]] += int(counts[index])
        names.setdefault(keys[index], _without_decimals(spellings[index]))
    missing, notes = int((codes < 0).sum()), []
    if len(sizes) < 2:
        content = f"only {quoted(*names.values())}" if sizes else "no labels"
        remedy = "Fill in the blank labels." if missing and sizes else "Check --target."
        raise SkewbenchError(
            f"Column {column.name!r} holds {content}; two classes are needed. {remedy}"
        )

    shown = ", ".join(f"{quoted(names[key])} ({size:,})" for key, size in sizes.most_common(8))
    if (wanted := negative or positive) is not None:
        single = _find(wanted, spellings, keys, names)
    elif len(sizes) > 2:
        more = ", ..." if len(sizes) > 8 else ""
        raise SkewbenchError(
            f"Column {column.name!r} has {len(sizes):,} classes: {shown}{more}. "
            "Choose one to set against the rest with --positive, or check --target."
        )
    else:
        single = max(sizes, key=lambda key: (-sizes[key], key in (*YES, "positive"), key))
        even = len(set(sizes.values())) == 1
        reason = "though both are equally common" if even else "the rarer one"
        notes.append(f"The positive class is {names[single]!r}, {reason}.")
    others = [names[key] for key in sizes if key != single]
    pair = others[0] if len(others) == 1 else f"not {names[single]}", names[single]

    if len(others) > 1:
        notes.append(f"{names[single]!r} is set against the rest of: {shown}.")
    if merged := len(spellings) - len(sizes):
        notes.append(f"Merged {counted(merged, 'other spelling')} of the labels.")
    if missing:
        notes.append(f"Left out {counted(missing, 'row')} with a missing label.")
    y = np.array([*((key == single) != bool(negative) for key in keys), -1], dtype=np.int8)
    return Labels(y[codes], pair[::-1] if negative else pair, notes)


def known_labels(column: pd.Series, names: tuple[str, str]) -> np.ndarray:
    """Later rows' labels as places in the training file's `names`, with -1 for a missing one."""
    codes, distinct = pd.factorize(column)
    keys = _keys([*names, *(tidy(str(value)) for value in distinct)])
    alone = 1 if names[0] == f"not {names[1]}" else 0 if names[1] == f"not {names[0]}" else None
    places = []
    for key, value in zip(keys[2:], distinct, strict=True):
        if key not in keys[:2] and alone is None:
            raise unknown(f"label in column {column.name!r}", str(value), names)
        places.append(keys.index(key) if key in keys[:2] else 1 - (alone or 0))
    return np.array([*places, -1])[codes]


def _without_decimals(spelling: str) -> str:
    """
    >>> _without_decimals("1.0"), _without_decimals("-1.000e+00"), _without_decimals("1.5")
    ('1', '-1', '1.5')
    """
    whole = re.fullmatch(r"([-+]?\d+)\.0+(?:[eE][-+]?0+)?", spelling)
    return whole[1] if whole else spelling


def _key(spelling: str) -> str:
    return category(_without_decimals(spelling).removesuffix(".") or spelling)


def _keys(spellings: list[str]) -> list[str]:
    keys = list(map(_key, spellings))
    if set(keys) <= {*YES, *NO} and len(set(keys)) > 2:
        return ["yes" if key in YES else "no" for key in keys]
    return keys


def _find(wanted: str, spellings: list[str], keys: list[str], names: dict[str, str]) -> str:
    key = _key(tidy(wanted))
    by_spelling = dict(zip(map(_key, spellings), keys, strict=True))
    if key in by_spelling:
        return by_spelling[key]
    for answers in (YES, NO):  # YAML turns `yes` into true
        if key in answers and len(same := set(answers) & set(names)) == 1 and len(names) == 2:
            return same.pop()
    raise unknown("label", wanted, names.values())
