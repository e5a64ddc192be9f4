"""Weka's ARFF, and KEEL's dialect. SciPy's reader lacks strings, sparse rows and Unicode."""

import re

import numpy as np

from skewbench.data.files import limits
from skewbench.data.files.raw import Grid, RawTable, batched
from skewbench.data.words import counted, find_name, require_name
from skewbench.errors import SkewbenchError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_FIELD = re.compile(rf"(?:^|,)((?:{_QUOTED}|[^,])*+)")
_SPACED_FIELD = re.compile(rf"(?:{_QUOTED}|[^\s,])++")
_COMMENT = re.compile(rf"^((?:{_QUOTED}|\d%|[^%])*+)%.*")
_WEIGHT = re.compile(r"[\s,]+\{\s*[\d.]+\s*\}$")
_KEEL = re.compile(r"(?im)^@(inputs?\s|outputs?\s|attribute\s[^\n{]*(real|integer)\s*\[)")
_NUMERIC = ("numeric", "real", "integer")


def read_arff(text: str) -> RawTable:
    lines = (
        (number, line)
        for number, whole in enumerate(re.split(r"\r\n?|\n", text), start=1)
        if (line := (_COMMENT.sub(r"\1", whole) if "%" in whole else whole).strip())
    )
    attributes, outputs = [], []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if line.lower().startswith("@output"):
            outputs = _fields(line.split(maxsplit=1)[-1])
        elif not line.lower().startswith(("@relation", "@input")):
            attributes.append(_attribute(number, line))
    limits.check_shape(text.count("\n"), len(attributes))

    if not (data := list(lines)):
        raise SkewbenchError("The file has no rows under @data. Check the export.")
    # A sparse row leaves out zeros, and for a nominal attribute its first value.
    zeros = [_unquote(_fields(kind[1:-1])[0]) if kind[0] == "{" else "0" for _, kind in attributes]
    grid = Grid(batched((number, _cells(number, line, zeros)) for number, line in data))

    table, rows = RawTable({}, grid.lines, "line", separator=","), np.arange(len(data))
    if weighted := sum(line[-1] == "}" and bool(_WEIGHT.search(line)) for _, line in data):
        table.notes.append(f"The weights of {counted(weighted, 'row')} are not used.")
    for position, (name, kind) in enumerate(attributes):
        table.target = table.add(name, grid.column(position, rows))
        if kind[0] == "{":
            table.categorical.add(table.target)
    if _KEEL.search(text):
        table.positive = "positive"
        if len(outputs) > 1:
            raise SkewbenchError("The KEEL file must name one attribute in @outputs.")
        table.target = (
            require_name(_unquote(outputs[0]), table.columns) if outputs else table.target
        )
    else:
        table.target = find_name("class", table.columns) or table.target
    return table


def _attribute(number: int, line: str) -> tuple[str, str]:
    match = _ATTRIBUTE.fullmatch(line)
    if not match or not match[2].lower().startswith((*_NUMERIC, "{", "string", "date")):
        raise SkewbenchError(
            f"Line {number:,} is not a numeric, nominal, string or date attribute. "
            "Mend it, or save the table as CSV."
        )
    return _unquote(match[1]), match[2]


def _cells(number: int, line: str, zeros: list[str]) -> list[str]:
    line = _WEIGHT.sub("", line) if line[-1] == "}" else line
    if line[0] == "{":
        return _sparse(number, line, zeros)
    fields = _fields(line) if "," in line else _SPACED_FIELD.findall(line)
    if len(fields) != len(zeros):
        raise SkewbenchError(
            f"Line {number:,} has {counted(len(fields), 'value')} for "
            f"{counted(len(zeros), 'attribute')}. Mend that line."
        )
    return [*map(_unquote, fields)]


def _sparse(number: int, line: str, zeros: list[str]) -> list[str]:
    cells = list(zeros)
    for entry in filter(str.strip, _fields(line[1:].removesuffix("}"))):
        match = re.fullmatch(r"\s*(\d{1,9})\s+(.+)", entry)
        if not match or int(match[1]) >= len(cells) or not line.endswith("}"):
            raise SkewbenchError(f"Line {number:,} is not a valid sparse row. Mend that line.")
        cells[int(match[1])] = _unquote(match[2])
    return cells


def _fields(line: str) -> list[str]:
    return _FIELD.findall(line) if "'" in line or '"' in line else line.split(",")


def _unquote(field: str) -> str:
    field = field.strip()
    if len(field) < 2 or field[0] not in "'\"" or field[-1] != field[0]:
        return field
    return re.sub(r"\\(.)", lambda match: " " if match[1] in "nrt" else match[1], field[1:-1])
