"""The table as `compare` uses it: without plain leaks, and with its related rows marked."""

from dataclasses import replace
from typing import Any

import numpy as np

from skewbench.config.tables import TableOptions
from skewbench.data.dataset import Dataset
from skewbench.data.files.grouping import Grouping
from skewbench.data.files.load import MIN_CLASS_ROWS, LabelledTable
from skewbench.data.words import counted
from skewbench.errors import SkewbenchError
from skewbench.evaluate.split import related_rows
from skewbench.models.related import FEWEST_GROUPS, Relation, find_relation


def read_table(
    source: Any, options: TableOptions, keep: list[str], random_folds: bool, by: list[str]
) -> tuple[Dataset, dict[str, Grouping]]:
    """A column that is found to hold groups or a time is read as if the user had named it.

    `details` gain `folds_reason`, a sentence, `random_folds`, `is_relation_found` and
    `table_rows`. The groupings, one for each column in `by`, go by the data set's `places`.
    """
    if random_folds and (options.group or options.time):
        raise SkewbenchError("--random-folds rules out --group and --time. Give only one.")
    table = LabelledTable(source, options)
    dataset = table.dataset()
    relation = _as_asked(table.options, random_folds) or _found(table, dataset)
    changes: dict[str, Any] = {}
    if (column := relation.column) is not None and relation.time is None:
        changes = {"group": column}
    elif column is not None:
        changes = {"time": column, "kinds": table.options.kinds | {column: dataset.kinds[column]}}
    if changes or keep or dataset.details["leaks"]:
        dataset = table.dataset(keep, **changes)
    if relation.groups is not None and not changes:
        dataset = replace(dataset, groups=relation.groups)

    groupings = table.groupings(by, dataset)
    dataset = _without_young_rows(replace(dataset, places=np.arange(len(dataset.y))))
    reason = relation.reason
    if dataset.label_delay:
        reason += (
            f" Each leaves a gap of the label delay, {options.label_delay}, between its training "
            "and its test rows."
        )
    if not random_folds and dataset.groups is None and related_rows(dataset)[0] is not None:
        reason = reason.replace("Folds are random", "Folds are random, with equal rows together", 1)
    details = dataset.details | {"folds_reason": reason, "random_folds": random_folds}
    details["table_rows"] = table.rows
    details["is_relation_found"] = relation.groups is not None or relation.time is not None
    if relation.is_doubtful:
        details["warnings"] = [reason, *dataset.details["warnings"]]
    return replace(dataset, details=details), groupings


def _without_young_rows(dataset: Dataset) -> Dataset:
    """Labels that were younger than the delay when the table ended may not be final."""
    log = dataset.log
    if log is None or dataset.time is None:
        return dataset
    if log.roles.label_delay is None:
        note = "Earlier labels are not used as history. --label-delay says from when they can be."
        return replace(dataset, notes=[*dataset.notes, note])
    is_old = dataset.time <= log.time.max() - log.roles.label_delay
    if is_old.all():
        return dataset
    if np.bincount(dataset.y[is_old], minlength=len(dataset.labels)).min() < MIN_CLASS_ROWS:
        raise SkewbenchError(
            "Too few rows of some class are older than --label-delay. Check the delay, or give a "
            "longer log."
        )
    note = (
        f"The labels of the last {counted(int((~is_old).sum()), 'row')} are younger than the "
        "label delay and may not be final, so they are neither learned from nor tested on."
    )
    return replace(dataset.take(np.flatnonzero(is_old)), notes=[*dataset.notes, note])


def _as_asked(options: TableOptions, random_folds: bool) -> Relation | None:
    group, time = options.group, options.time
    if group and time:
        return Relation(
            f"Folds go forward in {time!r} and test only values of {group!r} that they did not "
            "learn from, as asked; if those will come again in new rows, give --time alone"
        )
    if group:
        return Relation(f"Rows with the same {group!r} share a fold, as asked")
    if time:
        return Relation(f"Folds go forward in {time!r}, as asked")
    return Relation("Folds are random, as asked") if random_folds else None


def _found(table: LabelledTable, dataset: Dataset) -> Relation:
    """A leak would hide any fall in skill. But an identifier can look like one, and has to stay."""
    kinds = dict(dataset.kinds)
    for name in dataset.details["leaks"]:
        may_be_key = kinds[name] == "categorical" and dataset.X[name].notna().all()
        if len(kinds) > 1 and not (may_be_key and dataset.X[name].nunique() >= FEWEST_GROUPS):
            del kinds[name]
    return find_relation(dataset.X, kinds, dataset.y, table.identifiers(dataset))
