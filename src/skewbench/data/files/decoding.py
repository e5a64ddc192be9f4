"""A file's bytes as text, in the encoding that is given or else guessed.

UTF-8, UTF-16 and UTF-32 are recognised, and chardet guesses any other. A table has little prose, so
cp1252 may be taken for cp1250, and Mac and DOS files always need `--encoding`. A very weak guess is
an error if a label depends on it and cp1252 reads the file otherwise.
"""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import chardet

from skewbench.data.files import limits
from skewbench.data.files.raw import RawTable
from skewbench.errors import SkewbenchError

_HEAD = 1_000_000  # characters
_JUDGED_BYTES = 4_000_000
_WEAK_GUESS = 0.02  # chardet's confidence; tables have little prose, so 0.03 is already usual


class Text:
    """The lines of a file, each ending in a line feed. Only about `block_size` characters are held.

    Attributes
    ----------
    head : str
        How it starts.
    guess : str or None
        The encoding, if that was guessed and makes a difference.
    is_weak_guess : bool
    """

    def __init__(self, file: IO[bytes], encoding: str | None, block_size: int) -> None:
        self._file = file
        self._block_size = block_size
        self.guess: str | None = None
        self.is_weak_guess = False
        with self._explaining_failure():
            encoding = encoding or self._detect()
            file.seek(0)
            self._text = io.TextIOWrapper(file, encoding)
            self.head = self._text.read(_HEAD).removeprefix("\ufeff").rstrip("\x1a")

    def blocks(self) -> Iterator[str]:
        """Whole lines, from the start. A byte-order mark is not content."""
        self._text.seek(0)
        block = self._read(self._block_size).removeprefix("\ufeff")
        while block:
            yield block
            block = self._read(self._block_size)

    def read_line(self) -> str:
        """The line after the latest block, which the next one will then lack."""
        return self._read(0)

    def _read(self, size: int) -> str:
        with self._explaining_failure():
            start = self._text.read(size)
            rest = limits.checked_line(self._text.readline(limits.MAX_LINE_CHARACTERS + 1))
        return (start + rest).rstrip("\x1a")  # DOS's end-of-file mark

    def _detect(self) -> str:
        """By the start of the file, and by its later lines that are not ASCII."""
        self._file.seek(0)
        judged = self._read_bytes()
        while len(judged) < 2 * _JUDGED_BYTES and (block := self._read_bytes()):
            if not block.isascii():
                judged += b"".join(line for line in block.splitlines(True) if not line.isascii())
        # Among all eras' encodings are UTF-7 and HZ, for which chardet can mistake plain ASCII.
        era = chardet.EncodingEra.MODERN_WEB
        found = chardet.detect(judged, encoding_era=era, max_bytes=len(judged) + 1)
        if found["encoding"] is None:
            raise UnicodeError("it is binary")
        encoding = codecs.lookup(found["encoding"]).name
        text = judged.decode(encoding, errors="replace")
        if not (encoding.startswith("utf") or text.isascii()):
            self.guess = encoding
            # Western code pages share most letters, so a weak choice among them seldom matters.
            is_western = text == judged.decode("cp1252", errors="replace")
            self.is_weak_guess = found["confidence"] < _WEAK_GUESS and not is_western
        return encoding

    def _read_bytes(self) -> bytes:
        return self._file.read(_JUDGED_BYTES) + self._file.readline(_JUDGED_BYTES)

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, UnicodeError) as error:
            cause = str(error)
            if isinstance(error, UnicodeDecodeError):  # its own position is within a buffer
                position = self._file.tell() - len(error.object) + error.start
                cause = (
                    f"{error.encoding!r} codec can't decode byte {error.object[error.start]:#x} "
                    f"in position {position}: {error.reason}"
                )
            raise SkewbenchError(
                f"The file cannot be read as text ({cause}). Save it as UTF-8 CSV, Excel or "
                "Parquet, or give its --encoding, such as cp1252."
            ) from None


@contextmanager
def naming_guessed_encoding(table: RawTable) -> Iterator[None]:
    try:
        yield
    except SkewbenchError as error:
        if not table.encoding or str(error).isascii() or "--encoding" in str(error):
            raise
        guess = f"The text was taken for {table.encoding}; if that is wrong, give --encoding."
        raise SkewbenchError(f"{error} {guess}") from None
