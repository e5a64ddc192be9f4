"""From one table to a recommendation."""

import dataclasses
import sys
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import Any

import joblib
import numpy as np

from skewbench.advice.candidates import Pair, picked
from skewbench.advice.model import Model
from skewbench.advice.replacing import require_same_question
from skewbench.api.comparison import Comparison
from skewbench.api.directions import with_directions
from skewbench.api.folder import ANSWER, fits_folder, record_source
from skewbench.api.goal import Goal
from skewbench.api.page.wording import Wording
from skewbench.api.plan import Request, named_classifiers, split_names
from skewbench.api.result import Result
from skewbench.api.runner import one_thread_a_fit
from skewbench.api.table import read_table
from skewbench.config.tables import TableOptions
from skewbench.data.files.schema import Schema
from skewbench.data.words import column_names
from skewbench.errors import SkewbenchError, printable
from skewbench.evaluate.run import STORED_FITS
from skewbench.evaluate.store import FitStore
from skewbench.files import sha256
from skewbench.folder import OutputFolder


def compare(
    table: Any,
    target: str | None = None,
    *,
    metric: str | None = None,
    cost_false_alarm: float | None = None,
    cost_miss: float | None = None,
    costs: Any = None,
    precision: str | float | None = None,
    recall: str | float | None = None,
    capacity: str | float | None = None,
    increasing: str | list[str] | None = None,
    decreasing: str | list[str] | None = None,
    by: str | list[str] | None = None,
    classifier: Any = None,
    methods: str | list[str] | None = None,
    pick: str | None = None,
    random_folds: bool = False,
    keep: str | list[str] | None = None,
    max_fits: int | None = None,
    minutes: float = 3,
    cores: int | None = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    replace: bool = False,
    progress: bool | Callable[[str], object] = True,
    **reading: Any,
) -> Result:
    """Try classifiers and remedies for imbalance on held-out rows, and fit the one to use.

    Parameters
    ----------
    table : pandas, Polars or Arrow table, or path
    target : str
        The label column.
    metric : str, optional
        What to judge by: `mcc`, or for many classes `f1_macro`.
        The next six arguments are other ways to say that.
    cost_false_alarm, cost_miss : float, optional
        Seek the lowest cost. With `amount`, the first is what any review costs.
    costs : path, DataFrame or dict of dicts, optional
        The same for any number of classes: a row for each true class, a column for each label.
    precision : float or str, optional
        Catch the most at this precision, such as 0.9 or "90%".
    recall : float or str, optional
        Catch at least this share of new positives, with 95% confidence. A third of the rows, or
        half, is held back to set the threshold. With too few positives, an error says how many
        more are needed.
    capacity : float, int or str, optional
        Catch the most in a share of the rows (0.05 or "5%"), or in a count: 200 of the table's
        rows, "200/4000", or with `time` "200/day", which is kept in each day. It may come with
        costs or an `amount`.
    increasing, decreasing : str or list of str, optional
        Numeric columns with which the probability may only rise, or only fall. Pairs that cannot
        keep to that are left out.
    by : str or list of str, optional
        Report on each group of these columns. They need not be features, and the model is the same.
    classifier : str, scikit-learn classifier, or a list or dict of them, optional
        By default logistic regression and tuned LightGBM, beside `RareEventClassifier`. Your own
        gets scaled numbers and one-hot categories.
    methods : str or list of str, optional
        By default `org`, `class_weight`, `rus` and `rare_event`. If neither these nor a
        classifier are named, pairs that are clearly behind are dropped early.
    pick : str, optional
        Fit this pair, written as "logistic:rus", whatever the scores.
    random_folds : bool, default=False
        Draw folds at random. Without this, `group` or `time`, it looks for related rows, and keeps
        those together or goes forward in time.
    keep : str or list of str, optional
        Columns to use although they seem to give the target away.
    max_fits : int, optional
        Classifier fits for one search: by default 640, or fewer if `minutes` calls for that.
    minutes : float, default=3
        Sizes the comparison beforehand, for about this long on two cores. The clock then stops
        nothing, and the result reports an overrun.
    cores : int, optional
        By default all. The result does not depend on it.
    seed : int, default=0
    out : path, optional
        Save the result here, and remember the fits, so that another call resumes.
    replace : bool, default=False
        Let `out` lose a model of another target or table.
    progress : bool or callable, default=True
        Show what was read and a progress bar. A callable gets those notes in place of `print`.
    **reading
        `positive`, `drop`, `group`, `time`, `kinds`, `missing` and the other options for reading
        a table. With `time`, `entity` names the columns by whose past each row is described, and
        `label_delay` says how long a label takes to become known, as in "7d".
        `amount` names the column that says what a missed positive costs, and makes the goal the
        amount saved.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> frame = load_breast_cancer(as_frame=True).frame
    >>> result = compare(frame, "target", classifier="logistic", methods="org", progress=False)
    >>> result.model.predict(frame[:2]).tolist()
    [0, 0]
    """
    started = monotonic()
    goal = Goal(metric, cost_false_alarm, cost_miss, precision, capacity, costs, recall)
    goal.name(
        by_amount=reading.get("amount") is not None
    )  # refuses a bad goal before the table is read
    names, given = named_classifiers(classifier)
    request = Request(names, given, split_names(methods), max_fits, minutes, cores, seed)
    file = Path(table) if isinstance(table, str | PathLike) else None
    folder = OutputFolder(Path(out)) if out else None
    if folder:
        if file and folder.owns(file):
            raise SkewbenchError(f"{file} would be overwritten. Name another folder with --out.")
        folder.require_free(ANSWER)

    options = TableOptions.of(reading | {"target": target})
    dataset, groupings = read_table(
        table, options, column_names(keep), random_folds, column_names(by)
    )
    dataset = with_directions(dataset, increasing, decreasing)
    cores = min(cores or joblib.cpu_count(), joblib.cpu_count())
    checksums = {file.name: sha256(file)} if file and file.is_file() else {}
    comparison = Comparison(
        dataset, groupings, request, goal.wanted_recall(dataset), cores, checksums
    )
    _picked(comparison, goal, pick)  # refuses a bad pick before anything is written
    if progress:
        _describe(comparison, progress if callable(progress) else partial(print, file=sys.stderr))
    if not folder:
        return _decide(comparison, FitStore(), bool(progress), goal, pick, started)

    with folder.locked():
        if not replace:
            require_same_question(folder, Schema.stored(dataset.details["schema"]))
        store = FitStore(fits_folder(folder.path, comparison.key), STORED_FITS)
        result = _decide(comparison, store, bool(progress), goal, pick, started)
        folder.publish(result.files())
        if file:
            record_source(folder.path, file, result.model.recipe)
    return result


