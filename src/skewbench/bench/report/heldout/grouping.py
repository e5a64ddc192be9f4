"""What a held-out report ranks: methods within a classifier, or whole classifier-method pairs.

A grouping says which entrants meet on which data sets, and by which measures. Every table, figure
and sentence of the report is made from that, in the same way for both groupings.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skewbench.bench.analysis.ranking import NOT_RUN, Ranking, Scores, by_task
from skewbench.bench.analysis.significance import FEWEST_UNITS
from skewbench.bench.report.view import TaskKey, View, task_key
from skewbench.evaluate.classifiers import OWN
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.published import published_scores
from skewbench.evaluate.results import CELL_KEY
from skewbench.evaluate.spec import NO_HISTORY
from skewbench.render.words import capital, count, listed

OURS = ("rare_event", "tu_plus", "tu_bagging")
LOG_LOSS = "log_loss"
CALIBRATED = "log_loss_calibrated"
RARE = 0.03  # the share of positives below which a data set counts as rare
THRESHOLDS = {"score": "default threshold", "score_tuned": "tuned threshold"}
_REFERENCES = ("boosting", "forest", "lightgbm")
_SHORTEST = 1e-4  # seconds; results.csv rounds less to zero, which has no logarithm
_HALVES = {
    "evaluation": " that played no part in the design of our methods",
    "development": " on which our methods were designed",
}
RARITIES = {"rare": f"under {RARE:.0%} positives", "mild": f"{RARE:.0%} positives or more"}
_REMEDIES = {
    "rus": "random undersampling",
    "ros": "random oversampling",
    "class_weight": "class weights",
    "logistic_average": "logistic regression",
}


class Measure(NamedTuple):
    """The tasks of these metrics and classifiers, judged by each of some columns of results.csv."""

    name: str
    title: str
    metrics: tuple[str, ...]
    classifiers: tuple[str, ...]
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Scope:
    """Data sets that are ranked together. The first of its measures gives the headline.

    `groups` maps a plural noun to entrants that are ranked among themselves. `rarity` is a key of
    `RARITIES` if all of the data sets share it.
    """

    half: str
    datasets: tuple[str, ...]
    measures: Sequence[Measure]
    groups: Mapping[str, list[str]]
    multiclass: bool = False
    rarity: str | None = None

    @property
    def name(self) -> str:
        if self.rarity == "rare":
            return f"rare_{self.half}"
        return f"multiclass_{self.half}" if self.multiclass else self.half

    @property
    def title(self) -> str:
        noun = "multi-class data set" if self.multiclass else "data set"
        rarity = f" with {RARITIES[self.rarity]}" if self.rarity else ""
        return count(len(self.datasets), noun) + rarity + _HALVES.get(self.half, "")

    @property
    def heading(self) -> str:
        classes = "many classes" if self.multiclass else "two classes"
        return f"With {RARITIES[self.rarity] if self.rarity else classes}"

    @property
    def entrants(self) -> list[str]:
        return [entrant for group in self.groups.values() for entrant in group]


def at_threshold(column: str, columns: Sequence[str]) -> str:
    """The end of a heading, which names the threshold only if there are two."""
    return f", {THRESHOLDS[column]}" if len(columns) > 1 else ""


def method_name(entrant: str) -> str:
    return entrant.rpartition("/")[2]


def without_remedy(entrant: str) -> str:
    return f"{entrant.partition('/')[0]}/org"


def is_remedy(method: str) -> bool:
    """Whether it acts on the imbalance, as against a model that takes the rows as they are."""
    is_general = method in METHODS and METHODS[method].own_model == "native"
    return not (is_general or method in ("org", "logistic_average"))


class Grouping(ABC):
    """`cells` has a row for each cell, with its `entrant` and the `task` on which that competes."""

    noun: str
    entrant_keys: tuple[str, ...]
    task_keys: tuple[str, ...]
    relative: bool  # whether scores are shares of each task's best
    seconds_column: str

    def __init__(self, view: View) -> None:
        self.view = view
        self.families = {name: facts["family"] for name, facts in view.datasets.items()}
        cells = _cells(view)
        self.cells = cells.assign(
            entrant=[*map("/".join, cells[list(self.entrant_keys)].to_numpy())],
            task=[*map("/".join, cells[list(self.task_keys)].to_numpy())],
        )
        self.common_tasks = _common_tasks(view)
        self._scores: dict[object, Scores] = {}

    @property
    @abstractmethod
    def scopes(self) -> list[Scope]:
        """The first gives the headline."""

    @abstractmethod
    def title(self, entrant: str) -> str: ...

    @abstractmethod
    def columns(self, metrics: Iterable[str]) -> tuple[str, ...]:
        """The columns of scores that are shown for these metrics."""

    @abstractmethod
    def _family_means(self, scores: Scores, entrants: list[str]) -> pd.DataFrame | None:
        """What is ranked, or None if it is too little."""

    @cached_property
    def added(self) -> list[str]:
        """The entrants that have a method or, among whole models, a classifier of the user's."""
        is_added = pd.concat(
            [self.cells[key].isin(self.view.added(f"{key}s")) for key in self.entrant_keys], axis=1
        )
        return list(self.cells.entrant[is_added.any(axis=1)].unique())

    def measure(self, classifiers: Iterable[str], metrics: Iterable[str]) -> Measure:
        """The mean over these classifiers and metrics."""
        titles = {task.classifier: self.view.classifier(task) for task in self.common_tasks}
        classifiers = tuple(dict.fromkeys(classifiers))
        metrics = tuple(dict.fromkeys(metrics))
        names = (*classifiers, *metrics)
        by = listed(map(self.view.metric_title, metrics))
        return Measure(
            "_".join(names) if len(names) == 2 else "pooled",
            f"{by} with {listed(titles[name] for name in classifiers)}",
            metrics,
            classifiers,
            self.columns(metrics),
        )

    def select(self, scope: Scope, measure: Measure) -> pd.DataFrame:
        cells = self.cells
        cells = cells[cells.dataset.isin(scope.datasets) & cells.metric.isin(measure.metrics)]
        cells = cells[cells.classifier.isin(measure.classifiers)]
        # A model without probabilities has not failed.
        cells = cells[(cells.status != "ok") | cells[measure.columns[0]].notna()]
        if measure.columns[0] in (LOG_LOSS, CALIBRATED):
            return cells[cells.groupby("entrant")[measure.columns[0]].transform("count") > 0]
        return cells

    def scores(self, scope: Scope, measure: Measure, column: str) -> Scores:
        key = scope.datasets, measure, column
        if key not in self._scores:
            cells = self.select(scope, measure)
            negated = cells.assign(**{loss: -cells[loss] for loss in (LOG_LOSS, CALIBRATED)})
            scores = Scores.from_cells(negated, column, self.families)
            self._scores[key] = scores.relative() if self.relative else scores
        return self._scores[key]

    def rankings(self, scope: Scope, measure: Measure, group: str) -> dict[str, Ranking]:
        """By column. It is empty if the group has too few entrants or data sets."""
        means = {
            column: self._family_means(self.scores(scope, measure, column), scope.groups[group])
            for column in measure.columns
        }
        ceiling = 1 if self.relative else np.inf
        return {
            column: Ranking(table, ceiling) for column, table in means.items() if table is not None
        }

    def seconds(self, scope: Scope, measure: Measure) -> pd.Series:
        """Each entrant's geometric mean over tasks.

        One with gaps keeps its ratio to those without, so that missing a large set saves nothing.
        """
        seconds = by_task(self.select(scope, measure), self.seconds_column)
        logs = np.log(seconds.clip(lower=_SHORTEST))
        usual = logs.loc[:, logs.count() == logs.count().max()].mean(axis=1)
        return np.exp(logs.sub(usual, axis=0).mean() + usual.mean())

    def count_families(self, datasets: Iterable[str]) -> int:
        return len({self.families[name] for name in datasets})

    def where_run(self, scope: Scope, entrants: Sequence[str]) -> Scope:
        """The part of a scope on which all of these entrants were run."""
        cells = self.select(scope, scope.measures[0])
        run = cells[cells.entrant.isin(entrants) & ~cells.status.isin(NOT_RUN)]
        present = run.groupby("dataset").entrant.nunique()
        names = (name for name in scope.datasets if present.get(name) == len(entrants))
        return replace(scope, datasets=tuple(names))

    def setup(self, cell: Any) -> str:
        """What tells a cell's task from the others of its data set."""
        describe = self.view.setup if "classifier" in self.task_keys else self.view.metric
        return describe(task_key(cell))

    def split_entrants(self, table: pd.DataFrame) -> pd.DataFrame:
        """Replace the column `entrant` by `method`, and by `classifier` if it names one."""
        keys = [entrant.split("/") for entrant in table.entrant]
        names = pd.DataFrame(keys, table.index, list(self.entrant_keys))
        return names.join(table.drop(columns="entrant"))


