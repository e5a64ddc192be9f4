"""The folder of `compare`. Fits are remembered in work/, and only a whole answer lies beside it."""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from skewbench.advice.decision import DECISION
from skewbench.advice.recipe import PATTERNS, RECIPE
from skewbench.errors import SkewbenchError
from skewbench.evaluate.provenance import RESULT_FILES
from skewbench.files import write_text

WORK = "work"
_MARK, _SOURCE = ".compare", "source.txt"
_OURS = (WORK, RECIPE, DECISION, "report.html", "report.md", *RESULT_FILES, "tables", "figures")
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


def default_folder(file: Path) -> Path:
    """Named after the file, and refused if it holds the model of another file of that name."""
    name = file.with_suffix("") if file.suffix.lower() in _PACKED else file
    out = Path("results", name.stem.lstrip(".") or "compare")
    record = out / WORK / _SOURCE
    earlier = Path(record.read_text(encoding="utf-8")) if record.is_file() else file
    if earlier.is_file() and file.is_file() and not filecmp.cmp(earlier, file, shallow=False):
        raise SkewbenchError(f"{out} holds the model of {earlier}. Name a folder with --out.")
    return out


def check_folder(out: Path, file: Path | None) -> None:
    """Refuse a folder in which something of the user's would be replaced."""
    if out.exists() and not out.is_dir():
        raise SkewbenchError(f"{out} is a file. Name a folder with --out.")
    if file and is_ours(file, out):
        raise SkewbenchError(f"{file} would be overwritten. Name another folder with --out.")
    if not (out / WORK / _MARK).is_file() and not (out / DECISION).is_file():
        for name in _OURS:
            if (out / name).exists():
                raise SkewbenchError(
                    f"{out / name} exists, and `compare` did not write it. "
                    "Name another folder with --out."
                )


def is_ours(path: Path, out: Path) -> bool:
    path, out = path.resolve(), out.resolve()
    is_rows = path.parent == out and any(map(path.match, PATTERNS))
    return is_rows or any(path.is_relative_to(out / name) for name in _OURS)


@contextmanager
def claimed(out: Path, key: str, file: Path | None = None) -> Iterator[Path]:
    """Yield a folder for the fits of this `key`. No other `compare` may use `out` meanwhile."""
    work = out.resolve() / WORK
    write_text(work / _MARK, "skewbench compare works here. Deleting it loses no result.\n")
    try:
        lock = FileLock(work / f"{_MARK}.lock").acquire(timeout=0)
    except Timeout:
        raise SkewbenchError(
            f"Another `compare` is writing to {out}. Wait for it, or use another --out."
        ) from None
    with lock:
        for stale in set(work.glob("fits-*")) - {work / f"fits-{key}"}:
            shutil.rmtree(stale)
        yield work / f"fits-{key}"
        write_text(work / _SOURCE, str(file.resolve()) if file else "")
