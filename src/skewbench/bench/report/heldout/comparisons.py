"""Paired comparisons over families: the method in focus, each remedy, and our planned tests."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mode
from typing import Any

import pandas as pd

from skewbench.bench.analysis.significance import FEWEST_UNITS, compare
from skewbench.bench.report.heldout.grouping import (
    LOG_LOSS,
    ByPair,
    Grouping,
    Measure,
    Scope,
    at_threshold,
    is_remedy,
    method_name,
    without_remedy,
)
from skewbench.bench.report.heldout.leaderboard import by_threshold, verdict_sentence
from skewbench.render.document import Table, TableCell
from skewbench.render.words import count, interval, listed, p_value, signed, stem

PLANNED_RIVALS = ("org", "rus", "smote", "random_search")
PLANNED_MARGIN = -0.01  # of MCC: the most that TU+ may lose to tuning the threshold alone
_BY_INTERVAL = "planned_threshold"


@dataclass(frozen=True)
class Comparison:
    """`entrant` against each of `others` or, for `remedies`, each of them against its baseline.

    `name` begins the names of its table's files.
    """

    name: str
    grouping: Grouping
    scope: Scope
    measure: Measure
    entrant: str
    others: Sequence[str]
    remedies: bool = False

    @cached_property
    def tests(self) -> dict[str, pd.DataFrame]:
        """By column, with Holm's correction over just these others. Empty if none was met."""
        tests = {column: compare(self._gains(column)) for column in self.measure.columns}
        return {column: table for column, table in tests.items() if len(table)}

    def sentence(self) -> str:
        title = self.grouping.title
        texts = {
            column: verdict_sentence(title(self.entrant), table.verdict.rename(title).to_dict())
            for column, table in self.tests.items()
        }
        return by_threshold({column: f"{text}." for column, text in texts.items()})

    def table(self, *, folded: bool = False) -> Table:
        grouping = self.grouping
        digits = 1 if grouping.relative else 3
        data = pd.concat(self.tests, names=["by", "entrant"]).reset_index()
        if self.remedies:
            data = data.sort_values("difference", ascending=False)
        rows: list[list[str | TableCell]] = [
            [self._label(other), *(c for t in own.itertuples() for c in _test_cells(t, digits))]
            for other, own in data.groupby("entrant", sort=False)
        ]
        header = ["Remedy" if self.remedies else "Rival"]
        for column in self.tests:
            gain = "Gain" + at_threshold(column, self.measure.columns)
            header += [gain, "Wins–ties–losses", "Holm's p"]
        caption = (
            f"The gain over {'no remedy' if self.remedies else 'the rival'}, in "
            f"{'points of relative' if grouping.relative else 'held-out'} score, with its "
            "95% interval over families, if there are enough. Bold is clear by Wilcoxon's test, "
            "with Holm's correction over the rows of this table."
        )
        subject = f"{grouping.title(self.entrant)} against each rival"
        if self.remedies:
            subject = "Each remedy against the same classifier without it"
        where = grouping.where_run(self.scope, [self.entrant]).title
        title = f"{subject}, by {self.measure.title}, on {where}"
        name = stem(self.name, self.scope.name, self.measure.name)
        data = grouping.split_entrants(data)
        return Table(name, title, header, rows, caption, data=data, folded=folded)

    def _label(self, other: str) -> TableCell:
        grouping = self.grouping
        differs = (
            self.remedies and isinstance(grouping, ByPair) and grouping.changes_encoding(other)
        )
        return TableCell(grouping.title(other), "one-hot, unlike its baseline" if differs else "")

    def _gains(self, column: str) -> dict[str, pd.Series]:
        """By family, for each of the others. Relative scores differ in percentage points."""
        scores = self.grouping.scores(self.scope, self.measure, column)
        unit = 100 if self.grouping.relative else 1
        if self.remedies:
            return {own: unit * scores.differences(own, without_remedy(own)) for own in self.others}
        return {other: unit * scores.differences(self.entrant, other) for other in self.others}


def _test_cells(test: Any, digits: int) -> list[TableCell]:
    ends = interval(test.ci_low, test.ci_high, digits)
    return [
        TableCell(signed(test.difference, digits), ends, test.verdict != 0),
        TableCell(f"{test.wins}–{test.ties}–{test.losses}"),
        TableCell(p_value(test.p_holm)),
    ]


