"""Dataclasses of arrays and JSON values, as .npz bytes. Reading them imports and runs nothing."""

import io
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def pack(value: Any, classes: Mapping[str, type]) -> bytes:
    """`classes` gives the name under which each dataclass is stored."""
    names = {kind: name for name, kind in classes.items()}
    arrays: dict[str, Any] = {}

    def plain(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            name = str(len(arrays))
            arrays[name] = item
            return {"$": "array", "name": name}
        if is_dataclass(item):
            return {"$": names[type(item)]} | {f.name: getattr(item, f.name) for f in fields(item)}
        return item.item()

    outline = np.frombuffer(json.dumps(value, default=plain).encode(), np.uint8)
    stream = io.BytesIO()
    np.savez_compressed(stream, allow_pickle=False, outline=outline, **arrays)
    return stream.getvalue()


def unpack(content: bytes, classes: Mapping[str, type]) -> Any:
    """Only these classes are made. A tuple comes back as a list."""
    with np.load(io.BytesIO(content)) as arrays:
        makers: dict[str, Any] = {**classes, "array": lambda name: arrays[name]}

        def made(item: dict[str, Any]) -> Any:
            return makers[item.pop("$")](**item) if "$" in item else item

        return json.loads(arrays["outline"].tobytes(), object_hook=made)
