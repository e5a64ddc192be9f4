"""Digests of the code that a job runs, since Snakemake does not look into imported modules.

They err on the side of a rerun. Ours cover whole parts of the package, whose layers are enforced,
so they hold however a module is imported.
"""

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import distribution, distributions, packages_distributions
from importlib.util import find_spec
from pathlib import Path

from skewbench.config.entries import Importable
from skewbench.errors import SkewbenchError
from skewbench.evaluate.provenance import LIBRARIES
from skewbench.files import digest, sha256

PACKAGE = Path(__file__).resolve().parents[2]
_AFTER_SCORES = ("results", "analysis", "advice", "report", "cli")
_AFTER_DATA = ("models", "reward", "sampling", "classifiers", "methods", "experiment")
_COVERED = {"skewbench", "sklearn", "imblearn", *LIBRARIES, *sys.stdlib_module_names}


def of_data() -> str:
    return _ours(*_AFTER_DATA, *_AFTER_SCORES)


def of_scores() -> str:
    return _ours(*_AFTER_SCORES)


def of_everything() -> str:
    return _ours()


@cache
def of_source(*left_out: str) -> str:
    """Our files alone, less some parts of the package."""
    parts = (path for path in PACKAGE.iterdir() if path.name not in (*left_out, "bundle"))
    return digest(_checksums(parts, PACKAGE))[:16]


@cache
def _ours(*left_out: str) -> str:
    versions = [found.version for name in LIBRARIES for found in distributions(name=name)]
    return digest(of_source(*left_out), versions)[:16]


def of_entry(entry: Importable) -> str:
    """A user's class, the modules beside it, their imports, and files among its arguments."""
    values = [*entry.params.values(), *(v for values in entry.grid.values() for v in values)]
    files = [Path(v) for v in values if isinstance(v, str) and os.path.isfile(v)]  # noqa: PTH113
    return digest(_of_class(str(entry.estimator)), [sha256(file) for file in files])[:16]


@cache
def _of_class(path: str) -> list[str]:
    where = path.rpartition(":" if ":" in path else ".")[0]
    top = where.partition(".")[0]
    if where.endswith(".py"):
        if not Path(where).is_file():
            raise SkewbenchError(f"{where} does not exist; correct `estimator`.")
        folder, waiting = [str(Path(where).parent)], [Path(where).stem]
        waiting += [file.stem for file in Path(where).parent.glob("*.py")]
    elif top in _COVERED or (top and find_spec(top)):
        folder, waiting = [], [top]
    else:
        raise SkewbenchError(
            f"Cannot import {path}. Install its package, or name a local class as file.py:Class."
        )
    found: dict[str, str] = {}
    while waiting:
        if (name := waiting.pop()) not in found:
            files, found[name] = _module(name, folder)
            waiting += [top for file in files if file.suffix == ".py" for top in _imports(file)]
    return sorted(found.values())


def _module(name: str, folder: list[str]) -> tuple[list[Path], str]:
    """A top-level module's files, unless pip has installed and listed them, and its digest."""
    spec = PathFinder.find_spec(name, folder)
    if name not in _COVERED and name.isidentifier() and not (spec and spec.origin):
        with suppress(ValueError):  # __main__ has no spec
            spec = find_spec(name) or spec
    if spec is None:
        return [], ""
    places = [Path(place) for place in spec.submodule_search_locations or [str(spec.origin)]]
    if any(part.endswith("-packages") for part in places[0].parts):
        lists = [distribution(d).read_text("RECORD") for d in _installed().get(name, [])]
        if lists and all(lists):
            return [], digest([sorted(re.findall(r"(?m)^\w.*,sha256=.*", str(t))) for t in lists])
    return list(_files(places)), digest(_checksums(places, places[0].parent))


def _imports(file: Path) -> Iterator[str]:
    """The top-level names in import statements, and in calls such as `import_module("a.b")`."""
    with suppress(SyntaxError, ValueError):  # a job that imports it will report that
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
            elif isinstance(node, ast.Call) and "import" in ast.unparse(node.func):
                yield from re.findall(r"""^f?['"](\w+)""", "".join(map(ast.unparse, node.args)))


_installed = cache(packages_distributions)


def _files(places: Iterable[Path]) -> Iterator[Path]:
    for place in places:
        for path in place.rglob("[!.]*") if place.is_dir() else [place]:
            if path.is_file() and "__pycache__" not in path.parts:
                yield path


def _checksums(places: Iterable[Path], root: Path) -> list[tuple[str, str]]:
    return sorted((os.path.relpath(path, root), sha256(path)) for path in _files(places))
