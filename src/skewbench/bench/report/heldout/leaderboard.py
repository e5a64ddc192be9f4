"""The leaderboard: its table for each measure, and the sentences that sum it up."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from skewbench.bench.analysis.ranking import FEWEST_RESAMPLED, Ranking
from skewbench.bench.analysis.significance import ALPHA, compare
from skewbench.bench.report.heldout.grouping import (
    LOG_LOSS,
    OURS,
    THRESHOLDS,
    Grouping,
    Measure,
    Scope,
    at_threshold,
)
from skewbench.render.document import Table, TableCell
from skewbench.render.words import (
    BLANK,
    capital,
    count,
    listed,
    number,
    p_is,
    percent,
    seconds,
    signed,
    stem,
)


def leaderboard(grouping: Grouping, scope: Scope, measure: Measure, *, folded: bool) -> list[Table]:
    """One table, with the groups one below the other and the thresholds side by side."""
    groups = {group: grouping.rankings(scope, measure, group) for group in scope.groups}
    groups = {group: rankings for group, rankings in groups.items() if rankings}
    if not groups:
        return []
    times = grouping.seconds(scope, measure)
    failures = grouping.scores(scope, measure, measure.columns[0]).failures
    rows = []
    data = []
    for group, rankings in groups.items():
        first = next(iter(rankings.values()))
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
        ratio = (
            "the lowest loss over its own" if measure.name == LOG_LOSS else "its own over the best"
        )
        caption += f"A model's relative score is {ratio} on each data set, averaged. "
    caption += f"Small figures are 95% intervals, given from {FEWEST_RESAMPLED} data sets up."
    whole = Table(
        stem("leaderboard", scope.name, measure.name),
        f"By {measure.title}, on {scope.title}",
        [capital(grouping.noun), *header, "CPU seconds"],
        rows + _reference_rows(grouping, scope, measure),
        caption,
        [] if grouping.relative else [_overall_test(grouping, scope, *g) for g in groups.items()],
        data=_csv_table(grouping, pd.concat(data, ignore_index=True)),
        folded=folded,
    )
    return [whole]


def split_entrants(grouping: Grouping, table: pd.DataFrame) -> pd.DataFrame:
    """Replace the column `entrant` by `method`, and by `classifier` if it names one."""
    keys = [entrant.split("/") for entrant in table.entrant]
    names = pd.DataFrame(keys, table.index, list(grouping.entrant_keys))
    return names.join(table.drop(columns="entrant"))


def _csv_table(grouping: Grouping, table: pd.DataFrame) -> pd.DataFrame:
    if grouping.relative:
        table = table.rename(columns=lambda name: name.replace("score", "relative"))
    return split_entrants(grouping, table)


def _standing(ranking: Ranking, entrant: str, *, relative: bool) -> list[TableCell]:
    row = ranking.table.loc[entrant]
    digits = 1 if relative else 2
    show = percent if relative else number
    ranks = scores = ""
    if pd.notna(row.rank_low):
        ranks = f"{number(row.rank_low, 1)} to {number(row.rank_high, 1)}"
        scores = f"{show(row.score_low)} to {show(row.score_high)}"
    return [
        TableCell(number(row["rank"], digits), ranks, row["rank"] == ranking.ranks.min()),
        TableCell(show(row.score), scores),
        TableCell(percent(row.win_rate)),
    ]


def _reference_rows(grouping: Grouping, scope: Scope, measure: Measure) -> list[list[Any]]:
    means = [grouping.references(scope, measure, column) for column in measure.columns]
    rows = []
    for title in means[0]:
        scores = [text for own in means for text in (BLANK, number(own[title]), BLANK)]
        rows.append([TableCell(capital(title), "for reference"), *scores, BLANK])
    return rows


def _overall_test(
    grouping: Grouping, scope: Scope, group: str, rankings: Mapping[str, Ranking]
) -> str:
    families, entrants = next(iter(rankings.values())).scores.shape
    test = "Friedman" if entrants > 2 else "Wilcoxon"
    results = "; ".join(p_is(r.p) + at_threshold(c, [*rankings]) for c, r in rankings.items())
    datasets = len(grouping.where_run(scope, scope.groups[group]).datasets)
    return (
        f"The {entrants} {group} are ranked on {datasets} data sets of {families} families. "
        f"By {test}'s test, {results}."
    )


def _extent(ranking: Ranking, entrant: str) -> str:
    """Empty for an entrant that was run everywhere."""
    families = ranking.table.families
    return f"run on {families[entrant]} only" if families[entrant] < families.max() else ""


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


def leading_methods(grouping: Grouping, scope: Scope) -> list[str]:
    """For each group, which method leads and which others it clearly beats."""
    measure = scope.measures[0]
    texts = []
    for group, entrants in scope.groups.items():
        if rankings := grouping.rankings(scope, measure, group):
            leads = {column: _lead(grouping, ranking) for column, ranking in rankings.items()}
            where = grouping.where_run(scope, entrants).title
            texts.append(f"On {where}, {len(entrants)} {group} are ranked. {by_threshold(leads)}")
    return texts


def _lead(grouping: Grouping, ranking: Ranking) -> str:
    ranks = ranking.ranks
    title = grouping.title
    leaders = list(ranks.index[ranks == ranks.min()])
    verb = "has" if len(leaders) == 1 else "share"
    best = f"{listed(map(title, leaders))} {verb} the best mean rank ({number(ranks.min(), 2)})"
    verdicts = {title(rival): ranking.verdict(leaders[0], rival) for rival in ranks.index[1:]}
    if ranking.p >= ALPHA:
        text = f"there is no clear difference among them ({p_is(ranking.p)}), though {best}."
    elif not any(verdicts.values()):
        text = f"{best}, but no clear difference from any one rival."
    else:
        name = "it" if len(leaders) == 1 else title(leaders[0])
        text = f"{best}: {verdict_sentence(name, verdicts)}."
    for ours in (method for method in OURS if method in ranks and method not in leaders):
        above = listed(map(title, ranks.index[ranks < ranks[ours]]))
        text += f" {title(ours)} ({number(ranks[ours], 2)}) ranks below {above}"
        losses = {title(rival): -1 for rival in ranks.index if ranking.verdict(ours, rival) < 0}
        if losses:
            text += f", and {verdict_sentence(title(ours), losses)}."
        else:
            text += ", but not significantly."
    return text


def leading_models(grouping: Grouping, scope: Scope) -> str:
    """Which model leads by each measure, and how far the first is ahead of the second."""
    first = scope.measures[0]
    ranking = model_ranking(grouping, scope, first)

    def named(entrant: str) -> str:
        extent = _extent(ranking, entrant) if entrant in ranking.ranks else ""
        return grouping.title(entrant) + (f" ({extent})" if extent else "")

    wins = defaultdict(list)
    for measure in scope.measures:
        wins[model_ranking(grouping, scope, measure).ranks.index[0]].append(measure.title)
    best, *rivals = ranking.ranks.index
    others = [f"{named(leader)} by {listed(by)}" for leader, by in wins.items() if leader != best]
    text = (
        f"On {scope.title}, {named(best)} ranks first of {count(len(ranking.ranks), 'model')} by "
        f"{listed(wins[best])}" + (f"; {listed(others)}." if others else ".")
    )
    if not rivals:
        return text
    second = rivals[0]
    shares = ranking.table.score
    times = grouping.seconds(scope, first)
    scores = grouping.scores(scope, first, first.columns[0])
    verdicts = compare({rival: scores.differences(best, rival) for rival in rivals}).verdict
    return (
        f"{text} By {first.title} {grouping.title(best) if others else 'it'} averages "
        f"{percent(shares[best])} of each data set's best score in {seconds(times[best])} CPU "
        f"seconds, and {named(second)}, which ranks second, {percent(shares[second])} in "
        f"{seconds(times[second])}; the difference "
        + ("is clear." if verdicts.get(second) == 1 else "may be chance.")
    )


def model_ranking(grouping: Grouping, scope: Scope, measure: Measure) -> Ranking:
    """Whole models form one group, and have one column for each measure."""
    (ranking,) = grouping.rankings(scope, measure, "models").values()
    return ranking


def reference_sentences(grouping: Grouping, scope: Scope) -> list[str]:
    measure = scope.measures[0]
    column = measure.columns[-1]
    references = grouping.references(scope, measure, column)
    ranked = grouping.scores(scope, measure, column).complete(scope.entrants).mean().dropna()
    if not references or ranked.empty:
        return []
    at = f" at the {THRESHOLDS[column]}" if len(measure.columns) > 1 else ""
    best = max(references, key=references.__getitem__)
    return [
        f"For reference, {best} has a mean score of {number(references[best])}. Averaged over the "
        f"ranked classifiers, the highest is {number(ranked.max())}, by "
        f"{grouping.title(ranked.idxmax())}{at}."
    ]


def cost_table(grouping: Grouping, scope: Scope) -> list[Table]:
    """Over the tasks on which all of the usual entrants scored, so that the means compare."""
    measure = scope.measures[0]
    observed = grouping.scores(scope, measure, measure.columns[0]).observed
    entrants = [e for e in scope.entrants if 2 * observed.count().get(e, 0) > len(observed)]
    tasks = observed[entrants].dropna().index.get_level_values("task")
    if len(entrants) < 2 or tasks.empty:
        return []
    cells = grouping.cells[grouping.cells.task.isin(tasks) & grouping.cells.entrant.isin(entrants)]
    by_dataset = cells.groupby(["entrant", "dataset"], as_index=False)[
        ["train_score", "score", "fits", "seconds"]
    ].mean()
    family = by_dataset.pop("dataset").map(grouping.families)
    means = by_dataset.groupby(["entrant", family]).mean().groupby("entrant").mean().loc[entrants]
    means["gap"] = means.train_score - means.score
    rows = [
        [
            grouping.title(row.Index),
            number(row.train_score),
            number(row.score),
            signed(row.gap),
            number(row.fits, 0),
            number(row.seconds, 2),
        ]
        for row in means.itertuples()
    ]
    header = [capital(grouping.noun), "Training score", "Held out", "Gap", "Fits", "CPU seconds"]
    caption = (
        f"Means over families of {measure.title}, at the default threshold, on the "
        f"{count(len(tasks), 'task')} where all of these scored. Fits and seconds are arithmetic "
        "means for one fold, with all tuning. A search's fits take a compiled path where there is "
        "one, so they cost less than other methods' fits."
    )
    data = split_entrants(grouping, means.reset_index())
    return [Table("costs", "Cost and overfitting", header, rows, caption, data=data)]
