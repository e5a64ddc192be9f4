"""Digests of the source that a job runs, since Snakemake does not look into imported modules."""

import ast
import hashlib
import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from skewbench.errors import SkewbenchError

PACKAGE = Path(__file__).resolve().parents[1]
# What these decide reaches a job through its settings, or cannot change a result.
_IGNORED = ("skewbench.config", "skewbench.errors", "skewbench.files", "skewbench.methods.registry")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@cache
def source_hash(*modules: str) -> str:
    """Hash modules and all of ours that they import. Comments and docstrings do not count."""
    seen: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in seen and not name.startswith(_IGNORED) and (parsed := _parsed(name)):
            seen[name], imports = parsed
            waiting += imports
    return digest(seen)


def folder_hash(folder: Path) -> str:
    """Hash every source file and template below a folder."""
    files = [p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    return digest({p.relative_to(folder).as_posix(): _file_hash(p) for p in files})


def class_hash(path: str) -> str:
    """Hash the file that an import path names, without importing it."""
    where = path.rpartition(":" if ":" in path else ".")[0]
    if where.endswith(".py"):
        if not Path(where).is_file():
            raise SkewbenchError(f"{where} does not exist; correct `estimator`.")
        return _file_hash(Path(where))
    top, *below = where.split(".")
    if top == "skewbench":
        return source_hash(where) if below else folder_hash(PACKAGE / "sampling")
    spec = find_spec(top) if top else None
    if spec is None:
        raise SkewbenchError(
            f"Cannot import {path}. Install its package, or name a local class as file.py:Class."
        )
    files = [Path(spec.origin)] if spec.origin else []
    for folder in spec.submodule_search_locations or []:
        module = Path(folder, *below)
        files += [*module.glob("*.py"), module.with_suffix(".py")]
    return digest(sorted(_file_hash(file) for file in files if file.is_file()))


def _file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


@cache
def _parsed(module: str) -> tuple[str, list[str]] | None:
    """A module's digest and imports; None if the name is not one of our module files."""
    path = PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    if not module.startswith("skewbench.") or not path.is_file():
        return None
    imports, tokens = [], []
    waiting: list[Any] = [ast.parse(path.read_bytes())]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        if isinstance(node, list):
            body = [
                n
                for n in node
                if not isinstance(n, ast.Expr) or not isinstance(n.value, ast.Constant)
            ]
            tokens.append(str(len(body)))
            waiting += body
        elif isinstance(node, ast.AST):
            # Empty fields are left out, since each Python release adds some.
            filled = {name: v for name, v in ast.iter_fields(node) if v is not None and v != []}
            tokens += [type(node).__name__, *filled]
            waiting += filled.values()
        else:
            tokens.append(repr(node))
    return digest(tokens), imports
