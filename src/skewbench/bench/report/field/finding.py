"""The sentences that open a leaderboard, from its numbers."""

from collections import defaultdict

from skewbench.bench.report.field.boards import percent, seconds
from skewbench.bench.report.field.entries import Entries, Key, measure
from skewbench.bench.report.field.versus import against_rest, remedy_sentence
from skewbench.render.words import count, listed


def finding(entries: Entries) -> list[str]:
    """Who wins, by how much, and whether a remedy helps."""
    first = entries.metrics[0]
    table = entries.tables[first]
    wins: dict[Key, list[str]] = defaultdict(list)
    for metric, own in entries.tables.items():
        wins[own.index[0]].append(measure(metric))
    (best, row), *others = table.iterrows()
    leaders = [f"{_named(entries, key)} by {listed(by)}" for key, by in wins.items() if key != best]
    texts = [
        f"On {entries.title}, {_named(entries, best)} ranks first of "
        f"{count(len(table), 'model')} by {listed(wins[best])}"
        + (f"; {listed(leaders)}." if leaders else ".")
    ]
    if others:
        second, its = others[0]
        tests = against_rest(entries, first, best).verdict.to_dict()
        who = entries.entry(best) if leaders else "it"
        texts.append(
            f"By {measure(first)} {who} averages {percent(row.relative)} of each data set's best "
            f"score in {seconds(row.seconds)} CPU seconds, and {_named(entries, second)}, which "
            f"ranks second, {percent(its.relative)} in {seconds(its.seconds)}; the difference "
            + ("is clear." if tests.get(second) == 1 else "may be chance.")
        )
    return [*texts, *remedy_sentence(entries)]


def _named(entries: Entries, key: Key) -> str:
    return entries.entry(key) + (f" ({extent})" if (extent := entries.extent(key)) else "")
