"""The answer, the leaderboard and its picture, and then the detail."""

from skewbench.report.document import Block, Bullets, Document, Note, Paragraph, Section
from skewbench.report.field.boards import (
    OURS,
    board_table,
    percent,
    scores_table,
    seconds,
    time_figure,
)
from skewbench.report.field.entries import Entries, measure, scopes
from skewbench.report.field.remedies import remedy_blocks
from skewbench.report.gaps import gaps_note, gaps_section
from skewbench.report.origin import extent, origin_section
from skewbench.report.view import View
from skewbench.report.words import count, listed, number


def field_document(view: View) -> Document:
    found = scopes(view)
    nothing = Paragraph("No cell has a score, so there is nothing to compare.", lead=True)
    sections = _sections(*found) if found else [Section("Finding", [nothing, *gaps_note(view)])]
    sections += [Section("How these scores were made", [_protocol(view)]), gaps_section(view)]
    title = "Models for imbalanced data, on unseen rows"
    return Document(title, extent(view), [*sections, origin_section(view)])


def _sections(main: Entries, *others: Entries) -> list[Section]:
    first, *rest = main.boards
    opening: list[Block] = [Paragraph(" ".join(_finding(main)), lead=True)]
    if main.name.endswith("development") and set(OURS) & set(main.view.methods):
        opening.append(Note("Our methods were designed on these data sets, which flatters them."))
    opening += [board_table(main, first), *time_figure(main, first), *gaps_note(main.view)]
    apart = [board_table(other, metric, folded=True) for other in others for metric in other.boards]
    each = [scores_table(part, metric) for part in (main, *others) for metric in part.boards]
    return [
        Section("Finding", opening),
        Section("By other measures", [board_table(main, metric) for metric in rest]),
        Section("Does a remedy help?", remedy_blocks(main)),
        Section("On the other data sets", apart),
        Section("Data set by data set", each),
    ]


def _finding(entries: Entries) -> list[str]:
    first, *rest = entries.tables
    table = entries.tables[first]
    (best, row), *others = table.iterrows()
    texts = [
        f"On {entries.title}, {entries.entry(best)} ranks first of {count(len(table), 'model')} "
        f"by {measure(first)}, with a mean rank of {number(row['rank'], 1)}."
    ]
    if others:
        second, its = others[0]
        texts.append(
            f"It averages {percent(row.relative)} of each data set's best score in "
            f"{seconds(row.seconds)} CPU seconds; {entries.entry(second)}, which comes next, "
            f"{percent(its.relative)} in {seconds(its.seconds)}."
        )
    leaders = (f"{entries.entry(entries.tables[m].index[0])} by {measure(m)}" for m in rest)
    focus = entries.view.config["focus"]
    places = [
        f"{entries.entry(key)} is number {place} by {measure(first)}."
        for place, key in enumerate(table.index, 1)
        if key[1] == focus and place > 1
    ]
    return [*texts, *([f"First place goes to {listed(leaders)}."] if rest else []), *places]


def _protocol(view: View) -> Bullets:
    config = view.config
    return Bullets(
        [
            f"Each score is a mean over {config['folds']} held-out folds, which all models share. "
            "Rows that repeat or belong together stay in one fold.",
            "Everything is learned inside the training fold. A tuned booster tries 8 settings, "
            "with early stopping. "
            f"A remedy tries up to {count(config['grid_size'], 'class ratio')} "
            f"on {config['inner_folds']} inner folds, where thresholds are tuned too.",
            "CPU seconds are for one fit on one thread and its prediction, with the search for a "
            "classifier's settings but not for a ratio or a threshold. They are geometric means "
            "over the data sets.",
            "A model that failed on a data set takes last place there. One that was not run "
            "everywhere is compared with each rival where both were. Intervals come from "
            "resampling the data sets, of which related ones count as one.",
        ]
    )
