"""What `compare` will run: which pairs, on which rows and folds.

That follows from the table and the arguments, and never from a clock or this machine's cores.

Pairs share three folds, or five on a small table whose rarer class has under 200 rows. Above
240,000 values (rows times encoded columns) for each minute, boosters are tried only without a
remedy, unless methods are named. Above 600,000, pairs are compared on a sample. The final fit takes
all rows, so any classifier but a booster then needs the whole table as one-hot columns.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from skewbench.advice.candidates import Pair
from skewbench.api.directions import keeps_directions
from skewbench.config.entries import ClassifierEntry, listed
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError, unknown
from skewbench.evaluate.classifiers import CLASSIFIERS, OWN
from skewbench.evaluate.methods.registry import describe
from skewbench.evaluate.spec import Budget, RunSpec
from skewbench.evaluate.split import outer_folds, related_rows
from skewbench.models.encoding import MAX_CATEGORIES, TEXT_COMPONENTS
from skewbench.seeds import derive_seed
from skewbench.splits import Fold, ScarceClass, tuning_folds, with_class_names

DATASET = "table"  # the table's name in the results, and in its seeds
DEFAULT_CLASSIFIERS = ["logistic", "lightgbm"]
DEFAULT_METHODS = ["org", "class_weight", "rus", "rare_event"]
MAX_FITS = 640

# The values, rows times encoded columns, that are compared in a minute on two cores of 2 GHz: with
# every pair, and without the remedies on boosters.
_FULL = 240_000
_REDUCED = 600_000
# The values that a search fits in a minute there, with a classifier that has a compiled fit.
_SEARCHED = 200_000_000
_COMPILED = ("logistic", "tree", "svm_linear", "knn")
_SLOWER = 10  # any other classifier, and FLAML
_FIT_OVERHEAD = 10_000  # in values
_HISTORY_COLUMNS = 10  # about so many are kept for each entity
_LEAST_FITS = 40
_LEAST_ROWS = 1000
_LEAST_POSITIVES = 30
_WANTED_POSITIVES = 75
_STRETCH = 4  # how many times larger a sample may grow to hold the wanted positives
_FEW_POSITIVES = 200  # with fewer, there are more folds
_FOLDS = ((5, 3), (3, 2), (2, 2))  # outer and inner, as far as the positives allow


@dataclass(frozen=True)
class Request:
    """Empty lists stand for the defaults. `given` has a user's estimators by name."""

    classifiers: list[str]
    given: dict[str, Any]
    methods: list[str]
    max_fits: int | None
    minutes: float
    cores: int | None
    seed: int

    def __post_init__(self) -> None:
        if not 0 < self.minutes < math.inf:
            raise SkewbenchError(f"--minutes cannot be {self.minutes:g}. Give a number above 0.")
        for flag, value, least in (
            ("max-fits", self.max_fits, 10),
            ("cores", self.cores, 1),
            ("seed", self.seed, 0),
        ):
            if value is not None and value < least:
                raise SkewbenchError(f"--{flag} cannot be {value}. Give {least} or more.")
        for name in self.methods:
            describe(name)

    @property
    def is_default(self) -> bool:
        """Who names classifiers or methods asks for their scores, so none of those is dropped."""
        return not self.classifiers and not self.methods

    @property
    def pairs(self) -> list[Pair]:
        methods = self.methods or DEFAULT_METHODS
        remedies = [method for method in methods if not describe(method).own_model]
        classifiers = self.classifiers or DEFAULT_CLASSIFIERS
        pairs = [(classifier, method) for classifier in classifiers for method in remedies]
        if self.methods or not self.classifiers:  # who names classifiers asks about those
            pairs += [(OWN, method) for method in methods if method not in remedies]
        return pairs


