"""Choose a classifier, or its settings, inside one split's training rows."""

from collections.abc import Callable, Mapping
from typing import Any

from skewbench.config.entries import ClassifierEntry
from skewbench.evaluate.failures import failure
from skewbench.evaluate.split import Split
from skewbench.metrics import get_metric
from skewbench.models.search import random_search
from skewbench.models.selection import cross_validate
from skewbench.splits import make_folds

FOLDS = 5


def choices(
    candidates: Mapping[str, ClassifierEntry],
    split: Split,
    metric: str,
    seed: int,
    rows: Mapping[str, int],
    go_on: Callable[[], object] = lambda: None,
) -> list[dict[str, Any]]:
    """The best comes first. After a failure there is one row, which holds the `error`."""
    first = next(iter(candidates.values()))
    split = split.seen_by(first.encoding)
    X, y, coded, groups, time = split.X, split.y, split.coded, split.groups, split.time
    try:
        if first.trials:
            return random_search(
                first, X, y, seed, categorical=coded, groups=groups, order=time, go_on=go_on
            )
        folds = make_folds(y, FOLDS, seed, groups, time)
        return cross_validate(candidates, X, y, folds, get_metric(metric), rows, seed, coded)
    except Exception as error:
        return failed(failure(error)["message"])


def failed(message: str) -> list[dict[str, Any]]:
    return [{"error": f"Classifier selection failed. {message}"}]