def _decide(
    comparison: Comparison,
    store: FitStore,
    progress: bool,
    goal: Goal,
    pick: str | None,
    started: float | None = None,
) -> Result:
    started = started or monotonic()
    comparison = comparison.for_goal(goal)
    with one_thread_a_fit(comparison.specs(goal)[0]):
        decision, model, results = comparison.decide(
            goal, _picked(comparison, goal, pick), store, progress
        )
    words = Wording(decision, results)
    described = {
        "title": words.name(decision.chosen),
        "warnings": words.warnings(),
        "source_sha256": list(comparison.checksums.values()),
    }
    model = Model(model.recipe.model_copy(update=described), model.encoding, model.scorer)
    again = partial(_decide, comparison, dataclasses.replace(store, folder=None), progress)
    overrun = _overrun(monotonic() - started, comparison.plan.request.minutes)
    return Result(model, decision, results, overrun, again)


def _overrun(seconds: float, minutes: float) -> str | None:
    """The only use of the clock."""
    if seconds <= 60 * minutes:
        return None
    return (
        f"This took {seconds / 60:.3g} minutes, where --minutes was {minutes:g}. Nothing was cut "
        "short for that, so the answer is the same on any machine."
    )


def _picked(comparison: Comparison, goal: Goal, pick: str | None) -> Pair | None:
    specs, left_out = comparison.specs(goal)
    reasons = {spec.pair: reason for spec, reason in left_out}
    pair = None if pick is None else picked(pick, [*(spec.pair for spec in specs), *reasons])
    if pair in reasons:
        raise SkewbenchError(f"--pick {pick} is left out. {reasons[pair]}")
    return pair


def _describe(comparison: Comparison, say: Callable[[str], object]) -> None:
    dataset = comparison.table
    rows = len(dataset.y)
    sizes = np.bincount(dataset.y)
    place = 1 if len(sizes) == 2 else sizes.argmin()
    kind = "positive" if len(sizes) == 2 else f"in the rarest of {len(sizes)} classes"
    first = (
        f"{rows:,} rows, {sizes[place]:,} of them {kind} ({dataset.labels[place]!r}, "
        f"{100 * sizes[place] / rows:.3g}%). Columns to predict from: {len(dataset.kinds):,}."
    )
    warnings = (f"Warning: {warning}" for warning in dataset.details["warnings"])
    for line in (first, *dataset.notes, *comparison.plan.notes, *warnings):
        say(printable(line))
