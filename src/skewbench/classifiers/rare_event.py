"""A strong default for rare events."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from skewbench.classifiers.rare import keep
from skewbench.classifiers.rare.amounts import AmountReader, amount_goal, amount_threshold
from skewbench.classifiers.rare.blend import chances_of, targets
from skewbench.classifiers.rare.derive import describe_columns
from skewbench.classifiers.rare.directions import read_directions
from skewbench.classifiers.rare.earlier import EarlierRates
from skewbench.classifiers.rare.explain import SampleExplainer
from skewbench.classifiers.rare.folds import Folds, inner_folds
from skewbench.classifiers.rare.members import Members
from skewbench.classifiers.rare.rates import PARTS, TargetEncoder
from skewbench.classifiers.rare.trees import SHAPES
from skewbench.costs import in_order
from skewbench.data.files.frame_reader import FrameReader
from skewbench.data.files.typed import as_frame
from skewbench.data.words import counted
from skewbench.errors import SkewbenchError, unknown
from skewbench.metrics import Curve, Metric, cost_metric
from skewbench.models.boosters import lightgbm_threads
from skewbench.models.decision import DecisionRule, OutOfFold, OutOfFoldProbabilities
from skewbench.models.encoding import OrdinalEncoding
from skewbench.models.explanation import (
    BATCH_ROWS,
    contributions_table,
    place_of_class,
    sample_rows,
)
from skewbench.models.monotone import require_rising_saving
from skewbench.models.portable import PortableModel, Sum
from skewbench.models.related import column_values, find_relation
from skewbench.models.text import pass_on_texts
from skewbench.sampling.arguments import check_positive, generator, resolve_scoring
from skewbench.sampling.labels import encode
from skewbench.splits import with_class_names

MEMBERS = (*SHAPES, "linear")
SAMPLINGS = ("learned", "random", "none")
SMOOTHING = 0.5
LEAST_WEIGHT_CAP = 30
_QUIET_SECONDS = 5


@dataclass(eq=False, repr=False, kw_only=True)
class RareEventClassifier(ClassifierMixin, BaseEstimator):
    """Boosted trees and a linear model, fitted on the rows that matter and weighed out of fold.

    It takes a raw table, and reads it as `compare` does. A small pilot model
    decides which rows of the common class to keep, and weights undo that choice, so the
    probabilities hold for data like the training rows. With many classes, any large one is thinned.

    Each step is in a module of `rare`. A `sample_weight` that dwarfs its class is cut, with a
    warning. The estimator holds 1,000 training rows until it is first explained or pickled, and a
    pickle holds the positions of the kept rows and their out-of-fold scores. On macOS, `n_jobs` is
    ignored once torch has been imported, since their two OpenMP libraries are reported to crash
    together.

    Parameters
    ----------
    scoring : str, default="mcc"
        The metric for which `predict` sets its threshold: one of skewbench's metric names.
    costs : DataFrame, dict of dicts or array, optional
        The cost of each label (a column) for each true class (a row); an array follows
        `classes_`. `predict` then gives the label of least expected cost, whatever `scoring` is.
    amount : str or int, optional
        The column that says what a missed positive costs. `predict` then goes by probability times
        amount: where that exceeds C for `scoring="amount_saved:C"`, in at most the share S of rows
        for `"amount_saved:C:S"`, and by default in as many rows as are positive.
    sampling : {"learned", "random", "none"}, default="learned"
        How rows of the common class are chosen.
    ratio : float, optional
        About this many are kept for each rare row, but no fewer than 5,000. Each of many classes
        keeps as many for each row that the pilot mistakes for it, and no fewer than 1,500.
        By default it is 20 up to 400 rare rows, and falls to 4 by 10,000, but only so far that
        1% of the common rows stay.
    members : sequence of {"deep", "shallow", "linear"}
        The models to blend: boosters of 32 and of 4 leaves, and logistic regression.
    rates : bool, default=True
        Describe categories of over 50 levels, and their pairs, by their count and their rate.
    derived : bool, default=True
        Try differences and ratios of the leading numbers, their distance from a category's mean,
        and `rates` of further categories. They stay only if the out-of-fold log loss falls.
    monotonic_cst : dict or array, optional
        1 if the probability of `pos_label_` may only rise with a numeric column, -1 if it may only
        fall, and 0 if it is free: by name, or for each column in turn. It needs two classes.
    random_folds : bool, default=False
        Draw the inner folds at random. By default it looks for related rows, as `compare` does,
        unless `fit` gets `groups` or `time`.
    categorical : collection, optional
        Names or positions of columns whose numbers are codes.
    reading : dict, optional
        What the table cannot say for itself, as `compare` takes it: `kinds`, `drop`, `missing`,
        `decimal`, `day_first`, `year_first` and `century_from`.
    pos_label : optional
        Of two classes, the one to flag; by default the rarer.
    n_jobs : int, optional
        Threads; -1 for all cores. The result does not depend on it.
    verbose : bool, default=True
        Show progress once a fit has taken five seconds.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    threshold_ : float or ndarray
        `predict` flags rows whose probability, times any `amount`, is above this. With many
        classes it holds an offset for each, and `predict` gives the class whose log-probability
        plus offset is highest.
    kinds_ : dict
        How each column is read. Identifiers, and constant and empty columns, are left out.
    notes_ : list of str
        What was inferred or set aside.
    folds_reason_ : str
        Which inner folds were used, and why.
    sample_indices_ : ndarray
        The positions of the kept rows.
    weights_ : dict
        Each member's weight in the log-odds. One that adds nothing is left out.
    derived_ : list of str
        The derived columns that stayed, such as "debt / income".
    out_of_fold_ : Curve
        The positives and negatives above each out-of-fold log-odds, from which thresholds are set.
        With `amount`, above each probability times amount. With many classes, the probabilities.
    n_fits_ : int
        The members' fits, on the folds and on all kept rows.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(1000, weights=[0.97], random_state=0)
    >>> RareEventClassifier(random_state=0).fit(X, y).predict_proba(X).shape
    (1000, 2)
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    scoring: str | Metric = "mcc"
    costs: Any = None
    amount: Any = None
    sampling: Literal["learned", "random", "none"] = "learned"
    ratio: float | None = None
    members: Sequence[str] = MEMBERS
    rates: bool = True
    derived: bool = True
    monotonic_cst: Any = None
    random_folds: bool = False
    categorical: Collection[Any] = ()
    reading: Mapping[str, Any] | None = None
    pos_label: Any = None
    n_jobs: int | None = None
    verbose: bool = True
    random_state: Any = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> Self:
        """Rows that share a value of `groups` share a fold.

        With `time`, folds go forward, and the rates of codes come from earlier rows alone.
        """
        self._check_arguments()
        if self.random_folds and (groups is not None or time is not None):
            raise SkewbenchError("random_folds=True rules out `groups` and `time`. Give only one.")
        frame = validate_data(self, as_frame(X), y, skip_check_array=True)[0]
        labels, y = encode(y, self.pos_label)
        self._labels = labels
        self._goal().require(len(labels))
        check_consistent_length(frame, y, sample_weight, groups, time)
        weight, rng = _weights(sample_weight, y), generator(self.random_state)
        seed = int(rng.integers(2**31))
        params = {"seed": seed, "num_threads": lightgbm_threads(self.n_jobs), "verbose": -1}
        params |= {"deterministic": True, "force_col_wise": True}
        self._amount_reader = None
        if self.amount is not None:
            self._amount_reader = AmountReader.fit(frame, self.amount, y, self.reading)
        self._reader, frame = FrameReader.fit(frame, self.categorical, self.reading)
        self.kinds_ = self._reader.kinds
        self.notes_ = self._reader.notes
        directions = read_directions(self.monotonic_cst, list(frame), self.kinds_, len(labels))
        if reader := self._amount_reader:
            amount = frame.columns[reader.place]
            require_rising_saving(amount, directions.get(amount, 0))
        steps = 2 + 2 * len(self.members)
        bar = tqdm(total=steps, delay=_QUIET_SECONDS, disable=not self.verbose, unit="step")
        # On one thread, sums round alike with any number of cores.
        with bar, with_class_names(labels), threadpool_limits(1, "blas"):
            self.encoding_ = OrdinalEncoding.fit(frame, self.kinds_, seed)
            kept, boost = self._keep(frame, y, weight, params, rng)
            groups, time = self._related(frame, y, kept, groups, time)
            folds = self._folds(frame, y, weight, kept, boost, groups, time, directions, rng)
            folds = folds.with_texts_from(X, kept)
            bar.update()
            self._blend(folds, self._amounts(X, kept), params, bar)
        self.sample_indices_, self.classes_ = kept, np.sort(labels)
        self.pos_label_ = labels[1] if len(labels) == 2 else None
        self._set_threshold()
        sample = self._encoded(X, frame, sample_rows(weight))
        self._explainer = SampleExplainer(
            self._rule_scorer, self._rule.calibration, self.encoding_.sources, list(frame), sample
        )
        return self

    def with_scoring(self, scoring: str | Metric) -> Self:
        """A copy whose threshold is set for another metric. Nothing is fitted again."""
        check_is_fitted(self)
        other = copy(self).set_params(scoring=scoring, costs=None)
        other._set_threshold()
        return other

    def predict_proba(self, X: Any) -> np.ndarray:
        chances = chances_of(self._log_odds(X))
        if chances.ndim == 2:
            return chances
        return np.column_stack([1 - chances, chances])[:, :: self._sign]

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `classes_[1]`, shifted so that `predict` changes at 0.

        With `amount`, probability times amount takes the place of the log-odds.
        With many classes, a column for each, of which `predict` takes the highest.
        """
        scores = self._scores(X)
        margins = self._rule.margins(scores, self._amounts(X))
        return margins if margins.ndim == 2 else margins * self._sign

    def predict(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return self._labels[self._rule.labels(scores, self._amounts(X)).astype(int)]

    def expected_saving(self, X: Any) -> np.ndarray:
        """Each row's probability times its `amount`, less the cost of a review."""
        scores = self._scores(X)
        if self._rule.review is None:
            raise SkewbenchError("This model has no amounts. Fit it with `amount`.")
        return self._rule.priorities(scores, self._amounts(X)) - self._rule.review.cost

    def contributions(self, X: Any, label: Any = None) -> pd.DataFrame:
        """What each column adds to each row's log-odds, and last the `baseline`.

        The baseline is a typical training row's log-odds. Each row of the table adds up to the
        log-odds of the probability that `predict_proba` gives for `label`: by default `pos_label_`
        or, with many classes, the row's predicted one.
        """
        frame = self._read(X)
        label = self.pos_label_ if label is None else label
        if label is None:
            classes = self._rule.labels(chances_of(self._log_odds(X, warn=False)))
        else:
            classes = np.full(len(frame), place_of_class(label, self._labels))
        values = np.empty(frame.shape)
        for start in range(0, len(frame), BATCH_ROWS):
            rows = slice(start, start + BATCH_ROWS)
            by_class = self._explainer.contributions(self._encoded(X, frame, rows))
            values[rows] = by_class[np.arange(len(by_class)), classes[rows]]
        baseline = np.take(self._explainer.summary()[0].log_odds, classes)
        return contributions_table(values, baseline, list(frame), X)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of all contributions to a sample of the training rows."""
        check_is_fitted(self)
        return self._explainer.summary()[1].copy()

    def _amounts(self, X: Any, rows: Any = slice(None)) -> np.ndarray | None:
        return self._amount_reader(as_frame(X))[rows] if self._amount_reader else None

    def to_onnx(self, path: str | PathLike[str]) -> None:
        """Write one ONNX graph from the raw columns to `probabilities` and `label`."""
        from skewbench.models.graph.columns import Inputs
        from skewbench.models.graph.export import write_onnx

        check_is_fitted(self)
        names = self._reader.names
        reader = self._amount_reader
        amount = (list(names)[reader.place], reader.usual) if reader else None
        inputs = Inputs(self._reader.schema, names=names, amount=amount)
        write_onnx(Path(path), inputs, self.encoding_, self._rule_scorer, self._rule, self._labels)

    def _check_arguments(self) -> None:
        _metric(self.scoring)
        if self.ratio is not None:
            check_positive(self.ratio, "ratio")
        if self.sampling not in SAMPLINGS:
            raise unknown("sampling", str(self.sampling), SAMPLINGS)
        if not self.members or not set(self.members) <= set(MEMBERS):
            raise SkewbenchError(f"members must list some of {MEMBERS}, not {self.members!r}.")

    def _keep(
        self, frame: pd.DataFrame, y: np.ndarray, weight: np.ndarray, params: Any, rng: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """The kept rows, and the inverse of the chance that each had."""
        chances = (weight > 0).astype(np.float32)
        for rows, odds, wanted in self._thinned(frame, y, weight > 0, params, rng):
            if odds is None:
                chances[rows] = wanted / rows.sum()
            else:
                chances[rows] = keep.chances(odds[rows] * weight[rows] ** 2, wanted)
        kept = np.flatnonzero(rng.random(len(y), dtype=np.float32) < chances)
        return kept, 1 / chances[kept].astype(float)

    def _thinned(
        self, frame: pd.DataFrame, y: np.ndarray, used: np.ndarray, params: Any, rng: Any
    ) -> Iterator[tuple[np.ndarray, np.ndarray | None, float]]:
        """For each class with rows to spare: those, the pilot's odds, and how many stay."""
        sizes, learned = np.bincount(y), self.sampling == "learned"
        fewest = keep.FEWEST_KEPT if len(sizes) == 2 else keep.FEWEST_OF_MANY
        if self.sampling == "none" or sizes.max() <= fewest:
            return
        coded = list(self.encoding_.categorical)

        def view(rows: Any) -> np.ndarray:
            return self.encoding_(frame.iloc[rows])

        if len(sizes) == 2:
            rare = y == sizes.argmin()
            rows = ~rare & used
            wanted = max(float(keep.rows_wanted(rare.sum(), sizes.max(), self.ratio)), fewest)
            if wanted < rows.sum():
                odds = keep.pilot_odds(view, rare, coded, params, rng) if learned else None
                yield rows, odds, wanted
            return
        odds, mistaken = keep.pilot_errors(view, y, coded, params, rng)
        for label, wanted in enumerate(keep.rows_wanted(mistaken, sizes, self.ratio).clip(fewest)):
            if wanted < (rows := (y == label) & used).sum():
                yield rows, odds if learned else None, wanted

    def _related(
        self, frame: pd.DataFrame, y: np.ndarray, kept: np.ndarray, groups: Any, time: Any
    ) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Each row's group and time as whole numbers: as given, or as the kept rows show them."""
        if groups is not None or time is not None or self.random_folds:
            given = [name for name, a in (("`groups`", groups), ("`time`", time)) if a is not None]
            self.folds_reason_ = (
                f"Folds follow {' and '.join(given) or '`random_folds`'}, as given."
            )
            return _numbered(groups), _numbered(time)
        rows = frame if len(kept) == len(frame) else frame.iloc[kept]
        identifiers = {name: pd.factorize(rows[name])[0] for name in self._reader.identifiers}
        found = find_relation(rows, self.kinds_, y[kept], identifiers)
        self.folds_reason_ = found.reason
        if found.groups is not None:
            groups = np.zeros(len(y), dtype=int)  # without a time, only the kept rows' count
            groups[kept] = found.groups
        if found.time is not None:
            time = column_values(frame[found.column], self.kinds_[found.column])
            time = np.nan_to_num(time, nan=np.inf)  # a dropped row may have none
        return _numbered(groups), _numbered(time)

    def _folds(
        self,
        frame: pd.DataFrame,
        y: np.ndarray,
        weight: np.ndarray,
        kept: np.ndarray,
        boost: np.ndarray,
        groups: np.ndarray | None,
        time: np.ndarray | None,
        directions: Mapping[Any, int],
        rng: np.random.Generator,
    ) -> Folds:
        native, coded = self.encoding_(frame.iloc[kept]), list(self.encoding_.categorical)
        related = [None if a is None else _numbered(a[kept]) for a in (groups, time)]
        units = np.arange(len(kept)) if related[0] is None else related[0]
        parts = rng.integers(PARTS, size=units.max() + 1)[units]
        columns = self.encoding_.codes(frame) if self.rates else []
        codes = np.array(columns, np.int32).reshape(-1, len(y)).T
        encoder: Callable[..., TargetEncoder | EarlierRates]
        if time is None or not columns:
            first = native.shape[1] - len(coded)
            encoder = partial(TargetEncoder.from_codes, codes, first, y, weight, kept, parts)
        else:
            encoder = partial(EarlierRates, self.encoding_, codes, y, weight, time, groups, kept)
        sides = inner_folds(y[kept], int(rng.integers(2**31)), *related)
        signs = [directions.get(name, 0) for name in self.encoding_.sources]
        return Folds(native, y[kept], weight[kept] * boost, coded, encoder, sides, signs)

    def _blend(
        self,
        folds: Folds,
        amounts: np.ndarray | None,
        params: dict[str, Any],
        bar: tqdm,
    ) -> None:
        members = Members(self.members, folds, params, bar.update)
        if self.derived:
            members = members.with_derived_columns(rates=self.rates)
        bar.update(1 + len(self.members) - len(members.weights))
        self.scorer_ = members.final(bar.update)
        self.weights_ = members.weights
        self.n_fits_ = members.fits
        self.derived_ = describe_columns(members.folds, self.encoding_.sources)
        odds = members.odds
        y = folds.y[folds.tested]
        weight = folds.weight[folds.tested]
        # Each row counts partly as its probability says, which steadies a threshold.
        soft = (1 - SMOOTHING) * targets(y) + SMOOTHING * chances_of(odds)
        priorities = odds if amounts is None else chances_of(odds) * amounts[folds.tested]
        self.out_of_fold_: OutOfFold = (
            Curve.of_groups(priorities, weight * soft, weight * (1 - soft))
            if odds.ndim == 1
            else OutOfFoldProbabilities(chances_of(odds), weight[:, None] * soft)
        )

    def _set_threshold(self) -> None:
        self._rule = DecisionRule.tuned(self._goal(), self.out_of_fold_)
        if self._rule.review and isinstance(self.out_of_fold_, Curve):
            self._rule.threshold = amount_threshold(self._rule.review, self.out_of_fold_)
        cutoff = self._rule.cutoff
        self.threshold_ = np.array(cutoff) if self._rule.offsets else cutoff

    def _goal(self) -> Metric:
        metric = _metric(self.scoring)
        if self.costs is not None:
            metric = cost_metric(in_order(self.costs, self._labels.tolist()))
        return amount_goal(metric, has_amount=self.amount is not None)

    def _scores(self, X: Any) -> np.ndarray:
        """As a decision rule takes them: log-odds, or with many classes probabilities."""
        odds = self._log_odds(X)
        return odds if odds.ndim == 1 else chances_of(odds)

    @property
    def _rule_scorer(self) -> PortableModel:
        """Gives the same from encoded rows."""
        has_two = len(self.classes_) == 2
        return self.scorer_ if has_two else Sum([self.scorer_], [1.0], link="sigmoid")

    def _read(self, X: Any, *, warn: bool = True) -> pd.DataFrame:
        check_is_fitted(self)
        frame = validate_data(self, as_frame(X), reset=False, skip_check_array=True)
        frame, doubts = self._reader.read(frame)
        for doubt in doubts if warn else ():
            warnings.warn(doubt, stacklevel=4)
        return frame

    def _encoded(self, X: Any, frame: pd.DataFrame, rows: Any) -> np.ndarray:
        """Some rows of the `frame` that was read from `X`."""
        return pass_on_texts(X, rows, self.encoding_(frame.iloc[rows]))

    def _log_odds(self, X: Any, *, warn: bool = True) -> np.ndarray:
        frame = self._read(X, warn=warn)
        classes = len(self.classes_)
        scores = np.empty(len(frame) if classes == 2 else (len(frame), classes))
        for start in range(0, len(frame), keep.CHUNK):
            rows = self._encoded(X, frame, slice(start, start + keep.CHUNK))
            scores[start : start + len(rows)] = self.scorer_.scores(
                rows, lightgbm_threads(self.n_jobs)
            )
        return scores

    @property
    def _sign(self) -> int:
        return 1 if self.classes_[1] == self.pos_label_ else -1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _metric(scoring: str | Metric) -> Metric:
    if not isinstance(metric := resolve_scoring(scoring), Metric):
        raise SkewbenchError(
            f"scoring={scoring!r} cannot set a threshold. Use one of skewbench's metric names, "
            "such as mcc, f1 or recall_at_top:0.05."
        )
    return metric


