"""The paper's tables in their order, each with the caveats that apply to what was run."""

from collections.abc import Sequence

from skewbench.bench.report.appendix import (
    additions_note,
    gaps_note,
    gaps_section,
    origin_section,
    subtitle,
)
from skewbench.bench.report.paper.cells import (
    BOARDS,
    REAL,
    SEARCHES,
    SYNTHETIC,
    published,
    real_tasks,
    say,
    score_table,
)
from skewbench.bench.report.paper.figures import boundary_figure, reward_figure
from skewbench.bench.report.paper.finding import against_random, difference_table, finding
from skewbench.bench.report.view import TaskKey, View
from skewbench.evaluate.classifiers import CLASSIFIERS, SELECTED
from skewbench.evaluate.records import label
from skewbench.metrics import get_metric
from skewbench.render.document import Block, Document, Note, Paragraph, Section, Table, TableCell
from skewbench.render.words import BLANK, listed, number

HELD_OUT = "A small leaderboard on unseen rows"
SAMPLERS = ("org", "rus", "nearmiss", "cluster", "tomek", "allknn", "smote", "adasyn", "tu")
LEARNERS = ("cost_sensitive", "easy_ensemble", "balance_cascade", "eus", "rl")
COMBINED = ("smote_tu", "adasyn_tu")
# The paper's Table 2: attributes, examples, the minority's percentage, metric and classifier.
_PUBLISHED = {
    "vehicle": (18, 846, 25.65, "G-mean", "RBF SVM"),
    "page_blocks": (10, 5472, 10.21, "MCC", "MLP"),
    "credit_fraud": (28, 284_807, 0.17, "PR area", "decision tree"),
    "sms_spam": (8749, 5574, 13.41, "F0.5", "logistic regression"),
    "retinopathy": (262_144, 17_563, 26.52, "ROC AUC", "CNN"),
}


def paper_document(view: View, held_out: Sequence[Block] = ()) -> Document:
    """`held_out` is a leaderboard on unseen rows, which follows the paper's tables."""
    own = [task for task in view.tasks if task.dataset not in (*REAL, *SYNTHETIC)]
    others = score_table(view, "other_datasets", "Data sets not in the paper", own, view.methods)
    pointer = [Note(say("held_out", title=HELD_OUT))] if held_out else []
    sections = [
        Section("Finding", [*additions_note(view), *finding(view), *pointer, *gaps_note(view)]),
        Section("The method in focus", _focus(view)),
        Section("Other data sets", others),
        Section("The paper's real data sets", _real(view)),
        Section("Searches", _searches(view)),
        Section("Further methods", _further(view)),
        Section("The paper's synthetic data", _synthetic(view)),
        Section("Differences from the paper", difference_table(view)),
        Section("Data sets and classifiers", [*_table2(view), *_selection(view)]),
        Section(HELD_OUT, [Paragraph(say("bundled")), *held_out] if held_out else []),
        gaps_section(view),
        origin_section(view),
    ]
    return Document(
        "Trainable Undersampling and its rivals", f"{say('subtitle')} {subtitle(view)}", sections
    )


def _caveats(view: View, tasks: Sequence[TaskKey], **subjects: str) -> list[Note]:
    """The named sentences whose subject has a score: a data set, classifier, metric or method."""
    scored = {name for task in tasks for method in view.scores(task) for name in (*task, method)}
    return [Note(say(sentence)) for sentence, subject in subjects.items() if subject in scored]


def _focus(view: View) -> list[Table]:
    if (focus := view.config["focus"]) is None:
        return []
    tasks = [task for task in view.tasks if view.status(task, focus)]
    methods = sorted(view.methods, key=lambda method: method != focus)
    return score_table(view, "focus", f"{view.method(focus)} against the rest", tasks, methods)


def _real(view: View) -> list[Block]:
    tasks = real_tasks(view)

    def table(place: int, title: str, methods: Sequence[str], *beside: str) -> list[Table]:
        """The methods `beside` the table's own are not enough for it to be shown."""
        if not any(view.status(task, method) for task in tasks for method in methods):
            return []
        name = f"table{place}"
        title = f"Table {place}: {title}"
        return score_table(view, name, title, tasks, [*beside, *methods], published(name))

    return [
        *table(3, "TU against other samplers", SAMPLERS),
        *_caveats(view, tasks, near_miss="nearmiss", trapezoid="auprc_trapezoid"),
        *_caveats(view, tasks, page_blocks="page_blocks", sms_spam="sms_spam"),
        *retinopathy_note(view),
        *table(4, "TU against other ways to learn from imbalance", LEARNERS, "tu"),
        *_caveats(view, tasks, cascade="balance_cascade"),
        *table(5, "TU after oversampling", COMBINED, "org", "smote", "adasyn", "tu"),
        *_caveats(view, tasks, oversamplers="smote_tu"),
    ]


