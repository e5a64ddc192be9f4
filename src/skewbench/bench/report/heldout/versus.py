"""One method against some rivals, over families."""

from collections.abc import Sequence

import pandas as pd

from skewbench.bench.analysis.paired import compare
from skewbench.bench.report.heldout.suite import THRESHOLDS, Scope, Slice, Suite
from skewbench.render.document import Table, TableCell
from skewbench.render.words import BLANK, capital, interval, listed, p_is, p_value, signed, stem

_VERDICTS = {1: "ahead", 0: "no clear difference", -1: "behind"}


def against(
    suite: Suite, scope: Scope, part: Slice, method: str, rivals: Sequence[str]
) -> pd.DataFrame:
    panel = suite.panel(scope, part)
    present = [rival for rival in rivals if {method, rival} <= set(panel.scores)]
    return compare({rival: panel.differences(method, rival) for rival in present})


def sentence(name: str, verdicts: Sequence[tuple[str, int]]) -> str:
    """Losses come first, in the rival's name.

    >>> sentence("A", [("B", 1), ("C", -1), ("D", 0)])
    'C beats A; A is ahead of B; there is no clear difference from D'
    """
    ahead, level, behind = ([rival for rival, v in verdicts if v == side] for side in (1, 0, -1))
    parts = [
        (behind, f"{listed(behind)} beat{('s' if len(behind) == 1 else '')} {name}"),
        (ahead, f"{name} is ahead of {listed(ahead)}"),
        (level, f"there is no clear difference from {listed(level)}"),
    ]
    return "; ".join(text for rivals, text in parts if rivals)


def by_threshold(texts: dict[str, str]) -> list[str]:
    """A sentence for each threshold, or one for both if they agree."""
    if len(texts) > 1 and len(set(texts.values())) == 1:
        return [f"at both thresholds, {next(iter(texts.values()))}"]
    return [
        (f"at the {at}, " if at in THRESHOLDS.values() else "") + text for at, text in texts.items()
    ]


def versus_sentences(suite: Suite, scope: Scope, method: str, rivals: Sequence[str]) -> list[str]:
    title, texts = suite.view.method, {}
    for part in suite.pooled:
        verdicts = against(suite, scope, part, method, rivals).verdict.items()
        if text := sentence(title(method), [(title(rival), v) for rival, v in verdicts]):
            texts[part.threshold] = f"{text}."
    return [capital(text) for text in by_threshold(texts)]


def versus_tables(
    suite: Suite, scope: Scope, name: str, title: str, method: str, rivals: Sequence[str]
) -> list[Table]:
    """The pooled comparison in full, then every classifier and metric in brief."""
    tables = {part: against(suite, scope, part, method, rivals) for part in suite.slices}
    if not (tables := {part: table for part, table in tables.items() if len(table)}):
        return []
    named = suite.view.method
    rivals = [rival for rival in rivals if any(rival in table.index for table in tables.values())]
    data = (
        pd.concat(
            table.rename_axis("rival")
            .reset_index()
            .assign(setup=part.setup, threshold=part.threshold)
            for part, table in tables.items()
        )
        .set_index(["setup", "threshold"])
        .reset_index()
    )
    rows: list[list[str | TableCell]] = [
        [
            *(
                named(row.Index),
                part.threshold,
                TableCell(_VERDICTS[row.verdict], "", row.verdict != 0),
            ),
            *(signed(row.difference), interval(row.ci_low, row.ci_high) or BLANK),
            *(f"{row.wins}–{row.ties}–{row.losses}", p_value(row.p), p_value(row.p_holm)),
        ]
        for part in suite.pooled
        if part in tables
        for row in tables[part].itertuples()
    ]
    header = ["Rival", "At", f"{named(method)} is", "Difference", "95% interval"]
    header += ["Wins–ties–losses", "p", "Holm's p"]
    test = (
        "Wilcoxon's test on family means, with Holm's correction over just "
        f"{'this comparison' if len(rivals) == 1 else f'these {len(rivals)} rivals'}"
    )
    caption = (
        f"{named(method)}'s held-out score less the rival's, with {suite.pooled_over}. {test} at "
        "each threshold. The interval is that of the mean over families, and is not corrected."
    )
    name, title = stem(name, scope.name), f"{title} on {scope.title}"
    pooled = data[data.setup == suite.pooled[0].setup]
    full = Table(name, title, header, rows, caption, labels=3, data=pooled)
    if len(suite.setups) == 1:
        return [full]
    brief = Table(
        f"{name}-each",
        f"{title}, for each classifier and metric",
        ["Rival", *(capital(part.title) for part in tables)],
        [[named(rival), *(_brief(table, rival) for table in tables.values())] for rival in rivals],
        f"The mean difference; under it wins–ties–losses and the p of {test} in each column. "
        "Bold is significant.",
        data=data,
    )
    return [full, brief]


def _brief(table: pd.DataFrame, rival: str) -> TableCell:
    if rival not in table.index:
        return TableCell(BLANK)
    row = next(table.loc[[rival]].itertuples())
    detail = f"{row.wins}–{row.ties}–{row.losses}, {p_is(row.p_holm)}"
    return TableCell(signed(row.difference), detail, row.verdict != 0)