class ByPair(Grouping):
    """Each classifier with each method, at the tuned threshold: the leaderboard of whole models."""

    noun = "model"
    entrant_keys = ("classifier", "method")
    task_keys = ("dataset", "metric")
    relative = True
    seconds_column = "model_seconds"

    @cached_property
    def scopes(self) -> list[Scope]:
        """Each half apart, and other data sets apart from both, with two classes and with many."""
        scored = self.cells.dataset[self.cells.status == "ok"].unique()
        scopes = []
        for half, multiclass in product(("evaluation", "other", "development"), (False, True)):
            names = tuple(
                name
                for name in scored
                if (self.view.datasets[name]["half"] or "other") == half
                and ("classes" in self.view.datasets[name]) == multiclass
            )
            is_divided = half == "evaluation" and not multiclass
            parts = self._by_rarity(names) if is_divided else {None: names}
            for rarity, part in parts.items():
                if part:
                    cells = self.cells[self.cells.dataset.isin(part)]
                    groups = {"models": sorted(set(cells.entrant))}
                    measures = self._measures(cells)
                    scopes.append(Scope(half, part, measures, groups, multiclass, rarity))
        return scopes

    def changes_encoding(self, entrant: str) -> bool:
        """Whether it reads one-hot columns, as a user's method does, and its baseline does not."""
        method = method_name(entrant)
        reads_one_hot = method not in METHODS or METHODS[method].numeric
        return reads_one_hot and self.classifier_record(entrant).get("encoding") == "native"

    def classifier_record(self, entrant: str) -> dict[str, Any]:
        classifier = entrant.partition("/")[0]
        records = self.view.provenance["classifiers"].items()
        return next((r for key, r in records if key.partition("/")[2] == classifier), {})

    def title(self, entrant: str) -> str:
        if NO_HISTORY in entrant:
            return f"{self.title(entrant.replace(NO_HISTORY, ''))}, without history"
        classifier, _, method = entrant.rpartition("/")
        if classifier == OWN:
            return self.view.method(method)
        task = next(task for task in self.view.tasks if task.classifier == classifier)
        title = capital(self.view.classifier(task))
        remedy = _REMEDIES.get(method) or self.view.method(method)
        return title if method == "org" else f"{title} + {remedy}"

    def columns(self, metrics: Iterable[str]) -> tuple[str, ...]:
        return ("score_tuned",)

    def seconds(self, scope: Scope, measure: Measure) -> pd.Series:
        """A model has one time, on the leaderboard of every measure."""
        return super().seconds(scope, scope.measures[0])

    def ranking(self, scope: Scope, measure: Measure) -> Ranking:
        """Whole models form one group, and have one column for each measure."""
        return self.rankings(scope, measure, "models")[measure.columns[0]]

    def _family_means(self, scores: Scores, entrants: list[str]) -> pd.DataFrame | None:
        return scores.by_family(scores.penalised.dropna(axis=1, how="all"))

    def _by_rarity(self, names: tuple[str, ...]) -> dict[str | None, tuple[str, ...]]:
        """The rare sets lead, unless only the others are enough for a test.

        If neither part is enough, the sets stay together.
        """
        facts = self.view.datasets
        rare = tuple(n for n in names if facts[n]["positives"] < RARE * facts[n]["rows"])
        mild = tuple(name for name in names if name not in rare)
        if not mild or self.count_families(rare) >= FEWEST_UNITS:
            return {"rare": rare, "mild": mild}
        if self.count_families(mild) >= FEWEST_UNITS:
            return {"mild": mild, "rare": rare}
        return {None: names}

    def _measures(self, cells: pd.DataFrame) -> list[Measure]:
        """Each metric, and then log loss: after calibration, if most cells have recorded that."""
        classifiers = tuple(cells.classifier.unique())
        metrics = cells.metric[cells.status == "ok"].unique()
        measures = [
            Measure(name, self.view.metric_title(name), (name,), classifiers, self.columns([name]))
            for name in metrics
        ]
        recorded = cells.loc[cells.metric == metrics[0], [LOG_LOSS, CALIBRATED]].count()
        if recorded[LOG_LOSS]:
            column = CALIBRATED if 2 * recorded[CALIBRATED] > recorded[LOG_LOSS] else LOG_LOSS
            title = "calibrated log loss" if column == CALIBRATED else "log loss"
            measures.append(Measure(LOG_LOSS, title, (metrics[0],), classifiers, (column,)))
        return measures


