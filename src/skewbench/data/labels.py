"""The target column as two classes."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from skewbench.data.files.cells import Cells
from skewbench.data.files.habits import Habits
from skewbench.data.words import NO, YES, category, counted, quoted, tidy
from skewbench.errors import SkewbenchError, unknown

MIN_CLASS_ROWS = 5  # one for each fold


@dataclass(frozen=True)
class Labels:
    y: np.ndarray  # -1 where the label is missing
    names: tuple[str, str]


def read_labels(column: str, habits: Habits) -> Labels:
    table, wanted = habits.table, habits.options.positive
    cells = Cells.of(table, column)
    meant = {*cells.meant_words(), tidy(wanted or "").lower()} - {""}
    cells = cells.without((habits.missing - meant) | habits.given_missing)
    spellings = cells.values.to_pylist()
    keys = _keys(spellings)

    sizes: Counter[str] = Counter()
    names: dict[str, str] = {}
    for index in np.argsort(-cells.counts, kind="stable"):  # the commonest spelling names a class
        sizes[keys[index]] += int(cells.counts[index])
        names.setdefault(keys[index], _without_decimals(spellings[index]))
    missing = int((cells.codes < 0).sum())
    if len(sizes) < 2:
        content = f"only {quoted(*names.values())}" if sizes else "no labels"
        remedy = "Fill in the blank labels." if missing and sizes else "Check --target."
        raise SkewbenchError(f"Column {column!r} holds {content}; two classes are needed. {remedy}")

    shown = ", ".join(f"{quoted(names[key])} ({size:,})" for key, size in sizes.most_common(8))
    if wanted is not None:
        positive = _find(wanted, spellings, keys, names)
    elif len(sizes) > 2:
        raise SkewbenchError(
            f"Column {column!r} has {len(sizes):,} classes: {shown}{(', ...' if len(sizes) > 8 else '')}. "
            "Choose one to set against the rest with --positive, or check --target."
        )
    else:
        positive = _default(sizes, names, habits)
    others = [names[key] for key in sizes if key != positive]
    negative = others[0] if len(others) == 1 else f"not {names[positive]}"

    positives = sizes[positive]
    if min(positives, sizes.total() - positives) < MIN_CLASS_ROWS:
        raise SkewbenchError(
            f"Too few rows to evaluate: {positives:,} positive ({quoted(names[positive])}) and "
            f"{sizes.total() - positives:,} negative ({quoted(negative)}). "
            f"Each class needs at least {MIN_CLASS_ROWS}."
        )
    if len(others) > 1:
        table.notes.append(f"{names[positive]!r} is set against the rest of: {shown}.")
    if merged := len(spellings) - len(sizes):
        table.notes.append(f"Merged {counted(merged, 'other spelling')} of the labels.")
    if missing:
        table.notes.append(f"Left out {counted(missing, 'row')} with a missing label.")
    is_positive = np.array([key == positive for key in keys], dtype=np.int8)
    return Labels(cells.spread(is_positive, -1), (negative, names[positive]))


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


def _default(sizes: Counter[str], names: dict[str, str], habits: Habits) -> str:
    if (declared := habits.table.positive) and declared in sizes:
        return declared
    ranked = sorted(sizes, key=lambda key: (-sizes[key], key in (*YES, "positive"), key))
    reason = "the rarer one" if len(set(sizes.values())) > 1 else "though both are equally common"
    habits.table.notes.append(f"The positive class is {names[ranked[-1]]!r}, {reason}.")
    return ranked[-1]
