"""Tables of mean ranks and of pairwise records, and the critical-difference diagram."""

import pandas as pd

from skewbench.bench.analysis.ranks import Ranking
from skewbench.bench.report.diagrams import Diagram, diagram_figure
from skewbench.bench.report.heldout.suite import Scope, Slice, Suite
from skewbench.render.document import Block, Figure, Table, TableCell
from skewbench.render.words import BLANK, capital, count, number, p_is, p_value, stem

KINDS = {"single": "single-model methods", "ensembles": "ensembles"}
_TEST = "Wilcoxon's test, with Holm's correction over all pairs, finds no difference"


def rank_blocks(suite: Suite, scope: Scope) -> list[Block]:
    blocks: list[Block] = []
    pooled: dict[tuple[str, Slice], Ranking] = {}
    for kind, methods in zip(KINDS, suite.kinds(scope), strict=True):
        rankings = {part: suite.ranking(scope, part, methods) for part in suite.slices}
        usable = {part: ranking for part, ranking in rankings.items() if ranking}
        if usable:
            blocks.append(_rank_table(suite, suite.covered(scope, methods), kind, usable))
        pooled |= {(kind, part): usable[part] for part in suite.pooled if part in usable}
    if pooled:
        blocks.append(_pooled_diagram(suite, suite.covered(scope, scope.methods), pooled))
    return blocks + [
        _pair_table(suite, suite.covered(scope, list(ranking.ranks.index)), *key, ranking)
        for key, ranking in pooled.items()
    ]


def reference_means(suite: Suite, scope: Scope, part: Slice) -> dict[tuple[str, str], float]:
    """Means over families, by a reference's title and each method that it has on all the scope."""
    means: dict[tuple[str, str], float] = {}
    for name, title in suite.references.items():
        panel = suite.panel(scope, part._replace(classifiers=(name,)))
        if len(panel.scores) == len(scope.datasets) * len(part.metrics):
            whole = panel.charged.dropna(axis=1)
            methods = [method for method in suite.view.methods if method in whole]
            own = panel.means(methods).mean()
            means |= {(title, method): own[method] for method in methods}
    return means


def _rank_table(suite: Suite, scope: Scope, kind: str, rankings: dict[Slice, Ranking]) -> Table:
    view = suite.view
    order = next(iter(rankings.values())).ranks.index
    lost = suite.panel(scope, suite.pooled[0])
    lost = (lost.scores.isna() & lost.charged.notna()).sum()
    rows: list[list[str | TableCell]] = []
    for method in order:
        detail = f"{count(lost[method], 'cell')} without a score" if lost[method] else ""
        rows.append([TableCell(view.method(method), detail)])
        for ranking in rankings.values():
            rank, score = ranking.ranks[method], ranking.scores[method].mean()
            rows[-1].append(TableCell(number(rank, 2), number(score), rank == ranking.ranks.min()))
    references = [reference_means(suite, scope, part) for part in rankings]
    for title, method in references[0]:
        scores = [TableCell(BLANK, number(means.get((title, method)))) for means in references]
        rows.append([TableCell(f"{capital(title)} (reference)", view.method(method)), *scores])
    test = "Friedman" if len(order) > 2 else "Wilcoxon"
    rows.append([f"{test} p", *(p_value(ranking.p) for ranking in rankings.values())])
    rows.append(["Families", *(str(len(ranking.scores)) for ranking in rankings.values())])
    data = [
        (part.setup, part.threshold, m, r.ranks[m], r.scores[m].mean(), len(r.scores), r.p)
        for part, r in rankings.items()
        for m in order
    ]
    columns = ["setup", "threshold", "method", "mean_rank", "mean_score", "families", "p"]
    return Table(
        stem("ranks", scope.name, kind),
        f"Mean ranks of {KINDS[kind]} on {scope.title}",
        ["Method", *(capital(part.title) for part in rankings)],
        rows,
        "Rank 1 is best. Under each rank is the mean held-out score over families.",
        data=pd.DataFrame(data, columns=columns),
    )


def _pair_table(suite: Suite, scope: Scope, kind: str, part: Slice, ranking: Ranking) -> Table:
    order, title = list(ranking.ranks.index), suite.view.method
    cells = {
        pair.Index: TableCell(
            f"{pair.wins}–{pair.ties}–{pair.losses}", p_is(pair.p_holm), pair.verdict != 0
        )
        for pair in ranking.pairs.itertuples()
    }
    return Table(
        stem("pairs", scope.name, kind, part.column),
        f"Wins, ties and losses among {KINDS[kind]} on {scope.title}: {part.title}",
        ["Method", *map(title, order[1:])],
        [[title(a), *(cells.get((a, b), "") for b in order[1:])] for a in order[:-1]],
        "Families on which the row's method wins, ties and loses against the column's, with "
        f"Wilcoxon's p after Holm's correction over {count(len(cells), 'pair')}. Bold is "
        "significant, which also needs a significant test of all the methods together.",
        data=ranking.pairs.rename_axis(["method", "rival"]).reset_index(),
        folded=True,
    )


def setup_diagrams(suite: Suite, scope: Scope) -> list[Figure]:
    """One file for each kind of method, classifier, metric and threshold."""
    return [
        diagram_figure(
            stem(
                "critical_difference", scope.name, kind, task.classifier, task.metric, part.column
            ),
            f"Mean ranks of {KINDS[kind]} on {suite.covered(scope, methods).title}: {part.title}",
            _TEST,
            [_diagram(suite, ranking)],
        )
        for kind, methods in zip(KINDS, suite.kinds(scope), strict=True)
        for task in suite.setups
        for part in suite.pool([task])
        if (ranking := suite.ranking(scope, part, methods))
    ]


def _pooled_diagram(
    suite: Suite, scope: Scope, rankings: dict[tuple[str, Slice], Ranking]
) -> Figure:
    diagrams = [
        _diagram(suite, ranking, f"{capital(KINDS[kind])}, {part.threshold}")
        for (kind, part), ranking in rankings.items()
    ]
    title = f"Mean ranks on {scope.title}, averaged over {suite.pooled_over}"
    return diagram_figure(stem("critical_difference", scope.name), title, _TEST, diagrams)


def _diagram(suite: Suite, ranking: Ranking, heading: str = "") -> Diagram:
    methods = ranking.ranks.index
    names = methods.map(suite.view.method)
    differ = [[ranking.verdict(a, b) != 0 for b in methods] for a in methods]
    return Diagram(ranking.ranks.set_axis(names), pd.DataFrame(differ, names, names), heading)
