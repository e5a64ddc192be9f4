"""The folder of `compare`: its default name, and the stored fits in work/."""

import shutil
from pathlib import Path

from skewbench.advice.recipe import Recipe
from skewbench.advice.replacing import stored_recipe
from skewbench.errors import SkewbenchError
from skewbench.evaluate.provenance import RESULT_FILES
from skewbench.files import digest, sha256, write_text
from skewbench.folder import DECISION, RECIPE, STATE, OutputFolder

ANSWER = (RECIPE, DECISION, "report.html", "report.md", *RESULT_FILES)
_FITS = f"work/fits-{'[0-9a-f]' * 16}"
_SOURCE = f"{STATE}.source"
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


def default_folder(file: Path, *, replace: bool = False) -> Path:
    """Named after the file, and refused if it holds the model of another file of that name."""
    name = file.with_suffix("") if file.suffix.lower() in _PACKED else file
    out = Path("results", name.stem.lstrip(".") or "compare")
    if replace or not file.is_file() or (recipe := stored_recipe(OutputFolder(out))) is None:
        return out
    record = out / _SOURCE
    same_path = record.is_file() and record.read_text("ascii") == _source_digest(file, recipe)
    if not same_path and sha256(file) not in recipe.source_sha256:
        raise SkewbenchError(
            f"{out} holds the model of another table. Name a folder with --out, or pass --replace."
        )
    return out


def record_source(out: Path, file: Path, recipe: Recipe) -> None:
    """So that the file is known again after an edit. Its path is not stored."""
    write_text(out / _SOURCE, _source_digest(file, recipe))


def _source_digest(file: Path, recipe: Recipe) -> str:
    return digest(file.resolve(), recipe.source_sha256)


def fits_folder(out: Path, key: str) -> Path:
    """Where the fits of this `key` are stored. Those of any other are removed."""
    folder = out / "work" / f"fits-{key}"
    for stale in set(out.glob(_FITS)) - {folder}:
        shutil.rmtree(stale)
    return folder.absolute()
