"""The built-in methods by name. Importing this loads none of them.

A method is a module with `grid(task)`, which lists its settings, and `fit(task, **setting)`.
"""

from dataclasses import dataclass

from skewbench.config.entries import MethodEntry
from skewbench.errors import unknown


@dataclass(frozen=True)
class MethodInfo:
    """What the protocols and reports need to know of a method.

    `fixed` are arguments of `fit` that tell apart methods that share a module. A `search` spends
    the budget of fits. If a method is `metric_free`, one fit serves every metric.
    """

    title: str
    module: str
    fixed: tuple[tuple[str, str], ...] = ()
    deterministic: bool = False
    metric_free: bool = False
    search: bool = False
    ensemble: bool = False
    tunes_threshold: bool = False
    uses_torch: bool = False

    @property
    def has_grid(self) -> bool:
        """Whether `grid_size` matters to it."""
        without = ("original", "threshold", "clean", "reinforced", "custom")
        return not self.search and self.module.rpartition(".")[2] not in without


def _of(title: str, module: str, kind: str | None = None, **traits: bool) -> MethodInfo:
    fixed = (("kind", kind),) if kind else ()
    return MethodInfo(title, f"skewbench.methods.{module}", fixed, **traits)


METHODS = {
    "org": _of("ORG", "original", deterministic=True, metric_free=True),
    "threshold": _of("Threshold", "threshold", deterministic=True, tunes_threshold=True),
    "class_weight": _of("Class weights", "class_weight", deterministic=True, metric_free=True),
    "rus": _of("RUS", "undersample", "rus", metric_free=True),
    "nearmiss": _of("NearMiss", "undersample", "nearmiss", deterministic=True, metric_free=True),
    "cluster": _of("Cluster", "cluster", metric_free=True),
    "tomek": _of("Tomek", "clean", "tomek", deterministic=True, metric_free=True),
    "enn": _of("ENN", "clean", "enn", deterministic=True, metric_free=True),
    "allknn": _of("AllKNN", "clean", "allknn", deterministic=True, metric_free=True),
    "ros": _of("ROS", "oversample", "ros", metric_free=True),
    "smote": _of("SMOTE", "oversample", "smote", metric_free=True),
    "adasyn": _of("ADASYN", "oversample", "adasyn", metric_free=True),
    "hard_mining": _of("Hard mining", "hard_mining"),
    "cost_sensitive": _of(
        "Cost-sensitive", "cost_sensitive", deterministic=True, tunes_threshold=True
    ),
    "rl": _of("RL", "rl", uses_torch=True),
    "easy_ensemble": _of("EasyEnsemble", "bagging", "hard", metric_free=True, ensemble=True),
    "rus_bagging": _of("RUS bagging", "bagging", "soft", metric_free=True, ensemble=True),
    "balance_cascade": _of("BalanceCascade", "cascade", metric_free=True, ensemble=True),
    "spe": _of("SPE", "self_paced", metric_free=True, ensemble=True),
    "random_search": _of("Random search", "random_search", search=True),
    "eus": _of("EUS", "evolutionary", search=True),
    "tu": _of("TU", "tu", search=True, uses_torch=True),
    "smote_tu": _of("SMOTE+TU", "oversampled_tu", "smote", search=True, uses_torch=True),
    "adasyn_tu": _of("ADASYN+TU", "oversampled_tu", "adasyn", search=True, uses_torch=True),
    "tu_plus": _of("TU+", "tu_plus", search=True),
    "tu_bagging": _of("TU bagging", "tu_bagging", search=True, ensemble=True),
}


def describe(name: str, entry: MethodEntry | None = None) -> MethodInfo:
    """Describe a built-in method, or the user's own if there is an entry."""
    if entry is not None:
        return _of(entry.title or name, "custom", ensemble=entry.ensemble)
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]