def focus_comparisons(grouping: Grouping, scope: Scope) -> list[Comparison]:
    """For each measure: the method in focus, with its best classifier among whole models."""
    focus = grouping.view.config["focus"]
    found = []
    for measure in scope.measures:
        entrants = grouping.view.methods
        if isinstance(grouping, ByPair):
            entrants = list(grouping.ranking(scope, measure).ranks.index)
        if ours := next((entrant for entrant in entrants if method_name(entrant) == focus), None):
            rivals = [entrant for entrant in entrants if entrant != ours]
            found.append(Comparison("focus", grouping, scope, measure, ours, rivals))
    return [comparison for comparison in found if comparison.tests]


def paired_tests(grouping: Grouping, scope: Scope) -> list[Comparison]:
    """For whole models, each remedy against none. For methods, what was planned."""
    if isinstance(grouping, ByPair):
        return _remedies(grouping, scope)
    return [] if grouping.view.rescored else _plans(grouping, scope)


def _remedies(grouping: ByPair, scope: Scope) -> list[Comparison]:
    """For each measure: the kind of learner that was run with most remedies, and without them.

    Remedies distort probabilities, so log loss is compared only after calibration.
    """
    entrants = list(grouping.ranking(scope, scope.measures[0]).ranks.index)
    learners = defaultdict(list)
    for entrant in sorted(entrants):
        if is_remedy(method_name(entrant)) and without_remedy(entrant) in entrants:
            learners[grouping.classifier_record(entrant).get("estimator")].append(entrant)
    if not learners:
        return []
    remedies = max(learners.values(), key=len)
    base = mode(map(without_remedy, remedies))
    found = (
        Comparison("remedies", grouping, scope, measure, base, remedies, remedies=True)
        for measure in scope.measures
        if measure.columns != (LOG_LOSS,)
    )
    return [comparison for comparison in found if comparison.tests]


def remedy_sentence(comparisons: Sequence[Comparison]) -> str:
    first = comparisons[0]
    title = first.grouping.title
    remedies = count(len(set(map(method_name, first.others))), "remedy", "remedies")
    baselines = listed((title(without_remedy(other)) for other in first.others), last="or")
    start = f"Of {remedies} for imbalance that were added to {baselines}"
    if first.grouping.count_families(first.scope.datasets) < FEWEST_UNITS:
        return f"{start}, none can be shown to help on so few data sets."
    helps = [
        f"{listed(map(title, test.index[test.verdict > 0]))} by {comparison.measure.title}"
        for comparison in comparisons
        for test in comparison.tests.values()
        if any(test.verdict > 0)
    ]
    if helps:
        return f"{start}, these clearly help: {'; '.join(helps)}."
    measures = listed((comparison.measure.title for comparison in comparisons), last="or")
    return f"{start}, none clearly improves its {measures}."


def _plans(grouping: Grouping, scope: Scope) -> list[Comparison]:
    """The tests of our own methods that were fixed before any was run."""
    pooled = scope.measures[0]
    ensembles = [method for method in scope.groups.get("ensembles", []) if method != "tu_bagging"]
    plans = [
        Comparison("planned_tu_plus", grouping, scope, pooled, "tu_plus", PLANNED_RIVALS),
        Comparison("planned_tu_bagging", grouping, scope, pooled, "tu_bagging", ensembles),
    ]
    if "mcc" in pooled.metrics:
        mcc = grouping.measure(pooled.classifiers, ["mcc"])
        plans.append(Comparison(_BY_INTERVAL, grouping, scope, mcc, "tu_plus", ["threshold"]))
    return [comparison for comparison in plans if comparison.tests]


def planned_sentence(plan: Comparison) -> str:
    """One comparison was planned to be judged by its interval, and the others by their p."""
    title = plan.grouping.title(plan.entrant)
    if plan.name != _BY_INTERVAL:
        return f"Planned for {title}, and corrected for just these. {plan.sentence()}"
    met = all((test.ci_low > PLANNED_MARGIN).all() for test in plan.tests.values())
    verdict = "met" if met else "not met"
    return (
        f"Planned for {title} against merely moving the threshold: a 95% interval for its gain in "
        f"MCC that lies above {signed(PLANNED_MARGIN, 2)}. That aim is {verdict}."
    )
