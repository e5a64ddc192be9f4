"""The comparisons of our own methods that were fixed before any was run."""

from skewbench.bench.analysis.paired import Difference, mean_interval
from skewbench.bench.report.heldout.suite import Scope, Slice, Suite
from skewbench.bench.report.heldout.tasks import fold_table
from skewbench.bench.report.heldout.versus import versus_sentences, versus_tables
from skewbench.bench.report.view import View
from skewbench.render.document import Table
from skewbench.render.words import capital, interval, listed, signed, stem

RIVALS = ("org", "rus", "smote", "random_search")
MARGIN = -0.01
RARE_EVENTS = ("credit_fraud", "mammography")


def planned_tables(suite: Suite, scope: Scope) -> list[Table]:
    tables = []
    for method, rivals in _plans(suite, scope):
        title = f"Planned comparisons of {suite.view.method(method)}"
        tables += versus_tables(suite, scope, f"planned_{method}", title, method, rivals)
        if method == "tu_plus":
            tables += _threshold_table(suite, scope)
    return tables


def planned_sentences(suite: Suite, scope: Scope) -> list[str]:
    texts, title = [], suite.view.method
    for method, rivals in _plans(suite, scope):
        if found := versus_sentences(suite, scope, method, rivals):
            texts.append(
                " ".join([f"Planned for {title(method)}, and corrected for just these.", *found])
            )
    if gaps := _from_threshold(suite, scope):
        first = next(iter(gaps)).setup
        pooled = listed(
            f"{signed(gap.mean)} ({interval(gap.low, gap.high) or 'no interval'}) at the "
            f"{part.threshold}"
            for part, gap in gaps.items()
            if part.setup == first
        )
        texts.append(
            f"Against merely moving the threshold, the MCC of {title('tu_plus')} differs by "
            f"{pooled}; the intervals are 95% over families."
        )
    return texts


def rare_event_table(view: View) -> list[Table]:
    tasks = [t for t in view.tasks if t.dataset in RARE_EVENTS and t.metric == "average_precision"]
    rivals = [m for m in view.methods if view.trait(m, "ensemble") and m != "tu_bagging"]
    title = f"{view.method('tu_bagging')} against the other ensembles, on rare events"
    return fold_table(view, "planned_rare_events", title, tasks, "tu_bagging", rivals)


def _plans(suite: Suite, scope: Scope) -> list[tuple[str, list[str]]]:
    plans = {"tu_plus": RIVALS, "tu_bagging": suite.kinds(scope)[1]}
    return [
        (method, [rival for rival in rivals if rival != method and rival in suite.view.methods])
        for method, rivals in plans.items()
        if method in suite.view.methods
    ]


def _from_threshold(suite: Suite, scope: Scope) -> dict[Slice, Difference]:
    setups = [task for task in suite.setups if task.metric == "mcc"]
    groups = ([setups] if len(setups) > 1 else []) + [[task] for task in setups]
    gaps = {}
    for part in (part for group in groups for part in suite.pool(group)):
        panel = suite.panel(scope, part)
        if {"tu_plus", "threshold"} <= set(panel.scores):
            differences = panel.differences("tu_plus", "threshold")
            if len(differences):
                gaps[part] = mean_interval(differences.to_numpy())
    return gaps


def _threshold_table(suite: Suite, scope: Scope) -> list[Table]:
    rows = [
        [
            *(capital(part.setup), part.threshold, signed(gap.mean), interval(gap.low, gap.high)),
            "yes" if gap.low > MARGIN else "no",
        ]
        for part, gap in _from_threshold(suite, scope).items()
    ]
    ours, theirs = map(suite.view.method, ("tu_plus", "threshold"))
    table = Table(
        stem("planned_threshold", scope.name),
        f"{ours} against {theirs} by MCC, on {scope.title}",
        ["Classifier", f"{ours} at", "Difference", "95% interval", f"Above {signed(MARGIN, 2)}"],
        rows,
        f"Student's interval over families. If it lies above {signed(MARGIN, 2)}, {ours} is at "
        "worst slightly behind tuning the threshold alone.",
        labels=2,
    )
    return [table] if rows else []