def retinopathy_note(view: View) -> list[Note]:
    details = view.datasets.get("retinopathy", {}).get("details")
    if not details:
        return []
    text = say("retinopathy", images=details["images"], backbone=details["backbone"])
    if view.provenance["classifiers"].get("retinopathy/mlp", {}).get("warm"):
        text += " " + say("warm_head")
    selection = view.results.details["selection"].get("retinopathy/mlp")
    if view.side == "train" and selection and "error" not in (best := selection["splits"][0][0]):
        metric = get_metric(selection["metric"]).title
        text += " " + say(
            "by_patient", metric=metric, score=number(best["score"]), spread=number(best["spread"])
        )
    return [Note(text)]


def _searches(view: View) -> list[Block]:
    tasks = [task for task in view.tasks if view.scores(task).keys() & set(SEARCHES)]
    methods = ("org", *SEARCHES)
    form = "papers_text" if view.provenance["skewbench"].startswith("0.1.") else "released_code"
    return [
        *score_table(view, "searches", "Subset searches", tasks, methods, published()),
        *_caveats(view, tasks, searches="random_search", **{form: "tu"}),
        *against_random(view),
        *reward_figure(view),
    ]


def _further(view: View) -> list[Table]:
    methods = [m for m in view.methods if m not in (*SAMPLERS, *LEARNERS, *COMBINED, *SEARCHES)]
    tasks = [t for t in view.tasks if t.dataset in REAL and any(view.status(t, m) for m in methods)]
    title = "Methods that the paper does not have"
    return score_table(view, "further_methods", title, tasks, ["org", "rus", *methods])


def _synthetic(view: View) -> list[Block]:
    clouds = [task for task in view.tasks if task.dataset == "two_gaussians"]
    boards = [task for task in view.tasks if task.dataset in BOARDS]
    title = "Table 1: two Gaussian clouds"
    sides = ("train", "test")
    paper = published("figure1")
    return [
        *score_table(view, "table1", title, clouds, view.methods, published("table1"), sides),
        *_caveats(view, clouds, bayes_limit="f1", linear_svm="svm_linear"),
        *boundary_figure(view),
        *score_table(view, "checkerboards", "Checkerboards", boards, view.methods, paper),
        *([Note(say("checkerboards"))] if boards else []),
    ]


def _table2(view: View) -> list[Table]:
    rows = []
    for name in (name for name in REAL if name in view.datasets.keys() - view.unavailable.keys()):
        facts = view.datasets[name]
        tasks = [task for task in view.tasks if task.dataset == name]
        features, examples, share, metric, classifier = _PUBLISHED[name]
        ours = 100 * facts["positives"] / facts["rows"] if "rows" in facts else None
        rows.append(
            [
                TableCell(view.dataset(name)),
                TableCell(listed(map(view.metric, tasks)), f"paper: {metric}"),
                TableCell(listed(map(view.classifier, tasks)), f"paper: {classifier}"),
                TableCell(number(facts.get("features"), 0), f"paper: {features:,}"),
                TableCell(number(facts.get("rows"), 0), f"paper: {examples:,}"),
                TableCell(number(ours, 2), f"paper: {share}"),
            ]
        )
    header = ["Data set", "Metric", "Classifier", "Columns", "Rows", "Positive, %"]
    table = Table("table2", "Table 2: the real data sets", header, rows, say("columns"), labels=3)
    return [table] if rows else []


def _selection(view: View) -> list[Table]:
    """The classifier that cross-validation would choose, beside those that were used."""
    rows = []
    for name in view.datasets:
        selection = view.results.details["selection"].get(f"{name}/{SELECTED}")
        if not selection or not selection["splits"]:
            continue
        best = selection["splits"][0][0]
        dataset = TableCell(view.dataset(name), get_metric(selection["metric"]).title)
        used = TableCell(listed(view.classifier(t) for t in view.tasks if t.dataset == name))
        if "error" in best:
            rows.append([dataset, used, TableCell("failed", best["error"]), TableCell(BLANK)])
            continue
        choice = TableCell(str(CLASSIFIERS[best["classifier"]].title), label(best["setting"]))
        spread = f"± {number(best['spread'])}"
        if best["subsampled"]:
            spread += f", on a subsample of {best['rows']:,} rows"
        rows.append([dataset, used, choice, TableCell(number(best["score"]), spread)])
    header = ["Data set", "Classifiers used", "Cross-validated choice", "Its score"]
    table = Table("selection", "Classifier selection", header, rows, say("selection"), labels=3)
    return [table] if rows else []
