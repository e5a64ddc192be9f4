"""`skewbench predict`: score a new file with a stored recommendation."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skewbench.cli import options
from skewbench.errors import SkewbenchError, printable

if TYPE_CHECKING:
    from skewbench.advice.model import Model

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
    import pandas as pd

    from skewbench.advice.model import check_request
    from skewbench.data.files.past import load_with_history
    from skewbench.files import escape_formula, write_text

    count = int(top) if top and top.removeprefix("-").isdecimal() else top
    check_request(count, reasons, threshold)
    model, cautions = opened(folder, allow_drift)
    schema = model.recipe.reading
    rows = load_with_history(file, schema, options.table_options(context), history)
    if out is not None:
        _check_destination(out, file, history, folder, model)
    table = model.score_rows(rows, count, reasons, threshold)
    places = pd.Index(schema.label_values()).get_indexer(table.label)
    table["label"] = [schema.labels[place] for place in places.tolist()]
    words = table.select_dtypes(exclude=["number", "datetime"])
    table[list(words)] = words.astype(object).map(escape_formula)
    text = table.rename(columns=escape_formula).to_csv(index=False, lineterminator="\n")
    if out is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    else:
        write_text(out, text)

    cautions += rows.far.values()
    scored = f"{'the top ' if top else ''}{len(places):,} rows"
    if len(schema.labels) > 2:
        each = (f"{(places == k).sum():,} {label!r}" for k, label in enumerate(schema.labels))
        total = f"Labelled {scored}: {', '.join(each)}."
    elif (review := model.recipe.review) and threshold is None:
        which = review.selection(f"{model.threshold_:.3g}")
        total = f"Flagged {places.sum():,} of {scored} as {schema.labels[1]!r}: {which}."
    else:
        total = (
            f"Flagged {places.sum():,} of {scored} as {schema.labels[1]!r}, at a threshold of "
            f"{model.threshold_ if threshold is None else threshold:.3g}."
        )
    lines = [*rows.notes, *(f"Warning: {caution}" for caution in cautions)]
    for line in [*lines, total + (f" Wrote {out}." if out else "")]:
        typer.echo(printable(line), err=True)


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
    elif out.exists() and out.samefile(file):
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
