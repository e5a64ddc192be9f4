"""`skewbench predict`: score a new file with a stored recommendation."""

import shutil
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING, Annotated

import typer

from skewbench.cli import options
from skewbench.errors import SkewbenchError, printable

if TYPE_CHECKING:
    import pandas as pd

    from skewbench.advice.model import Model
    from skewbench.data.files.schema import Schema

NewFile = Annotated[Path, typer.Argument(metavar="NEW_FILE", help="The rows to score.")]
Threshold = Annotated[
    float | None,
    options.option("--threshold", "T", "Flag from this probability, not from the stored one."),
]
Out = Annotated[
    Path | None, options.option("--out", "FILE", "The CSV to write; by default standard output.")
]
Top = Annotated[
    str | None,
    options.option("--top", "N", "Write only the N best rows, ranked; or N/day, N/week..."),
]
Reasons = Annotated[
    int, options.option("--reasons", "K", "Add the K columns that raise each row's score most.")
]


def predict(
    context: typer.Context,
    folder: options.Folder,
    file: NewFile,
    threshold: Threshold = None,
    out: Out = None,
    top: Top = None,
    reasons: Reasons = 0,
    history: options.History = None,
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
    """Score each row of a new file with the model that `compare` stored."""
    from skewbench.advice.answers import Answers
    from skewbench.data.files.formats import PART_BYTES
    from skewbench.data.files.past import open_with_history
    from skewbench.files import atomic

    model, cautions = opened(folder, allow_drift)
    count = int(top) if top and top.removeprefix("-").isdecimal() else top
    answers = Answers(model, count, reasons, threshold)
    if out is not None:
        _check_destination(out, file, history, folder, model)
    schema = model.recipe.reading
    reading = options.table_options(context)
    with SpooledTemporaryFile(PART_BYTES) as text:  # the very last row may be a bad one
        with open_with_history(file, schema, reading, history, PART_BYTES) as parts:
            sizes = _write_csv(answers.tables(parts), schema, text)
        text.seek(0)
        if out is None:
            shutil.copyfileobj(text, sys.stdout.buffer)
            sys.stdout.flush()
        else:
            with atomic(out) as temporary, temporary.open("wb") as copy:
                shutil.copyfileobj(text, copy)

    rows = parts.last
    cautions += rows.far.values()
    scored = f"{'the top ' if top else ''}{sum(sizes):,} rows"
    if len(schema.labels) > 2:
        each = (f"{size:,} {label!r}" for size, label in zip(sizes, schema.labels, strict=True))
        total = f"Labelled {scored}: {', '.join(each)}."
    elif (review := model.recipe.review) and threshold is None:
        which = review.selection(f"{model.threshold_:.3g}")
        total = f"Flagged {sizes[1]:,} of {scored} as {schema.labels[1]!r}: {which}."
    else:
        total = (
            f"Flagged {sizes[1]:,} of {scored} as {schema.labels[1]!r}, at a threshold of "
            f"{model.threshold_ if threshold is None else threshold:.3g}."
        )
    lines = [*rows.notes, *(f"Warning: {caution}" for caution in cautions)]
    for line in [*lines, total + (f" Wrote {out}." if out else "")]:
        typer.echo(printable(line), err=True)


def _write_csv(tables: Iterable["pd.DataFrame"], schema: "Schema", file: IO[bytes]) -> list[int]:
    """Returns the number of rows with each label."""
    import numpy as np

    from skewbench.data.files.dates import NO_ZONE
    from skewbench.files import MAY_BE_FORMULA, escape_formula

    sizes = np.zeros(len(schema.labels), dtype=int)
    for table in tables:
        sizes += np.bincount(table["label"], minlength=len(sizes))
        table["label"] = np.array(schema.labels, dtype=object)[table["label"]]
        for name, words in table.select_dtypes(
            exclude=["number", "datetime", "datetimetz"]
        ).items():
            if words.astype("str").str.contains(MAY_BE_FORMULA).any():
                table[name] = words.astype(object).map(escape_formula)
        time = schema.time
        if time and time.written.zone == NO_ZONE and time.name in table:
            # Or else pandas would leave out the clock in a part that lies all at midnight.
            table[time.name] = table[time.name].astype(object)
        table = table.rename(columns=escape_formula)
        file.write(table.to_csv(index=False, header=not file.tell(), lineterminator="\n").encode())
    return sizes.tolist()


def opened(folder: Path, allow_drift: bool) -> tuple["Model", list[str]]:
    """The stored model, and all that its user should be warned of."""
    from skewbench.advice.model import load

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        model = load(folder, allow_drift=allow_drift)
    return model, [*model.warnings_, *dict.fromkeys(str(warning.message) for warning in caught)]


def _check_destination(
    out: Path, file: Path, history: Path | None, folder: Path, model: "Model"
) -> None:
    from skewbench.files import sha256
    from skewbench.folder import OutputFolder

    if out.exists() and not out.is_file():
        problem = "is not a regular file"
    elif out.exists() and file.exists() and out.samefile(file):
        problem = "is the file to score"
    elif out.exists() and history and history.exists() and out.samefile(history):
        problem = "is the history"
    elif out.exists() and sha256(out) in model.recipe.source_sha256:
        problem = "is the file that the model was trained on"
    elif OutputFolder(folder).owns(out):
        problem = "belongs to the stored recommendation"
    elif out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".zip"):
        problem = "would hold plain CSV"
    else:
        return
    raise SkewbenchError(f"{out} {problem}. Name a new .csv file with --out.")
