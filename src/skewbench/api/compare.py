"""From one table to a recommendation."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from skewbench.advice.advise import advise, model_of
from skewbench.advice.choice import picked
from skewbench.advice.goal import Goal
from skewbench.api.experiment import Experiment
from skewbench.api.folder import check_folder, claimed
from skewbench.api.page.classes import wording_of
from skewbench.api.plan import Request, classifiers_of, names_of
from skewbench.api.result import Result
from skewbench.config.tables import TableOptions
from skewbench.data.files.load import load_table
from skewbench.errors import printable
from skewbench.evaluate.heldout import REMEMBERED
from skewbench.evaluate.memo import Memo
from skewbench.files import sha256

_DAY = 86_400


def compare(
    table: Any,
    target: str | None = None,
    *,
    metric: str | None = None,
    cost_false_alarm: float | None = None,
    cost_miss: float | None = None,
    costs: Any = None,
    precision: str | float | None = None,
    capacity: str | float | None = None,
    classifier: Any = None,
    methods: str | list[str] | None = None,
    pick: str | None = None,
    max_fits: int | None = None,
    minutes: float = 3,
    cores: int | None = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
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
        The next five arguments are other ways to say that.
    cost_false_alarm, cost_miss : float, optional
        Seek the lowest cost.
    costs : path, DataFrame or dict of dicts, optional
        The same for any number of classes: a row for each true class, a column for each label.
    precision : float or str, optional
        Catch the most at this precision, such as 0.9 or "90%".
    capacity : float, int or str, optional
        Catch the most in a share of the rows (0.05 or "5%"), or in a count: 200 of the table's
        rows, "200/4000", or "200/day" with `time`. It may come with costs.
    classifier : str, scikit-learn classifier, or a list or dict of them, optional
        By default logistic regression and tuned LightGBM, beside `RareEventClassifier`. Your own
        gets scaled numbers and one-hot categories.
    methods : str or list of str, optional
        By default `org`, `class_weight`, `rus` and `rare_event`.
    pick : str, optional
        Fit this pair, written as "logistic:rus", whatever the scores.
    max_fits : int, default=640
        Classifier fits for one search.
    minutes : float, default=3
        The time to keep to. The result says what was left out for it.
    cores : int, optional
        By default all.
    seed : int, default=0
    out : path, optional
        Save the result here, and remember the fits, so that another call resumes.
    progress : bool or callable, default=True
        Show what was read and a progress bar. A callable gets those notes in place of `print`.
    **reading
        `positive`, `drop`, `group`, `time`, `kinds`, `missing` and the other options for reading
        a table.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> frame = load_breast_cancer(as_frame=True).frame
    >>> result = compare(frame, "target", classifier="logistic", methods="org", progress=False)
    >>> result.model.predict(frame[:2]).tolist()
    [0, 0]
    """
    started = reading.pop("_started", monotonic())  # the command counts its imports too
    goal = Goal(metric, cost_false_alarm, cost_miss, precision, capacity, costs)
    goal.name()
    request = Request(
        *classifiers_of(classifier), names_of(methods), max_fits, minutes, cores, seed
    )
    file = Path(table) if isinstance(table, str | PathLike) else None
    folder = Path(out) if out else None
    if folder:
        check_folder(folder, file)
    dataset = load_table(table, TableOptions.of(reading | {"target": target}))
    days = np.ptp(np.asarray(dataset.time)) / _DAY + 1 if dataset.details["dated"] else None
    checksums = {file.name: sha256(file)} if file and file.is_file() else {}
    experiment = Experiment(dataset, request, file.name if file else "Your table", checksums, days)
    _pick(experiment, goal, pick)
    if progress:
        _describe(experiment, progress if callable(progress) else partial(print, file=sys.stderr))
    with claimed(folder, experiment.key, file) if folder else nullcontext() as fits:
        memo = Memo(fits, REMEMBERED)
        result = _decide(experiment, memo, bool(progress), goal, pick, started, bool(folder))
        if folder:
            result.save(folder)
    return result


def _decide(
    experiment: Experiment,
    memo: Memo,
    progress: bool,
    goal: Goal,
    pick: str | None,
    started: float | None = None,
    to_store: bool = False,
) -> Result:
    ends = (started or monotonic()) + 60 * experiment.request.minutes
    key, layout = _pick(experiment, goal, pick), experiment.layout(goal)
    steps = 1 + len(layout.cells) * experiment.design.settings["folds"]
    quiet = {} if sys.stderr.isatty() or "ipykernel" in sys.modules else {"mininterval": 10}
    bar = tqdm(desc="Comparing", total=steps, unit="step", disable=not progress, **quiet)

    def show(cell: Any) -> None:
        bar.set_postfix_str(f"{cell.classifier} with {cell.method}", refresh=False)
        bar.update()

    with bar, threadpool_limits(1):  # as in the workflow, so that sums round the same way
        comparison = experiment.compare(goal, memo, ends, show, key)
        bar.set_postfix_str("fitting the recommendation")
        decision, final, rows = advise(comparison, key, to_store=to_store)
        bar.set_postfix_str("", refresh=False)
        bar.update()
    words = wording_of(decision, comparison.results)
    title, warnings = words.name(decision.chosen), words.warnings()
    model = model_of(decision, final, rows, comparison.results, title, warnings)
    again = partial(_decide, experiment, replace(memo, folder=None), progress)
    return Result(model, decision, comparison.results, again)


def _pick(experiment: Experiment, goal: Goal, pick: str | None) -> tuple[str, str] | None:
    keys = [(cell.classifier, cell.method) for cell in experiment.layout(goal).cells.values()]
    return None if pick is None else picked(pick, keys)


def _describe(experiment: Experiment, say: Callable[[str], object]) -> None:
    dataset = experiment.dataset
    rows, sizes = len(dataset.y), np.bincount(dataset.y)
    place = 1 if len(sizes) == 2 else sizes.argmin()
    kind = "positive" if len(sizes) == 2 else f"in the rarest of {len(sizes)} classes"
    first = (
        f"{rows:,} rows, {sizes[place]:,} of them {kind} ({dataset.labels[place]!r}, "
        f"{100 * sizes[place] / rows:.3g}%). Columns to predict from: {len(dataset.kinds):,}."
    )
    warnings = (f"Warning: {warning}" for warning in dataset.details["warnings"])
    for line in (first, *dataset.notes, *experiment.design.notes, *warnings):
        say(printable(line))
