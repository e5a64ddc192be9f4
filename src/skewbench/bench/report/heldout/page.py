"""The held-out report: the finding, the leaderboard and its comparisons, and then the detail."""

from collections import Counter, defaultdict
from typing import Any

from skewbench.bench.analysis.significance import FEWEST_UNITS
from skewbench.bench.report.appendix import gaps_note, gaps_section, origin_section, subtitle
from skewbench.bench.report.heldout import comparisons, figures, leaderboard
from skewbench.bench.report.heldout.grouping import (
    OURS,
    ByMethod,
    ByPair,
    Grouping,
    Scope,
    choose_grouping,
)
from skewbench.bench.report.heldout.tasks import (
    Task,
    fold_table,
    rare_event_table,
    score_grid,
    scored_tasks,
    task_finding,
    task_table,
)
from skewbench.bench.report.paper.real import retinopathy_note
from skewbench.bench.report.view import View
from skewbench.evaluate.classifiers import CLASSIFIERS, SELECTED
from skewbench.render.document import Block, Bullets, Document, Note, Paragraph, Section, Table
from skewbench.render.words import capital, count, listed

MOST_OPEN_TABLES = 6


def heldout_document(view: View) -> Document:
    grouping = choose_grouping(view)
    tasks = scored_tasks(grouping)
    featured = _featured_scopes(grouping)
    opening = _opening(grouping, featured[0]) if featured else _unranked_opening(grouping, tasks)
    cells = grouping.cells
    if featured:
        cells = cells[cells.dataset.isin(featured[0].datasets)]
    sections = [
        Section("Finding", [*opening, *gaps_note(view)]),
        _focus(grouping, featured, tasks),
        *_ranked_sections(grouping, featured),
        Section("Data set by data set", _by_dataset(grouping, featured, tasks)),
        Section("Curves", figures.curve_figures(grouping, cells)),
        Section(
            "Further leaderboards" if featured else "Leaderboards", _others(grouping, featured)
        ),
        Section("How these scores were made", [_protocol(grouping, featured), *_selection(view)]),
        gaps_section(view),
        origin_section(view),
    ]
    subject = "Models for" if isinstance(grouping, ByPair) else "Remedies for"
    return Document(f"{subject} imbalanced data, on unseen rows", subtitle(view), sections)


def _featured_scopes(grouping: Grouping) -> list[Scope]:
    """Those that are shown in full: the first with two classes and the first with many.

    There are none if the headline would rest on one family, whose folds say more than its ranks.
    """
    first: dict[bool, Scope] = {}
    for scope in grouping.scopes:
        first.setdefault(scope.multiclass, scope)
    scopes = list(first.values())
    return scopes if scopes and grouping.count_families(scopes[0].datasets) > 1 else []


def _opening(grouping: Grouping, scope: Scope) -> list[Block]:
    blocks: list[Block] = []
    if isinstance(grouping, ByPair):
        remedies = comparisons.remedy_sentence(comparisons.remedy_comparisons(grouping, scope))
        text = f"{leaderboard.leading_models(grouping, scope)} {remedies}"
        blocks.append(Paragraph(text.strip(), lead=True))
    if isinstance(grouping, ByMethod):
        blocks += [Paragraph(t, lead=True) for t in leaderboard.leading_methods(grouping, scope)]
        basis = (
            f"These are held-out scores by {scope.measures[0].title}. Ahead and beats mean "
            "significant at 5%, after correcting for every pair of methods."
        )
        blocks.append(Paragraph(basis))
        planned = comparisons.planned_sentences(comparisons.planned_comparisons(grouping, scope))
        if further := [*planned, *leaderboard.reference_sentences(grouping, scope)]:
            blocks.append(Bullets(further))
    return [
        *blocks,
        *_design_warning(grouping.view, scope.datasets),
        *leaderboard.leaderboard(grouping, scope, scope.measures[0], folded=False),
        *figures.time_figure(grouping, scope),
    ]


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
    text = f"The design of {ours} drew on development data sets that are counted here."
    return [Note(f"{text} Only the evaluation half is a fair test.")]


