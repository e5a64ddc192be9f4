"""What a reader of the published tables must be told. Each note appears only where it applies."""

from collections.abc import Sequence

from skewbench.bench.report.paper.sentences import say
from skewbench.bench.report.view import TaskKey, View
from skewbench.render.document import Note
from skewbench.render.words import listed, number


def about_rows(view: View, tasks: Sequence[TaskKey]) -> list[Note]:
    scored = {task.dataset for task in tasks if view.scores(task)}
    found = [Note(say(name)) for name in ("page_blocks", "sms_spam") if name in scored]
    return found + retinopathy(view) if "retinopathy" in scored else found


def near_miss(view: View, tasks: Sequence[TaskKey]) -> list[Note]:
    affected = [
        TaskKey("vehicle", "svm_rbf", "gmean"),
        TaskKey("page_blocks", "svm_rbf", "mcc"),
        TaskKey("credit_fraud", "tree", "auprc_trapezoid"),
    ]
    scores = {task: view.scores(task) for task in affected if task in tasks}
    if not any("nearmiss" in own for own in scores.values()):
        return []
    ours = listed(
        f"{number(own['enn'])} on {view.dataset(task.dataset)}"
        for task, own in scores.items()
        if "enn" in own
    )
    text = say("near_miss")
    return [Note(text + (f" Our ENN scores {ours}." if ours else ""))]


def retinopathy(view: View) -> list[Note]:
    details = view.datasets.get("retinopathy", {}).get("details")
    if not details:
        return []
    text = say("retinopathy", images=details["images"], backbone=details["backbone"])
    if view.provenance["classifiers"].get("retinopathy/mlp", {}).get("warm"):
        text += " " + say("warm_head")
    selection = view.results.details["selection"].get("retinopathy/mlp")
    if view.side == "train" and selection and "error" not in (best := selection["splits"][0][0]):
        metric = view.metric(TaskKey("retinopathy", "mlp", selection["metric"]))
        text += " " + say(
            "by_patient", metric=metric, score=number(best["score"]), spread=number(best["spread"])
        )
    return [Note(text)]
