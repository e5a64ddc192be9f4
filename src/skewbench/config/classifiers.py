"""The built-in classifiers, and the grids over which selection tries them."""

from typing import Any

from skewbench.config.entries import ClassifierEntry
from skewbench.errors import unknown

SELECTED = "selected"

_BUILT_IN: dict[str, tuple[str, str, dict[str, Any]]] = {
    "logistic": (
        "logistic regression",
        "sklearn.linear_model.LogisticRegression",
        {"max_iter": 1000, "tol": 1e-6},
    ),
    "svm_linear": ("linear SVM", "sklearn.svm.LinearSVC", {}),
    "svm_rbf": ("RBF SVM", "sklearn.svm.SVC", {"gamma": "auto"}),
    "tree": ("decision tree", "sklearn.tree.DecisionTreeClassifier", {"max_depth": 4}),
    "knn": ("kNN", "sklearn.neighbors.KNeighborsClassifier", {}),
    "mlp": ("MLP", "skewbench.models.head.TwoLayerHead", {}),
    "boosting": (
        "gradient boosting",
        "sklearn.ensemble.HistGradientBoostingClassifier",
        # Early stopping would draw validation rows across groups and time.
        {"early_stopping": False},
    ),
}
CLASSIFIERS = {
    name: ClassifierEntry(title=title, estimator=path, params=params)
    for name, (title, path, params) in _BUILT_IN.items()
}

_C = [1e-3, 1e-2, 1e-1, 1.0, 10.0, 100.0, 1e3]
_GRIDS: dict[str, dict[str, list[Any]]] = {
    "logistic": {"C": _C},
    "svm_linear": {"C": _C},
    "svm_rbf": {"C": _C, "gamma": ["auto", 0.01]},
    "tree": {"max_depth": [2, 3, 4, 6, 8]},
    "knn": {"n_neighbors": [3, 5, 7, 11]},
    "mlp": {"alpha": [0.1, 3.0]},
}
CANDIDATES = {
    name: CLASSIFIERS[name].model_copy(update={"grid": grid}) for name, grid in _GRIDS.items()
}
COSTLY = ("svm_rbf", "knn", "mlp")


def completed(name: str, entry: ClassifierEntry) -> ClassifierEntry:
    """Fill in what an entry leaves to the built-in classifier that it varies."""
    base = entry.estimator or name
    if base in CLASSIFIERS:
        built_in = CLASSIFIERS[base]
        changes = {
            "estimator": built_in.estimator,
            "params": built_in.params | entry.params,
            "title": entry.title or (built_in.title if name == base else name),
        }
        return entry.model_copy(update=changes)
    if "." not in base:
        raise unknown("classifier", base, [*CLASSIFIERS, SELECTED])
    return entry.model_copy(update={"title": entry.title or name})
