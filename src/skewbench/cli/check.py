"""`skewbench check`: whether a stored model still suits new rows."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skewbench.cli import options
from skewbench.cli.predict import opened
from skewbench.errors import printable

if TYPE_CHECKING:
    from skewbench.advice.by_group import GroupFigures, Rate
    from skewbench.advice.check import Check

NEEDS_ATTENTION = 3
_TITLES = {
    "flagged": "Share flagged",
    "positives": "Share of positives",
    "recall": "Recall",
    "precision": "Precision",
    "amount": "Share of the amount caught",
}
_OF_A_CLASS = {
    "flagged": "Share labelled",
    "positives": "Share that is truly",
    "recall": "Recall of",
    "precision": "Precision of",
}


def check(
    context: typer.Context,
    folder: options.Folder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="New rows, with or without labels.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    history: options.History = None,
    by: options.By = None,
    allow_drift: options.AllowDrift = False,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    year_first: options.YearFirst = False,
    century_from: options.CenturyFrom = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
) -> None:
    """Compare new rows with a stored model's training rows. Exits with 3 if they need attention."""
    model, cautions = opened(folder, allow_drift)
    found = model.check(file, options.table_options(context), history=history, by=by)
    typer.echo(
        found.model_dump_json(indent=2) if as_json else "\n".join(map(printable, _lines(found)))
    )
    notes = [] if as_json else [note for note in found.notes if note not in found.label_notes]
    for line in [*notes, *(f"Warning: {text}" for text in cautions)]:
        typer.echo(printable(line), err=True)
    raise typer.Exit(0 if found.ok else NEEDS_ATTENTION)


def _title(name: str) -> str:
    kind, _, label = name.partition(":")
    return f"{_OF_A_CLASS[kind]} {label!r}" if label else _TITLES[kind]


def _lines(found: "Check") -> list[str]:
    verdict = "Nothing needs attention" if found.ok else "Something needs attention"
    label = "a label that is old enough" if found.too_recent else "a label"
    lines = [f"{verdict} in these {found.rows:,} rows, of which {found.labelled:,} have {label}."]
    lines += found.label_notes
    lines += [
        f"{name!r} has shifted: it is {found.columns[name].change} in training."
        for name in found.shifted
    ]
    for name, promise in sorted(found.promises.items(), key=lambda item: item[1].kept):
        near = (
            ""
            if promise.low <= promise.achieved <= promise.high
            else "; that is no cause for alarm"
        )
        lines.append(
            f"{_title(name)}: {promise.achieved:.1%}, against {promise.promised:.1%} on held-out "
            f"rows. Chance allows {promise.low:.1%} to {promise.high:.1%}"
            + (f"{near}." if promise.kept else ", so this needs attention.")
        )
    if found.amount:
        lines.append(found.amount.sentences())
    for name, groups in found.by.items():
        lines += ["", *_group_lines(name, groups)]
    lines += ["", "Shift of each column (population stability index; 0.1 is notable):"]
    for name, column in sorted(found.columns.items(), key=lambda item: -item[1].shift):
        lines.append(f"{column.shift:7.3f}  {name}")
    return lines


def _group_lines(column: str, groups: list["GroupFigures"]) -> list[str]:
    """A table, without the figures that no group has."""
    import pandas as pd

    from skewbench.advice.by_group import RULE, TITLES

    def shown(rate: "Rate | None") -> str | None:
        if rate is None:
            return None
        return f"{100 * rate.value:.1f} ({100 * rate.low:.1f}-{100 * rate.high:.1f})"

    table = pd.DataFrame(
        {"Class": own.label, "Group": own.group, "Rows": f"{own.rows:,}"}
        | {title: shown(getattr(own, name)) for name, title in TITLES.items()}
        | {"Mean probability": own.mean_probability and f"{100 * own.mean_probability:.1f}"}
        for own in groups
    )
    return [
        f"By {column!r}, in per cent with 95% ranges. False alarms are a share of the negatives.",
        *table.dropna(axis=1, how="all").fillna("-").to_string(index=False).split("\n"),
        RULE,
    ]
