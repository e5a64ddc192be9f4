"""The entries of some data sets, by each measure."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from skewbench.bench.analysis.leaderboard import Board, fold_means
from skewbench.bench.report.view import View
from skewbench.evaluate.classifiers import OWN
from skewbench.metrics import get_metric
from skewbench.render.words import capital

Key = tuple[str, str]
LOG_LOSS = "log_loss"
_PLAIN = {
    "rus": "random undersampling",
    "ros": "random oversampling",
    "class_weight": "class weights",
}


@dataclass(frozen=True)
class Entries:
    view: View
    name: str
    title: str
    datasets: tuple[str, ...]

    @property
    def many(self) -> bool:
        return self.name.startswith("multiclass")

    @cached_property
    def metrics(self) -> list[str]:
        tasks = self.view.tasks
        return list(dict.fromkeys(task.metric for task in tasks if task.dataset in self.datasets))

    @cached_property
    def boards(self) -> dict[str, Board]:
        """By metric, at the tuned threshold, and then by log loss where there are probabilities."""
        families = {name: facts["family"] for name, facts in self.view.datasets.items()}
        boards = {
            m: Board.of(self.rows(m), self.rows(m).score_tuned, families) for m in self.metrics
        }
        first = self.rows(self.metrics[0])
        first = first[first.groupby(["classifier", "method"]).log_loss.transform("count") > 0]
        return boards | (
            {LOG_LOSS: Board.of(first, -first.log_loss, families)} if len(first) else {}
        )

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {m: board.table().assign(seconds=self.seconds) for m, board in self.boards.items()}

    @cached_property
    def seconds(self) -> pd.Series:
        """The geometric mean, over data sets, of one fit and its prediction.

        An entry with gaps keeps its ratio to those without, so missing a large set saves nothing.
        """
        rows = self.rows(self.metrics[0])
        logs = np.log(fold_means(rows, rows.fit_seconds + rows.predict_seconds))
        usual = logs.loc[:, logs.count() == logs.count().max()].mean(axis=1)
        return np.exp(logs.sub(usual, axis=0).mean() + usual.mean())

    def rows(self, metric: str) -> pd.DataFrame:
        rows = self.view.results.rows
        return rows[rows.dataset.isin(self.datasets) & (rows.metric == metric)]

    def entry(self, key: Key) -> str:
        classifier, method = key
        if classifier == OWN:
            return self.view.method(method)
        task = next(task for task in self.view.tasks if task.classifier == classifier)
        title = capital(self.view.classifier(task))
        return title if method == "org" else f"{title} + {self.remedy(method)}"

    def extent(self, key: Key) -> str:
        """Empty for an entry that was run everywhere."""
        families = self.tables[self.metrics[0]].families
        return f"run on {families[key]} only" if families[key] < families.max() else ""

    def remedy(self, method: str) -> str:
        return _PLAIN.get(method) or self.view.method(method)


def measure(metric: str) -> str:
    return "log loss" if metric == LOG_LOSS else get_metric(metric).title


def scopes(view: View) -> list[Entries]:
    """Each half apart, and other data sets apart from both, with two classes and with many.

    The first gives the headline.
    """
    titles = {
        "evaluation": "data sets that played no part in the design of our methods",
        None: "data sets",
        "development": "data sets on which our methods were designed",
    }
    scored = dict.fromkeys(task.dataset for task in view.tasks if view.scores(task))
    found = []
    for (half, title), many in product(titles.items(), (False, True)):
        own = {name: view.datasets[name] for name in scored}
        names = tuple(
            n for n, facts in own.items() if (facts["half"], "classes" in facts) == (half, many)
        )
        if names:
            noun = ("multi-class " if many else "") + (
                "data set" if len(names) == 1 else "data sets"
            )
            counted = f"{len(names)} {title.replace('data sets', noun)}"
            found.append(Entries(view, "multiclass_" * many + (half or "other"), counted, names))
    return found