def _focus(grouping: Grouping, featured: list[Scope], tasks: list[Task]) -> Section:
    """Over families if the method was run on enough of them, and else over each task's folds."""
    view = grouping.view
    focus = view.config["focus"]
    if focus is None:
        return Section("", [])
    title = f"{view.method(focus)} against the rest"
    scopes = featured
    if isinstance(grouping, ByMethod):
        # If a half has all the data sets on which it was run, the whole would only repeat that.
        halves_last = sorted(grouping.scopes, key=lambda scope: scope.half != "all")
        distinct = {grouping.where_run(s, [focus]).datasets: s for s in halves_last}
        enough = [s for run, s in distinct.items() if grouping.count_families(run) >= FEWEST_UNITS]
        scopes = [scope for scope in grouping.scopes if scope in enough]
    blocks = [block for scope in scopes for block in comparisons.focus_blocks(grouping, scope)]
    alone = Paragraph(f"{view.method(focus)} has no score beside another method's.")
    by_fold = [] if blocks else fold_table("focus", title, tasks, focus, view.methods)
    return Section(title, [*blocks, *by_fold] or [alone])


def _ranked_sections(grouping: Grouping, featured: list[Scope]) -> list[Section]:
    if not featured:
        return []
    main, *second = featured
    tests_title = "Does a remedy help?" if isinstance(grouping, ByPair) else "Planned comparisons"
    diagrams = [
        figure
        for scope in featured
        for measure in scope.measures
        for figure in figures.rank_diagram(grouping, scope, measure)
    ]
    return [
        Section(tests_title, _tests(grouping, main, folded=False)),
        Section("The leaderboard by other measures", _other_measures(grouping, main)),
        *(
            Section(
                "With many classes" if scope.multiclass else "With two classes",
                [
                    *_opening(grouping, scope),
                    *_other_measures(grouping, scope),
                    *_tests(grouping, scope, folded=False),
                ],
            )
            for scope in second
        ),
        Section("Which ranks differ", diagrams),
        Section("Cost and overfitting", leaderboard.cost_table(grouping, main)),
    ]


def _tests(grouping: Grouping, scope: Scope, *, folded: bool) -> list[Block]:
    if isinstance(grouping, ByMethod):
        plans = comparisons.planned_comparisons(grouping, scope)
        return [*comparisons.planned_tables(plans, folded=folded)]
    if isinstance(grouping, ByPair) and not folded:
        return [*comparisons.remedy_blocks(comparisons.remedy_comparisons(grouping, scope))]
    return []


def _other_measures(grouping: Grouping, scope: Scope) -> list[Table]:
    measures = scope.measures[1:]
    return [t for m in measures for t in leaderboard.leaderboard(grouping, scope, m, folded=False)]


def _others(grouping: Grouping, featured: list[Scope]) -> list[Block]:
    """The scopes that are not featured, as tables on request."""
    blocks: list[Block] = []
    for scope in (scope for scope in grouping.scopes if scope not in featured):
        for measure in scope.measures:
            blocks += leaderboard.leaderboard(grouping, scope, measure, folded=True)
        blocks += _tests(grouping, scope, folded=True)
    return blocks


def _by_dataset(grouping: Grouping, featured: list[Scope], tasks: list[Task]) -> list[Block]:
    """With too few families for a test, each task gets a table of paired differences."""
    many = len(tasks) > MOST_OPEN_TABLES
    blocks: list[Block] = []
    if featured or many:
        blocks += [score_grid(grouping, *grid) for grid in grouping.score_grids()]
    if not featured or grouping.count_families(featured[0].datasets) < FEWEST_UNITS:
        blocks += [task_table(task, folded=many) for task in tasks]
    if isinstance(grouping, ByMethod):
        blocks += rare_event_table(grouping, tasks)
    return [*blocks, *retinopathy_note(grouping.view)]


