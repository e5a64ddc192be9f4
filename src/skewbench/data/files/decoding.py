"""Bytes to text."""

import codecs
import re
from itertools import islice

from charset_normalizer import from_bytes

from skewbench.errors import SkewbenchError

# Most common first: a table has too little prose to tell related code pages apart.
_USUAL = (
    *("utf_8", "utf_16_le", "utf_16_be", "cp1252", "cp1250", "cp1251"),
    *("cp932", "gb18030", "cp949", "big5", "euc_jp", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp1257", "cp874", "latin_1"),
)
_SIGNS = set("£€°µ©®™§²–—…‘’“”\xa0".encode("cp1252"))  # noqa: RUF001
_SAMPLE_BYTES = 1 << 16
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1e]")
_NOT_A_TABLE = "The file is binary, not a table. Save it as CSV, Excel, Parquet, ARFF or NPZ."


def to_utf8(data: bytes, given: str | None, earlier: str | None) -> tuple[bytes, str]:
    """Return the text as UTF-8 with no byte-order mark, and the encoding that it had."""
    encoding = given or _detect(data, earlier)
    try:
        text = data if encoding == "utf_8" and data.isascii() else data.decode(encoding).encode()
        text = text.removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise SkewbenchError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise SkewbenchError(
            f"Line {line:,} is not valid {encoding}. Name the file's encoding with --encoding."
        ) from None
    head = text[:_SAMPLE_BYTES]
    if len(_CONTROL.findall(head)) > 0.02 * len(head) or head.count(0) > 0.4 * len(head):
        raise SkewbenchError(_NOT_A_TABLE)
    return text.rstrip(b"\x1a"), codecs.lookup(encoding).name


def telling_word(text: bytes) -> str:
    """The first word beyond ASCII, by which a reader can see whether the encoding is right."""
    high = re.search(rb"[\x80-\xff]", text)
    near = text[max(high.start() - 15, 0) : high.start() + 30] if high else b""
    word = re.search(rb"\w*[\x80-\xff][\w\x80-\xff]*", near)
    return word[0].decode(errors="ignore") if word else ""


def _detect(data: bytes, earlier: str | None) -> str:
    sample = data[:_SAMPLE_BYTES]
    if sample.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf_32"
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    if sample.count(0) <= 0.05 * len(sample):
        if data.isascii() or data.startswith(codecs.BOM_UTF8) or _is_utf8(data):
            return "utf_8"
        # Only the words with other characters than ASCII say anything about the code page.
        starts = (m.start() for m in islice(re.finditer(rb"[\x80-\xff]+", data), 5000))
        lines = {data.rfind(b"\n", max(start - 2000, 0), start) + 1 for start in starts}
        sample = b"\n".join(data[at : at + 4000].partition(b"\n")[0] for at in sorted(lines))
        if _SIGNS.issuperset(byte for byte in sample if byte > 127):
            return earlier or "cp1252"
    elif sample.count(0) > 0.8 * len(sample):
        raise SkewbenchError(_NOT_A_TABLE)
    matches = from_bytes(sample, cp_isolation=list(_USUAL), preemptive_behaviour=False)
    if (best := matches.best()) is None:
        if 0 not in sample and not re.search(rb"[\x80-\xff]{4}", sample):
            return earlier or "cp1252"  # accents too dense to pass for prose
        raise SkewbenchError(
            "The file is binary, or text in an unclear encoding. "
            "Save it as UTF-8 CSV, or name its encoding with --encoding."
        )
    close = {
        codecs.lookup(name).name
        for match in matches
        if match.chaos <= best.chaos + 0.02
        for name in match.could_be_from_charset
    }
    return next((name for name in (earlier, "cp1252") if name in close and name), best.encoding)


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
