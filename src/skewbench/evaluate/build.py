"""From an entry to an estimator."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from pathlib import Path
from typing import Any

from skewbench.errors import SkewbenchError


def import_class(path: str) -> Any:
    """Import `package.module.Class`, `package.module:Class` or `/folder/file.py:Class`."""
    where, _, name = path.rpartition(":" if ":" in path else ".")
    try:
        module = _import_file(where) if where.endswith(".py") else importlib.import_module(where)
        return getattr(module, name)
    except (ImportError, AttributeError, FileNotFoundError) as error:
        raise SkewbenchError(
            f"Cannot import {path}: {error}. Correct the path, or install the package."
        ) from error


def build(path: str, params: dict[str, Any], **offered: Any) -> Any:
    """Construct the class with `params`, and with those of `offered` that it takes."""
    kind = import_class(path)
    accepted = inspect.signature(kind).parameters
    return kind(**{name: value for name, value in offered.items() if name in accepted} | params)


def _import_file(file: str) -> Any:
    name = "skewbench_local_" + hashlib.sha256(file.encode()).hexdigest()[:12]
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None and spec.loader is not None
        sys.path.append(str(Path(file).parent))  # for its helper modules
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
