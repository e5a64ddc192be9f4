"""KEEL's `.dat` format."""

import csv
import re

import pandas as pd

from skewbench.errors import SkewbenchError

_ATTRIBUTE = re.compile(
    r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\{|real|integer|numeric)""", re.IGNORECASE
)
_MISSING = ["?", "<null>", ""]


def read_keel(text: str) -> tuple[pd.DataFrame, str]:
    """Parse a KEEL file into its columns and the name of the output column.

    Numeric attributes become floats and nominal ones strings; missing cells stay missing.
    Without an `@outputs` line, the output is the last attribute.
    """
    lines = [line.strip() for line in text.removeprefix("\ufeff").splitlines()]
    lines = [line for line in lines if line and not line.startswith("%")]
    start = next((i for i, line in enumerate(lines) if line.lower() == "@data"), None)
    if start is None:
        raise SkewbenchError("The KEEL file has no @data line. Check that it is complete.")
    is_nominal, output = _header(lines[:start])
    rows = list(csv.reader(lines[start + 1 :], skipinitialspace=True))
    for number, row in enumerate(rows, 1):
        if len(row) != len(is_nominal):
            raise SkewbenchError(
                f"Data row {number} of the KEEL file has {len(row)} values for "
                f"{len(is_nominal)} attributes. Mend or remove that row."
            )
    cells = [[_unquote(cell) for cell in row] for row in rows]
    frame = pd.DataFrame(cells, columns=list(is_nominal), dtype="str")
    frame = frame.mask(frame.isin(_MISSING))
    numbers = {name: _numbers(frame[name]) for name, nominal in is_nominal.items() if not nominal}
    return pd.DataFrame({name: numbers.get(name, frame[name]) for name in is_nominal}), output


def _header(lines: list[str]) -> tuple[dict[str, bool], str]:
    is_nominal: dict[str, bool] = {}
    outputs: list[str] = []
    for line in lines:
        keyword, *rest = line.split(maxsplit=1)
        if keyword.lower() == "@attribute":
            match = _ATTRIBUTE.match(line)
            if not match or _unquote(match[1]) in is_nominal:
                raise SkewbenchError(
                    f"Cannot read the KEEL line {line[:60]!r}. An attribute needs a name of its "
                    "own, then real, integer or {values}."
                )
            is_nominal[_unquote(match[1])] = match[2] == "{"
        elif keyword.lower() in ("@output", "@outputs"):
            outputs = [_unquote(name) for name in "".join(rest).split(",")]
    outputs = outputs or list(is_nominal)[-1:]
    if len(outputs) != 1 or outputs[0] not in is_nominal:
        raise SkewbenchError("The KEEL file must declare attributes and name one in @outputs.")
    return is_nominal, outputs[0]


def _unquote(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _numbers(column: pd.Series) -> pd.Series:
    try:
        return column.astype(float)
    except ValueError as error:
        raise SkewbenchError(
            f"The KEEL attribute {column.name!r} is declared numeric ({error}). "
            "Mend the value, or write ? if it is missing."
        ) from None
