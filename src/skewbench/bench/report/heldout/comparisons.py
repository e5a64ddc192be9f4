"""Paired comparisons over families: the method in focus, each remedy, and our planned tests."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from skewbench.bench.analysis.significance import FEWEST_UNITS, compare
from skewbench.bench.report.heldout.grouping import (
    LOG_LOSS,
    THRESHOLDS,
    ByMethod,
    ByPair,
    Grouping,
    Measure,
    Scope,
    at_threshold,
    method_name,
)
from skewbench.bench.report.heldout.leaderboard import (
    by_threshold,
    model_ranking,
    split_entrants,
    verdict_sentence,
)
from skewbench.metrics import get_metric
from skewbench.render.document import Block, Paragraph, Table, TableCell
from skewbench.render.words import BLANK, capital, count, interval, listed, p_value, signed, stem

PLANNED_RIVALS = ("org", "rus", "smote", "random_search")
PLANNED_MARGIN = -0.01  # of MCC: the most that TU+ may lose to tuning the threshold alone
RARE_SHARE = 0.03
LARGE_ROWS = 20_000


@dataclass(frozen=True)
class Comparison:
    """`entrant` against each of `others` or, if it is their `baseline`, each of them against it."""

    grouping: Grouping
    scope: Scope
    measure: Measure
    entrant: str
    others: Sequence[str]
    baseline: bool = False

    def gains(self, column: str) -> dict[str, pd.Series]:
        """By family, for each of the others. Relative scores differ in percentage points."""
        scores = self.grouping.scores(self.scope, self.measure, column)
        unit = 100 if self.grouping.relative else 1
        if self.baseline:
            return {other: unit * scores.differences(other, self.entrant) for other in self.others}
        return {other: unit * scores.differences(self.entrant, other) for other in self.others}

    @cached_property
    def tests(self) -> dict[str, pd.DataFrame]:
        """By column, with Holm's correction over just these others. Empty if none was met."""
        tests = {column: compare(self.gains(column)) for column in self.measure.columns}
        if self.baseline:
            tests = {c: t.sort_values("difference", ascending=False) for c, t in tests.items()}
        return {column: table for column, table in tests.items() if len(table)}

    def label(self, other: str) -> str:
        if self.baseline and isinstance(self.grouping, ByPair):
            return self.grouping.remedy(other)
        return self.grouping.title(other)

    def with_verdict(self, verdict: int) -> str:
        """The others that have this verdict in the first column."""
        table = self.tests[self.measure.columns[0]]
        return listed(map(self.label, table.index[table.verdict == verdict]))

    def sentence(self) -> str:
        name = self.grouping.title(self.entrant)
        texts = {
            column: verdict_sentence(name, table.verdict.rename(self.label).to_dict()) + "."
            for column, table in self.tests.items()
        }
        return by_threshold(texts)

    def table(self, name: str, *, folded: bool = False) -> Table:
        digits = 1 if self.grouping.relative else 3
        first = self.measure.columns[0]
        kinds = self._kinds() if self.baseline else {}
        gains = self.gains(first)
        data = pd.concat(self.tests, names=["by", "entrant"]).reset_index()
        for kind, families in kinds.items():
            data[kind] = [gains[other].filter(items=families).mean() for other in data.entrant]
        rows = []
        for other, tests in data.groupby("entrant", sort=False):
            row = [TableCell(capital(self.label(other)) if self.baseline else self.label(other))]
            row += [cell for test in tests.itertuples() for cell in _test_cells(test, digits)]
            rows.append(row + [TableCell(signed(tests[kind].iloc[0], digits)) for kind in kinds])
        header = [
            heading
            for column in self.tests
            for heading in (
                f"Gain{at_threshold(column, self.measure.columns)}",
                "Wins–ties–losses",
                "Holm's p",
            )
        ]
        caption = (
            f"The gain over {'no remedy' if self.baseline else 'the rival'}, in "
            f"{'points of relative' if self.grouping.relative else 'held-out'} score, with its "
            "uncorrected 95% interval over families. Bold is clear by Wilcoxon's test, with Holm's "
            "correction over the rows of this table."
        )
        if kinds:
            caption += (
                " The last columns give the gain by kind of data set: rarer is under "
                f"{RARE_SHARE:.0%} positives, and large is over {LARGE_ROWS:,} rows."
            )
        against = "with each remedy" if self.baseline else "against each rival"
        return Table(
            stem(name, self.scope.name, self.measure.name),
            f"{self.grouping.title(self.entrant)} {against}, by {self.measure.title}, on "
            + self.grouping.where_run(self.scope, [self.entrant]).title,
            ["Remedy" if self.baseline else "Rival", *header, *kinds],
            rows,
            caption,
            data=split_entrants(self.grouping, data),
            folded=folded,
        )

    def _kinds(self) -> dict[str, list[str]]:
        """The families of each kind, under a heading that counts them."""
        kinds: dict[str, set[str]] = {k: set() for k in ("Rarer", "Less rare", "Large", "Small")}
        for name in self.scope.datasets:
            facts = self.grouping.view.datasets[name]
            is_rare = facts["positives"] < RARE_SHARE * facts["rows"]
            kinds["Rarer" if is_rare else "Less rare"].add(facts["family"])
            kinds["Large" if facts["rows"] > LARGE_ROWS else "Small"].add(facts["family"])
        return {f"{kind} ({len(names)})": sorted(names) for kind, names in kinds.items() if names}


def _test_cells(test: Any, digits: int) -> list[TableCell]:
    ends = interval(test.ci_low, test.ci_high, digits) or BLANK
    return [
        TableCell(signed(test.difference, digits), ends, test.verdict != 0),
        TableCell(f"{test.wins}–{test.ties}–{test.losses}"),
        TableCell(p_value(test.p_holm)),
    ]


