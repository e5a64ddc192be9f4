"""Which fast path, if any, gives the same model as a classifier."""

from typing import Any

from skewbench.reward.base import Path, Task


def fast_path(estimator: Any, task: Task) -> Path | None:
    return None
