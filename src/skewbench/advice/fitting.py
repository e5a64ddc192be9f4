"""Turn a recipe's steps into a task and a model. Storing and opening both go through here."""

from typing import Any

import numpy as np

from skewbench.advice.recipe import Steps
from skewbench.config.classifiers import CLASSIFIERS
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.methods.method import Method, load_method
from skewbench.methods.task import Task, on_rows
from skewbench.metrics import get_metric
from skewbench.models.build import build
from skewbench.models.preprocess import Preprocessor


def prepared(steps: Steps, rows: Dataset) -> tuple[Preprocessor, Task]:
    preprocessor = Preprocessor(
        rows.kinds, steps.scaling, steps.limits, steps.preprocessing_seed, steps.standardise
    )
    entry = CLASSIFIERS[steps.classifier]
    return preprocessor, Task(
        preprocessor.fit_transform(rows.X),
        rows.y,
        build(str(entry.estimator), entry.params, random_state=steps.classifier_seed),
        get_metric(steps.metric),
        seed=steps.method_seed,
        protocol="heldout",
        groups=rows.groups,
        time=rows.time,
        blocks=tuple(preprocessor.blocks_),
        **steps.model_dump(
            include={"max_fits", "grid_size", "members", "inner_folds", "inner_seed"}
        ),
    )


def scoring_method(name: str) -> Method:
    """The method that gives the scores: `threshold` only cuts those of `org`."""
    return load_method("org" if name == "threshold" else name)


def refitted(steps: Steps, task: Task) -> Any:
    if steps.kept is not None:
        return on_rows(task, np.array(steps.kept, dtype=int)).model
    method = scoring_method(steps.method)
    if steps.setting.keys() != method.grid(task)[0].keys():
        raise SkewbenchError(
            f"The recipe's setting does not suit {steps.method}. Run `skewbench compare` again."
        )
    return method.fit(task, **{str(name): value for name, value in steps.setting.items()}).model