def focus_blocks(grouping: Grouping, scope: Scope) -> list[Block]:
    """The method in focus, with its best classifier if whole models are ranked."""
    focus = grouping.view.config["focus"]
    blocks: list[Block] = []
    for measure in scope.measures:
        if isinstance(grouping, ByPair):
            entrants = list(model_ranking(grouping, scope, measure).ranks.index)
        else:
            entrants = grouping.view.methods
        ours = next((entrant for entrant in entrants if method_name(entrant) == focus), None)
        if ours is None:
            continue
        rivals = [entrant for entrant in entrants if entrant != ours]
        comparison = Comparison(grouping, scope, measure, ours, rivals)
        if not comparison.tests:
            continue
        if isinstance(grouping, ByPair):  # there are too many rivals to name
            place = f"number {entrants.index(ours) + 1} of {len(entrants)}"
            text = f"By {measure.title}, on {scope.title}, {grouping.title(ours)} is {place}."
        else:
            where = grouping.where_run(scope, [ours]).title
            text = f"By {measure.title}, on {where}. {comparison.sentence()}"
        blocks += [Paragraph(text), comparison.table("focus", folded=bool(blocks))]
    return blocks


def remedy_comparisons(grouping: ByPair, scope: Scope) -> list[Comparison]:
    """For each measure: the classifier that was run with most remedies, with and without them."""
    entrants = list(model_ranking(grouping, scope, scope.measures[0]).ranks.index)
    classifiers = [entrant.partition("/")[0] for entrant in entrants]
    uses = Counter(name for name in classifiers if f"{name}/org" in entrants)
    if not uses:
        return []
    classifier = max(uses, key=uses.__getitem__)
    base = f"{classifier}/org"
    remedies = sorted(e for e in entrants if e.startswith(f"{classifier}/") and e != base)
    found = (Comparison(grouping, scope, m, base, remedies, baseline=True) for m in scope.measures)
    return [comparison for comparison in found if comparison.tests]


def remedy_sentence(comparisons: Sequence[Comparison]) -> str:
    """Empty if no test could be significant."""
    if not comparisons or not _can_be_significant(comparisons[0]):
        return ""
    first = comparisons[0]
    remedies = count(len(first.others), "remedy", "remedies")
    start = f"Of {remedies} for imbalance that were added to {first.grouping.title(first.entrant)}"
    helps = [f"{c.with_verdict(1)} for {_purpose(c)}" for c in comparisons if c.with_verdict(1)]
    if helps:
        return f"{start}, these clearly help: {'; '.join(helps)}."
    return f"{start}, none clearly improves its {listed(map(_purpose, comparisons), last='or')}."


def remedy_blocks(comparisons: Sequence[Comparison]) -> Iterator[Block]:
    for comparison in comparisons:
        helps = comparison.with_verdict(1)
        text = f"these clearly help: {helps}." if helps else "none clearly helps."
        if harms := comparison.with_verdict(-1):
            text += f" These clearly do harm: {harms}."
        if not _can_be_significant(comparison):
            text = "the gains are below; no test can be significant on so few data sets."
        yield Paragraph(f"For {_purpose(comparison)}, by {comparison.measure.title}, {text}")
        yield comparison.table("remedies")


def _can_be_significant(comparison: Comparison) -> bool:
    return comparison.grouping.count_families(comparison.scope.datasets) >= FEWEST_UNITS


def _purpose(comparison: Comparison) -> str:
    if comparison.measure.name == LOG_LOSS:
        return "probabilities"
    return "ranking of rows" if get_metric(comparison.measure.name).ranks else "decisions"


def planned_comparisons(grouping: ByMethod, scope: Scope) -> dict[str, Comparison]:
    """The tests of our own methods that were fixed before any was run, by file name."""
    pooled = scope.measures[0]
    ensembles = [method for method in scope.groups.get("ensembles", []) if method != "tu_bagging"]
    plans = {
        "planned_tu_plus": Comparison(grouping, scope, pooled, "tu_plus", PLANNED_RIVALS),
        "planned_tu_bagging": Comparison(grouping, scope, pooled, "tu_bagging", ensembles),
    }
    if mcc := grouping.pooled(["mcc"]):
        plans["planned_threshold"] = Comparison(grouping, scope, mcc, "tu_plus", ["threshold"])
    return {name: comparison for name, comparison in plans.items() if comparison.tests}


def planned_tables(plans: Mapping[str, Comparison], *, folded: bool) -> Iterator[Table]:
    for name, comparison in plans.items():
        table = comparison.table(name, folded=folded)
        notes = ["These comparisons were planned before any was run."]
        if name == "planned_threshold":
            met = all((test.ci_low > PLANNED_MARGIN).all() for test in comparison.tests.values())
            notes = [
                "This comparison was planned to be judged by its interval, and not by its p. An "
                f"interval above {signed(PLANNED_MARGIN, 2)} would put it at worst slightly behind "
                f"tuning the threshold alone. That aim is {'met' if met else 'not met'}."
            ]
        yield replace(table, notes=notes)


def planned_sentences(plans: Mapping[str, Comparison]) -> Iterator[str]:
    for name, comparison in plans.items():
        title = comparison.grouping.title(comparison.entrant)
        if name != "planned_threshold":
            yield f"Planned for {title}, and corrected for just these. {comparison.sentence()}"
            continue
        gains = listed(
            f"{signed(test.difference)} ({interval(test.ci_low, test.ci_high) or 'no interval'}) "
            f"at the {THRESHOLDS[column]}"
            for column, table in comparison.tests.items()
            for test in table.itertuples()
        )
        yield (
            f"Against merely moving the threshold, the MCC of {title} differs by {gains}; the "
            "intervals are 95% over families."
        )
