"""Paired comparisons: each remedy with none, and one model with the rest."""

from collections import Counter
from typing import Any

import pandas as pd

from skewbench.bench.analysis.paired import compare
from skewbench.bench.analysis.significance import FEWEST_UNITS
from skewbench.bench.report.field.entries import LOG_LOSS, Entries, Key, measure
from skewbench.metrics import get_metric
from skewbench.render.document import Block, Paragraph, Table, TableCell
from skewbench.render.words import BLANK, capital, count, listed, p_value, signed, stem

RARE, LARGE = 0.03, 20_000
_HEADER = ["Gain", "Wins–ties–losses", "p"]
_TEST = (
    "in points of relative score, with its 95% interval. Bold is clear by Wilcoxon's test with "
    "Holm's correction."
)


def against_rest(entries: Entries, metric: str, key: Key) -> pd.DataFrame:
    points = 100 * entries.boards[metric].relative
    rivals = (rival for rival in entries.tables[metric].index if rival != key)
    return compare({rival: (points[key] - points[rival]).dropna() for rival in rivals})


def focus_blocks(entries: Entries) -> list[Block]:
    """For the best-ranked model that has the method in focus."""
    blocks: list[Block] = []
    for metric, board in entries.tables.items():
        own = [key for key in board.index if key[1] == entries.view.config["focus"]]
        if not own or len(board) < 2:
            continue
        name, tests = entries.entry(own[0]), against_rest(entries, metric, own[0])
        place = f"number {list(board.index).index(own[0]) + 1} of {len(board)}"
        table = Table(
            stem("focus", entries.name, metric),
            f"{name} against each rival, by {measure(metric)}, on {entries.title}",
            ["Rival", *_HEADER],
            [[TableCell(entries.entry(rival)), *_cells(row)] for rival, row in tests.iterrows()],
            f"Its gain over the rival, {_TEST}",
            data=tests.rename_axis(["classifier", "method"]).reset_index(),
            folded=True,
        )
        blocks += [Paragraph(f"By {measure(metric)}, {name} is {place}."), table]
    return blocks


def remedy_sentence(entries: Entries) -> list[str]:
    tests = {metric: _tests(gains) for metric, gains in _gains(entries).items()}
    if not tests or len(entries.boards[entries.metrics[0]].scores) < FEWEST_UNITS:
        return []
    helps = [
        f"{listed(map(entries.remedy, table.index[table.verdict == 1]))} for {_purpose(metric)}"
        for metric, table in tests.items()
        if (table.verdict == 1).any()
    ]
    remedies = count(max(map(len, tests.values())), "remedy", "remedies")
    start = f"Of {remedies} for imbalance that were added to {entries.entry(_base(entries))}"
    if helps:
        return [f"{start}, these clearly help: {'; '.join(helps)}."]
    return [f"{start}, none clearly improves its {listed(map(_purpose, tests), last='or')}."]


def remedy_blocks(entries: Entries) -> list[Block]:
    return [b for metric, gains in _gains(entries).items() for b in _of(entries, metric, gains)]


def _base(entries: Entries) -> Key:
    """The classifier that was run with most remedies, without one."""
    keys = list(entries.tables[entries.metrics[0]].index)
    uses = Counter(classifier for classifier, _ in keys if (classifier, "org") in keys)
    return max(uses, key=uses.__getitem__, default=""), "org"


def _gains(entries: Entries) -> dict[str, pd.DataFrame]:
    """Families × remedies, for each metric."""
    base, gains = _base(entries), {}
    for metric, board in entries.boards.items():
        remedies = [key for key in board.scores if key[0] == base[0] and key != base]
        if remedies and base in board.scores:
            points = 100 * board.relative[remedies].sub(board.relative[base], axis=0)
            gains[metric] = points.droplevel(0, axis=1)
    return gains


def _tests(gains: pd.DataFrame) -> pd.DataFrame:
    tests = compare({method: gains[method].dropna() for method in gains})
    return tests.sort_values("difference", ascending=False)


def _purpose(metric: str) -> str:
    if metric == LOG_LOSS:
        return "probabilities"
    return "ranking of rows" if get_metric(metric).ranks else "decisions"


def _of(entries: Entries, metric: str, gains: pd.DataFrame) -> list[Block]:
    tests, kinds = _tests(gains), _kinds(entries)
    for title, names in kinds.items():
        tests[title] = gains[gains.index.isin(names)].mean()
    helps, harms = (listed(map(entries.remedy, tests.index[tests.verdict == v])) for v in (1, -1))
    text = f"these clearly help: {helps}." if helps else "none clearly helps."
    text += f" These clearly do harm: {harms}." if harms else ""
    if len(gains) < FEWEST_UNITS:
        text = "the gains are below; no test can be significant on so few data sets."
    table = Table(
        stem("remedies", entries.name, metric),
        f"{entries.entry(_base(entries))} with each remedy, by {measure(metric)}",
        ["Remedy", *_HEADER, *kinds],
        [
            [TableCell(capital(entries.remedy(method))), *_cells(row)]
            + [TableCell(signed(row[title], 1)) for title in kinds]
            for method, row in tests.iterrows()
        ],
        f"The gain over no remedy, {_TEST} The last columns give the gain by kind of data set: "
        f"rarer is under {RARE:.0%} positives, and large is over {LARGE:,} rows.",
        data=tests.rename_axis("method").reset_index(),
    )
    return [Paragraph(f"For {_purpose(metric)}, by {measure(metric)}, {text}"), table]


def _cells(row: Any) -> list[TableCell]:
    known = pd.notna(row.ci_low)
    interval = f"{signed(row.ci_low, 1)} to {signed(row.ci_high, 1)}" if known else BLANK
    return [
        TableCell(signed(row.difference, 1), interval, row.verdict != 0),
        TableCell(f"{row.wins:.0f}–{row.ties:.0f}–{row.losses:.0f}"),
        TableCell(p_value(row.p_holm)),
    ]


def _kinds(entries: Entries) -> dict[str, set[str]]:
    kinds: dict[str, set[str]] = {name: set() for name in ("Rarer", "Less rare", "Large", "Small")}
    for facts in (entries.view.datasets[name] for name in entries.datasets):
        is_rare = facts["positives"] < RARE * facts["rows"]
        kinds["Rarer" if is_rare else "Less rare"].add(facts["family"])
        kinds["Large" if facts["rows"] > LARGE else "Small"].add(facts["family"])
    return {f"{title} ({len(names)})": names for title, names in kinds.items() if names}
