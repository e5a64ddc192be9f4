"""The built-in methods by name. Importing this loads none of them."""

from dataclasses import dataclass
from typing import Any

from skewbench.config.entries import Encoding, MethodEntry
from skewbench.errors import unknown


@dataclass(frozen=True)
class MethodInfo:
    """What the protocols and reports need to know of a method.

    `fit` names a function `(task, **setting)` of this package, which also gets `kind` if there is
    one. `grid` names one that lists the settings for a task. A `search` spends the budget of fits.
    If a method is `metric_free`, one fit serves every metric. A method that makes up rows is
    `numeric`: it and its classifier get the numeric view. One with its `own_model` takes no
    classifier, and gets the view of that name.
    """

    title: str
    fit: str
    kind: str | None = None
    grid: str | None = None
    deterministic: bool = False
    metric_free: bool = False
    search: bool = False
    ensemble: bool = False
    tunes_threshold: bool = False
    uses_torch: bool = False
    numeric: bool = False
    own_model: Encoding | None = None

    @property
    def module(self) -> str:
        return f"skewbench.evaluate.methods.{self.fit.partition('.')[0]}"


_FIXED: dict[str, Any] = {"deterministic": True, "metric_free": True}
_RATIOS: dict[str, Any] = {"grid": "task.ratio_grid", "metric_free": True}
_MADE_UP: dict[str, Any] = _RATIOS | {"numeric": True}
_BALANCED: dict[str, Any] = {"metric_free": True, "ensemble": True, "own_model": "numeric"}
_TUNED: dict[str, Any] = {"deterministic": True, "tunes_threshold": True}
_GRU: dict[str, Any] = {"search": True, "uses_torch": True}
METHODS = {
    "org": MethodInfo("ORG", "all_rows.original", **_FIXED),
    "threshold": MethodInfo("Threshold", "all_rows.threshold", **_TUNED),
    "class_weight": MethodInfo("Class weights", "all_rows.class_weight", **_RATIOS | _FIXED),
    "rus": MethodInfo("RUS", "undersample.choose", "rus", **_RATIOS),
    "nearmiss": MethodInfo("NearMiss", "undersample.choose", "nearmiss", **_RATIOS | _FIXED),
    "cluster": MethodInfo(
        "Cluster",
        "undersample.cluster",
        None,
        "undersample.cluster_grid",
        metric_free=True,
        numeric=True,
    ),
    "tomek": MethodInfo("Tomek", "clean.fit", "tomek", **_FIXED),
    "enn": MethodInfo("ENN", "clean.fit", "enn", **_FIXED),
    "allknn": MethodInfo("AllKNN", "clean.fit", "allknn", **_FIXED),
    "ros": MethodInfo("ROS", "oversample.fit", "ros", **_RATIOS),
    "smote": MethodInfo("SMOTE", "oversample.fit", "smote", **_MADE_UP),
    "adasyn": MethodInfo("ADASYN", "oversample.fit", "adasyn", **_MADE_UP),
    "borderline_smote": MethodInfo(
        "Borderline SMOTE", "oversample.fit", "borderline_smote", **_MADE_UP
    ),
    "smote_enn": MethodInfo("SMOTE+ENN", "oversample.fit", "smote_enn", **_MADE_UP),
    "hard_mining": MethodInfo("Hard mining", "undersample.hard_mining", grid="task.ratio_grid"),
    # It has one setting, within which it tries `grid_size` weights.
    "cost_sensitive": MethodInfo(
        "Cost-sensitive", "all_rows.cost_sensitive", grid="task.no_grid", **_TUNED
    ),
    "rl": MethodInfo("RL", "rl.fit", grid="task.no_grid", uses_torch=True),
    "easy_ensemble": MethodInfo(
        "EasyEnsemble", "ensembles.bagging", "hard", ensemble=True, **_RATIOS
    ),
    "rus_bagging": MethodInfo("RUS bagging", "ensembles.bagging", "soft", ensemble=True, **_RATIOS),
    "balance_cascade": MethodInfo(
        "BalanceCascade",
        "ensembles.cascade",
        None,
        "ensembles.cascade_grid",
        metric_free=True,
        ensemble=True,
    ),
    "spe": MethodInfo("SPE", "ensembles.self_paced", ensemble=True, **_RATIOS),
    "random_search": MethodInfo("Random search", "searches.random_search", search=True),
    "eus": MethodInfo("EUS", "searches.evolutionary", search=True),
    "tu": MethodInfo("TU", "searches.tu", **_GRU),
    "smote_tu": MethodInfo("SMOTE+TU", "oversampled_tu.fit", "smote", numeric=True, **_GRU),
    "adasyn_tu": MethodInfo("ADASYN+TU", "oversampled_tu.fit", "adasyn", numeric=True, **_GRU),
    "tu_plus": MethodInfo("TU+", "searches.tu_plus", search=True),
    "tu_bagging": MethodInfo(
        "TU bagging", "searches.tu_bagging", search=True, ensemble=True, numeric=True
    ),
    "balanced_forest": MethodInfo("Balanced forest", "balanced.fit", "forest", **_BALANCED),
    "rusboost": MethodInfo("RUSBoost", "balanced.fit", "boost", **_BALANCED),
    "flaml": MethodInfo("FLAML", "automl.fit", metric_free=True, own_model="native"),
    "rare_event": MethodInfo(
        "RareEventClassifier", "rare_event.fit", metric_free=True, ensemble=True, own_model="native"
    ),
}


def describe(name: str, entry: MethodEntry | None = None) -> MethodInfo:
    """Describe a built-in method, or the user's own if there is an entry."""
    if entry is not None:
        return MethodInfo(entry.title or name, "custom.fit", ensemble=entry.ensemble, numeric=True)
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]