def _weights(sample_weight: Any, y: np.ndarray) -> np.ndarray:
    """With a mean of 1, so that their unit does not change the models' penalties."""
    if sample_weight is None:
        return np.ones(len(y), dtype=np.float32)
    weight = np.asarray(sample_weight, dtype=float)
    if weight.shape != y.shape or not (np.isfinite(weight) & (weight >= 0)).all():
        raise SkewbenchError("sample_weight must hold a finite number, 0 or more, for each row.")
    if not np.bincount(y, weight).all():
        raise SkewbenchError("sample_weight is zero for a whole class. Give every class weight.")
    weight = _without_giants(weight, y)
    return weight / weight[weight > 0].mean()


def _without_giants(weight: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A few rows that outweigh all the others would decide every fold's loss alone."""
    usual = [np.quantile(weight[(y == label) & (weight > 0)], 0.9) for label in range(y.max() + 1)]
    factor = max(np.sqrt(len(y)), LEAST_WEIGHT_CAP)
    limit = factor * np.take(usual, y)
    if count := int(np.count_nonzero(weight > limit)):
        warnings.warn(
            f"sample_weight of {counted(count, 'row')} is over {factor:,.0f} times the 90th "
            "percentile of the class, and was cut to that. Check those weights.",
            stacklevel=4,
        )
    return np.minimum(weight, limit)


def _numbered(values: Any) -> np.ndarray | None:
    """Whole numbers in the values' order."""
    if values is None:
        return None
    codes = pd.factorize(pd.Series(values), sort=True)[0]
    if codes.min() < 0:
        raise SkewbenchError("`groups` or `time` has a missing value. Fill it in, or drop the row.")
    return codes
