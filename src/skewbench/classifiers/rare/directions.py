"""`monotonic_cst`, in scikit-learn's forms, as a direction for each column."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skewbench.errors import SkewbenchError, unknown
from skewbench.models.monotone import require_number, require_two_classes


def read_directions(
    given: Any, columns: list[Any], kinds: Mapping[Any, str], classes: int
) -> dict[Any, int]:
    """For the columns that have one. In one that is set aside, any direction holds."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        if np.shape(given) != (len(columns),):
            raise SkewbenchError(
                f"monotonic_cst must have a value for each of the {len(columns)} columns, or be a "
                "dict by their names."
            )
        given = dict(zip(columns, given, strict=True))
    by_place_or_name = dict(enumerate(columns)) | {name: name for name in columns}
    directions: dict[Any, int] = {}
    for key, sign in given.items():
        if key not in by_place_or_name:
            raise unknown("column in monotonic_cst", str(key), map(str, columns))
        name = by_place_or_name[key]
        if sign not in (-1, 0, 1):
            raise SkewbenchError(f"monotonic_cst for {name!r} must be 1, -1 or 0, not {sign!r}.")
        if directions.setdefault(name, int(sign)) != sign:
            raise SkewbenchError(f"monotonic_cst gives {name!r} two directions. Give one.")
        if sign:
            require_two_classes(classes)
            require_number(name, kinds.get(name, "numeric"))
    return directions
