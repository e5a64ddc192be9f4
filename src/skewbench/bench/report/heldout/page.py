"""The held-out report: the finding, the leaderboard and its comparisons, and then the detail."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from skewbench.bench.analysis.significance import FEWEST_UNITS
from skewbench.bench.report.appendix import (
    additions_note,
    gaps_note,
    gaps_section,
    origin_section,
    search_budgets,
    subtitle,
    with_exceptions,
)
from skewbench.bench.report.design import design_section, reuse_note
from skewbench.bench.report.heldout import comparisons, figures, leaderboard
from skewbench.bench.report.heldout.grouping import (
    OURS,
    ByMethod,
    ByPair,
    Grouping,
    Measure,
    Scope,
    choose_grouping,
    method_name,
)
from skewbench.bench.report.heldout.tasks import (
    Task,
    fold_table,
    rare_event_table,
    score_grids,
    scored_tasks,
    task_finding,
    task_table,
    worst_losses,
)
from skewbench.bench.report.paper.page import retinopathy_note
from skewbench.bench.report.view import View
from skewbench.render.document import Block, Bullets, Document, Note, Paragraph, Section, Table
from skewbench.render.words import count, listed, number

MOST_OPEN_TABLES = 6


def heldout_document(view: View) -> Document:
    grouping = choose_grouping(view)
    tasks = scored_tasks(grouping)
    featured = _featured_scopes(grouping)
    opening = _opening(grouping, featured[0]) if featured else _unranked_opening(grouping, tasks)
    cells = grouping.cells
    if featured:
        cells = cells[cells.dataset.isin(featured[0].datasets)]
    others = [scope for scope in grouping.scopes if scope not in featured]
    diagrams = [
        figure
        for scope in featured
        for measure in scope.measures
        for figure in figures.rank_diagram(grouping, scope, measure)
    ]
    sections = [
        Section("Finding", [*_preface(grouping, featured, tasks), *opening, *gaps_note(view)]),
        Section("The method in focus", _focus(grouping, featured, tasks)),
        *(Section("Paired tests and other measures", _detail(grouping, s)) for s in featured[:1]),
        *(
            Section(
                scope.heading,
                [*_opening(grouping, scope), *_detail(grouping, scope)],
            )
            for scope in featured[1:]
        ),
        Section("Which ranks differ", diagrams),
        Section("Data set by data set", _by_dataset(grouping, featured, tasks)),
        Section("Curves", figures.curve_figure(grouping, cells)),
        Section("Further leaderboards", [t for s in others for t in _on_request(grouping, s)]),
        Section("How these scores were made", [_protocol(grouping, featured)]),
        design_section([view]),
        gaps_section(view),
        origin_section(view),
    ]
    subject = "Models for" if isinstance(grouping, ByPair) else "Remedies for"
    return Document(f"{subject} imbalanced data, on unseen rows", subtitle(view), sections)


def leading_sections(view: View) -> list[Section]:
    """The opening of each featured scope, for a page that joins several reports."""
    grouping = choose_grouping(view)
    if not (featured := _featured_scopes(grouping)):
        return [
            Section("Data set by data set", _unranked_opening(grouping, scored_tasks(grouping)))
        ]
    if isinstance(grouping, ByMethod):
        return [Section("Remedies within one classifier", _opening(grouping, featured[0]))]
    return [Section(scope.heading, _opening(grouping, scope)) for scope in featured]


def _featured_scopes(grouping: Grouping) -> list[Scope]:
    """Those that are shown in full: of the first half with two classes, and the first with many.

    One family is too few, since its folds say more than its ranks.
    """
    halves: dict[bool, str] = {}
    for scope in grouping.scopes:
        halves.setdefault(scope.multiclass, scope.half)
    return [
        scope
        for scope in grouping.scopes
        if scope.half == halves[scope.multiclass] and grouping.count_families(scope.datasets) > 1
    ]


def _preface(grouping: Grouping, featured: list[Scope], tasks: list[Task]) -> list[Block]:
    """What sets this run apart: another metric, and how the user's own entries did."""
    view = grouping.view
    blocks: list[Block] = [Note(view.rescored["note"])] if view.rescored else []
    blocks += additions_note(view)
    if not featured:  # then the finding goes through every task
        return blocks
    places = (leaderboard.standing_sentence(grouping, featured[0], e) for e in grouping.added)
    if text := " ".join(filter(None, places)):
        blocks.append(Paragraph(text, lead=True))
    added = set(view.added("datasets")) - set(featured[0].datasets)
    if own := [task for task in tasks if task.first.dataset in added]:
        blocks += task_finding(own)
    return blocks


