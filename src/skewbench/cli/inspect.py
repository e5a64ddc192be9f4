"""`skewbench inspect`: show how a file is read."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skewbench.cli import options
from skewbench.errors import printable

if TYPE_CHECKING:
    from skewbench.data.dataset import Dataset


def inspect(
    context: typer.Context,
    file: options.File,
    target: options.Target = None,
    positive: options.Positive = None,
    drop: options.Drop = None,
    group: options.Group = None,
    time: options.Time = None,
    entity: options.Entity = None,
    label_delay: options.LabelDelay = None,
    kinds: options.Kinds = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    year_first: options.YearFirst = False,
    century_from: options.CenturyFrom = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how a file is read: its classes, columns and possible leaks."""
    from skewbench.data.files.load import load_table

    reading = options.table_options(context)
    facts = describe(load_table(file, reading))
    if as_json:
        typer.echo(json.dumps(facts, indent=2))
    else:
        _show(facts)


def describe(dataset: "Dataset") -> dict[str, Any]:
    """The facts about a table, as JSON values. With many classes, none is the positive one."""
    import numpy as np

    columns = {name: dict(about) for name, about in dataset.details["columns"].items()}
    for name, kind in dataset.kinds.items():
        values = dataset.X[name]
        if kind == "numeric":
            columns[name] |= {"min": float(values.min()), "max": float(values.max())}
        elif kind == "date":
            ends = {"min": values.min(), "max": values.max()}
            columns[name] |= {k: str(end).removesuffix(" 00:00:00") for k, end in ends.items()}
        else:
            columns[name]["distinct"] = int(values.nunique())
    labels, sizes = dataset.labels, np.bincount(dataset.y).tolist()
    two = {"positives": sizes[1], "positive_label": labels[1], "negative_label": labels[0]}
    return {
        "rows": len(dataset.y),
        "target": dataset.details["schema"]["target"],
        **(two if len(labels) == 2 else dict.fromkeys(two)),
        "classes": dict(zip(labels, sizes, strict=True)),
        "columns": columns,
        "notes": dataset.notes,
        "warnings": dataset.details["warnings"],
    }


def _show(facts: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    rows, positives = facts["rows"], facts["positives"]
    if positives is None:
        each = (f"{k!r} ({n:,}, {100 * n / rows:.3g}%)" for k, n in facts["classes"].items())
        classes = f"{len(facts['classes'])} classes, {', '.join(each)}"
    else:
        classes = (
            f"{positives:,} positive ({facts['positive_label']!r}, {100 * positives / rows:.3g}%) "
            f"and {rows - positives:,} negative ({facts['negative_label']!r})"
        )
    console.print(f"{rows:,} rows. Target {facts['target']!r}: {classes}.\n", soft_wrap=True)
    table = Table(
        Column("Column", overflow="fold"),
        Column("Kind", no_wrap=True),
        Column("Missing", justify="right", no_wrap=True),
        Column("Content", overflow="fold"),
        box=None,
        pad_edge=False,
    )
    for name, about in facts["columns"].items():
        table.add_row(printable(name), about["kind"], f"{about['missing']:,}", _content(about))
    console.print(table)
    console.print()
    for note in facts["notes"]:
        console.print(printable(note), soft_wrap=True)
    for warning in facts["warnings"]:
        console.print(f"Warning: {printable(warning)}", style="yellow", soft_wrap=True)


def _content(about: dict[str, Any]) -> str:
    if about["kind"] == "ignored":
        return str(about["reason"])
    if "distinct" in about:
        return f"{about['distinct']:,} distinct"
    form = ".8g" if about["kind"] == "numeric" else ""
    return f"{about['min']:{form}} to {about['max']:{form}}"
