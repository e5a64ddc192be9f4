"""What a reader of the published tables must be told. Each note appears only where it applies."""

from collections.abc import Sequence

from skewbench.report.document import Note
from skewbench.report.view import TaskKey, View
from skewbench.report.words import listed, number

PROTOCOL = Note(
    "As in the paper, these are training-set scores, and the best runs of the best setting at "
    "that. They show how closely a method can fit the rows that it is given, not how it does on "
    "new ones. To choose a method, use protocol=heldout or the command skewbench compare."
)
OVERSAMPLERS = Note(
    "The paper prints different SMOTE and ADASYN values in its Tables 3 and 5. Each table here is "
    "set against its own counterpart, so one score of ours can show two differences."
)
RELEASED_CODE = Note(
    "TU here follows the paper's text: the policy's state moves on only when a row is kept. The "
    "authors' code moves it on at every row, and reports its best batch of sampled subsets. We "
    "report the best subset seen. Eq. 9, the paper's stated rule, takes the likelier action at "
    "each row; after a short search that can drop the whole majority class, which gets the "
    "metric's worst score."
)
TRAPEZOID = Note(
    "The trapezoid area joins the points of the precision-recall curve with straight lines. That "
    "flatters a model with few distinct scores, such as a shallow tree: one constant score for all "
    "rows gets about 0.5. A search can exploit this, so use the area only to compare with the "
    "paper, and judge by average precision. The data set also repeats about a thousand rows."
)
CASCADE = Note(
    "The paper's text has BalanceCascade the wrong way round. Ours follows the method's authors: "
    "each round drops the majority rows that are already classified correctly. Their "
    "thresholds flag many negatives, so the protocol may also cut the mean probability at one "
    "half; the table of settings shows which it chose."
)
CHECKERBOARDS = Note(
    "The authors' random draw is unknown, so ours is another, and differences from the published "
    "values include that. The paper's text mentions five boards; it reports these four."
)
BAYES_LIMIT = Note(
    "The paper puts the best F1 that any classifier can expect on these clouds at 0.399. A score "
    "above that comes from the luck of the draw, or from fitting it."
)
LINEAR_SVM = Note(
    "The paper's scores for the linear SVM without sampling have not been reproduced from the "
    "settings that it gives."
)
_PAGE_BLOCKS = Note(
    "The paper lists an MLP for Page blocks, but an RBF SVM is what reproduces its baselines. Its "
    "RL needs a differentiable model, so we pair its RL and cost-sensitive values with our MLP and "
    "all others with the SVM."
)
_SMS = Note(
    "On SMS spam the authors' code gives TU a logistic regression with C=100 and the baselines one "
    "with C=10, so part of the published gain comes from the classifier. Compare methods within a "
    "row. The classifier sees 100 SVD components of the TF-IDF, as in that code; the text says "
    "that only the policy does."
)


def about_rows(view: View, tasks: Sequence[TaskKey]) -> list[Note]:
    scored = {task.dataset for task in tasks if view.scores(task)}
    notes = {"page_blocks": _PAGE_BLOCKS, "sms_spam": _SMS}
    found = [note for name, note in notes.items() if name in scored]
    return found + retinopathy(view) * ("retinopathy" in scored)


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
    text = (
        "On Vehicle, Page blocks and credit fraud, the values that the paper prints under NearMiss "
        "are those of edited nearest neighbours (ENN). Our column is the real NearMiss."
    )
    return [Note(text + (f" Our ENN scores {ours}." if ours else ""))]


def retinopathy(view: View) -> list[Note]:
    details = view.datasets.get("retinopathy", {}).get("details")
    if not details:
        return []
    text = (
        f"Retinopathy uses {details['images']:,} images and the frozen backbone "
        f"{details['backbone']}. The paper retrained the top of JFnet, whose weights cannot be "
        "had, so this row is not comparable with the published one."
    )
    if view.provenance["classifiers"].get("retinopathy/mlp", {}).get("warm"):
        text += (
            " As in the paper, the head is warm-started from the one fitted on all training rows, "
            "so it has seen the rows that a sampler drops."
        )
    selection = view.results.details["selection"].get("retinopathy/mlp")
    if view.side == "train" and selection and "error" not in (best := selection["splits"][0][0]):
        metric = view.metric(TaskKey("retinopathy", "mlp", selection["metric"]))
        text += (
            " Cross-validated by patient, with both eyes in one fold, the head without sampling "
            f"has a {metric} of {number(best['score'])} ± {number(best['spread'])} (the standard "
            "deviation over folds)."
        )
    return [Note(text)]
