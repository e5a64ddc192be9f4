"""The order of the page."""

from dataclasses import replace

from skewbench.bench.report.appendix import gaps_note, gaps_section, origin_section, subtitle
from skewbench.bench.report.paper.cells import REAL, TRAINING, flagged, notes_for, say, score_table
from skewbench.bench.report.paper.finding import agreement_section, finding
from skewbench.bench.report.paper.real import further_tables, real_section
from skewbench.bench.report.paper.searches import against_random, reward_figure, search_table
from skewbench.bench.report.paper.setup import setup_section
from skewbench.bench.report.paper.synthetic import SYNTHETIC, svm_notes_section, synthetic_section
from skewbench.bench.report.view import View
from skewbench.render.document import Block, Document, Paragraph, Section, Table, TableCell
from skewbench.render.words import number, signed


def paper_document(view: View) -> Document:
    own = [task for task in view.tasks if task.dataset not in (*REAL, *SYNTHETIC)]
    others = score_table(view, "other_datasets", "Data sets not in the paper", own, view.methods)
    sections = [
        Section("Finding", [*finding(view), *gaps_note(view)]),
        _focus(view),
        Section("Other data sets", others),
        real_section(view),
        Section("Searches", [*search_table(view), *against_random(view), *reward_figure(view)]),
        Section("Further methods", further_tables(view)),
        synthetic_section(view),
        agreement_section(view),
        svm_notes_section(view),
        setup_section(view),
        gaps_section(view),
        _with_settings(view, origin_section(view)),
    ]
    return Document(
        "Trainable Undersampling and its rivals", f"{say('subtitle')} {subtitle(view)}", sections
    )


def _focus(view: View) -> Section:
    focus = view.config["focus"]
    if focus is None:
        return Section("", [])
    name = view.method(focus)
    title = f"{name} against the rest"
    tasks = [t for t in view.tasks if focus in view.scores(t) and len(view.scores(t)) > 1]
    if not tasks:
        return Section(title, [Paragraph(f"{name} has no score beside another method's.")])
    rows = []
    for task in tasks:
        scores = view.scores(task)
        ours = scores.pop(focus)
        rival = max(scores, key=scores.__getitem__)
        place = 1 + sum(round(score, 3) > round(ours, 3) for score in scores.values())
        cells = [view.method(rival), flagged(scores[rival]), flagged(ours)]
        cells += [signed(ours - scores[rival]), f"{place} of {len(scores) + 1}"]
        rows.append([view.label(task), *map(TableCell, cells)])
    header = ["Data set", "Best other method", "Its score", name, "Difference", "Place"]
    notes = notes_for(view, tasks, view.methods, rows)
    best = Table("focus_best", f"{name} against the best other", header, rows, TRAINING, notes, 2)
    methods = [focus, *(method for method in view.methods if method != focus)]
    return Section(title, [best, *score_table(view, "focus", title, tasks, methods)])


def _with_settings(view: View, section: Section) -> Section:
    rows = [
        [
            *(view.title(task), view.method(method), cell.setting, flagged(cell.score)),
            *(f"{cell.top} of {cell.runs}", number(cell.fits, 0), number(cell.n_kept, 0)),
            number(cell.seconds, 2),
        ]
        for task in view.tasks
        for method in view.scores(task)
        for cell in [view.cell(task, method)]
    ]
    header = ["Task", "Method", "Setting", "Score", "Top of runs", "Fits", "Rows", "CPU seconds"]
    caption = f"{TRAINING} Fits, rows after sampling and seconds are means over the top runs."
    table = Table("settings", "Every cell's setting and cost", header, rows, caption, labels=3)
    extra: list[Block] = [replace(table, folded=True)] if rows else []
    return replace(section, blocks=[*extra, *section.blocks])