def _opening(grouping: Grouping, scope: Scope) -> list[Block]:
    tests = comparisons.paired_tests(grouping, scope)
    blocks: list[Block] = []
    losses: list[Block] = []
    if isinstance(grouping, ByPair):
        sentences = [leaderboard.leading_models(grouping, scope)]
        order = grouping.ranking(scope, scope.measures[0]).ranks.index
        if ours := _recommended(order):
            losses = worst_losses(grouping, scope, ours)
            if ours not in order[:2]:
                sentences.append(leaderboard.standing_sentence(grouping, scope, ours))
        if tests:
            sentences.append(comparisons.remedy_sentence(tests))
        if absent := listed(grouping.title(e) for e in scope.entrants if e not in order):
            sentences.append(f"Missing, for want of any score here: {absent}.")
        blocks.append(Paragraph(" ".join(sentences), lead=True))
    if isinstance(grouping, ByMethod):
        blocks += [Paragraph(t, lead=True) for t in leaderboard.leading_methods(grouping, scope)]
        items = [
            f"These are held-out scores by {scope.measures[0].title}. Ahead and beats mean "
            "significant at 5%, after correcting for every pair of methods.",
            *map(comparisons.planned_sentence, tests),
        ]
        if means := listed(f"{t} {number(m)}" for t, m in grouping.references(scope).items()):
            items.append(f"For reference, mean scores with a tuned threshold alone: {means}.")
        blocks.append(Bullets(items))
    return [
        *blocks,
        *figures.time_figure(grouping, scope),
        *_design_warning(grouping.view, scope.datasets),
        *reuse_note(scope.datasets),
        *leaderboard.leaderboard(grouping, scope, scope.measures[0]),
        *losses,
    ]


def _recommended(entrants: Iterable[str]) -> str | None:
    """RareEventClassifier, or else the first of our other methods."""
    ours = [entrant for entrant in entrants if method_name(entrant) in OURS]
    return min(ours, key=lambda entrant: method_name(entrant) != "rare_event", default=None)


def _unranked_opening(grouping: Grouping, tasks: list[Task]) -> list[Block]:
    blocks = task_finding(tasks)
    if not tasks:
        return blocks
    text = (
        "Differences are paired over folds, with 95% intervals. Among many comparisons, some will "
        "look clear by chance. The baseline is the best that has no remedy, or else the first."
    )
    datasets = tuple(dict.fromkeys(task.first.dataset for task in tasks))
    if len(datasets) > 1:
        text += (
            f" Ranks cannot be tested: that takes {FEWEST_UNITS} unrelated data sets with the same "
            "classifiers and metrics, not counting the paper's own."
        )
    return [*blocks, Note(text), *_design_warning(grouping.view, datasets)]


def _design_warning(view: View, datasets: tuple[str, ...]) -> list[Note]:
    ours = listed(view.method(method) for method in OURS if method in view.methods)
    if not ours or all(view.datasets[name]["half"] != "development" for name in datasets):
        return []
    text = f"The design of {ours} drew on data sets that are counted here."
    return [Note(f"{text} Only the evaluation sets are a fair test.")]


def _focus(grouping: Grouping, featured: list[Scope], tasks: list[Task]) -> list[Block]:
    """Over families if the method was run on enough of them, and else over each task's folds."""
    view = grouping.view
    if (focus := view.config["focus"]) is None:
        return []
    blocks: list[Block] = []
    for comparison in (c for s in featured for c in comparisons.focus_comparisons(grouping, s)):
        run = grouping.where_run(comparison.scope, [comparison.entrant])
        if grouping.count_families(run.datasets) >= FEWEST_UNITS:
            text = f"By {comparison.measure.title}, on {run.title}. {comparison.sentence()}"
            blocks += [Paragraph(text), comparison.table(folded=bool(blocks))]
    name = view.method(focus)
    if not blocks:
        blocks += fold_table("focus", f"{name} against the rest", tasks, focus, view.methods)
    return blocks or [Paragraph(f"{name} has no score beside another method's.")]


