"""Random oversampling, SMOTE and its relatives, from imbalanced-learn."""

import numpy as np
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler

from skewbench.errors import NotApplicable
from skewbench.evaluate.methods.synthetic import round_to_categories
from skewbench.evaluate.methods.task import Fitted, Task

NEIGHBOURS = 5
_SAMPLERS = {
    "ros": RandomOverSampler,
    "smote": SMOTE,
    "adasyn": ADASYN,
    "borderline_smote": BorderlineSMOTE,
    "smote_enn": SMOTEENN,
}


def oversampled(task: Task, kind: str, ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """The original rows, in order, and then the new ones; `smote_enn` drops some of each."""
    small, large = task.counts
    # Among many classes one is often tiny, and must not keep the others from being oversampled.
    neighbours = NEIGHBOURS if len(task.sizes) == 2 else max(1, min(NEIGHBOURS, small - 1))
    if kind != "ros" and small <= neighbours:
        raise NotApplicable(
            f"{kind.upper()} needs more than {neighbours} minority rows, but there are {small} "
            f"against {large}. Use `ros` or `class_weight`."
        )
    least = max(small, round(large / ratio))
    target = {k: least for k, n in enumerate(task.sizes) if n < least or k == task.smallest}
    shared = {"sampling_strategy": target, "random_state": task.seed}
    sampler = _SAMPLERS[kind](**shared)
    if kind == "smote_enn":
        sampler.set_params(smote=SMOTE(k_neighbors=neighbours, **shared))
    elif kind != "ros":
        sampler.set_params(**{"n_neighbors" if kind == "adasyn" else "k_neighbors": neighbours})
    try:
        X, y = sampler.fit_resample(task.X, task.y)
    except (RuntimeError, ValueError) as error:
        if "No samples will be generated" in str(error):
            raise NotApplicable(f"At ratio {ratio:g} ADASYN's new rows round to none.") from error
        if "belong to the majority" in str(error):
            raise NotApplicable("ADASYN needs a minority row with a majority neighbour.") from error
        raise
    return (X if kind == "ros" else round_to_categories(task, X)), y


def fit(task: Task, kind: str, ratio: float) -> Fitted:
    X, y = oversampled(task, kind, ratio)
    return Fitted(task.train(X, y), 1, len(y))