class ByMethod(Grouping):
    """Methods within each classifier and metric, at both thresholds."""

    noun = "method"
    entrant_keys = ("method",)
    task_keys = ("dataset", "classifier", "metric")
    relative = False
    seconds_column = "seconds"

    def __init__(self, view: View) -> None:
        super().__init__(view)
        common = self.common_tasks
        self._references = _references(view, common)
        self._ranked = [task for task in common if task.classifier not in self._references]

    @cached_property
    def scopes(self) -> list[Scope]:
        """Each half, and all data sets together, where there are enough families for a test."""
        scopes: dict[tuple[str, ...], Scope] = {}
        for half in ("evaluation", "all", "development"):
            tasks = [task for task in self._ranked if half in ("all", self._half(task))]
            names = tuple(dict.fromkeys(task.dataset for task in tasks))
            methods = [method for method in self.view.methods if self._mostly_run(method, tasks)]
            enough = len(methods) > 1 and self.count_families(names) >= FEWEST_UNITS
            if not enough or (half == "all" and names in scopes):
                continue
            ensembles = [method for method in methods if self.view.trait(method, "ensemble")]
            single = [method for method in methods if method not in ensembles]
            if len(single) == len(ensembles) == 1:
                groups = {"methods": methods}
            else:
                groups = {"single-model methods": single, "ensembles": ensembles}
            measures = self._measures if not scopes else self._measures[:1]
            scopes[names] = Scope(half, names, measures, groups)
        return list(scopes.values())

    def title(self, entrant: str) -> str:
        return self.view.method(entrant)

    def columns(self, metrics: Iterable[str]) -> tuple[str, ...]:
        """A metric of the ranking of rows is the same at every threshold."""
        return tuple(THRESHOLDS) if any(map(self.view.has_threshold, metrics)) else ("score",)

    def references(self, scope: Scope) -> dict[str, float]:
        """By title, the mean score of each strong learner that has no remedy and no gaps."""
        measure = scope.measures[0]
        learners = {(name, "org"): title for name, title in self._references.items()}
        for method in self.cells.method[self.cells.classifier == OWN].unique():
            learners[OWN, method] = self.view.method(method)
        means = {}
        for (name, method), title in learners.items():
            own = measure._replace(classifiers=(name,))
            scores = self.scores(scope, own, measure.columns[-1])
            if scores.observed.count().get(method) == len(scope.datasets) * len(measure.metrics):
                means[title] = scores.complete([method])[method].mean()
        return means

    @cached_property
    def _measures(self) -> list[Measure]:
        """The mean over the ranked classifiers and metrics, and then each with each."""
        setups = list(dict.fromkeys(task[1:] for task in self._ranked))
        each = [self.measure([classifier], [metric]) for classifier, metric in setups]
        return each if len(each) == 1 else [self.measure(*zip(*setups, strict=True)), *each]

    def _family_means(self, scores: Scores, entrants: list[str]) -> pd.DataFrame | None:
        means = scores.complete(entrants)
        return means if len(entrants) > 1 and len(means) >= FEWEST_UNITS else None

    def _half(self, task: TaskKey) -> str | None:
        return self.view.datasets[task.dataset]["half"]

    def _mostly_run(self, method: str, tasks: Sequence[TaskKey]) -> bool:
        """On most data sets of each half, so that one half cannot stand in for both."""
        run = [task for task in tasks if self.view.status(task, method) not in (None, *NOT_RUN)]
        asked = Counter((self._half(task), task[1:]) for task in tasks)
        done = Counter((self._half(task), task[1:]) for task in run)
        return all(2 * done[key] > size for key, size in asked.items())


