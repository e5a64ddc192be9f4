"""The config as the rules look it up: by data set, classifier, method and batch."""

import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from skewbench.bench.config import Config, halves
from skewbench.bench.layout import Layout, dataset_classifiers, dataset_metrics, lay_out
from skewbench.bench.pipeline.availability import access, unavailable
from skewbench.bench.pipeline.reruns import (
    entry_digest,
    entry_digests,
    source_digests,
    stage_digest,
    without_wildcards,
)
from skewbench.bench.pipeline.settings import About, Advice, Limits, Selection, Splitting, as_flags
from skewbench.bench.settings import LEADERBOARD, Settings
from skewbench.config.entries import ENCODING_KEYS, ClassifierEntry, DatasetEntry, Importable
from skewbench.config.sources import Source
from skewbench.config.tables import TableOptions
from skewbench.errors import SkewbenchError, unknown
from skewbench.evaluate.classifiers import CANDIDATES, CLASSIFIERS, COSTLY, OWN, SELECTED, completed
from skewbench.evaluate.methods.registry import describe
from skewbench.evaluate.provenance import (
    STORED_FILES,
    check_compatible,
    describe_budget,
    describe_classifier,
    describe_method,
    edited_methods,
    package_versions,
    read_provenance,
)
from skewbench.evaluate.spec import NO_HISTORY, RunSpec
from skewbench.files import digest, sha256

Wildcards = dict[str, str]

# The settings that provenance.json leaves out, since they concern only this machine.
_LOCAL = {
    "outdir",
    "mirror",
    "rules",
    "base",
    "timeout_minutes",
    "memory_gb",
    "batch_size",
    "worker",
}
_BUILT_IN = {entry.estimator for entry in CLASSIFIERS.values()}


