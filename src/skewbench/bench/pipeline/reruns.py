"""Reasons to run a job again that Snakemake cannot see: edited code, and unsound products.

Their records lie beside Snakemake's own, so a dry run writes nothing under outdir.
"""

import ast
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import distribution, packages_distributions
from importlib.util import find_spec
from pathlib import Path

from skewbench.config.entries import Importable
from skewbench.errors import SkewbenchError
from skewbench.evaluate.fingerprint import PACKAGE, file_digest, files_under, source_digest
from skewbench.evaluate.provenance import LIBRARIES, package_versions
from skewbench.files import digest, read_json, sha256, write_json, write_text

_RECORDS = Path(".snakemake/skewbench")
HISTORY = ".skewbench/history"

# The parts of the package that cannot change what a stage makes. Any other part can, so a new
# module errs on the side of a rerun.
_COMPARE = ("api", "advice", "cli", "__main__.py")
_REPORTS = ("bench/report", "bench/analysis", "render", "folder.py", "bench/pipeline/hooks.py")
_GATHERING = (
    *("bench/curves.py", "bench/merge.py", "bench/pipeline/report_steps.py"),
    *("evaluate/results.py", "evaluate/summary.py", "evaluate/published.csv"),
)
_FITTING = ("evaluate", "classifiers", "sampling", "reward", "bench/pipeline/run_steps.py")
IGNORED_BY = {
    "report": _COMPARE,
    "results": _COMPARE + _REPORTS,
    "scores": _COMPARE + _REPORTS + _GATHERING,
    "data": _COMPARE + _REPORTS + _GATHERING + _FITTING,
}
_COVERED = {"skewbench", "sklearn", "imblearn", *LIBRARIES, *sys.stdlib_module_names}


@cache
def stage_digest(stage: str) -> str:
    """Of our code behind a stage of `IGNORED_BY`, and of the versions of the libraries."""
    return digest(source_digests()[stage], _package_versions())[:16]


@cache
def source_digests() -> dict[str, str]:
    """For each stage. Parsing the package takes a second, so it is done once after each edit."""
    checksums = sorted((str(file), sha256(file)) for file in files_under([PACKAGE]))
    record = _record("sources", checksums, sys.version)
    if not record.is_file():
        write_json(record, {stage: source_digest(*parts) for stage, parts in IGNORED_BY.items()})
    return read_json(record)


_package_versions = cache(package_versions)


def entry_digests(entry: Importable) -> dict[str, str]:
    """For provenance.json: of the files' bytes, and of their code, which depends on the Python."""
    return {"source": entry_digest(entry, sha256), "code": entry_digest(entry)}


def entry_digest(entry: Importable, hasher: Callable[[Path], str] = file_digest) -> str:
    """A user's class, the modules beside it, their imports, and files among its arguments."""
    values = [*entry.params.values(), *(v for values in entry.grid.values() for v in values)]
    files = [Path(v) for v in values if isinstance(v, str) and os.path.isfile(v)]  # noqa: PTH113
    return digest(_class_digests(str(entry.estimator), hasher), list(map(hasher, files)))[:16]


@cache
def _class_digests(path: str, hasher: Callable[[Path], str]) -> list[str]:
    where = path.rpartition(":" if ":" in path else ".")[0]
    top = where.partition(".")[0]
    if where.endswith(".py"):
        if not Path(where).is_file():
            raise SkewbenchError(f"{where} does not exist; correct `estimator`.")
        folder = [str(Path(where).parent)]
        waiting = [Path(where).stem, *(file.stem for file in Path(where).parent.glob("*.py"))]
    elif top in _COVERED or (top and find_spec(top)):
        folder = []
        waiting = [top]
    else:
        raise SkewbenchError(
            f"Cannot import {path}. Install its package, or name a local class as file.py:Class."
        )
    found: dict[str, str] = {}
    while waiting:
        if (name := waiting.pop()) not in found:
            files, found[name] = _module(name, folder, hasher)
            sources = (file for file in files if file.suffix == ".py")
            waiting += [imported for file in sources for imported in imported_names(file)]
    return sorted(found.values())


def _module(name: str, folder: list[str], hasher: Callable[[Path], str]) -> tuple[list[Path], str]:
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
    files = list(files_under(places))
    digests = sorted((os.path.relpath(file, places[0].parent), hasher(file)) for file in files)
    return files, digest(digests)


def imported_names(file: Path) -> Iterator[str]:
    """The top-level names in import statements, and in calls such as `import_module("a.b")`."""
    with suppress(SyntaxError, ValueError):  # a job that imports it will report that
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
                ("import_module", "__import__")
            ):
                yield from re.findall(r"""^f?['"](\w+)""", "".join(map(ast.unparse, node.args)))


_installed = cache(packages_distributions)


def history(out: Path) -> Path:
    """An input that is renewed if someone else has written to `out`.

    Snakemake keeps each job's settings under the folder in which it started. Products that were
    made from another folder, or copied here, have no such record and would pass for current.
    """
    ours = _record("history", out)
    if not ours.is_file() or (out.exists() and _text(ours) != _text(out / HISTORY)):
        write_text(ours, uuid.uuid4().hex)
    return ours


def record_history(out: Path) -> None:
    write_text(out / HISTORY, _text(_record("history", out)))


def is_sound(product: Path) -> bool:
    """It can be read, records no failure, and the files that it describes are unchanged."""
    try:
        content = read_json(product)
    except SkewbenchError:
        return False
    if not isinstance(content, dict) or content.get("retry", True):
        return False
    watched = content.get("watched", {})
    if watched and not product.with_name("dataset.parquet").exists():
        return False  # the files are needed again, and may have left the cache or been bad
    return all(watched[name] == stamp for name, stamp in stamps(watched).items())


def retry(
    pattern: Path, is_good: Callable[[Path], bool] = is_sound
) -> Callable[[Mapping[str, str]], str]:
    """A parameter that changes whenever a job's product exists but is not good."""

    @cache
    def last_rejection(product: Path) -> str:
        record = _record("rejected", product)
        if product.exists() and not is_good(product):
            write_text(record, uuid.uuid4().hex)
        return _text(record)

    return lambda wildcards: last_rejection(Path(str(pattern).format(**wildcards)))


def stamps(names: Iterable[str]) -> dict[str, str]:
    """Sizes and dates of those that exist. Snakemake would miss a new file with an old date."""

    def stamp(path: Path) -> str:
        stats = (file.stat() for file in [path, *sorted(path.rglob("*"))] if file.is_file())
        return digest([(stat.st_size, stat.st_mtime_ns) for stat in stats])

    return {name: stamp(Path(name)) for name in names if Path(name).exists()}


def without_wildcards(path: Path) -> Path:
    """The path or, if Snakemake would read a wildcard in it, a link to it."""
    if not re.search("[{}<>]", str(path)):
        return path
    link = _record("links", path.absolute())
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path.absolute())
    return link


def _record(kind: str, *key: object) -> Path:
    return _RECORDS / kind / digest(*key)[:24]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.is_file() else ""
