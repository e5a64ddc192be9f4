"""Bytes to text."""

import re

from charset_normalizer import from_bytes

from skewbench.errors import SkewbenchError

_UNICODE = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]
# One for each script: a table has too little prose to tell related code pages apart.
_CODE_PAGES = ["cp1252", "cp1251", "cp932", "gb18030", "cp949"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1e]")


def decoded(data: bytes, given: str | None, earlier: str | None) -> tuple[str, str]:
    """The text, and the encoding that it had."""
    known = _UNICODE + ([earlier] if earlier else _CODE_PAGES)
    try:
        encoding = given or getattr(
            from_bytes(data, cp_isolation=known, threshold=1).best(), "encoding", "utf_8"
        )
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
        raise SkewbenchError("The file is binary, not a table. Save it as CSV, Excel or Parquet.")
    return text.removeprefix("\ufeff").rstrip("\x1a"), encoding
