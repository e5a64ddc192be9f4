"""Find out which remedy for class imbalance works.

The estimators load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

from skewbench.errors import explain_missing_packages

__version__ = "0.2.0"

_HOMES = {
    "compare": "api.compare",
    "load": "advice.model",
    "RareEventClassifier": "classifiers.rare_event",
    "HistoryFeatures": "classifiers.history_features",
    "TrainableUnderSampler": "sampling.trainable",
    "TrainableBaggingClassifier": "classifiers.trainable_bagging",
    "RandomSearchUnderSampler": "sampling.random_search",
    "EvolutionaryUnderSampler": "sampling.evolutionary",
    "HardMiningUnderSampler": "sampling.hard_mining",
    "UnderBaggingClassifier": "classifiers.under_bagging",
    "BalanceCascadeClassifier": "classifiers.balance_cascade",
    "SelfPacedEnsembleClassifier": "classifiers.self_paced",
    "CostSensitiveClassifier": "classifiers.cost_sensitive",
    "ReinforcedClassifier": "classifiers.reinforced",
}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with explain_missing_packages():
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
