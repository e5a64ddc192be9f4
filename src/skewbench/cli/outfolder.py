"""The folder of `compare`. The workflow runs in work/, and only a finished answer leaves it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from skewbench.advice.decision import DECISION, FOLDER
from skewbench.advice.recipe import RECIPE, ROWS_PATTERN, Recipe
from skewbench.errors import SkewbenchError
from skewbench.files import atomic, write_text
from skewbench.results.provenance import RESULT_FILES

WORK = "work"
_MARK = ".compare"
_FILES = ("report.html", "report.md", *RESULT_FILES)
_FOLDERS = ("tables", "figures")
_OURS = (WORK, RECIPE, DECISION, *_FILES, *_FOLDERS)


def check_folder(out: Path, file: Path) -> None:
    """Refuse a folder in which something of the user's would be replaced."""
    if out.exists() and not out.is_dir():
        raise SkewbenchError(f"{out} is a file. Name a folder with --out.")
    if is_ours(file, out):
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
    is_rows = path.parent == out and path.match(ROWS_PATTERN)
    return is_rows or any(path.is_relative_to(out / name) for name in _OURS)


@contextmanager
def claimed(out: Path) -> Iterator[Path]:
    """Yield the working folder, which no other `compare` may use meanwhile."""
    work = out.resolve() / WORK
    write_text(work / _MARK, "skewbench compare works here. Deleting it loses no result.\n")
    try:
        lock = FileLock(work / f"{_MARK}.lock").acquire(timeout=0)
    except Timeout:
        raise SkewbenchError(
            f"Another `compare` is writing to {out}. Wait for it, or use another --out."
        ) from None
    with lock:
        yield work


def publish(work: Path, out: Path) -> None:
    """At every moment the folder holds a whole recipe: the old one, or the new."""
    advice = work / FOLDER
    rows = Recipe.load(advice).rows_file
    made = [Path(name, file.name) for name in _FOLDERS for file in (work / name).glob("[!.]*")]
    copies = [(work, path) for path in (*made, *map(Path, _FILES))]
    for source, path in [*copies, *((advice, Path(name)) for name in (rows, DECISION, RECIPE))]:
        with atomic(out / path) as temporary:
            shutil.copyfile(source / path, temporary)
    for old in out.glob(ROWS_PATTERN):
        if old.name != rows:
            old.unlink()
