"""Bytes to text."""

import codecs
import re

import chardet

from skewbench.errors import SkewbenchError

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# A table has too little prose to tell cp1252 from other Latin code pages, from Thai or from Big5.
_CODE_PAGES = [
    *("cp1252", "cp1251", "cp1253", "cp1255", "cp1256"),
    *("cp932", "euc_jp", "gb18030", "cp949"),
]
_BINARY = "The file is binary, not a table. Save it as CSV, Excel or Parquet."
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")


def decoded(data: bytes, given: str | None, earlier: str | None) -> tuple[str, str]:
    """The text, and the encoding that it had."""
    known = _UNICODE + ([earlier] if earlier else _CODE_PAGES)
    try:
        encoding = (
            given
            or chardet.detect(
                data, max_bytes=len(data) + 1, include_encodings=known, no_match_encoding="utf-8"
            )["encoding"]
        )
        if encoding is None:
            raise SkewbenchError(_BINARY)
        text = data.decode(encoding)
    except LookupError:
        raise SkewbenchError(f"Unknown encoding {given!r}. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise SkewbenchError(
            f"Line {line:,} is not valid {encoding}: the file is binary, or in another encoding. "
            "Save it as UTF-8 CSV, or give --encoding."
        ) from None
    if len(_CONTROL.findall(head := text[:65_536])) > 0.02 * len(head):
        raise SkewbenchError(_BINARY)
    return text.removeprefix("\ufeff").rstrip("\x1a"), codecs.lookup(encoding).name
