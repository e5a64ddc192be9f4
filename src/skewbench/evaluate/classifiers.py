"""The built-in classifiers: for each its estimator, its encoding and the settings to try."""

from dataclasses import dataclass, field, replace
from typing import Any

from skewbench.config.entries import ClassifierEntry, Encoding
from skewbench.errors import unknown

SELECTED = "selected"
OWN = "own"  # stands in the cells of a method that brings its own model
TRIALS = 8


@dataclass(frozen=True)
class Spec:
    """`space` holds the settings to try. With `trials`, that many of them are always tried, inside
    each training fold. Otherwise they are tried only for the classifier `selected`."""

    title: str
    estimator: str
    params: dict[str, Any] = field(default_factory=dict)
    space: dict[str, list[Any]] = field(default_factory=dict)
    encoding: Encoding = "numeric"
    trials: int | None = None

    def entry(self, searched: bool) -> ClassifierEntry:
        own = {name: value for name, value in vars(self).items() if name != "space"}
        return ClassifierEntry(**own, grid=self.space if searched else {})


_C = [1e-3, 1e-2, 1e-1, 1.0, 10.0, 100.0, 1e3]
_BOOSTERS = "skewbench.models.boosters"
# These are in the boosters' spaces, and not fixed, so that the trial of the defaults lacks them.
_SLOW: dict[str, list[Any]] = {"n_estimators": [1000], "learning_rate": [0.05]}
_SHORT_STEPS = {"max_delta_step": [2]}  # or a leaf of a few rare rows can run away
# From the simplest to the most complex. A search starts with the first value of each list.
SPECS = {
    "logistic": Spec(
        "logistic regression",
        "sklearn.linear_model.LogisticRegression",
        {"max_iter": 1000, "tol": 1e-6},
        {"C": _C},
    ),
    "tree": Spec(
        "decision tree",
        "sklearn.tree.DecisionTreeClassifier",
        {"max_depth": 4},
        {"max_depth": [2, 3, 4, 6, 8]},
    ),
    "svm_linear": Spec("linear SVM", "sklearn.svm.LinearSVC", {}, {"C": _C}),
    "knn": Spec(
        "kNN", "sklearn.neighbors.KNeighborsClassifier", {}, {"n_neighbors": [3, 5, 7, 11]}
    ),
    "full_tree": Spec("unpruned tree", "sklearn.tree.DecisionTreeClassifier"),
    "forest": Spec("random forest", "sklearn.ensemble.RandomForestClassifier"),
    "extra_trees": Spec("extra trees", "sklearn.ensemble.ExtraTreesClassifier"),
    "boosting": Spec(
        "gradient boosting",
        "sklearn.ensemble.HistGradientBoostingClassifier",
        # Early stopping would draw validation rows across groups and time.
        {"early_stopping": False},
    ),
    "lightgbm_default": Spec("default LightGBM", f"{_BOOSTERS}.LightGBM", encoding="native"),
    "xgboost_default": Spec("default XGBoost", f"{_BOOSTERS}.XGBoost", encoding="native"),
    "catboost_default": Spec("default CatBoost", f"{_BOOSTERS}.CatBoost", encoding="native"),
    # For searches, which fit it very often. Some blend rows, so it reads the one-hot encoding.
    "lightgbm_small": Spec(
        "small LightGBM",
        f"{_BOOSTERS}.LightGBM",
        {"n_estimators": 50, "num_leaves": 8, "max_delta_step": 2},
    ),
    "lightgbm": Spec(
        "tuned LightGBM",
        f"{_BOOSTERS}.LightGBM",
        {},
        {
            **_SLOW,
            **_SHORT_STEPS,
            "num_leaves": [16, 4, 8, 32, 64],
            "min_child_samples": [20, 5, 50, 100],
            "reg_lambda": [5, 1, 30],
            "colsample_bytree": [0.5, 0.25, 0.8, 1.0],
            "extra_trees": [False, True],
            "cat_smooth": [10, 100],
        },
        "native",
        TRIALS,
    ),
    "xgboost": Spec(
        "tuned XGBoost",
        f"{_BOOSTERS}.XGBoost",
        {},
        {
            **_SLOW,
            **_SHORT_STEPS,
            "max_depth": [4, 2, 3, 6, 8],
            "min_child_weight": [1, 0.1, 5],
            "reg_lambda": [5, 1, 30],
            "colsample_bytree": [0.5, 0.25, 0.8, 1.0],
            "subsample": [0.8, 1],
        },
        "native",
        TRIALS,
    ),
    "catboost": Spec(
        "tuned CatBoost",
        f"{_BOOSTERS}.CatBoost",
        {},
        {**_SLOW, "depth": [6, 4, 8], "l2_leaf_reg": [3, 10, 30], "one_hot_max_size": [2, 10]},
        "native",
        TRIALS,
    ),
    "svm_rbf": Spec(
        "RBF SVM", "sklearn.svm.SVC", {"gamma": "auto"}, {"C": _C, "gamma": ["auto", 0.01]}
    ),
    "mlp": Spec("MLP", "skewbench.models.head.TwoLayerHead", {}, {"alpha": [0.1, 3.0]}),
}
# The baseline for remedies that make up rows, which they can do only in the one-hot encoding.
SPECS["lightgbm_onehot"] = replace(
    SPECS["lightgbm"], title="tuned one-hot LightGBM", encoding="numeric"
)
CLASSIFIERS = {name: spec.entry(searched=bool(spec.trials)) for name, spec in SPECS.items()}
# Of two equal scores, selection takes the earlier.
CANDIDATES = {
    name: SPECS[name].entry(searched=True)
    for name in ("logistic", "svm_linear", "svm_rbf", "tree", "knn", "mlp")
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
            "grid": {k: v for k, v in built_in.grid.items() if k not in entry.params} | entry.grid,
            "title": entry.title or (built_in.title if name == base else name),
            "encoding": built_in.encoding if entry.encoding == "numeric" else entry.encoding,
            "trials": entry.trials or built_in.trials,
        }
        return entry.model_copy(update=changes)
    if "." not in base:
        raise unknown("classifier", base, [*CLASSIFIERS, SELECTED])
    return entry.model_copy(update={"title": entry.title or name})