def _protocol(grouping: Grouping, featured: list[Scope]) -> Bullets:
    view = grouping.view
    config = view.config
    items = [
        f"Each score is a mean over {_folds(view)}, drawn {count(config['repeats'], 'time')}, "
        f"which all {grouping.noun}s share. Rows that repeat or belong together stay in one fold.",
        "Everything is learned inside the training fold, which is split into "
        f"{config['inner_folds']} inner folds. A tuned booster tries 8 settings, with early "
        f"stopping, and a remedy up to {count(config['grid_size'], 'class ratio')}.",
        "The default threshold is the model's own decision. The tuned one is chosen on the inner "
        "folds, but a search for a metric of labels keeps the default, which its rows were chosen "
        "to suit. A method that wins only at the default threshold has merely moved it.",
    ]
    if searches := _search_budgets(view):
        items.append(" ".join(searches))
    if isinstance(grouping, ByPair):
        items.append(
            "Models are compared at the tuned threshold. Their CPU seconds are for one fit on one "
            "thread and its prediction, with the search for a classifier's settings but not for a "
            "ratio or a threshold."
        )
    else:
        items.append("CPU seconds are for one fold, with all tuning.")
    if featured:
        items += [
            "Related data sets form a family, whose scores are averaged before anything is ranked "
            "or tested. A leaderboard's intervals come from resampling the families. Its seconds "
            "are geometric means; one that lacks some data sets is scaled by what the others take "
            "there.",
            "A cell that failed, timed out or does not apply takes last place on its task. In a "
            "paired comparison, a rival's lost cells are left out. Cells that were never run do "
            "not count.",
        ]
        ranked = {entrant for scope in grouping.scopes for entrant in scope.entrants}
        if rest := listed(grouping.title(e) for e in grouping.cells.entrant if e not in ranked):
            items.append(f"Not ranked, having run on too few of the tasks: {rest}.")
    return Bullets(items)


def _search_budgets(view: View) -> list[str]:
    run = {key.rpartition("/")[2] for key in view.provenance["cells"]}
    texts = [
        f"{capital(view.method(method))} may use {_fits(view, method)} in a fold."
        for method in view.methods
        if view.trait(method, "search") and method in run
    ] + _time_limits(view)
    if "flaml" in run and view.config["max_seconds"] is None:
        texts.append(
            "FLAML is given five times as long as RareEventClassifier takes to fit, but finishes "
            "any CatBoost trial that it has begun, and so may take far longer."
        )
    return texts


def _folds(view: View) -> str:
    cells = view.provenance["cells"]
    repeats = view.config["repeats"]
    return _usual_count(view, {key: cell["runs"] // repeats for key, cell in cells.items()}, "fold")


def _fits(view: View, method: str) -> str:
    cells = view.provenance["cells"].items()
    fits = {key: cell["max_fits"] for key, cell in cells if key.endswith(f"/{method}")}
    return _usual_count(view, fits, "fit")


def _time_limits(view: View) -> list[str]:
    """A sentence for each limit that was set on the searches' time."""
    cells = view.provenance["cells"].items()
    limits = {key: c["max_seconds"] for key, c in cells if c["max_fits"] and c.get("max_seconds")}
    return [
        f"Searches on {listed(sorted(names))} may be stopped after {seconds:g} seconds."
        for seconds, names in sorted(_datasets_by_value(view, limits).items())
    ]


def _datasets_by_value(view: View, numbers: dict[str, Any]) -> dict[Any, set[str]]:
    """From a number for each cell to the data sets that have each number."""
    users = defaultdict(set)
    for key, value in numbers.items():
        users[value].add(view.dataset(key.partition("/")[0]))
    return users


def _usual_count(view: View, counts: dict[str, int], unit: str) -> str:
    """From a number for each cell to a phrase such as "5 folds (3 on Flights)"."""
    users = _datasets_by_value(view, counts)
    usual, *rare = sorted(users, key=lambda value: (-len(users[value]), value))
    exceptions = "; ".join(f"{value:,} on {listed(sorted(users[value]))}" for value in rare)
    return count(usual, unit) + (f" ({exceptions})" if rare else "")


def _selection(view: View) -> list[Table]:
    rows = []
    for name in view.datasets:
        tables = view.results.details["selection"].get(f"{name}/{SELECTED}", {}).get("splits", [])
        chosen = Counter(
            "failed" if "error" in best else CLASSIFIERS[best["classifier"]].title
            for best, *_ in tables
        )
        if chosen:
            rows.append([view.dataset(name), listed(f"{c} ({n})" for c, n in chosen.most_common())])
    header = ["Data set", "Chosen inside the training fold (number of folds)"]
    return [Table("selection", "Selected classifiers", header, rows, labels=2)] if rows else []