def choose_grouping(view: View) -> Grouping:
    """A method with its own model can be ranked only against whole pairs.

    The suite is about methods, so there a built-in model of that kind is only a reference.
    """
    preset = view.config["preset"]
    alone = {
        method for task in view.tasks if task.classifier == OWN for method in view.scores(task)
    }
    if preset == "suite":
        alone &= set(view.added("methods"))
    return ByPair(view) if alone or preset in ("field", "rare") else ByMethod(view)


def _cells(view: View) -> pd.DataFrame:
    """summary.csv in the report's order, with the cells that were left out and some more means."""
    rows = view.results.rows
    folds = rows[[LOG_LOSS, CALIBRATED]].assign(
        model_seconds=rows.fit_seconds + rows.predict_seconds
    )
    means = folds.where(rows.status == "ok").groupby([rows[k] for k in CELL_KEY]).mean(skipna=False)
    asked = [
        {**task._asdict(), "method": method, "status": status}
        for task in view.tasks
        for method in view.methods
        if (status := view.status(task, method))
    ]
    summary = view.summary.drop(columns="status")
    return pd.DataFrame(asked).merge(summary, how="left", on=CELL_KEY).join(means, on=CELL_KEY)


def _common_tasks(view: View) -> list[TaskKey]:
    """Those of the classifiers and metrics that most data sets have, on the sets that have all.

    The paper's own data sets stay out.
    """
    papers = set(published_scores().dataset)
    papers |= {f"{name}_uci" for name in papers}
    scored = {task.dataset for task in view.tasks if view.scores(task)} - papers
    tasks = [task for task in view.tasks if task.dataset in scored and task.classifier != OWN]
    setups = Counter(task[1:] for task in tasks)
    common = {setup for setup, datasets in setups.items() if 2 * datasets > len(scored)}
    tasks = [task for task in tasks if task[1:] in common]
    per_dataset = Counter(task.dataset for task in tasks)
    return [task for task in tasks if per_dataset[task.dataset] == len(common)]


def _references(view: View, tasks: list[TaskKey]) -> dict[str, str]:
    """The titles of the strong learners that ran with only some of the others' methods."""
    run: dict[str, set[str]] = {task.classifier: set() for task in tasks}
    for task in tasks:
        run[task.classifier] |= {m for m in view.methods if view.status(task, m)}
    others = set().union(*(run[name] for name in run if name not in _REFERENCES))
    return {
        task.classifier: view.classifier(task)
        for task in tasks
        if task.classifier in _REFERENCES and run[task.classifier] < others
    }
