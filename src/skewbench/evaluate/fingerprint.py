"""A digest of source code that ignores comments, docstrings and layout."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from skewbench.files import digest, sha256

PACKAGE = Path(__file__).resolve().parents[1]


@cache
def source_digest(*left_out: str) -> str:
    """Of the package, less some of its folders or files, such as "bench/report"."""
    skipped = [PACKAGE / name for name in (*left_out, "bundle")]
    files = (f for f in files_under([PACKAGE]) if not any(map(f.is_relative_to, skipped)))
    return digest(sorted((f.relative_to(PACKAGE).as_posix(), file_digest(f)) for f in files))[:16]


def files_under(places: Iterable[Path]) -> Iterator[Path]:
    for place in places:
        for path in place.rglob("[!.]*") if place.is_dir() else [place]:
            if path.is_file() and "__pycache__" not in path.parts:
                yield path


@cache
def file_digest(path: Path) -> str:
    """Of a Python file's syntax tree without its docstrings, and of any other file's bytes."""
    if path.suffix != ".py":
        return sha256(path)
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # whoever imports it will report that
        return sha256(path)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = node.body[1:] if ast.get_docstring(node) is not None else node.body
    return digest(ast.dump(tree))
