"""From the flags of `compare` to the workflow's config."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skewbench.advice.design import LEAST_SEARCH_FITS, Design, search_seconds, seconds_per_fit
from skewbench.advice.recipe import UNSTORABLE
from skewbench.config.catalogue import read_workflow_file
from skewbench.config.classifiers import CLASSIFIERS
from skewbench.config.tables import TableOptions
from skewbench.errors import SkewbenchError, unknown
from skewbench.files import sha256
from skewbench.methods.registry import describe
from skewbench.metrics import get_metric
from skewbench.results.stored import Results

DATASET = "table"
Config = dict[str, Any]
_LEAST_SECONDS = 1.0


@dataclass(frozen=True)
class Request:
    """An empty list leaves the choice to the preset. Methods that were named are never left out."""

    file: Path
    reading: TableOptions
    metric: str
    classifiers: list[str]
    methods: list[str]
    max_fits: int | None
    minutes: float
    cores: int | None
    seed: int

    def __post_init__(self) -> None:
        get_metric(self.metric)
        for name in self.classifiers:
            if name not in CLASSIFIERS:
                raise unknown("classifier", name, CLASSIFIERS)
        for name in self.methods:
            describe(name)
        if self.methods and set(self.methods) <= set(UNSTORABLE):
            raise SkewbenchError(
                f"A model of {' or '.join(self.methods)} cannot be stored. Add org to --methods."
            )

    def config(self, design: Design) -> Config:
        preset = read_workflow_file("presets/compare.yaml")
        entry = self.reading.model_dump(exclude_defaults=True) | {
            "file": str(self.file.resolve()),
            "title": self.file.name,
            "note": " ".join(design.notes) or None,
            "sha256": sha256(self.file),
        }
        skipped = {
            "methods": ["smote"],
            "skip": "Too costly on so many rows; name it in --methods.",
        }
        return design.settings | {
            "preset": "compare",
            "outdir": ".",
            "seed": self.seed,
            "metrics": [self.metric],
            "classifiers": self.classifiers or preset["default_classifiers"],
            "methods": self.methods or preset["methods"],
            "max_fits": self.max_fits or preset["max_fits"],
            "adjust": [skipped] if design.is_huge and not self.methods else [],
            "define": {"datasets": {DATASET: entry}},
        }

    def search_limits(
        self, config: Config, cheap: Results | None, left: float, cores: int
    ) -> list[Config]:
        """Share the seconds that are `left` among the searches, as entries of `adjust`."""
        searches = [name for name in config["methods"] if describe(name).search]
        costs = {} if cheap is None else seconds_per_fit(cheap.rows)
        costs = {name: costs.get(name, 0.0) for name in config["classifiers"]}
        least = 0 if self.methods else min(LEAST_SEARCH_FITS, config["max_fits"])
        allowed = search_seconds(costs, len(searches), config["folds"], left, cores, least)
        limits = []
        for name, fit in costs.items():
            limit: Config = {"classifiers": [name], "methods": searches}
            if name in allowed or self.methods:
                limit["max_seconds"] = round(max(allowed.get(name, 0), _LEAST_SECONDS), 1)
            else:
                limit["skip"] = (
                    f"No time was left for searches of {least} fits, at {fit:.2g} seconds a fit. "
                    "Raise --minutes."
                )
            limits.append(limit)
        return limits
