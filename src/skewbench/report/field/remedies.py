"""Whether a remedy helps the classifier that it is applied to, and on what data."""

from collections import Counter

import pandas as pd

from skewbench.analysis.paired import compare
from skewbench.report.document import Block, Entry, Paragraph, Table
from skewbench.report.field.entries import LOG_LOSS, Entries, Key, measure
from skewbench.report.words import BLANK, capital, listed, p_value, signed, stem

RARE, LARGE = 0.03, 20_000


def remedy_blocks(entries: Entries) -> list[Block]:
    """For the classifier that was run with most remedies."""
    keys = list(entries.tables[entries.metrics[0]].index)
    uses = Counter(classifier for classifier, _ in keys if (classifier, "org") in keys)
    if max(uses.values(), default=0) < 2:
        return []
    base, blocks = (uses.most_common(1)[0][0], "org"), []
    for metric, board in entries.boards.items():
        if base in board.scores:
            remedies = [key for key in board.scores if key[0] == base[0] and key != base]
            gains = 100 * board.relative[remedies].sub(board.relative[base], axis=0)
            blocks += _of_metric(entries, metric, base, gains.droplevel(0, axis=1))
    return blocks


def _of_metric(entries: Entries, metric: str, base: Key, gains: pd.DataFrame) -> list[Block]:
    tests = compare({method: gains[method].dropna() for method in gains})
    tests, kinds = tests.sort_values("difference", ascending=False), _kinds(entries)
    for title, names in kinds.items():
        tests[title] = gains[gains.index.isin(names)].mean()
    rows = [
        [
            Entry(capital(entries.remedy(method))),
            Entry(signed(row.difference, 1), _range(row.ci_low, row.ci_high), row.verdict != 0),
            Entry(f"{row.wins:.0f}–{row.ties:.0f}–{row.losses:.0f}"),
            Entry(p_value(row.p_holm)),
            *(Entry(signed(row[title], 1)) for title in kinds),
        ]
        for method, row in tests.iterrows()
    ]
    helps, harms = (listed(map(entries.remedy, tests.index[tests.verdict == v])) for v in (1, -1))
    purpose = "probabilities" if metric == LOG_LOSS else measure(metric)
    text = f"For {purpose}, " + (
        f"these clearly help: {helps}." if helps else "none clearly helps."
    )
    table = Table(
        stem("remedies", entries.name, metric),
        f"{entries.entry(base)} with each remedy, by {measure(metric)}",
        ["Remedy", "Gain", "Wins–ties–losses", "p", *kinds],
        rows,
        "The gain over no remedy, in points of relative score, with its 95% interval. Bold is "
        "clear by Wilcoxon's test with Holm's correction. The last columns give the gain on data "
        f"sets with under {RARE:.0%} positives or more, and with over {LARGE:,} rows or fewer.",
        data=tests.rename_axis("method").reset_index(),
    )
    return [Paragraph(text + (f" These clearly do harm: {harms}." if harms else "")), table]


def _range(low: float, high: float) -> str:
    return BLANK if pd.isna(low) else f"{signed(low, 1)} to {signed(high, 1)}"


def _kinds(entries: Entries) -> dict[str, set[str]]:
    kinds: dict[str, set[str]] = {
        "Rarer": set(),
        "Less rare": set(),
        "Large": set(),
        "Small": set(),
    }
    for facts in (entries.view.datasets[name] for name in entries.datasets):
        kinds["Rarer" if facts["positives"] < RARE * facts["rows"] else "Less rare"].add(
            facts["family"]
        )
        kinds["Large" if facts["rows"] > LARGE else "Small"].add(facts["family"])
    return {f"{title} ({len(names)})": names for title, names in kinds.items() if names}