@dataclass(frozen=True)
class ComparisonPlan:
    """The rows to compare on, their `groups` of related ones and folds, and `notes` on all that.

    A `reduced` plan tries the slower classifiers only without a remedy.
    """

    request: Request
    rows: Dataset
    groups: np.ndarray | None
    folds: list[Fold]
    inner_folds: int
    reduced: bool
    max_fits: int
    notes: list[str]

    @property
    def budget(self) -> Budget:
        # Equal classes only: a tuned threshold does most of what another ratio would.
        return Budget(
            runs=len(self.folds), top=len(self.folds), max_fits=self.max_fits, grid_size=1
        )

    def specs(self, metric: str) -> tuple[list[RunSpec], list[tuple[RunSpec, str]]]:
        """The pairs to run, and those that are left out, with the reason."""
        specs = [
            self._spec(classifier, method, metric) for classifier, method in self.request.pairs
        ]
        left_out = [(spec, reason) for spec in specs if (reason := self._obstacle(spec))]
        if len(left_out) == len(specs):
            raise SkewbenchError(f"No pair is left to compare. {left_out[0][1]}")
        return [spec for spec in specs if not self._obstacle(spec)], left_out

    def _spec(self, classifier: str, method: str, metric: str) -> RunSpec:
        entry = CLASSIFIERS.get(classifier)
        if (estimator := self.request.given.get(classifier)) is not None:
            entry = ClassifierEntry(estimator=f"given.{type(estimator).__name__}", title=classifier)
        return RunSpec(
            protocol="heldout",
            dataset=DATASET,
            classifier=classifier,
            method=method,
            metrics=[metric],
            seed=self.request.seed,
            budget=self.budget,
            inner_folds=self.inner_folds,
            classifier_entry=entry,
            by_clock=False,
        )

    def _obstacle(self, spec: RunSpec) -> str | None:
        given = self.request.given.get(spec.classifier)
        if "directions" in self.rows.details and not keeps_directions(spec, given):
            return (
                "Such a model cannot keep to --increasing and --decreasing. Logistic regression, "
                "LightGBM and rare_event can."
            )
        if self.reduced and not self.request.methods and spec.is_tuned and spec.method != "org":
            return "The table is large for the time allowed; raise --minutes."
        return None


def make_plan(dataset: Dataset, request: Request) -> ComparisonPlan:
    # A booster grows a tree for each of many classes, but each split of them is cheaper.
    width = _width(dataset) * len(dataset.labels) / 2
    rarest = np.bincount(dataset.y).min()
    reduced = len(dataset.y) * width > _FULL * request.minutes and len(dataset.y) > _LEAST_ROWS
    rows_for_one = len(dataset.y) / rarest
    size = _REDUCED * request.minutes / width
    # Among few positives luck picks the winner, so it is better to try fewer pairs on more rows.
    size = np.clip(_WANTED_POSITIVES * rows_for_one, size, _STRETCH * size)
    size = max(size, _LEAST_ROWS, _LEAST_POSITIVES * rows_for_one)
    rows = _sample(dataset, round(size), request.seed)
    groups, notes = related_rows(rows)
    options = _FOLDS[1:] if reduced or rarest >= _FEW_POSITIVES else _FOLDS
    folds, inner = _draw_folds(rows, groups, request.seed, options)
    if rows is not dataset:
        notes.append(
            f"The table is large for the time allowed, so models are compared on {len(rows.y):,} "
            f"of its {len(dataset.y):,} rows. Raise --minutes for more. The final model learns "
            f"from all {len(dataset.y):,}."
        )
    if (len(folds), inner) != options[0]:
        label = dataset.labels[np.bincount(dataset.y).argmin()]
        subject = "The rarer class" if len(dataset.labels) == 2 else f"The rarest class, {label!r},"
        notes.append(
            f"{subject} is too small or too clustered for more than {len(folds)} folds, with "
            f"{inner} inside each for tuning. Expect wide intervals."
        )
    fitted_rows = sum(len(train) for train, _ in folds) + len(dataset.y)  # the final model's too
    values = fitted_rows * width + (len(folds) + 1) * _FIT_OVERHEAD
    max_fits = request.max_fits or _affordable_fits(request, values)
    if not request.max_fits and max_fits < MAX_FITS:
        notes.append(
            f"For the time allowed, each search gets {max_fits} fits and not {MAX_FITS}. Raise "
            "--minutes or give --max-fits for more."
        )
    return ComparisonPlan(request, rows, groups, folds, inner, reduced, max_fits, notes)


def _affordable_fits(request: Request, values: float) -> int:
    """The fits for each search, if one fit in each fold and for the final model costs `values`."""
    searches = sum(
        1 if classifier in _COMPILED else _SLOWER
        for classifier, method in request.pairs
        if describe(method).search or method == "flaml"
    )
    if not searches:
        return MAX_FITS
    return int(np.clip(_SEARCHED * request.minutes / (searches * values), _LEAST_FITS, MAX_FITS))


