"""The answer, the leaderboard and its picture, and then the detail."""

from skewbench.bench.report.budgets import fits_note, folds_note, time_limits
from skewbench.bench.report.field.boards import (
    OURS,
    board_table,
    rank_diagram,
    scores_table,
    time_figure,
)
from skewbench.bench.report.field.entries import Entries, scopes
from skewbench.bench.report.field.finding import finding
from skewbench.bench.report.field.versus import focus_blocks, remedy_blocks
from skewbench.bench.report.gaps import gaps_note, gaps_section
from skewbench.bench.report.origin import origin_section
from skewbench.bench.report.view import View
from skewbench.render.document import Block, Bullets, Document, Note, Paragraph, Section
from skewbench.render.words import capital, count


def field_document(view: View) -> Document:
    found = scopes(view)
    nothing = Paragraph("No cell has a score, so there is nothing to compare.", lead=True)
    sections = _sections(found) if found else [Section("Finding", [nothing, *gaps_note(view)])]
    sections += [Section("How these scores were made", [_protocol(view)]), gaps_section(view)]
    title = "Models for imbalanced data, on unseen rows"
    subtitle = f"Cross-validated on {count(len(view.datasets), 'data set')}."
    return Document(title, subtitle, [*sections, origin_section(view)])


def _sections(parts: list[Entries]) -> list[Section]:
    """The first part with two classes and the first with many are shown in full."""
    main, *others = parts
    second = [part for part in others if part.many != main.many][:1]
    rest = [part for part in others if part not in second]
    apart = [board_table(part, metric, folded=True) for part in rest for metric in part.boards]
    diagrams = [f for part in (main, *second) for m in part.boards for f in rank_diagram(part, m)]
    return [
        Section("Finding", [*_opening(main), *gaps_note(main.view)]),
        Section("One method against the rest", focus_blocks(main)),
        Section("Does a remedy help?", remedy_blocks(main)),
        Section("The leaderboard by other measures", _other_boards(main)),
        *(
            Section(
                "With many classes" if part.many else "With two classes",
                [*_opening(part), *_other_boards(part), *focus_blocks(part), *remedy_blocks(part)],
            )
            for part in second
        ),
        Section("On the other data sets", apart),
        Section("Data set by data set", [scores_table(p, m) for p in parts for m in p.boards]),
        Section("Which ranks differ", diagrams),
    ]


def _opening(part: Entries) -> list[Block]:
    blocks: list[Block] = [Paragraph(" ".join(finding(part)), lead=True)]
    if part.name.endswith("development") and set(OURS) & set(part.view.methods):
        blocks.append(Note("Our methods were designed on these data sets, which flatters them."))
    return [*blocks, board_table(part, part.metrics[0]), *time_figure(part, part.metrics[0])]


def _other_boards(part: Entries) -> list[Block]:
    return [board_table(part, metric) for metric in list(part.boards)[1:]]


def _protocol(view: View) -> Bullets:
    config, run = view.config, {key.rpartition("/")[2] for key in view.provenance["cells"]}
    searches = [
        f"{capital(view.method(method))} may use {fits_note(view, method)} in a fold."
        for method in view.methods
        if view.trait(method, "search") and method in run
    ] + time_limits(view)
    if "flaml" in run and config["max_seconds"] is None:
        searches.append(
            "FLAML is given five times as long as RareEventClassifier takes to fit, but finishes "
            "any CatBoost trial that it has begun, and so may take far longer."
        )
    return Bullets(
        [
            f"Each score is a mean over {folds_note(view)}, which all models share. "
            "Rows that repeat or belong together stay in one fold.",
            "Everything is learned inside the training fold. A tuned booster tries 8 settings, "
            "with early stopping. "
            f"A remedy tries up to {count(config['grid_size'], 'class ratio')} "
            f"on {config['inner_folds']} inner folds, where every model's threshold is tuned too.",
            *([" ".join(searches)] if searches else []),
            "CPU seconds are for one fit on one thread and its prediction, with the search for a "
            "classifier's settings but not for a ratio or a threshold. They are geometric means "
            "over the data sets. A model that lacks some is scaled by what the others take there.",
            "A model that failed on a data set takes last place there. One that was not run "
            "everywhere is compared with each rival where both were. Intervals come from "
            "resampling the data sets, of which related ones count as one.",
        ]
    )
