"""Atomic writing, temporary storage and checksums."""

import hashlib
import json
import pickle
import re
import unicodedata
import uuid
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

from skewbench.errors import SkewbenchError

MAY_BE_FORMULA = r"^[^0-9A-Za-z]|\r"  # `escape_formula` changes no other string


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


class Spool(Sequence[Any]):
    """Items that are too large to hold together, in an empty temporary file of this process."""

    def __init__(self, items: Iterable[Any], file: IO[bytes]) -> None:
        self._file = file
        self._starts = []
        for item in items:
            self._starts.append(file.tell())
            pickle.dump(item, file, pickle.HIGHEST_PROTOCOL)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        self._file.seek(self._starts[index])
        return pickle.load(self._file)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def json_text(value: Any, *, compact: bool = False) -> str:
    layout: dict[str, Any] = {"separators": (",", ":")} if compact else {"indent": 1}
    return json.dumps(value, ensure_ascii=False, **layout) + "\n"


def write_json(path: Path, value: Any, *, compact: bool = False) -> None:
    write_text(path, json_text(value, compact=compact))


@contextmanager
def report_corruption(path: Path) -> Iterator[None]:
    """Name the file, if reading one that we wrote fails."""
    try:
        yield
    except SkewbenchError:
        raise
    except (ValueError, EOFError, BadZipFile, KeyError, TypeError, zlib.error) as error:
        raise SkewbenchError(
            f"{path} is damaged ({' '.join(str(error).split())[:120]}). "
            "Restore it, or delete it and run again."
        ) from error


def read_json(path: Path) -> Any:
    with report_corruption(path):
        return json.loads(path.read_text(encoding="utf-8"))


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def escape_formula(value: Any) -> Any:
    r"""Keep a spreadsheet from reading a string as a formula.

    >>> escape_formula("=1+1"), escape_formula("-1.5"), escape_formula(3), escape_formula("\r=1")
    ("'=1+1", '-1.5', 3, "'\n=1")
    """
    if not isinstance(value, str):
        return value
    value = re.sub(r"\r\n?", "\n", value)  # CSV writers leave a lone \r unquoted, which ends a row
    start = unicodedata.normalize("NFKC", re.sub(r"^[\s\x00-\x1f\u200b\ufeff]+", "", value)[:1])
    if start not in tuple("=+-@") and not value.startswith("\t"):
        return value
    return value if re.fullmatch(r"[-+]?[\d.,]*(e[-+]?\d+)?", value) else f"'{value}"
