"""Results as a report looks them up: cells by name, and titles for the names."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.results import Results
from skewbench.evaluate.spec import NO_HISTORY
from skewbench.metrics import get_metric
from skewbench.render.document import TableCell

STATUS = {
    "failed": "failed",
    "timeout": "timed out",
    "unavailable": "unavailable",
    "not_applicable": "n/a",
    "left_out": "left out",
    "not_recorded": "not recorded",
}


class TaskKey(NamedTuple):
    dataset: str
    classifier: str
    metric: str


class View:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.provenance = results.provenance
        self.config = self.provenance["config"]
        self.datasets = self.provenance["datasets"]
        self.rescored = self.provenance.get("rescored")  # see analysis/rescoring.py
        self.summary = results.summary()
        self.side = "train" if self.config["protocol"] == "paper" else "test"
        self._cells = {
            (task_key(cell), cell.method, cell.scored_on): cell
            for cell in self.summary.itertuples()
        }
        self.left_out = {cell_key(cell): cell["reason"] for cell in self.provenance["left_out"]}
        asked = {key[:2] for key in self._cells} | self.left_out.keys()
        self.methods = _in_order(self.provenance["methods"], {method for _, method in asked})
        self.tasks = self._ordered({task for task, _ in asked})

    def cell(self, task: TaskKey, method: str, side: str | None = None) -> Any:
        """The row of summary.csv, or None."""
        return self._cells.get((task, method, side or self.side))

    def status(self, task: TaskKey, method: str) -> str | None:
        """None for a cell that is no part of the experiment."""
        if (task, method) in self.left_out:
            return "left_out"
        return getattr(self.cell(task, method), "status", None)

    def scores(self, task: TaskKey) -> dict[str, float]:
        """The methods that have a score on this task."""
        scored = (method for method in self.methods if self.status(task, method) == "ok")
        return {method: self.cell(task, method).score for method in scored}

    def runs(self, task: TaskKey, method: str) -> pd.DataFrame:
        """The cell's rows of results.csv."""
        return self.results.rows.iloc[self._positions[*task, method]]

    def budget(self, task: TaskKey, method: str) -> dict[str, Any]:
        return self.provenance["cells"][f"{task.dataset}/{task.classifier}/{method}"]

    def trait(self, method: str, name: str) -> Any:
        return self.provenance["methods"].get(method, {}).get(name)

    def method(self, name: str) -> str:
        """A title that two methods share gets the name too."""
        title = self.trait(name, "title") or name
        return f"{title} ({name})" if self._title_uses[title] > 1 else title

    def dataset(self, name: str) -> str:
        return self.datasets[name]["title"]

    def classifier(self, task: TaskKey) -> str:
        if task.classifier.endswith(NO_HISTORY):
            name = task.classifier.removesuffix(NO_HISTORY)
            return f"{self.classifier(task._replace(classifier=name))} without history"
        entry = self.provenance["classifiers"].get(f"{task.dataset}/{task.classifier}", {})
        if not entry and task.classifier in CLASSIFIERS:  # it was left out
            entry = CLASSIFIERS[task.classifier].model_dump()
        return entry.get("title") or task.classifier

    def metric(self, task: TaskKey) -> str:
        return self.metric_title(task.metric)

    def metric_title(self, name: str) -> str:
        return self.rescored["title"] if self.rescored else get_metric(name).title

    def has_threshold(self, metric: str) -> bool:
        return self.rescored["has_threshold"] if self.rescored else not get_metric(metric).ranks

    def added(self, kind: str) -> list[str]:
        """The `datasets`, `methods` or `classifiers` that the user defined, and that were run."""
        run = {
            "datasets": {task.dataset for task in self.tasks},
            "classifiers": {task.classifier for task in self.tasks},
            "methods": self.methods,
        }
        return [name for name in self.config["define"][kind] if name in run[kind]]

    @cached_property
    def unavailable(self) -> dict[str, str]:
        """The reason for each data set that could not be had."""
        cells = self.summary[self.summary.status == "unavailable"]
        return dict(zip(cells.dataset, cells.message, strict=True))

    def setup(self, task: TaskKey) -> str:
        return f"{self.classifier(task)}, {self.metric(task)}"

    def title(self, task: TaskKey) -> str:
        return f"{self.dataset(task.dataset)} ({self.setup(task)})"

    def label(self, task: TaskKey) -> TableCell:
        return TableCell(self.dataset(task.dataset), self.setup(task))

    @cached_property
    def _positions(self) -> dict[Any, Any]:
        return self.results.rows.groupby([*TaskKey._fields, "method"]).indices

    @cached_property
    def _title_uses(self) -> Counter[str]:
        return Counter(self.trait(method, "title") for method in self.methods)

    def _ordered(self, tasks: set[TaskKey]) -> list[TaskKey]:
        """As configured; of a data set's metrics, the one with a published score comes first."""
        datasets = {name: i for i, name in enumerate(self.datasets)}
        classifiers = {name: i for i, name in enumerate(self.provenance["classifiers"])}
        metrics = [*self.config["metrics"], "auprc_trapezoid", *self.config["default_metrics"]]
        metrics = _in_order(metrics, {task.metric for task in tasks})

        def place(task: TaskKey) -> tuple[int, int, str, int]:
            classifier = classifiers.get(f"{task.dataset}/{task.classifier}", len(classifiers))
            return datasets[task.dataset], classifier, task.classifier, metrics.index(task.metric)

        return sorted(tasks, key=place)


def task_key(row: Any) -> TaskKey:
    return TaskKey(row.dataset, row.classifier, row.metric)


def cell_key(record: Mapping[str, Any]) -> tuple[TaskKey, str]:
    """The task and method that an item of provenance.json or details.json names."""
    return TaskKey(*(record[name] for name in TaskKey._fields)), record["method"]


def _in_order(order: Iterable[str], names: set[str]) -> list[str]:
    return [name for name in dict.fromkeys([*order, *sorted(names)]) if name in names]
