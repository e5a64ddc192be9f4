"""The options for reading a file, shared by the commands that read one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from skewbench.errors import SkewbenchError, unknown

if TYPE_CHECKING:
    from skewbench.config.tables import TableOptions

_KINDS = ("numeric", "categorical", "text", "date")


def option(flag: str, metavar: str, text: str) -> Any:
    return Option(flag, metavar=metavar, help=text, show_default=False)


File = Annotated[
    Path, Argument(metavar="FILE", help="CSV, TSV, Excel, Parquet, ARFF, KEEL or NPZ.")
]
Target = Annotated[str | None, option("--target", "COL", "The label column.")]
Positive = Annotated[
    str | None,
    option("--positive", "VALUE", "The class to set against the rest; of two, the rarer."),
]
Drop = Annotated[list[str] | None, option("--drop", "A,B", "Columns to leave out.")]
Group = Annotated[str | None, option("--group", "COL", "Rows with equal values share a fold.")]
Time = Annotated[str | None, option("--time", "COL", "Split forward in time by this column.")]
Entity = Annotated[
    list[str] | None, option("--entity", "COL", "Describe each row by the past of this column.")
]
LabelDelay = Annotated[
    str | None, option("--label-delay", "7d", "How long a label takes to become known.")
]
History = Annotated[
    Path | None, option("--history", "FILE", "Earlier rows, for a model made with --entity.")
]
By = Annotated[
    list[str] | None, option("--by", "COL", "Give figures for each group of this column.")
]
Kinds = Annotated[
    list[str] | None,
    option("--kind", "COL=KIND", "Read a column as numeric, categorical, text or date."),
]
Sheet = Annotated[
    str | None, option("--sheet", "NAME", "The sheet of a workbook, or the file in a zip.")
]
Missing = Annotated[
    list[str] | None, option("--missing", "VALUE", "A further spelling of a missing value.")
]
Separator = Annotated[
    str | None, option("--separator", "CHAR", "The character between fields, or tab or space.")
]
Decimal = Annotated[str | None, option("--decimal", "MARK", "The decimal mark: '.' or ','.")]
DayFirst = Annotated[
    bool | None,
    Option("--day-first/--month-first", help="How to read 01/02/2024.", show_default=False),
]
YearFirst = Annotated[bool, Option("--year-first", help="Read 24-01-02 as a day in 2024.")]
CenturyFrom = Annotated[
    int | None, option("--century-from", "YEAR", "The earliest year that two digits can mean.")
]
Folder = Annotated[Path, Argument(metavar="DIR", help="The folder that `compare` wrote.")]
AllowDrift = Annotated[
    bool, Option("--allow-drift", help="Go on although an upgrade has changed an older model.")
]
Encoding = Annotated[str | None, option("--encoding", "NAME", "The text encoding.")]
HeaderRow = Annotated[
    int | None, option("--header-row", "N", "The line with the column names; 0 if none.")
]


def table_options(context: Context) -> "TableOptions":
    """Gather those of a command's parameters that are named as fields of `TableOptions`."""
    from skewbench.config.tables import TableOptions

    given = {name: context.params.get(name) for name in TableOptions.model_fields}
    return TableOptions.of(given | {"kinds": dict(map(_kind, given["kinds"] or []))})


def _kind(entry: str) -> tuple[str, str]:
    column, _, kind = entry.rpartition("=")
    if not column:
        raise SkewbenchError(f"--kind cannot be {entry!r}. Write it as in zip=categorical.")
    if kind not in _KINDS:
        raise unknown("kind", kind, _KINDS)
    return column, kind
