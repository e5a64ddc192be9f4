"""From the arguments of `compare` to the benchmark's own cells."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skewbench.advice.design import ComparisonPlan
from skewbench.bench.config import Config, load_config
from skewbench.config.catalogue import read_workflow_file
from skewbench.config.entries import listed
from skewbench.errors import SkewbenchError, unknown
from skewbench.evaluate.classifiers import CLASSIFIERS, GIVEN
from skewbench.evaluate.methods.registry import describe

DATASET = "table"
_TUNED = [name for name, entry in CLASSIFIERS.items() if entry.trials]


@dataclass(frozen=True)
class Request:
    """Empty lists leave the choice to the preset. `given` has a user's estimators by name."""

    classifiers: list[str]
    given: dict[str, Any]
    methods: list[str]
    max_fits: int | None
    minutes: float
    cores: int | None
    seed: int

    def __post_init__(self) -> None:
        if not 0 < self.minutes < math.inf:
            raise SkewbenchError(f"--minutes cannot be {self.minutes:g}. Give a number above 0.")
        for flag, value, least in (
            ("max-fits", self.max_fits, 10),
            ("cores", self.cores, 1),
            ("seed", self.seed, 0),
        ):
            if value is not None and value < least:
                raise SkewbenchError(f"--{flag} cannot be {value}. Give {least} or more.")
        for name in self.methods:
            describe(name)

    def config(self, design: ComparisonPlan, metric: str, title: str) -> Config:
        preset, adjust = read_workflow_file("presets/compare.yaml"), []
        methods = self.methods or preset["methods"]
        if not self.methods:
            # A user who names classifiers asks about those alone.
            methods = [m for m in methods if not (self.classifiers and describe(m).own_model)]
            why = "The table is large for the time allowed; raise --minutes."
            slow = {"classifiers": _TUNED, "methods": ["class_weight", "rus"], "skip": why}
            adjust = [slow] if design.reduced else []
        given = {
            name: {"estimator": f"{GIVEN}.{type(e).__name__}"} for name, e in self.given.items()
        }
        raw = design.settings | {
            "preset": "compare",
            "seed": self.seed,
            "metrics": [metric],
            "classifiers": self.classifiers or preset["default_classifiers"],
            "methods": methods,
            "max_fits": self.max_fits,
            "adjust": adjust,
            "define": {
                "datasets": {DATASET: {"file": DATASET, "title": title}},
                "classifiers": given,
            },
        }
        return load_config(raw, Path.cwd())


def names_of(given: Any) -> list[str]:
    """From `a,b`, or a list of such."""
    entries = [given] if isinstance(given, str) else given or []
    return list(dict.fromkeys(name for entry in entries for name in listed(entry)))


def classifiers_of(given: Any) -> tuple[list[str], dict[str, Any]]:
    """Every name in order, and the estimators among them."""
    if not isinstance(given, Mapping):
        entries = given if isinstance(given, list | tuple) else [] if given is None else [given]
        given = {}
        for entry in entries:
            if isinstance(entry, str):
                given |= dict.fromkeys(names_of(entry))
            else:
                name = type(entry).__name__
                given[f"{name}_{len(given) + 1}" if name in given else name] = entry
    for name, entry in given.items():
        if entry is None and name not in CLASSIFIERS:
            raise unknown("classifier", name, CLASSIFIERS)
        ranks = hasattr(entry, "predict_proba") or hasattr(entry, "decision_function")
        if entry is not None and (
            isinstance(entry, type) or not ranks or not hasattr(entry, "get_params")
        ):
            raise SkewbenchError(
                f"{entry!r} is no scikit-learn classifier. Pass an instance that has "
                "`predict_proba` or `decision_function`."
            )
    return list(given), {name: entry for name, entry in given.items() if entry is not None}