def _detail(grouping: Grouping, scope: Scope) -> list[Table]:
    """What follows the opening of a featured scope."""
    tests = [comparison.table() for comparison in comparisons.paired_tests(grouping, scope)]
    return tests + _leaderboards(grouping, scope, scope.measures[1:])


def _on_request(grouping: Grouping, scope: Scope) -> list[Table]:
    """The tables of a scope that is not featured. What was planned is reported for every scope."""
    tables = _leaderboards(grouping, scope, scope.measures)
    if isinstance(grouping, ByMethod):
        tables += [plan.table() for plan in comparisons.paired_tests(grouping, scope)]
    return [replace(table, folded=True) for table in tables]


def _leaderboards(grouping: Grouping, scope: Scope, measures: Sequence[Measure]) -> list[Table]:
    return [table for m in measures for table in leaderboard.leaderboard(grouping, scope, m)]


def _by_dataset(grouping: Grouping, featured: list[Scope], tasks: list[Task]) -> list[Block]:
    """With too few families for a test, each task gets a table of paired differences."""
    many = len(tasks) > MOST_OPEN_TABLES
    blocks: list[Block] = []
    if featured or many:
        blocks += score_grids(grouping)
    if not featured or grouping.count_families(featured[0].datasets) < FEWEST_UNITS:
        blocks += [task_table(task, folded=many) for task in tasks]
    if isinstance(grouping, ByMethod):
        blocks += rare_event_table(grouping, tasks)
    return [*blocks, *retinopathy_note(grouping.view)]


def _protocol(grouping: Grouping, featured: list[Scope]) -> Bullets:
    view = grouping.view
    config = view.config
    folds = with_exceptions(
        (view.dataset(key.partition("/")[0]), count(cell["runs"] // config["repeats"], "fold"))
        for key, cell in view.provenance["cells"].items()
    )
    items = [
        f"Each score is a mean over {folds}, drawn {count(config['repeats'], 'time')}, "
        f"which all {grouping.noun}s share. Rows that repeat or belong together stay in one fold.",
        "Everything is learned inside the training fold, which is split into "
        f"{config['inner_folds']} inner folds. A tuned booster tries a few settings, with "
        f"early stopping, and a remedy up to {count(config['grid_size'], 'class ratio')}.",
        "The default threshold is the model's own decision. The tuned one is chosen on the inner "
        "folds, but a search for a metric of labels keeps the default, which its rows were chosen "
        "to suit. A method that wins only at the default threshold has merely moved it.",
        *search_budgets(view, view.tasks, view.methods, lambda task: view.dataset(task.dataset)),
    ]
    if limit := config.get("train_rows"):
        items.append(
            f"A training fold of over {limit:,} rows is sampled down to that, at its true share of "
            f"positives and alike for all {grouping.noun}s. Test folds are whole."
        )
    if isinstance(grouping, ByPair):
        items.append(
            "Models are compared at the tuned threshold. Their CPU seconds are for one fit on one "
            "thread and its prediction, with the search for a classifier's settings but not for a "
            "ratio or a threshold. The built-in rivals include no tabular foundation model."
        )
    else:
        items.append("CPU seconds are for one fold, with all tuning.")
    if featured:
        items += [
            "Related data sets form a family, whose scores are averaged before anything is ranked "
            "or tested. Intervals over families are Student's, with no variance taken as less than "
            "the typical one in its table. A leaderboard's seconds are geometric means; a row that "
            "lacks some data sets is scaled by what the others take there.",
            "A cell that failed, timed out or does not apply takes last place on its task. In a "
            "paired comparison, a rival's lost cells are left out. Cells that were never run do "
            "not count.",
        ]
        ranked = {entrant for scope in grouping.scopes for entrant in scope.entrants}
        if rest := listed(grouping.title(e) for e in grouping.cells.entrant if e not in ranked):
            items.append(f"Not ranked, having run on too few of the tasks: {rest}.")
    return Bullets(items)
