"""Tell a file's format from its content, and read it.

- Delimited text has commas, semicolons, tabs, pipes or spaces. Without a header its columns are
  `column_1` and so on.
- Of a workbook, the visible sheet that has the target is read. Formulas give their saved values,
  and a merged cell fills only its first row.
- In Parquet and frames, columns keep their types. Nested and binary ones are skipped.
- ARFF's default target is `class`, else the last attribute, and its row weights are not used.
  KEEL's is `@outputs`, with the class named `positive` as positive.
- NPZ's is `y`, `label`, `labels`, `target` or `class`, else the only vector. A matrix becomes `x0`,
  `x1` and so on, or takes `feature_names`. Pickled objects are refused.
"""

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from skewbench.config.tables import TableOptions
from skewbench.data.files import limits, unpack
from skewbench.data.files.arff import read_arff
from skewbench.data.files.decoding import Text
from skewbench.data.files.delimited import read_delimited
from skewbench.data.files.raw import Batch, Expected, Grid, Parts, RawTable, batched
from skewbench.data.files.typed import read_frame, read_npz, read_parquet
from skewbench.data.files.workbook import read_workbook
from skewbench.data.words import listing, require_name
from skewbench.errors import SkewbenchError
from skewbench.files import Spool

PART_BYTES = 8_000_000
_XLS = b"\xd0\xcf\x11\xe0"
_TABLE_SUFFIX = re.compile(r"(?i)\.(csv|tsv|tab|dat|data|arff|xlsx?|parquet|npz)(\.[^/]*)?$")
_RELATION = re.compile(r"(?:\s|%[^\r\n]*+)*+@(relation|attribute)\s", re.IGNORECASE)
_OTHER_FORMATS = {
    "JSON": re.compile(rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\['),
    "HTML or XML": re.compile(rb"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE),
    "a PDF": re.compile(rb"%PDF-"),
    "a Git LFS pointer": re.compile(rb"version https://git-lfs"),
}


def read_raw(source: Any, options: TableOptions, expected: Expected) -> RawTable:
    """`source` is a path, or a table in memory."""
    with open_parts(source, options, expected, None) as parts:
        (table,) = parts
    return table


@contextmanager
def open_parts(
    source: Any, options: TableOptions, expected: Expected, part_bytes: int | None
) -> Iterator[Parts]:
    """Delimited text and Parquet in parts of about that size, and any other table as one.

    With `part_bytes`, whatever has to be unpacked or split is kept in temporary files.
    """
    if not isinstance(source, str | os.PathLike):
        yield Parts.whole(read_frame(source))
        return
    with ExitStack() as files:
        yield _FileReader(files, options, expected, part_bytes).read(Path(source))


@dataclass
class _FileReader:
    files: ExitStack
    options: TableOptions
    expected: Expected
    part_bytes: int | None

    def read(self, path: Path) -> Parts:
        try:
            file = self.files.enter_context(path.open("rb"))
        except OSError as error:
            raise SkewbenchError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
        with unpack.reporting_damage():
            if path.is_file():  # under its number, so that its name suggests no compression
                found = self._open_binary(os.fdopen(file.fileno(), "rb", closefd=False))
            else:  # a pipe can be read only once
                found = self._open_binary(
                    unpack.copy_within_limits(file, self._scratch(), math.inf)
                )
        return found if isinstance(found, Parts) else self._read_text(found)

    def _open_binary(self, file: IO[bytes]) -> Parts | IO[bytes]:
        """The table of a binary format, or else the unpacked text."""
        packed_bytes = unpack.size(file)
        file = self._decompressed(file, packed_bytes)
        kind = _container_kind(file)
        if kind == "archive":
            with unpack.open_archive(file) as members:
                tables = _likely_tables(members)
                stream = tables[_choose_member(tables, self.options.sheet)]()
                file = unpack.copy_within_limits(stream, self._scratch(), packed_bytes)
            file = self._decompressed(file, packed_bytes)
            if len(tables) > 1:  # `sheet` named the file, so it names no sheet in it
                self.options = self.options.model_copy(update={"sheet": None})
            kind = _container_kind(file)
        if kind == "archive":
            raise SkewbenchError("The archive holds another archive. Unpack it first.")
        start = unpack.start(file)
        is_workbook = kind == "xlsx" or start.startswith(_XLS)
        if is_workbook or kind == "npz" or not self.part_bytes:
            limits.check_bytes(unpack.size(file))
        if is_workbook:
            return Parts.whole(read_workbook(file.read(), self.options, self.expected))
        if kind == "npz":
            return Parts.whole(read_npz(file.read()))
        return read_parquet(file, self.part_bytes) if start.startswith(b"PAR1\x15") else file

    def _decompressed(self, file: IO[bytes], packed_bytes: int) -> IO[bytes]:
        if (stream := unpack.decompressed(file)) is file:
            return file
        return unpack.copy_within_limits(stream, self._scratch(), packed_bytes)

    def _read_text(self, file: IO[bytes]) -> Parts:
        for name, pattern in _OTHER_FORMATS.items():
            if pattern.match(unpack.start(file)):
                raise SkewbenchError(f"The file is {name}, not a table. Save the table as CSV.")
        size = unpack.size(file)
        text = Text(file, self.options.encoding, self.part_bytes or PART_BYTES)
        if _RELATION.match(text.head):
            limits.check_bytes(size)
            parts = Parts.whole(read_arff("".join(text.blocks())))
        else:
            is_large = self.part_bytes and size > self.part_bytes
            gather = self._spooled_grids if is_large else _one_grid
            parts = read_delimited(text, self.options, self.expected, gather)
        if text.guess:
            parts.outline.encoding = text.guess
            parts.outline.encoding_is_weak = text.is_weak_guess
            note = (
                f"Read the text as {text.guess}, which is a guess. If it is wrong, give --encoding."
            )
            parts.outline.notes.insert(0, note)
        return parts

    def _spooled_grids(self, blocks: Iterator[Iterable[Batch]]) -> Sequence[Grid]:
        return Spool(map(Grid, blocks), self._scratch())

    def _scratch(self) -> IO[bytes]:
        if not self.part_bytes:
            return BytesIO()
        return self.files.enter_context(SpooledTemporaryFile(self.part_bytes))


def _one_grid(blocks: Iterator[Iterable[Batch]]) -> Sequence[Grid]:
    return [Grid(chain(batched([]), chain.from_iterable(blocks)))]  # there may be no block


def _container_kind(file: IO[bytes]) -> str | None:
    """Tell a plain archive from the formats that are ZIP files inside."""
    start = unpack.start(file)
    if not unpack.is_archive(start):
        return None
    if not start.startswith(unpack.ZIP_SIGNATURES):
        return "archive"
    with unpack.open_archive(file) as members:
        names = list(members)
    if "xl/workbook.xml" in names:
        unpack.check_zip_size(file)
        return "xlsx"
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise SkewbenchError("This kind of office document is not read. Save it as .xlsx or CSV.")
    if names and all(name.endswith(".npy") for name in names):
        unpack.check_zip_size(file)
        return "npz"
    return "archive"


def _likely_tables(members: unpack.Members) -> unpack.Members:
    visible = [name for name in members if not PurePosixPath(name).name.startswith(".")]
    tables = list(filter(_TABLE_SUFFIX.search, visible))
    return {name: members[name] for name in tables or visible}


def _choose_member(members: unpack.Members, wanted: str | None) -> str:
    if not members:
        raise SkewbenchError("The archive is empty. Check the export.")
    if len(members) == 1:
        return next(iter(members))
    if wanted is None:
        raise SkewbenchError(f"The archive holds {listing(members)}. Choose one with --sheet.")
    matches = unpack.matching_members(members, wanted)
    return matches[0] if len(matches) == 1 else require_name(wanted, members, "file")