def _sample(dataset: Dataset, size: int, seed: int) -> Dataset:
    """About so many rows, in their order, with the same shares of the classes."""
    if size >= len(dataset.y):
        return dataset
    rng, share = np.random.default_rng(derive_seed(seed, "sample")), size / len(dataset.y)
    classes = (np.flatnonzero(dataset.y == label) for label in np.unique(dataset.y))
    rows = np.sort(np.concatenate([rng.permutation(c)[: round(share * len(c))] for c in classes]))
    return dataset.take(rows)


def _width(dataset: Dataset) -> float:
    """About how many columns' work a row is. One-hot columns are cheap."""
    widths = {"numeric": 1, "date": 4, "text": TEXT_COMPONENTS}
    some = dataset.X.iloc[:: 1 + len(dataset.y) // 10_000]
    entities = 0 if dataset.log is None else len(dataset.log.roles.entities)
    return (
        3
        + _HISTORY_COLUMNS * entities
        + sum(
            widths.get(kind) or 0.5 + min(MAX_CATEGORIES, some[name].nunique()) / 20
            for name, kind in dataset.kinds.items()
        )
    )


def _draw_folds(
    dataset: Dataset, groups: np.ndarray | None, seed: int, options: tuple[tuple[int, int], ...]
) -> tuple[list[Fold], int]:
    """The outer folds and the number of inner ones, by the first option that holds every class."""
    y, time = dataset.y, dataset.time
    for outer, inner in options:
        try:
            folds = outer_folds(
                dataset, groups, "heldout", outer, 1, derive_seed(seed, DATASET, "split")
            )
            for run, (train, _) in enumerate(folds):
                related = (None if values is None else values[train] for values in (groups, time))
                with with_class_names(dataset.labels):
                    tuning_folds(
                        y[train], inner, derive_seed(seed, DATASET, "inner", run), *related
                    )
        except SkewbenchError as error:
            if isinstance(error, ScarceClass) and (outer, inner) == options[-1]:
                raise
            continue
        return folds, inner
    ways = {"in time": time, "over groups of related or identical rows": groups}
    how = " and ".join(way for way, values in ways.items() if values is not None) or "over folds"
    remedy = "Collect more of the rarer class."
    if time is not None and groups is not None:
        remedy = "If the same groups will come again in new rows, give --time without --group."
    elif dataset.label_delay:
        remedy = "Each fold leaves out a label delay before its test rows. Give a longer log."
    elif dataset.details.get("is_relation_found"):
        remedy += f" {dataset.details['folds_reason']} --random-folds overrules that."
    raise SkewbenchError(
        f"The {y.sum():,} positive and {(y == 0).sum():,} negative rows are too few, or spread too "
        f"little {how}, to tune and test on separate rows. {remedy}"
    )


def split_names(given: Any) -> list[str]:
    """From `a,b`, or a list of such."""
    entries = [given] if isinstance(given, str) else given or []
    return list(dict.fromkeys(name for entry in entries for name in listed(entry)))


def named_classifiers(given: Any) -> tuple[list[str], dict[str, Any]]:
    """Every name in order, and the estimators among them."""
    if not isinstance(given, Mapping):
        entries = given if isinstance(given, list | tuple) else [] if given is None else [given]
        given = {}
        for entry in entries:
            if isinstance(entry, str):
                given |= dict.fromkeys(split_names(entry))
            else:
                name = type(entry).__name__
                given[f"{name}_{len(given) + 1}" if name in given else name] = entry
    for name, entry in given.items():
        if entry is None and name not in CLASSIFIERS:
            raise unknown("classifier", name, CLASSIFIERS)
        ranks = hasattr(entry, "predict_proba") or hasattr(entry, "decision_function")
        if entry is not None and (
            isinstance(entry, type) or not ranks or not hasattr(entry, "get_params")
        ):
            raise SkewbenchError(
                f"{entry!r} is no scikit-learn classifier. Pass an instance that has "
                "`predict_proba` or `decision_function`."
            )
    return list(given), {name: entry for name, entry in given.items() if entry is not None}
