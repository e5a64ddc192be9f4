"""Open a recipe of format 1: fit it again on its rows, and check it against its stored scores."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from skewbench import __version__
from skewbench.advice.decision import DECISION, Decision
from skewbench.advice.fitted import FittedModel
from skewbench.advice.recipe import Recipe, Steps
from skewbench.advice.shift import ColumnHistogram
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.methods.export import export
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.task import Task, on_rows
from skewbench.evaluate.provenance import package_versions
from skewbench.metrics import get_metric
from skewbench.models.build import build
from skewbench.models.preprocess import Preprocessor

ROUNDING = 1e-4  # a smaller change of a probability is not worth a word
SLIGHT = 0.02  # of the mean probability, and of the labels


@dataclass(frozen=True)
class Drift:
    """How the refitted model differs from the stored one on the checked rows."""

    rows: int
    relabelled: int
    largest: float
    relative: float
    upgrades: list[str]

    @property
    def is_slight(self) -> bool:
        return self.relative <= SLIGHT and self.relabelled <= SLIGHT * self.rows

    def __str__(self) -> str:
        cause = (
            f"Changed since then: {', '.join(self.upgrades)}."
            if self.upgrades
            else "The versions are the same, so the machine differs or the recipe was edited."
        )
        return (
            f"Fitted again, the model differs from the stored one: on {self.rows:,} checked rows, "
            f"probabilities moved by up to {self.largest:.2g} and {self.relabelled:,} labels "
            f"changed. {cause}"
        )


def upgraded(recipe: Recipe, folder: Path) -> tuple[Recipe, FittedModel, Drift | None]:
    """The same model as format 2 has it. The folder is left as it is."""
    rows, steps = recipe.rows(folder), recipe.steps
    assert steps is not None
    with threadpool_limits(1):  # as when it was stored, so that sums round the same way
        model = _refitted(steps, rows)
    columns = {
        n: about.spanning(rows.X[n].to_numpy()) for n, about in recipe.reading.columns.items()
    }
    promised = Decision.load(folder).chosen.counts if (folder / DECISION).is_file() else None
    kept = {"versions", "warnings", "calibration", "score_threshold", "source_sha256"}
    new = Recipe(
        **recipe.model_dump(include=kept),
        table=recipe.reading.model_copy(update={"columns": columns}).model_dump(mode="json"),
        title=str(CLASSIFIERS[steps.classifier].title),
        promised=promised,
        spreads={name: ColumnHistogram.of(kind, rows.X[name]) for name, kind in rows.kinds.items()},
    )
    return new, model, _drift(recipe, model.scores(rows.X.iloc[recipe.check_rows]))


def _refitted(steps: Steps, rows: Dataset) -> FittedModel:
    preprocessor = Preprocessor(
        rows.kinds, steps.scaling, steps.limits, steps.preprocessing_seed, steps.standardise
    )
    entry = CLASSIFIERS[steps.classifier]
    task = Task(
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
    method = load_method("org" if steps.method == "threshold" else steps.method)
    if steps.kept is not None:
        fitted = on_rows(task, np.array(steps.kept, dtype=int))
    elif steps.setting.keys() == method.grid(task)[0].keys():
        fitted = method.fit(task, **{str(name): value for name, value in steps.setting.items()})
    else:
        raise SkewbenchError(
            f"The recipe's setting does not suit {steps.method}. Run `skewbench compare` again."
        )
    return FittedModel(preprocessor.view_, export(fitted.model, task.X))


def _drift(recipe: Recipe, now: np.ndarray) -> Drift | None:
    then, cut = np.array(recipe.check_scores), recipe.score_threshold
    assert recipe.calibration is not None and cut is not None
    moves = np.abs(recipe.calibration(now) - recipe.calibration(then))
    relabelled = int(((now > cut) != (then > cut)).sum())
    if moves.max() <= ROUNDING and not relabelled:
        return None
    upgrades = [
        f"{name} {recipe.versions[name]} to {version}"
        for name, version in ({"skewbench": __version__} | package_versions()).items()
        if recipe.versions.get(name, version) != version
    ]
    relative = moves.sum() / recipe.calibration(then).sum()
    return Drift(len(now), relabelled, float(moves.max()), float(relative), upgrades)
