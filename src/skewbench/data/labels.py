"""A label column as classes.

Spellings meet as those of categories do. Also, a final full stop does not count, 1.0 is 1, and yes,
Y, true and 1 are one class, unless the labels are three letters such as T, F and N. A column with
more different values than half its rows is refused as an identifier.
"""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skewbench.data.words import NO, YES, category, counted, kept_apart, quoted, tidy
from skewbench.errors import SkewbenchError, unknown

MOST_CLASSES = 100
MOST_NUMBERS, MOST_FRACTIONS = 30, 10  # as labels; more are taken for a quantity


@dataclass(frozen=True)
class Labels:
    y: np.ndarray  # -1 where the label is missing
    names: tuple[str, ...]
    notes: list[str]


def read_labels(
    column: pd.Series, positive: str | None, negative: str | None, *, are_codes: bool = False
) -> Labels:
    """Name one class to set it against the rest. Of two, the rarer is otherwise positive.

    More than two are sorted. Unless they `are_codes`, many different numbers are refused.
    """
    codes, distinct = pd.factorize(column)
    spellings = [tidy(str(value)) for value in distinct]
    counts = np.bincount(codes[codes >= 0])
    written: Counter[str] = Counter()
    for spelling, count in zip(spellings, counts.tolist(), strict=True):
        written[_plain(spelling)] += count
    are_answers = set(map(category, written)) <= {*YES, *NO}
    apart = [] if are_answers else kept_apart(written)
    keys = _keys(spellings, apart)
    sizes: Counter[str] = Counter()
    names: dict[str, str] = {}
    for index in np.argsort(-counts, kind="stable"):  # the commonest spelling names a class
        sizes[keys[index]] += int(counts[index])
        names.setdefault(keys[index], _without_decimals(spellings[index]))
    missing, merged, notes = int((codes < 0).sum()), len(spellings) - len(sizes), []
    if len(sizes) < 2:
        content = f"only {quoted(*names.values())}" if sizes else "no labels"
        remedy = "Fill in the blank labels." if missing and sizes else "Check --target."
        raise SkewbenchError(
            f"Column {column.name!r} holds {content}; two classes are needed. {remedy}"
        )

    shown = ", ".join(f"{quoted(names[key])} ({size:,})" for key, size in sizes.most_common(8))
    tidied = [f"Merged {counted(merged, 'other spelling')} of the labels."] if merged else []
    tidied += [f"Left out {counted(missing, 'row')} with a missing label."] if missing else []
    if (wanted := negative or positive) is not None:
        single = _find(wanted, spellings, keys, names, apart)
    elif len(sizes) > 2:
        order = _many(str(column.name), names, sizes.total(), shown, are_codes)
        places = np.array([*map(order.index, keys), -1], dtype=np.int8)
        return Labels(places[codes], tuple(names[key] for key in order), tidied)
    else:
        single = max(sizes, key=lambda key: (-sizes[key], key in (*YES, "positive"), key))
        even = len(set(sizes.values())) == 1
        reason = "though both are equally common" if even else "the rarer one"
        notes.append(f"The positive class is {names[single]!r}, {reason}.")
    others = [names[key] for key in sizes if key != single]
    pair = others[0] if len(others) == 1 else f"not {names[single]}", names[single]

    if len(others) > 1:
        notes.append(f"{names[single]!r} is set against the rest of: {shown}.")
    y = np.array([*((key == single) != bool(negative) for key in keys), -1], dtype=np.int8)
    return Labels(y[codes], pair[::-1] if negative else pair, notes + tidied)


def _many(column: str, names: dict[str, str], rows: int, shown: str, are_codes: bool) -> list[str]:
    """The classes' keys in order, which for numbers is by value."""
    texts, count = pd.Series(names), len(names)
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
    most = MOST_FRACTIONS if (numbers % 1 > 0).any() else MOST_NUMBERS
    remedy = "Check --target, or set one class against the rest with --positive."
    if numbers.notna().all() and count > most and not are_codes:
        problem = "so it looks continuous or like an identifier"
        remedy = f"Check --target, cut it into classes, or give --kind {column}=categorical."
    elif count > max(rows / 2, MOST_FRACTIONS):
        problem = "so it looks like an identifier"
    elif count > MOST_CLASSES:
        problem = f"and the limit is {MOST_CLASSES} classes"
    else:
        return list((numbers if numbers.notna().all() else texts).sort_values().index)
    raise SkewbenchError(
        f"Column {column!r} has {count:,} different values in {rows:,} rows, {problem}: {shown}, "
        f"... {remedy}"
    )


def known_labels(column: pd.Series, names: tuple[str, ...]) -> np.ndarray:
    """Later rows' labels as places in the training file's `names`, with -1 for a missing one."""
    codes, distinct = pd.factorize(column)
    apart = [key for key, count in Counter(map(category, names)).items() if count > 1]
    keys = _keys([*names, *(tidy(str(value)) for value in distinct)], apart)
    alone = 1 if names[0] == f"not {names[1]}" else 0 if names[1] == f"not {names[0]}" else None
    known, places = keys[: len(names)], []
    for key, value in zip(keys[len(names) :], distinct, strict=True):
        if key not in known and (alone is None or len(names) > 2):
            raise unknown(f"label in column {column.name!r}", str(value), names)
        places.append(keys.index(key) if key in known else 1 - (alone or 0))
    return np.array([*places, -1])[codes]


def _without_decimals(spelling: str) -> str:
    """
    >>> _without_decimals("1.0"), _without_decimals("-1.000e+00"), _without_decimals("1.5")
    ('1', '-1', '1.5')
    """
    whole = re.fullmatch(r"([-+]?\d+)\.0+(?:[eE][-+]?0+)?", spelling)
    return whole[1] if whole else spelling


def _plain(spelling: str) -> str:
    return _without_decimals(spelling).removesuffix(".") or spelling


def _key(spelling: str, apart: list[str]) -> str:
    plain = _plain(spelling)
    return plain if category(plain) in apart else category(plain)


def _keys(spellings: list[str], apart: list[str]) -> list[str]:
    keys = [_key(spelling, apart) for spelling in spellings]
    are_three_letters = len(set(keys)) == 3 and set(keys) < set("yntf")  # T, F and N are 3 classes
    if set(keys) <= {*YES, *NO} and len(set(keys)) > 2 and not are_three_letters:
        return ["yes" if key in YES else "no" for key in keys]
    return keys


def _find(
    wanted: str, spellings: list[str], keys: list[str], names: dict[str, str], apart: list[str]
) -> str:
    key = _key(tidy(wanted), apart)
    by_spelling = {_key(text, apart): own for text, own in zip(spellings, keys, strict=True)}
    if key in by_spelling:
        return by_spelling[key]
    for answers in (YES, NO):  # YAML turns `yes` into true
        if key in answers and len(same := set(answers) & set(names)) == 1 and len(names) == 2:
            return same.pop()
    raise unknown("label", wanted, names.values())
