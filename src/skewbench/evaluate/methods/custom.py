"""A user's own method: any sampler, or any classifier, alone or around the task's."""

import inspect
from typing import Any

import numpy as np
from sklearn.base import clone

from skewbench.errors import SkewbenchError
from skewbench.evaluate.build import build, import_class
from skewbench.evaluate.methods.resampling import round_to_categories
from skewbench.evaluate.methods.task import Fitted, Task


def takes_classifier(path: str) -> bool:
    """Whether the class needs one: a sampler, a search, or a wrapper with no default."""
    kind = import_class(path)
    parameters = inspect.signature(kind).parameters
    wraps = "estimator" in parameters and parameters["estimator"].default is inspect.Parameter.empty
    return wraps or _is_sampler(kind) or _is_search(kind)


def _is_search(kind: type) -> bool:
    return "max_fits" in inspect.signature(kind).parameters


def _is_sampler(kind: type) -> bool:
    return hasattr(kind, "fit_resample") or hasattr(kind, "sample")


def fit(task: Task, path: str, params: dict[str, Any]) -> Fitted:
    """The class is offered `random_state`. If the task has a classifier, a search or a wrapper is
    offered the task too."""
    kind = import_class(path)
    offered: dict[str, Any] = {"random_state": task.seed}
    if task.classifier is not None and (hasattr(kind, "predict") or _is_search(kind)):
        # A plain sampler's `estimator` may mean something else, such as a clusterer.
        offered |= {"estimator": clone(task.classifier, safe=False), "pos_label": 1}
        offered |= {"scoring": task.metric.name, "max_fits": task.budget.max_fits}
    method = build(path, params, **offered)
    X, y = task.X.copy(), task.y.astype(int)
    if _is_sampler(kind):
        X, y = method.fit_resample(X, y) if hasattr(method, "fit_resample") else method.sample(X, y)
        model = task.train(round_to_categories(task, X), np.asarray(y))
        return Fitted(model, getattr(method, "n_fits_", 0) + 1, len(y))
    if not hasattr(method, "predict"):
        raise SkewbenchError(f"{path} has neither `fit_resample` nor `predict`; add one of them.")
    method.fit(X, y)
    fits = getattr(method, "n_fits_", None) or len(getattr(method, "estimators_", [method]))
    return Fitted(method, fits, len(y))
