"""Find out which remedy for class imbalance works.

The estimators load on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "TrainableUnderSampler": "trainable",
    "TrainableBaggingClassifier": "trainable_bagging",
    "RandomSearchUnderSampler": "random_search",
    "EvolutionaryUnderSampler": "evolutionary",
    "HardMiningUnderSampler": "hard_mining",
    "UnderBaggingClassifier": "under_bagging",
    "BalanceCascadeClassifier": "balance_cascade",
    "SelfPacedEnsembleClassifier": "self_paced",
    "CostSensitiveClassifier": "cost_sensitive",
    "ReinforcedClassifier": "reinforced",
}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.sampling.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
