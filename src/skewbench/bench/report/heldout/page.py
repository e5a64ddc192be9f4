"""The order of the page."""

from collections import Counter
from dataclasses import replace

from skewbench.bench.analysis.significance import FEWEST_UNITS
from skewbench.bench.report.budgets import folds_note, time_limits
from skewbench.bench.report.gaps import gaps_note, gaps_section
from skewbench.bench.report.heldout.costs import cost_blocks
from skewbench.bench.report.heldout.curves import curve_figures
from skewbench.bench.report.heldout.finding import suite_finding, task_finding
from skewbench.bench.report.heldout.planned import planned_tables, rare_event_table
from skewbench.bench.report.heldout.ranks import rank_blocks, setup_diagrams
from skewbench.bench.report.heldout.suite import Suite
from skewbench.bench.report.heldout.tasks import fold_table, score_grid, task_table
from skewbench.bench.report.heldout.versus import versus_sentences, versus_tables
from skewbench.bench.report.origin import extent, origin_section
from skewbench.bench.report.paper.caveats import retinopathy
from skewbench.bench.report.view import TaskKey, View
from skewbench.evaluate.classifiers import CLASSIFIERS, SELECTED
from skewbench.render.document import Block, Bullets, Document, Paragraph, Section, Table
from skewbench.render.words import capital, count, listed, stem

MOST_OPEN_TABLES = 6


def heldout_document(view: View) -> Document:
    suite = Suite(view)
    ranked = bool(suite.scopes) and len(suite.scopes[0].methods) > 1
    scored = [task for task in view.tasks if view.scores(task)]
    if ranked:
        finding, body = suite_finding(suite), _ranked_sections(suite)
    else:
        families = len({suite.families[name] for name in suite.datasets})
        finding = task_finding(view, scored, families)
        body = _task_sections(suite, scored)
    sections = [
        Section("Finding", [*finding, *gaps_note(view)]),
        _focus(suite, ranked),
        *body,
        Section("How these scores were made", [_protocol(suite, ranked), *_selection(view)]),
        gaps_section(view),
        origin_section(view),
    ]
    return Document("Remedies for class imbalance, on unseen rows", extent(view), sections)


def _ranked_sections(suite: Suite) -> list[Section]:
    view, headline = suite.view, suite.scopes[0]
    sections = [
        Section(
            capital(scope.described), [*rank_blocks(suite, scope), *planned_tables(suite, scope)]
        )
        for scope in suite.scopes
    ]
    tasks = [task for task in suite.tasks if task.dataset in headline.datasets]
    ranked = [task for task in tasks if task.classifier not in suite.references]
    common = set(suite.tasks)
    apart = [task for task in view.tasks if task not in common and view.scores(task)]
    title = "The paper's own data sets, and others that stay out of the ranks"
    unranked: list[Block] = [*score_grid(view, "unranked", title, apart), *retinopathy(view)]
    each = [
        table
        for setup, task in {task[1:]: task for task in suite.tasks}.items()
        for table in score_grid(
            view,
            stem("scores", *setup),
            capital(view.setup(task)),
            [task for task in suite.tasks if task[1:] == setup],
            families=suite.families,
        )
    ]
    costs = cost_blocks(view, ranked, list(headline.methods), suite.families)
    return [
        *sections,
        Section("Ranks for each classifier and metric", setup_diagrams(suite, headline)),
        Section(f"Cost and overfitting on {headline.title}", costs),
        Section(f"Curves on {headline.title}", curve_figures(view, tasks, suite.families)),
        Section("Data set by data set", [*unranked, *rare_event_table(view), *each]),
    ]


def _task_sections(suite: Suite, tasks: list[TaskKey]) -> list[Section]:
    view, many = suite.view, len(tasks) > MOST_OPEN_TABLES
    blocks: list[Block] = [*score_grid(view, "scores", "Every task", tasks if many else [])]
    blocks += [task_table(view, task, folded=many) for task in tasks]
    blocks += [*retinopathy(view), *rare_event_table(view)]
    ranked = [task for task in tasks if task.classifier not in suite.references]
    return [
        Section("Data set by data set", blocks),
        Section("Cost and overfitting", cost_blocks(view, ranked, view.methods, suite.families)),
        Section("Curves", curve_figures(view, tasks, suite.families)),
    ]


def _focus(suite: Suite, ranked: bool) -> Section:
    view, focus = suite.view, suite.view.config["focus"]
    if focus is None:
        return Section("", [])
    title, rivals = (
        f"{view.method(focus)} against the rest",
        [m for m in view.methods if m != focus],
    )
    blocks: list[Block] = []
    own = {suite.families[task.dataset] for task in suite.ranked if suite.was_run(task, focus)}
    if ranked and len(own) >= FEWEST_UNITS:
        parts = [suite.covered(scope, [focus]) for scope in suite.scopes]
        # Of two scopes with the same data sets, a half says more than the whole.
        distinct = {p.datasets: p for p in sorted(parts, key=lambda part: part.name != "all")}
        scopes = [part for part in parts if part.datasets and distinct[part.datasets] is part]
        for scope in scopes:
            if texts := versus_sentences(suite, scope, focus, rivals):
                blocks.append(Paragraph(" ".join([f"{capital(scope.title)}.", *texts])))
            tables = versus_tables(suite, scope, "focus", title, focus, rivals)
            blocks += [replace(table, folded=scope != scopes[0]) for table in tables]
    else:
        blocks += fold_table(view, "focus", title, view.tasks, focus, rivals)
    alone = Paragraph(f"{view.method(focus)} has no score beside another method's.")
    return Section(title, blocks or [alone])


def _protocol(suite: Suite, ranked: bool) -> Bullets:
    view, config = suite.view, suite.view.config
    fits = sorted({cell["max_fits"] for cell in view.provenance["cells"].values()} - {0})
    items = [
        f"Each score is a mean over {folds_note(view)}, drawn "
        f"{count(config['repeats'], 'time')}. All methods share the folds. Preprocessing and every "
        "choice of setting happen inside the training fold, which is split into "
        f"{config['inner_folds']} inner folds.",
        "The default threshold is the model's own decision. The tuned one is chosen on the inner "
        "folds, but a search for a metric of labels keeps the default, which its rows were chosen "
        "to suit. A method that wins only at the default threshold has merely moved it.",
    ]
    if fits:
        items.append(f"A search may use {' or '.join(f'{n:,}' for n in fits)} fits in a fold.")
    items += time_limits(view)
    if ranked:
        items += [
            "Related data sets form a family, whose scores are averaged before anything is ranked "
            "or tested. Pooled columns also average over classifiers and metrics.",
            "A cell that failed, timed out or does not apply takes last place on its task: it "
            "counts as just under the lowest score there. In the tables of one method against its "
            "rivals, its own lost cells count against it, and a rival's lost cells are left out.",
        ]
        if rest := [view.method(method) for method in view.methods if method not in suite.methods]:
            items.append(f"Not ranked, having run on too few of the tasks: {listed(rest)}.")
    return Bullets(items)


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
