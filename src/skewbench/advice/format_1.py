"""Open a model of format 1: fit it again on its stored rows, and check it against its scores."""

import warnings
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, NonNegativeInt, model_validator
from threadpoolctl import threadpool_limits

from skewbench import __version__
from skewbench.advice.decision import Decision
from skewbench.advice.recipe import FORMAT, RESTORE, Checksum, Recipe, read_checked
from skewbench.advice.shift import ColumnHistogram
from skewbench.config.entries import Scaling
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.evaluate.build import build
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.export import export
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.methods.task import Task, on_rows
from skewbench.evaluate.provenance import package_versions
from skewbench.evaluate.spec import Budget
from skewbench.folder import DECISION, RECIPE
from skewbench.metrics import get_metric
from skewbench.models.encoding import OneHotEncoding, OrdinalEncoding
from skewbench.models.portable import PortableModel

ROUNDING = 1e-4  # a smaller change of a probability is not worth a word
SLIGHT = 0.02  # of the mean probability, and of the labels

Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Steps(BaseModel):
    """How to fit a model of format 1. With `kept`, the classifier gets only those rows."""

    model_config = ConfigDict(extra="forbid")

    classifier: str
    method: str
    setting: dict[Literal["ratio"], Annotated[FiniteFloat, Field(gt=0)]]
    metric: str
    scaling: Scaling
    limits: tuple[FiniteFloat, FiniteFloat]
    standardise: list[str] = []
    preprocessing_seed: Seed
    classifier_seed: Seed
    method_seed: Seed
    inner_seed: Seed
    inner_folds: int = Field(ge=2, le=100)
    max_fits: NonNegativeInt
    grid_size: int = Field(ge=0, le=12)
    members: int = Field(ge=0, le=1000)
    kept: list[NonNegativeInt] | None

    @model_validator(mode="after")
    def _is_built_in(self) -> Self:
        if self.classifier not in CLASSIFIERS or self.method not in METHODS:
            raise ValueError("the classifier and the method must be built-in ones")
        if METHODS[self.method].search and self.kept is None:
            raise ValueError("a search needs its kept rows")
        return self


class FirstRecipe(Recipe):
    """`check_scores` are those that the training rows `check_rows` had when it was stored."""

    rows_sha256: Checksum
    steps: Steps
    check_rows: list[NonNegativeInt] = Field(min_length=1)
    check_scores: list[FiniteFloat]


def refit(
    raw: dict[str, Any], folder: Path, *, allow_drift: bool
) -> tuple[Recipe, OneHotEncoding, PortableModel]:
    """The same model as the present format has it. The folder is left as it is."""
    old = FirstRecipe.validated(raw, folder)
    rows = _training_rows(old, folder)
    with threadpool_limits(1):  # as when it was stored, so that sums round the same way
        encoding, scorer = _fitted(old.steps, rows)
    _check_drift(old, scorer.scores(encoding(rows.X.iloc[old.check_rows])), allow_drift)
    columns = {
        name: about.spanning(rows.X[name].to_numpy()) for name, about in old.reading.columns.items()
    }
    changes = {
        "format_version": FORMAT,
        "table": old.reading.model_copy(update={"columns": columns}).model_dump(mode="json"),
        "title": CLASSIFIERS[old.steps.classifier].title,
        "promised": Decision.load(folder).chosen.counts if (folder / DECISION).is_file() else None,
        "spreads": {n: ColumnHistogram.fit(kind, rows.X[n]) for n, kind in rows.kinds.items()},
    }
    return Recipe.model_validate(raw | changes), encoding, scorer


def _training_rows(recipe: FirstRecipe, folder: Path) -> Dataset:
    path = folder / f"rows-{recipe.rows_sha256[:16]}.parquet"
    read_checked(path, recipe.rows_sha256)
    rows = Dataset.load(path)
    last = max(recipe.check_rows + (recipe.steps.kept or []))
    if last >= len(rows.y) or len(recipe.check_rows) != len(recipe.check_scores):
        raise SkewbenchError(f"{folder / RECIPE} does not fit its training rows. {RESTORE}")
    recipe.require_columns(list(rows.kinds), folder)
    return rows


def _fitted(steps: Steps, rows: Dataset) -> tuple[OneHotEncoding, PortableModel]:
    ordinal = OrdinalEncoding.fit(
        rows.X, rows.kinds, steps.preprocessing_seed, text_terms="words", min_level_rows=1
    )
    encoding = OneHotEncoding.fit(ordinal, rows.X, steps.scaling, steps.limits, steps.standardise)
    entry = CLASSIFIERS[steps.classifier]
    task = Task(
        encoding(rows.X),
        rows.y,
        build(str(entry.estimator), entry.params, random_state=steps.classifier_seed),
        get_metric(steps.metric),
        seed=steps.method_seed,
        budget=Budget().but(**steps.model_dump(include=set(Budget.model_fields))),
        protocol="heldout",
        inner_folds=steps.inner_folds,
        inner_seed=steps.inner_seed,
        groups=rows.groups,
        time=rows.time,
        blocks=tuple(encoding.blocks),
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
    return encoding, export(fitted.model, task.X)


def _check_drift(recipe: FirstRecipe, now: np.ndarray, allow_drift: bool) -> None:
    rule = recipe.decision_rule
    then = np.array(recipe.check_scores)
    moves = np.abs(rule.calibration(now) - rule.calibration(then))
    relabelled = int((rule.labels(now) != rule.labels(then)).sum())
    if moves.max() <= ROUNDING and not relabelled:
        return
    upgrades = [
        f"{name} {recipe.versions[name]} to {version}"
        for name, version in ({"skewbench": __version__} | package_versions()).items()
        if recipe.versions.get(name, version) != version
    ]
    cause = (
        f"Changed since then: {', '.join(upgrades)}."
        if upgrades
        else "The versions are the same, so the machine differs or the recipe was edited."
    )
    message = (
        f"Fitted again, the model differs from the stored one: on {len(now):,} checked rows, "
        f"probabilities moved by up to {moves.max():.2g} and {relabelled:,} labels "
        f"changed. {cause}"
    )
    is_slight = moves.sum() <= SLIGHT * rule.calibration(then).sum() and relabelled <= SLIGHT * len(
        now
    )
    if not (is_slight or allow_drift):
        raise SkewbenchError(f"{message} Run `skewbench compare` again, or pass --allow-drift.")
    warnings.warn(message, stacklevel=4)
