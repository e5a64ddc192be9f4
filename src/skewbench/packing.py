"""Dataclasses of arrays and JSON values, in one .npz file. Reading one imports and runs nothing."""

import json
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skewbench.files import atomic, report_corruption

_STORED_AS = {"OrdinalEncoding": "NativeView", "OneHotEncoding": "NumericView"}


def pack(path: Path, value: Any) -> None:
    arrays: dict[str, Any] = {}

    def plain(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            arrays[name := str(len(arrays))] = item
            return {"$": "array", "name": name}
        if is_dataclass(item):
            return {"$": _STORED_AS.get(type(item).__name__, type(item).__name__)} | {
                f.name: getattr(item, f.name) for f in fields(item)
            }
        return item.item()

    outline = np.frombuffer(json.dumps(value, default=plain).encode(), np.uint8)
    with atomic(path) as temporary:
        np.savez_compressed(temporary, allow_pickle=False, outline=outline, **arrays)


def unpack(path: Path, classes: Iterable[type]) -> Any:
    """Only these classes are made. A tuple comes back as a list."""
    with report_corruption(path), path.open("rb") as stream, np.load(stream) as arrays:
        makers = {_STORED_AS.get(kind.__name__, kind.__name__): kind for kind in classes} | {
            "array": lambda name: arrays[name]
        }

        def made(item: dict[str, Any]) -> Any:
            return makers[item.pop("$")](**item) if "$" in item else item

        return json.loads(arrays["outline"].tobytes(), object_hook=made)
