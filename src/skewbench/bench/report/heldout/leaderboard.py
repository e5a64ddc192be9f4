"""The leaderboard: its table for each measure, and the sentences that sum it up."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import pandas as pd

from skewbench.bench.analysis.ranking import Ranking
from skewbench.bench.analysis.significance import ALPHA, FEWEST_UNITS, compare
from skewbench.bench.report.heldout.grouping import (
    LOG_LOSS,
    THRESHOLDS,
    ByMethod,
    ByPair,
    Grouping,
    Measure,
    Scope,
    at_threshold,
)
from skewbench.render.document import Table, TableCell
from skewbench.render.words import (
    capital,
    count,
    listed,
    number,
    p_is,
    percent,
    seconds,
    stem,
)


def leaderboard(grouping: Grouping, scope: Scope, measure: Measure) -> list[Table]:
    """One table, with the groups one below the other and the thresholds side by side."""
    groups = {group: grouping.rankings(scope, measure, group) for group in scope.groups}
    groups = {group: rankings for group, rankings in groups.items() if rankings}
    if not groups:
        return []
    times = grouping.seconds(scope, measure)
    failures = grouping.scores(scope, measure, measure.columns[0]).failures
    rows = []
    data = []
    notes = []
    for group, rankings in groups.items():
        first = next(iter(rankings.values()))
        families = count(len(first.scores), "family", "families")
        notes.append(f"The {group} are ranked on {families} of data sets.")
        for entrant in first.ranks.index:
            remarks = [f"among {group}" if len(groups) > 1 else "", _extent(first, entrant)]
            if failures[entrant]:
                remarks.append(f"no score on {count(failures[entrant], 'task')}")
            row = [TableCell(grouping.title(entrant), "; ".join(filter(None, remarks)))]
            for ranking in rankings.values():
                row += _standing(ranking, entrant, relative=grouping.relative)
            rows.append([*row, TableCell(seconds(times[entrant]))])
        for column, ranking in rankings.items():
            table = ranking.table.assign(lost=failures, seconds=times, group=group, by=column)
            data.append(table.rename_axis("entrant").reset_index())
    score = "Relative score" if grouping.relative else "Mean score"
    header = [
        name + at_threshold(column, measure.columns)
        for column in measure.columns
        for name in ("Mean rank", score, "Win rate")
    ]
    caption = "Rank 1 is best. The win rate is how often it beats a rival. "
    if grouping.relative:
        caption += (
            "A model's relative score is its own over the best on each data set (for a loss, the "
            "lowest over its own), averaged. "
        )
    if measure.columns == (LOG_LOSS,):
        notes.append("Probabilities are each model's own, which most remedies distort.")
    caption += f"Small figures are 95% intervals, given from {FEWEST_UNITS} families up."
    numbers = pd.concat(data, ignore_index=True)
    if grouping.relative:
        numbers = numbers.rename(columns=lambda name: name.replace("score", "relative"))
    whole = Table(
        stem("leaderboard", scope.name, measure.name),
        f"The leaderboard by {measure.title}, on {scope.title}",
        [capital(grouping.noun), *header, "CPU seconds"],
        rows,
        caption,
        notes,
        data=grouping.split_entrants(numbers),
    )
    return [whole]


def _standing(ranking: Ranking, entrant: str, *, relative: bool) -> list[TableCell]:
    row = ranking.table.loc[entrant]
    digits = 1 if relative else 2
    show = percent if relative else number
    ranks = scores = ""
    if pd.notna(row.rank_low):
        ranks = f"{number(row.rank_low, 1)} to {number(row.rank_high, 1)}"
        scores = f"{show(row.score_low)} to {show(row.score_high)}"
    return [
        TableCell(number(row["rank"], digits), ranks, entrant in ranking.leaders),
        TableCell(show(row.score), scores),
        TableCell(percent(row.win_rate)),
    ]


def _extent(ranking: Ranking, entrant: str) -> str:
    """Empty for an entrant that was run everywhere."""
    families = ranking.table.families
    return f"run on {families[entrant]} only" if families[entrant] < families.max() else ""


def _with_extent(grouping: Grouping, ranking: Ranking, entrant: str) -> str:
    extent = _extent(ranking, entrant)
    return grouping.title(entrant) + (f" ({extent})" if extent else "")


def verdict_sentence(name: str, verdicts: Mapping[str, int]) -> str:
    """Losses come first, in the rival's name.

    >>> verdict_sentence("A", {"B": 1, "C": -1, "D": 0})
    'C beats A; A is ahead of B; there is no clear difference from D'
    """
    ahead, level, behind = ([r for r in verdicts if verdicts[r] == side] for side in (1, 0, -1))
    parts = [
        (behind, f"{listed(behind)} {'beats' if len(behind) == 1 else 'beat'} {name}"),
        (ahead, f"{name} is ahead of {listed(ahead)}"),
        (level, f"there is no clear difference from {listed(level)}"),
    ]
    return "; ".join(text for rivals, text in parts if rivals)


def by_threshold(texts: Mapping[str, str]) -> str:
    """From a sentence for each column, one for each threshold, or one for both if they agree."""
    first = next(iter(texts.values()))
    if len(texts) == 1:
        return capital(first)
    if len(set(texts.values())) == 1:
        return f"At both thresholds, {first}"
    return " ".join(f"At the {THRESHOLDS[column]}, {text}" for column, text in texts.items())


def leading_methods(grouping: ByMethod, scope: Scope) -> Iterator[str]:
    """For each group, which method leads and which others it clearly beats."""
    for group, entrants in scope.groups.items():
        if rankings := grouping.rankings(scope, scope.measures[0], group):
            leads = {column: _lead(grouping, ranking) for column, ranking in rankings.items()}
            where = grouping.where_run(scope, entrants).title
            yield f"On {where}, {len(entrants)} {group} are ranked. {by_threshold(leads)}"


def _lead(grouping: ByMethod, ranking: Ranking) -> str:
    ranks = ranking.ranks
    title = grouping.title
    leaders = ranking.leaders
    verb = "has" if len(leaders) == 1 else "share"
    best = f"{listed(map(title, leaders))} {verb} the best mean rank ({number(ranks.min(), 2)})"
    if ranking.p >= ALPHA:
        return f"there is no clear difference among them ({p_is(ranking.p)}), though {best}."
    verdicts = {title(rival): ranking.verdict(leaders[0], rival) for rival in ranks.index[1:]}
    name = "it" if len(leaders) == 1 else title(leaders[0])
    return f"{best}: {verdict_sentence(name, verdicts)}."


def standing_sentence(grouping: Grouping, scope: Scope, entrant: str) -> str:
    """An entrant's place by the scope's first measure, or nothing if it is not ranked there."""
    measure = scope.measures[0]
    for group in scope.groups:
        ranking = grouping.rankings(scope, measure, group).get(measure.columns[-1])
        if ranking and entrant in ranking.ranks:
            place = 1 + (ranking.ranks < ranking.ranks[entrant]).sum()
            name = _with_extent(grouping, ranking, entrant)
            return f"{name} takes place {place} of {len(ranking.ranks)} by {measure.title}."
    return ""


def leading_models(grouping: ByPair, scope: Scope) -> str:
    """Which model leads by each measure, and whether the first is clearly ahead of the second."""
    first = scope.measures[0]
    best, *rivals = grouping.ranking(scope, first).ranks.index
    models = len(rivals) + 1
    wins = defaultdict(list)
    for measure in scope.measures:
        ranking = grouping.ranking(scope, measure)
        names = [_with_extent(grouping, ranking, leader) for leader in ranking.leaders]
        verb = "ranks first" if len(names) == 1 else "share first place"
        ranked = len(ranking.ranks)
        among = "" if ranked == models else f" (among the {ranked} that have it)"
        wins[f"{listed(names)} {verb}"].append(measure.title + among)
    leads = "; ".join(f"{lead} by {listed(by)}" for lead, by in wins.items())
    text = f"Of {count(models, 'model')} on {scope.title}, {leads}."
    if not rivals or len(grouping.ranking(scope, first).leaders) > 1:
        return text
    scores = grouping.scores(scope, first, first.columns[0])
    verdicts = compare({rival: scores.differences(best, rival) for rival in rivals}).verdict
    verdict = "is clear" if verdicts.get(rivals[0]) == 1 else "may be chance"
    second = grouping.title(rivals[0])
    start = f"By {first.title}, the" if len(scope.measures) > 1 else "The"
    return f"{text} {start} lead over {second}, which ranks second, {verdict}."
