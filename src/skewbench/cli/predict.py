"""`skewbench predict`: score a new file with a stored recommendation."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skewbench.cli import options, printable
from skewbench.errors import SkewbenchError

if TYPE_CHECKING:
    import pandas as pd

    from skewbench.advice.recipe import Recipe
    from skewbench.data.files.load import NewRows

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `compare` wrote.")]
NewFile = Annotated[Path, typer.Argument(metavar="NEW_FILE", help="The rows to score.")]
Threshold = Annotated[
    float | None,
    options.option("--threshold", "T", "Flag from this probability, not from the stored one."),
]
Out = Annotated[
    Path | None, options.option("--out", "FILE", "The CSV to write; by default standard output.")
]
AllowDrift = Annotated[
    bool, typer.Option("--allow-drift", help="Go on although an upgrade has changed the model.")
]


def predict(
    context: typer.Context,
    folder: Folder,
    file: NewFile,
    threshold: Threshold = None,
    out: Out = None,
    allow_drift: AllowDrift = False,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
) -> None:
    """Score each row of a new file with the model that `compare` stored."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise SkewbenchError(f"--threshold cannot be {threshold:g}. Give a probability, 0 to 1.")
    from skewbench.advice.predictor import Predictor
    from skewbench.advice.recipe import Recipe
    from skewbench.data.files.load import load_new_rows
    from skewbench.files import write_text

    recipe = Recipe.load(folder)
    reading = options.table_options(context)
    rows = load_new_rows(file, recipe.table, reading)
    if out is not None:
        _check_destination(out, file, folder, recipe)
    predictor = Predictor(recipe, folder)
    drift = predictor.drift
    if drift is not None and not (drift.is_slight or allow_drift):
        raise SkewbenchError(f"{drift} Run `skewbench compare` again, or pass --allow-drift.")
    probabilities, flagged = predictor.predict(rows.X, threshold)
    labels = recipe.table["labels"]
    table = scored_table(rows, probabilities.tolist(), [labels[flag] for flag in flagged.tolist()])
    text = table.to_csv(index=False, lineterminator="\n")
    if out is None:
        sys.stdout.buffer.write(text.encode())
    else:
        write_text(out, text)

    warnings = [*recipe.warnings, *([str(drift)] if drift else [])]
    cut = recipe.threshold if threshold is None else threshold
    total = (
        f"Flagged {flagged.sum():,} of {len(flagged):,} rows as {labels[1]!r}, at a threshold of "
        f"{cut:.3g}." + (f" Wrote {out}." if out else "")
    )
    for line in [*rows.notes, *(f"Warning: {warning}" for warning in warnings), total]:
        typer.echo(printable(line), err=True)


def scored_table(rows: "NewRows", probabilities: list[float], labels: list[str]) -> "pd.DataFrame":
    """The identifiers, or else each row's line in the file, and then the answer."""
    from skewbench.files import as_text

    table = rows.identifiers.astype(object).map(as_text)
    if table.columns.empty:
        table["line"] = rows.lines
    taken = {name: f"{name} (input)" for name in ("probability", "label")}
    table = table.rename(columns=taken).rename(columns=as_text)
    return table.assign(probability=probabilities, label=[as_text(label) for label in labels])


def _check_destination(out: Path, file: Path, folder: Path, recipe: "Recipe") -> None:
    from skewbench.cli.outfolder import is_ours
    from skewbench.files import sha256

    if out.exists() and not out.is_file():
        problem = "is not a regular file"
    elif out.exists() and out.samefile(file):
        problem = "is the file to score"
    elif out.exists() and sha256(out) in recipe.source_sha256:
        problem = "is the file that the model was trained on"
    elif is_ours(out, folder):
        problem = "belongs to the stored recommendation"
    elif out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".zip"):
        problem = "would hold plain CSV"
    else:
        return
    raise SkewbenchError(f"{out} {problem}. Name a new .csv file with --out.")
