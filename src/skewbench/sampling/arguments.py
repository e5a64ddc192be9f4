"""Check and resolve the arguments that our estimators share: numbers, seeds and scoring."""

from collections.abc import Callable
from copy import deepcopy
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils.validation import check_scalar

from skewbench.metrics import METRIC_NAMES, Metric, get_metric

Scoring = str | Metric | Callable[..., float]


def check_count(value: Any, name: str, least: int = 1) -> None:
    check_scalar(value, name, Integral, min_val=least)


def check_positive(value: Any, name: str) -> None:
    check_scalar(value, name, Real, min_val=0, include_boundaries="neither")


def generator(random_state: Any) -> np.random.Generator:
    """None means fresh entropy, so NumPy's global generator is never drawn from."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


def seeded(estimator: Any, seed: int, *, force: bool = False) -> Any:
    """Clone with every unset `random_state` fixed, so that a subset has one reward."""
    loose = {
        # A generator is asked for one seed, on a copy, so that the user's choice still counts.
        name: seed if force or value is None else int(generator(deepcopy(value)).integers(2**31))
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and (force or not isinstance(value, Integral))
    }
    return clone(estimator).set_params(**loose)


def resolve_scoring(scoring: Scoring) -> Metric | Callable[..., float]:
    if not isinstance(scoring, str):
        return scoring
    if scoring == "matthews_corrcoef":
        return get_metric("mcc")
    if scoring in get_scorer_names() and scoring not in METRIC_NAMES:
        return get_scorer(scoring)
    return get_metric(scoring)