class Benchmark:
    """Settings come back as JSON, which Snakemake compares with those of a job's last run."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.settings = config.settings
        self.layout = lay_out(config)
        self.out = without_wildcards(config.outdir)
        base = self.settings.base
        self.base_files = [without_wildcards(base / name) for name in STORED_FILES] if base else []
        seconds = 60 * self.settings.timeout_minutes
        self.limits = Limits(seconds=seconds, memory_gb=self.settings.memory_gb).model_dump_json()

    def local_files(self, dataset: str) -> list[Path]:
        self._entry(dataset)
        return [without_wildcards(path) for path in self.config.inputs[dataset]]

    def source(self, dataset: str) -> str:
        keys = set(Source.model_fields) - {"title", "credit", "family"}
        return self._entry(dataset).model_dump_json(include=keys, exclude_defaults=True)

    def access(self, dataset: str) -> str:
        return access(self.config, dataset).model_dump_json()

    def origin(self, dataset: str) -> str:
        """The places that decide which data is found, where no checksum does."""
        entry = self._entry(dataset)
        if entry.has_images:
            return f"{self.settings.mirror} {os.environ.get('SKEWBENCH_BACKBONE')}"
        unpinned = (entry.url or entry.kaggle) and not (entry.sha256 or entry.file)
        return str(self.settings.mirror) if unpinned else ""

    def splitting(self, dataset: str) -> str:
        folds = {"folds": self.settings.dataset_folds(dataset), "repeats": self.settings.repeats}
        folds |= self.settings.model_dump(include={"train_rows"})
        return Splitting(
            dataset=dataset,
            **self.settings.model_dump(include={"protocol", "seed"}),
            **(folds if self.settings.protocol == "heldout" else {}),
            **self._entry(dataset).model_dump(include=set(ENCODING_KEYS)),
        ).model_dump_json()

    def needs_selection(self, dataset: str, classifier: str) -> bool:
        entry = self._classifier(dataset, classifier)
        return bool(entry.grid) if entry else classifier.removesuffix(NO_HISTORY) == SELECTED

    def selection(self, dataset: str, classifier: str) -> str:
        settings = self.settings
        entry = self._classifier(dataset, classifier)
        rows = {
            name: settings.costly_selection_rows if name in COSTLY else settings.selection_rows
            for name in CANDIDATES
        }
        return Selection(
            dataset=dataset,
            candidates={classifier: entry} if entry else CANDIDATES,
            rows={} if entry else rows,
            metric=dataset_metrics(self.config, dataset)[0],
            seed=settings.seed,
            history=not classifier.endswith(NO_HISTORY),
        ).model_dump_json()

    def cell(self, dataset: str, classifier: str, method: str) -> str:
        return self._cell(dataset, classifier, method).job_json()

    def batches(self, dataset: str, classifier: str, method: str) -> dict[str, list[int]]:
        runs = range(self._cell(dataset, classifier, method).budget.runs)
        size = self.settings.batch_size
        return {str(first // size): list(runs[first : first + size]) for first in runs[::size]}

    def runs(self, dataset: str, classifier: str, method: str, batch: str) -> list[int]:
        batches = self.batches(dataset, classifier, method)
        if batch not in batches:
            raise unknown("batch", batch, batches)
        return batches[batch]

    def code(self, dataset: str, classifier: str, method: str | None = None) -> str:
        """A digest of our code and the user's behind a classifier and, if given, a method."""
        entries: list[Importable | None] = [self._classifier(dataset, classifier)]
        if method:
            entries.append(self._cell(dataset, classifier, method).method_entry)
        own = [entry_digest(entry) for entry in entries if entry]
        return digest(stage_digest("scores"), own)[:16]

    def advice(self, dataset: str) -> str:
        """The arguments of `skewbench compare` for this table and the run's built-in pairs."""
        settings = self.settings
        entry = self._entry(dataset)
        classifiers = [
            name
            for name, classifier in dataset_classifiers(self.config, dataset).items()
            if name in CLASSIFIERS and classifier == completed(name, ClassifierEntry())
        ]
        options = {
            "classifier": classifiers,
            "methods": [name for name in settings.methods if name not in settings.define.methods],
            "metric": dataset_metrics(self.config, dataset)[0],
            "seed": settings.seed,
            "max_fits": settings.max_fits,
            "minutes": settings.timeout_minutes,
            "cores": 1,
        }
        options |= entry.model_dump(include=set(TableOptions.model_fields), exclude_defaults=True)
        if not str(options["metric"]).startswith("amount_saved"):
            options.pop("amount", None)  # the command would take it for a second goal
        return Advice(arguments=[str(entry.file), *as_flags(options)]).model_dump_json()

    def advice_folder(self, dataset: str) -> Path:
        return self.out / "advice" / (dataset if len(self.own_tables) > 1 else "")

    @property
    def leaderboard_config(self) -> dict[str, Any]:
        shared = self.settings.model_dump(include={"seed", "timeout_minutes", "memory_gb"})
        return shared | {"preset": "bundled", "outdir": str(self.out / LEADERBOARD)}

    def minutes(self, runs: int) -> int:
        return round(runs * self.settings.timeout_minutes) + 5

    @cached_property
    def datasets(self) -> list[str]:
        """Those that can be had, and have cells that the base lacks."""
        return [name for name in self._wanted_datasets if name not in self._unavailable]

    @cached_property
    def jobs(self) -> list[Wildcards]:
        return [
            {"dataset": c.dataset, "classifier": c.classifier, "method": c.method, "batch": batch}
            for c in self._wanted
            if c.dataset not in self._unavailable
            for batch in self.batches(c.dataset, c.classifier, c.method)
        ]

    @cached_property
    def selections(self) -> list[Wildcards]:
        pairs = [(job["dataset"], job["classifier"]) for job in self.jobs]
        if self.settings.protocol == "paper" and self.settings.show_selection:
            pairs += [(name, SELECTED) for name in self.datasets if not self._entry(name).generator]
        needed = (pair for pair in dict.fromkeys(pairs) if self.needs_selection(*pair))
        return [{"dataset": dataset, "classifier": classifier} for dataset, classifier in needed]

    @cached_property
    def about(self) -> str:
        rows = [
            row
            for cell in self._wanted
            if cell.dataset in self._unavailable
            for row in cell.blank_rows(0, "unavailable", self._unavailable[cell.dataset])
        ]
        provenance = _to_merge(self._provenance, self.layout, self._wanted)
        provenance |= {"unavailable": self._unavailable}
        if self.base_files:
            provenance["base"] = digest([sha256(path) for path in self.base_files])[:16]
        only = list(self.config.datasets) if "datasets" in self.config.named else None
        return About(provenance=provenance, rows=rows, only=only).model_dump_json()

    @cached_property
    def plan_digest(self) -> str:
        """Of `about`, less the checksums of the user's files, which a mere comment changes."""
        about = json.loads(self.about)
        for section in ("methods", "classifiers"):
            for record in about["provenance"][section].values():
                record.pop("source", None)
        return digest(about)[:16]

    @cached_property
    def own_tables(self) -> list[str]:
        """The data sets that get advice: under the preset `compare`, the user's own files."""
        return [
            name
            for name, entry in self.config.datasets.items()
            if self.settings.preset == "compare"
            and name in self.settings.define.datasets
            and entry.file
            and entry.format == "table"
            and not entry.preparation
        ]

    @cached_property
    def _provenance(self) -> dict[str, object]:
        return describe_run(self.config, self.layout)

    @cached_property
    def _wanted(self) -> list[RunSpec]:
        reused = reused_cells(self.settings, self._provenance, self.layout)
        return [cell for key, cell in self.layout.cells.items() if key not in reused]

    @cached_property
    def _wanted_datasets(self) -> list[str]:
        return list(dict.fromkeys(cell.dataset for cell in self._wanted))

    @cached_property
    def _unavailable(self) -> dict[str, str]:
        return unavailable(self.config, self._wanted_datasets)

    def _entry(self, dataset: str) -> DatasetEntry:
        if dataset not in self.config.datasets:
            raise _outside(f"the data set {dataset}", "`datasets`")
        return self.config.datasets[dataset]

    def _classifier(self, dataset: str, classifier: str) -> ClassifierEntry | None:
        self._entry(dataset)
        classifier = classifier.removesuffix(NO_HISTORY)
        entries = dict.fromkeys((SELECTED, OWN)) | dataset_classifiers(self.config, dataset)
        if classifier not in entries:
            raise _outside(f"{classifier} on {dataset}", "`classifiers`")
        return entries[classifier]

    def _cell(self, *names: str) -> RunSpec:
        if (key := "/".join(names)) not in self.layout.cells:
            raise _outside(f"the cell {key}", "`datasets`, `classifiers` and `methods`")
        return self.layout.cells[key]


