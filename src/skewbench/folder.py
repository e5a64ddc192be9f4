"""The one writer of an output folder.

The record `.skewbench.json` lists the files that skewbench wrote there. Every other file is the
user's, and is neither replaced nor removed.

An answer is first written in full beside that record, where a full disk or a kill does no harm.
Then it is moved into place by renames alone, in an order that never shows files of two answers
together and never leaves the folder without its model. If a kill cuts those renames short, the next
writer completes them.
"""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256 as hash_bytes
from pathlib import Path
from typing import Annotated, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from skewbench.errors import SkewbenchError
from skewbench.files import report_corruption, sha256, write_text

STATE = ".skewbench"  # every hidden name of ours starts so; the workflow has a folder of this name
RECIPE = "recipe.json"
DECISION = "decision.json"
_MODEL_DATA = re.compile(r"model-[0-9a-f]{16}\.npz|rows-[0-9a-f]{16}\.parquet")
_WAIT_SECONDS = 1  # enough for another writer that only saves a model

# A path that cannot lead out of the folder.
Name = Annotated[str, Field(pattern=r"^(\w+/)?\w[\w.-]*$")]


class _Record(BaseModel):
    """The checksum of each file of the answer and, until it is in place, of the earlier one's."""

    files: dict[Name, str]
    earlier: dict[Name, str] = {}


class OutputFolder:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise SkewbenchError(f"{path} is a file. Name a folder for the output.")
        self.path = path
        self._record = path / f"{STATE}.json"
        self._pending = path / f"{STATE}.pending"
        self._staged = path / f"{STATE}.staged"

    @contextmanager
    def locked(self) -> Iterator[Self]:
        """Keep other writers out. The lock ends with its process, however that ends."""
        try:
            lock = FileLock(self.path / f"{STATE}.lock").acquire(timeout=_WAIT_SECONDS)
        except Timeout:
            raise SkewbenchError(
                f"Another run is writing to {self.path}. Wait for it, or name another folder."
            ) from None
        with lock:
            self._complete()
            yield self

    def written(self) -> dict[str, str]:
        """The files that skewbench wrote here, with their checksums."""
        for path in (self._pending, self._record):
            if path.is_file():
                record = _read(path)
                return record.earlier | record.files
        return {name: sha256(self.path / name) for name in _written_without_record(self.path)}

    def owns(self, path: Path) -> bool:
        folder = self.path.resolve()
        path = path.resolve()
        if not path.is_relative_to(folder):
            return False
        name = path.relative_to(folder).as_posix()
        return name.startswith(STATE) or name in self.written()

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse if writing these files would replace anything of the user's."""
        written = self.written()
        for name in names:
            path = self.path / name
            if path.parent.exists() and not path.parent.is_dir():
                path = path.parent
            elif not os.path.lexists(path) or (name in written and not path.is_dir()):
                continue
            raise SkewbenchError(
                f"{path} exists, and skewbench did not write it. Move it, or name another folder."
            )

    def publish(self, files: Mapping[str, bytes], keep: Collection[str] = ()) -> None:
        """Replace the earlier answer by `files`. Those of its files that are named in `keep` stay.

        The caller, or a process that waits for it, must hold the lock.
        """
        self._complete()
        self.require_free(files)
        earlier = self.written()
        kept = {name: checksum for name, checksum in earlier.items() if name in keep}
        new = {name: hash_bytes(content).hexdigest() for name, content in files.items()}
        try:
            for name, content in files.items():
                _write_durably(self._staged / name, content)
                (self.path / name).parent.mkdir(exist_ok=True)
            record = _Record(files=kept | new, earlier=earlier)
            write_text(self._record, _Record(files=earlier).model_dump_json(indent=1))
            _write_durably(self._staged / STATE, record.model_dump_json().encode())
            (self._staged / STATE).replace(self._pending)  # from here on the new answer counts
            self._complete()
        finally:
            self._complete()  # after Ctrl-C or an error: end the renames, or discard the draft

    def _complete(self) -> None:
        if self._pending.is_file():
            record = _read(self._pending)
            self._switch(record)
            write_text(self._record, _Record(files=record.files).model_dump_json(indent=1))
            self._pending.unlink()
        if self._staged.exists():
            shutil.rmtree(self._staged)

    def _switch(self, record: _Record) -> None:
        """Every step can be repeated, so this may start again after a kill."""
        staged = [name for name in record.files if (self._staged / name).is_file()]
        stale = [
            name
            for name, checksum in record.earlier.items()
            if name not in record.files and _is_unchanged(self.path / name, checksum)
        ]
        for name in [*stale, *staged]:
            if not is_model_file(name):
                (self.path / name).unlink(missing_ok=True)
        # The recipe names its model by checksum, so replacing the recipe switches the model.
        for name in sorted(staged, key=lambda name: (not is_model_file(name), name == RECIPE)):
            shutil.move(self._staged / name, self.path / name)
        for name in filter(is_model_file, stale):
            (self.path / name).unlink()


def is_model_file(name: str) -> bool:
    return name == RECIPE or bool(_MODEL_DATA.fullmatch(name))


def _read(path: Path) -> _Record:
    with report_corruption(path):
        return _Record.model_validate_json(path.read_bytes())


def _is_unchanged(path: Path, checksum: str) -> bool:
    return path.is_file() and sha256(path) == checksum


def _write_durably(path: Path, content: bytes) -> None:
    """Some file systems report a full disk only when the data is flushed to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def _written_without_record(folder: Path) -> list[str]:
    """Releases 0.1 and 0.2 kept no record, so their files are known by their contents."""

    def text(name: str) -> str:
        path = folder / name
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""

    def keys(name: str) -> set[str]:
        with suppress(ValueError, TypeError):
            return set(json.loads(text(name)))
        return set()

    names = []
    if {"format_version", "source_sha256"} <= keys(RECIPE):
        names += [RECIPE, *filter(_MODEL_DATA.fullmatch, os.listdir(folder))]  # noqa: PTH208
    if {"format_version", "skewbench"} <= keys("provenance.json"):
        names += ["provenance.json", "results.csv", "details.json"]
    if {"pairs", "no_skill"} <= keys(DECISION):
        names.append(DECISION)
    if "provenance.json" in names or text("summary.csv").startswith("protocol,dataset,classifier"):
        names += ["summary.csv", "report.md", "report.html"]
        page = text("report.md")
        for figure in re.findall(r"\]\((figures/[\w-]+)\.png\)", page):
            names += [f"{figure}.png", f"{figure}.pdf"]
        for path in folder.glob("tables/*.md"):
            table = f"tables/{path.stem}"
            content = text(f"{table}.md")
            if f"]({table}.md)" in page or (content.startswith("**") and content in page):
                names += [f"{table}.md", f"{table}.csv", f"{table}.tex"]
    return [name for name in names if (folder / name).is_file()]
