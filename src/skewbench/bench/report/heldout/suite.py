"""Which data sets, classifiers and methods enter the statistics, and in which slices."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from skewbench.bench.analysis.panel import TASK, Panel
from skewbench.bench.analysis.ranks import Ranking
from skewbench.bench.analysis.significance import FEWEST_UNITS
from skewbench.bench.report.view import TaskKey, View
from skewbench.evaluate.published import published_scores
from skewbench.metrics import get_metric
from skewbench.render.words import count, listed

REFERENCES = ("boosting", "forest", "lightgbm")
THRESHOLDS = {"score": "default threshold", "score_tuned": "tuned threshold"}


class Scope(NamedTuple):
    """Some of the ranked data sets, and the methods that are ranked on them."""

    name: str
    title: str
    datasets: tuple[str, ...]
    families: int
    methods: tuple[str, ...]

    @property
    def described(self) -> str:
        sizes = count(self.families, "family", "families"), count(len(self.datasets), "data set")
        return f"{self.title} ({', '.join(sizes)})"


class Slice(NamedTuple):
    """One classifier and metric, or several pooled, at one threshold."""

    setup: str
    classifiers: tuple[str, ...]
    metrics: tuple[str, ...]
    column: str

    @property
    def threshold(self) -> str:
        return THRESHOLDS[self.column] if len(columns_of(self.metrics)) > 1 else "any threshold"

    @property
    def title(self) -> str:
        return self.setup + (f", {self.threshold}" if len(columns_of(self.metrics)) > 1 else "")


def columns_of(metrics: Sequence[str]) -> list[str]:
    """A metric of the ranking is the same at every threshold."""
    return ["score"] if all(get_metric(name).ranks for name in metrics) else list(THRESHOLDS)


class Suite:
    """The data sets that have the common classifiers and metrics, less the paper's own."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.families = {name: facts["family"] for name, facts in view.datasets.items()}
        self.tasks = _common_tasks(view)
        self.datasets = tuple(dict.fromkeys(task.dataset for task in self.tasks))
        self.references = _references(view, self.tasks)
        self.ranked = [task for task in self.tasks if task.classifier not in self.references]
        self.setups = list({task[1:]: task for task in self.ranked}.values())
        self.summary = view.summary[view.summary.set_index(TASK).index.isin(self.tasks)]
        self.scopes = self._scopes()
        self.methods = [m for m in view.methods if any(m in s.methods for s in self.scopes)]
        self._panels: dict[str, Panel] = {}
        self._rankings: dict[object, Ranking | None] = {}

    @property
    def pooled(self) -> list[Slice]:
        """Everything that is ranked, at each threshold."""
        return self.pool(self.setups)

    @property
    def slices(self) -> list[Slice]:
        each = [part for task in self.setups for part in self.pool([task])]
        return each if len(self.setups) == 1 else self.pooled + each

    @property
    def pooled_over(self) -> str:
        classifiers = listed(map(self.view.classifier, self.setups))
        return f"{classifiers}, by {listed(map(self.view.metric, self.setups))}"

    def pool(self, setups: Sequence[TaskKey]) -> list[Slice]:
        title = self.view.setup(setups[0]) if len(setups) == 1 else "pooled"
        classifiers = tuple(dict.fromkeys(task.classifier for task in setups))
        metrics = tuple(dict.fromkeys(task.metric for task in setups))
        return [Slice(title, classifiers, metrics, column) for column in columns_of(metrics)]

    def panel(self, scope: Scope, part: Slice) -> Panel:
        if part.column not in self._panels:
            self._panels[part.column] = Panel.of(self.summary, self.families, part.column)
        return self._panels[part.column].where(
            dataset=scope.datasets, classifier=part.classifiers, metric=part.metrics
        )

    def ranking(self, scope: Scope, part: Slice, methods: Sequence[str]) -> Ranking | None:
        """None if there are too few methods, or too few families on which all were run."""
        key = scope, part, tuple(methods)
        if key not in self._rankings:
            means = self.panel(scope, part).means(methods)
            enough = len(methods) > 1 and len(means) >= FEWEST_UNITS
            self._rankings[key] = Ranking(means) if enough else None
        return self._rankings[key]

    def was_run(self, task: TaskKey, method: str) -> bool:
        return self.view.status(task, method) not in (None, "left_out", "unavailable")

    def kinds(self, scope: Scope) -> tuple[list[str], list[str]]:
        """The scope's single-model methods, and its ensembles."""
        ensembles = [m for m in scope.methods if self.view.trait(m, "ensemble")]
        return [m for m in scope.methods if m not in ensembles], ensembles

    def covered(self, scope: Scope, methods: Sequence[str]) -> Scope:
        """The part of a scope on which all these methods ran, under a title that says so."""
        run = {t.dataset for t in self.ranked if all(self.was_run(t, m) for m in methods)}
        names = tuple(name for name in scope.datasets if name in run)
        if names == scope.datasets:
            return scope
        title = f"{len(names)} of the {len(scope.datasets)} data sets in {scope.title}"
        title = title.replace("data sets in all ranked", "ranked")
        return scope._replace(title=title, datasets=names, families=self._families(names))

    def _families(self, datasets: Sequence[str]) -> int:
        return len({self.families[name] for name in datasets})

    def _mostly_run(self, method: str, datasets: Sequence[str]) -> bool:
        """On more than half of each half, so that one half cannot stand in for both."""
        halves = {name: self.view.datasets[name]["half"] for name in datasets}
        tasks = [task for task in self.ranked if task.dataset in halves]
        asked = Counter((halves[task.dataset], task[1:]) for task in tasks)
        run = Counter((halves[t.dataset], t[1:]) for t in tasks if self.was_run(t, method))
        return bool(asked) and all(2 * run[key] > size for key, size in asked.items())

    def _scopes(self) -> list[Scope]:
        """Those with enough families for a test; the first gives the headline."""
        scopes: dict[tuple[str, ...], Scope] = {}
        for half in ("evaluation", "all", "development"):
            names = tuple(
                d for d in self.datasets if half in ("all", self.view.datasets[d]["half"])
            )
            title = "all ranked data sets" if half == "all" else f"the {half} half"
            methods = tuple(m for m in self.view.methods if self._mostly_run(m, names))
            scope = Scope(half, title, names, self._families(names), methods)
            if scope.families >= FEWEST_UNITS and (half != "all" or names not in scopes):
                scopes[names] = scope
        return list(scopes.values())


def _common_tasks(view: View) -> list[TaskKey]:
    papers = set(published_scores().dataset)
    papers |= {f"{name}_uci" for name in papers}
    scored = {task.dataset for task in view.tasks if view.scores(task)} - papers
    tasks = [task for task in view.tasks if task.dataset in scored]
    common = {setup for setup, n in Counter(t[1:] for t in tasks).items() if 2 * n > len(scored)}
    had = Counter(task.dataset for task in tasks if task[1:] in common)
    return [task for task in tasks if task[1:] in common and had[task.dataset] == len(common)]


def _references(view: View, tasks: list[TaskKey]) -> dict[str, str]:
    """The titles of the strong learners that ran with only some of the other classifiers' methods.

    They stand beside the ranks.
    """
    run: dict[str, set[str]] = defaultdict(set)
    for task in tasks:
        run[task.classifier] |= {m for m in view.methods if view.status(task, m)}
    others = set().union(*(run[name] for name in run if name not in REFERENCES))
    return {
        task.classifier: view.classifier(task)
        for task in tasks
        if task.classifier in REFERENCES and set() < run[task.classifier] < others
    }
