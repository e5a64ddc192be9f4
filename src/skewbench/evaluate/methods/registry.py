"""The built-in methods by name. Importing this loads none of them.

`rus`, `nearmiss`, `cluster`, `tomek`, `enn`, `allknn`, `ros`, the SMOTE family, `balanced_forest`
and `rusboost` are imbalanced-learn's. RUSBoost has unpruned trees and a rate of 0.1, since its
default stumps stop after a few rounds. `threshold` is scikit-learn's tuner. The others:

    hard_mining          RUS, then up to five rounds of adding the worst false alarms
    cost_sensitive       weights and a threshold, by the route that suits the metric
    rl                   REINFORCE on the model's own weights; `logistic` and `mlp` only
    easy_ensemble        hard votes of models on random undersamples, as Peng et al. ran it
    rus_bagging          the same, by mean probability
    balance_cascade      each member removes the negatives that it finds easiest
    spe                  each member draws negatives by their hardness
    random_search        the best of `max_fits` random subsets
    eus                  a genetic search for the subset, by the task's classifier and metric
    smote_tu, adasyn_tu  oversampling, and then `tu`, rewarded on the original rows
    logistic_average     the mean of the classifier's probabilities and logistic regression's
    autogluon, flaml     those libraries' searches, as `rivals` describes them
    ebm, chimeraboost    those libraries' models, at their defaults but for EBM's number of bags

A ratio is tuned over `grid_size` log-spaced values, from 1 to just short of the data's own. With
many classes it is that of the largest class to the smallest, searches and ensembles take the
smallest as positive, and `cost_sensitive`, `rl` and `mlp` are not applicable.
"""

from dataclasses import dataclass
from typing import Any

from skewbench.config.entries import Encoding, MethodEntry
from skewbench.errors import unknown


@dataclass(frozen=True)
class MethodInfo:
    """What the protocols and reports need to know of a method.

    Attributes
    ----------
    fit : str
        A function `(task, **setting)` of this package. It also gets `kind`, if there is one.
    grid : str, optional
        A function that lists the settings to try for a task.
    metric_free : bool
        One fit serves every metric.
    search : bool
        It searches for a subset of the rows, within the budget of fits.
    limited : bool
        It is no such search, but heeds the budget's `max_fits` or `max_seconds` too.
    numeric : bool
        It makes up rows or has a linear part, so it and its classifier get the one-hot encoding.
    own_model : {"numeric", "native"}, optional
        It takes no classifier, and reads this encoding.
    storable : bool
        Its model can be exported as a portable one.
    """

    title: str
    fit: str
    kind: str | None = None
    grid: str | None = None
    deterministic: bool = False
    metric_free: bool = False
    search: bool = False
    limited: bool = False
    ensemble: bool = False
    tunes_threshold: bool = False
    uses_torch: bool = False
    numeric: bool = False
    own_model: Encoding | None = None
    storable: bool = True

    @property
    def module(self) -> str:
        return f"skewbench.evaluate.methods.{self.fit.partition('.')[0]}"


_FIXED: dict[str, Any] = {"deterministic": True, "metric_free": True}
_RATIOS: dict[str, Any] = {"grid": "task.ratio_grid", "metric_free": True}
_SYNTHETIC: dict[str, Any] = _RATIOS | {"numeric": True}
_BALANCED: dict[str, Any] = {"metric_free": True, "ensemble": True, "own_model": "numeric"}
_RIVAL: dict[str, Any] = {"metric_free": True, "own_model": "native", "storable": False}
_TUNED: dict[str, Any] = {"deterministic": True, "tunes_threshold": True}
_GRU: dict[str, Any] = {"search": True, "uses_torch": True}
METHODS = {
    "org": MethodInfo("ORG", "all_rows.original", **_FIXED),
    "threshold": MethodInfo("Threshold", "all_rows.threshold", **_TUNED),
    "class_weight": MethodInfo("Class weights", "all_rows.class_weight", **_RATIOS | _FIXED),
    "rus": MethodInfo("RUS", "resampling.undersample", "rus", **_RATIOS),
    "nearmiss": MethodInfo("NearMiss", "resampling.undersample", "nearmiss", **_RATIOS | _FIXED),
    "cluster": MethodInfo(
        "Cluster",
        "resampling.cluster",
        None,
        "resampling.cluster_grid",
        metric_free=True,
        numeric=True,
    ),
    "tomek": MethodInfo("Tomek", "clean.fit", "tomek", **_FIXED),
    "enn": MethodInfo("ENN", "clean.fit", "enn", **_FIXED),
    "allknn": MethodInfo("AllKNN", "clean.fit", "allknn", **_FIXED),
    "ros": MethodInfo("ROS", "resampling.oversample", "ros", **_RATIOS),
    "smote": MethodInfo("SMOTE", "resampling.oversample", "smote", **_SYNTHETIC),
    "adasyn": MethodInfo("ADASYN", "resampling.oversample", "adasyn", **_SYNTHETIC),
    "borderline_smote": MethodInfo(
        "Borderline SMOTE", "resampling.oversample", "borderline_smote", **_SYNTHETIC
    ),
    "smote_enn": MethodInfo("SMOTE+ENN", "resampling.oversample", "smote_enn", **_SYNTHETIC),
    "hard_mining": MethodInfo("Hard mining", "resampling.hard_mining", grid="task.ratio_grid"),
    # It has one setting, within which it tries `grid_size` weights.
    "cost_sensitive": MethodInfo(
        "Cost-sensitive", "all_rows.cost_sensitive", grid="task.no_grid", **_TUNED
    ),
    "rl": MethodInfo(
        "RL", "all_rows.reinforced", grid="task.no_grid", limited=True, uses_torch=True
    ),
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
    "smote_tu": MethodInfo("SMOTE+TU", "searches.oversampled_tu", "smote", numeric=True, **_GRU),
    "adasyn_tu": MethodInfo("ADASYN+TU", "searches.oversampled_tu", "adasyn", numeric=True, **_GRU),
    "tu_plus": MethodInfo("TU+", "searches.tu_plus", search=True),
    "tu_bagging": MethodInfo(
        "TU bagging", "searches.tu_bagging", search=True, ensemble=True, numeric=True
    ),
    "balanced_forest": MethodInfo("Balanced forest", "ensembles.balanced", "forest", **_BALANCED),
    "rusboost": MethodInfo("RUSBoost", "ensembles.balanced", "boost", **_BALANCED),
    "logistic_average": MethodInfo(
        "Average with logistic regression",
        "all_rows.logistic_average",
        ensemble=True,
        numeric=True,
        storable=False,
        **_FIXED,
    ),
    "flaml": MethodInfo("FLAML", "rivals.flaml", limited=True, **_RIVAL),
    "autogluon": MethodInfo("AutoGluon (trees)", "rivals.autogluon", ensemble=True, **_RIVAL),
    "ebm": MethodInfo("EBM", "rivals.ebm", ensemble=True, **_RIVAL),
    "chimeraboost": MethodInfo("ChimeraBoost", "rivals.chimeraboost", **_RIVAL),
    "rare_event": MethodInfo(
        "RareEventClassifier",
        "own_models.rare_event",
        metric_free=True,
        ensemble=True,
        own_model="native",
    ),
}


def describe(name: str, entry: MethodEntry | None = None) -> MethodInfo:
    """Describe a built-in method, or the user's own if there is an entry."""
    if entry is not None:
        return MethodInfo(
            entry.title or name, "custom.fit", ensemble=entry.ensemble, numeric=True, limited=True
        )
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]
