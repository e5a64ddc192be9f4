"""The figures by group, as tables."""

from typing import Any

import pandas as pd

from skewbench.advice.by_group import ALL, MISSING, OTHERS, RULE, TITLES, GroupFigures, Rate
from skewbench.api.page.wording import Wording
from skewbench.data.words import MIN_ROWS
from skewbench.render.document import Block, Bullets, Paragraph, Table, TableCell
from skewbench.render.words import BLANK, percent, stem

_LONG = 30  # rows of a table


def groups_section(wording: Wording) -> list[Block]:
    decision = wording.decision
    if not decision.by:
        return []
    rows = "The stored model on the held-back rows" if decision.guarantee else "Held-out rows"
    each = " Each class is set against the rest." if wording.classes else ""
    opening = (
        f"{rows}, with one rule for all groups.{each} False alarms are a share of the negatives. "
        "The model is calibrated for a group if its mean probability is near its share of "
        "positives."
    )
    drift = ", but not for bursts or drift" if wording.about["split_by"] == "time" else ""
    notes = [
        "Beneath each figure is its 95% range. That allows for chance, and for rows that are "
        f"copies or share a --group{drift}.",
        "Bold marks a range that excludes the figure of all rows, and a mean probability outside "
        "the range beside it. Chance alone marks about 1 in 20.",
        RULE,
    ]
    if not decision.guarantee:
        notes.append(
            "These are the folds' models. The stored one has its own threshold, which can move all "
            "groups beyond their ranges; check --by gives its figures."
        )
    tables = [_table(column, groups) for column, groups in decision.by.items()]
    return [Paragraph(opening), *tables, Bullets(notes)]


def groups_summary(column: str, groups: list[GroupFigures]) -> str:
    """For the terminal: the ends of recall, or with many classes only where to look."""
    named = [own for own in groups if own.group not in (ALL, OTHERS, MISSING)]
    if not named:
        return f"No value of {column!r} has {MIN_ROWS} held-out rows, so no group is named."
    recalls = sorted(
        ((own.recall, own.group) for own in named if own.recall), key=lambda pair: pair[0].value
    )
    if named[0].label is not None or len(recalls) < 2:
        return f"The report has the figures for each group of {column!r}."
    lowest, highest = (
        f"{percent(recall.value)} for {name!r} (95% range {_range(recall)})"
        for recall, name in (recalls[0], recalls[-1])
    )
    return f"By {column!r}, recall runs from {lowest} to {highest}."


def _table(column: str, groups: list[GroupFigures]) -> Table:
    overall = {own.label: own for own in reversed(groups)}  # the first of each class
    has_many = groups[0].label is not None
    rows = [
        [
            *([TableCell(own.label)] if own.label is not None else []),
            TableCell(own.group),
            TableCell(f"{own.rows:,}"),
            *(_cell(getattr(own, name), getattr(overall[own.label], name)) for name in TITLES),
            _probability(own),
        ]
        for own in groups
    ]
    words = ["Class", column] if has_many else [column]
    data = pd.DataFrame(map(_flat, groups))
    return Table(
        stem("by", column),
        f"By {column}",
        [*words, "Rows", *TITLES.values(), "Mean probability"],
        rows,
        labels=len(words),
        data=data if has_many else data.drop(columns="label"),
        folded=len(rows) > _LONG,
    )


def _cell(rate: Rate | None, overall: Rate) -> TableCell:
    if rate is None:
        return TableCell(BLANK)
    return TableCell(percent(rate.value), _range(rate), not rate.low <= overall.value <= rate.high)


def _probability(own: GroupFigures) -> TableCell:
    if own.positives is None or own.mean_probability is None:
        return TableCell(BLANK)
    is_near = own.positives.low <= own.mean_probability <= own.positives.high
    return TableCell(percent(own.mean_probability), strong=not is_near)


def _range(rate: Rate) -> str:
    return f"{percent(rate.low)} to {percent(rate.high)}"


def _flat(own: GroupFigures) -> dict[str, Any]:
    flat = own.model_dump(exclude=set(TITLES))
    for name in TITLES:
        if rate := getattr(own, name):
            flat |= {name: rate.value, f"{name}_low": rate.low, f"{name}_high": rate.high}
    return flat