def _outside(what: str, keys: str) -> SkewbenchError:
    return SkewbenchError(f"The config does not ask for {what}. Name it in {keys}.")


def describe_run(config: Config, layout: Layout) -> dict[str, Any]:
    """What the config alone decides of provenance.json."""
    settings = config.settings
    half_of = halves()
    classifiers = {}
    for cell in layout.cells.values():
        entry = cell.classifier_entry
        is_users = entry and entry.estimator not in _BUILT_IN
        source = entry_digests(entry) if entry and is_users else {}
        classifiers[f"{cell.dataset}/{cell.classifier}"] = describe_classifier(cell) | source
    methods = {}
    for name in settings.methods:
        own = settings.define.methods.get(name)
        methods[name] = describe_method(describe(name, own)) | {"entry": own and own.model_dump()}
        methods[name] |= entry_digests(own) if own else {"source": stage_digest("scores")}
    about = {
        "packages": package_versions(),
        "source_hash": source_digests()["results"],
        "config": settings.model_dump(mode="json", exclude=_LOCAL),
        "datasets": {
            name: entry.model_dump(mode="json", include={"credit", *ENCODING_KEYS})
            | entry.model_dump(
                include={"entity", "label_delay", "generator"}, exclude_defaults=True
            )
            | {"title": entry.title or name, "family": entry.family or name}
            | {"half": half_of.get(entry.family or "")}
            for name, entry in config.datasets.items()
        },
        "classifiers": classifiers,
        "methods": methods,
        "cells": {key: describe_budget(cell) for key, cell in layout.cells.items()},
        "left_out": layout.left_out,
    }
    return without_folders(about)


def reused_cells(settings: Settings, about: dict[str, Any], layout: Layout) -> set[str]:
    """A user's edited method runs again. Ours stay as they were when the base was made."""
    methods = dict(about["methods"])
    reused = set()
    if settings.base is not None:
        earlier = read_provenance(settings.base)
        edited = edited_methods(about, earlier)
        reused = {
            key
            for key, cell in layout.cells.items()
            if (before := earlier["cells"].get(key, {})).get("complete")
            and set(cell.metrics) <= set(before["metrics"])
            and cell.method not in edited
        }
        wanted = [cell for key, cell in layout.cells.items() if key not in reused]
        check_compatible(earlier, _to_merge(about, layout, wanted) | {"methods": {}})
        methods |= earlier["methods"]
    if settings.focus is not None and settings.focus not in methods:
        raise unknown("method in `focus`", settings.focus, methods)
    return reused


def _to_merge(about: dict[str, Any], layout: Layout, wanted: list[RunSpec]) -> dict[str, Any]:
    """A built-in classifier that is not fitted again stays as the base describes it."""
    built_in = {
        f"{cell.dataset}/{cell.classifier}"
        for cell in layout.cells.values()
        if cell.classifier_entry and cell.classifier_entry == CLASSIFIERS.get(cell.classifier)
    }
    idle = built_in - {f"{cell.dataset}/{cell.classifier}" for cell in wanted}
    kept = {key: record for key, record in about["classifiers"].items() if key not in idle}
    return about | {"classifiers": kept}


def without_folders(value: Any) -> Any:
    """Results get shared, so they name files but not where they lay."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_folders(item) for item in value]
    return re.sub(r"^/.*/(?=.)", "", value) if isinstance(value, str) else value
