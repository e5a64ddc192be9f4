"""The config as the rules look it up: by data set, classifier, method and batch."""

import os
from functools import cached_property
from pathlib import Path

from skewbench.bench.config import Config
from skewbench.bench.layout import classifiers_of, lay_out, metrics_of
from skewbench.bench.pipeline import code
from skewbench.bench.pipeline.about import describe_run, reused_cells
from skewbench.bench.pipeline.availability import access, unavailable
from skewbench.bench.pipeline.reruns import plain
from skewbench.bench.pipeline.settings import About, Limits, Selection, Splitting
from skewbench.config.entries import SCALING_KEYS, ClassifierEntry, DatasetEntry
from skewbench.config.sources import Source
from skewbench.errors import SkewbenchError, unknown
from skewbench.evaluate.classifiers import CANDIDATES, COSTLY, OWN, SELECTED
from skewbench.evaluate.provenance import STORED_FILES
from skewbench.evaluate.spec import RunSpec
from skewbench.files import digest, sha256

Wildcards = dict[str, str]


class Benchmark:
    """Settings come back as JSON, which Snakemake compares with those of a job's last run."""

    def __init__(self, config: Config) -> None:
        self.config, self.settings = config, config.settings
        self.layout = lay_out(config)
        self.out = plain(config.outdir)
        base = self.settings.base
        self.base_files = [plain(base / name) for name in STORED_FILES] if base else []
        seconds = 60 * self.settings.timeout_minutes
        self.limits = Limits(seconds=seconds, memory_gb=self.settings.memory_gb).model_dump_json()
        self._codes: dict[tuple[str, ...], str] = {}

    def local_files(self, dataset: str) -> list[Path]:
        self._entry(dataset)
        return [plain(path) for path in self.config.inputs[dataset]]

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
        folds = {"folds": self.settings.folds_of(dataset), "repeats": self.settings.repeats}
        return Splitting(
            dataset=dataset,
            **self.settings.model_dump(include={"protocol", "seed"}),
            **(folds if self.settings.protocol == "heldout" else {}),
            **self._entry(dataset).model_dump(include=set(SCALING_KEYS)),
        ).model_dump_json()

    def needs_selection(self, dataset: str, classifier: str) -> bool:
        entry = self._classifier(dataset, classifier)
        return bool(entry.grid) if entry else classifier == SELECTED

    def selection(self, dataset: str, classifier: str) -> str:
        settings, entry = self.settings, self._classifier(dataset, classifier)
        rows = {
            name: settings.costly_selection_rows if name in COSTLY else settings.selection_rows
            for name in CANDIDATES
        }
        return Selection(
            dataset=dataset,
            candidates={classifier: entry} if entry else CANDIDATES,
            rows={} if entry else rows,
            metric=metrics_of(self.config, dataset)[0],
            seed=settings.seed,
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

    def code(self, *names: str) -> str:
        """A digest of our code and the user's behind a data set, classifier and, if given, method.

        It covers the earlier jobs' settings too, so that a cell's file tells whether it is current.
        """
        if names not in self._codes:
            dataset, classifier, *method = names
            entries = (
                self._classifier(dataset, classifier),
                *(self._cell(*names).method_entry for _ in method),
            )
            earlier = [self.source(dataset), self.splitting(dataset)]
            if self.needs_selection(dataset, classifier):
                earlier.append(self.selection(dataset, classifier))
            own = [code.of_entry(entry) for entry in entries if entry]
            self._codes[names] = digest(code.of_scores(), own, earlier)[:16]
        return self._codes[names]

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
        provenance = self._provenance | {"unavailable": self._unavailable}
        if self.base_files:
            provenance["base"] = digest([sha256(path) for path in self.base_files])[:16]
        only = list(self.config.datasets) if "datasets" in self.config.named else None
        return About(provenance=provenance, rows=rows, only=only).model_dump_json()

    def check(self) -> None:
        """Raise what would otherwise come up only while Snakemake builds its graph."""
        settings = self.settings
        for job in self.jobs:
            self.code(job["dataset"], job["classifier"], job["method"])
        if settings.preset == "compare" and (
            len({(c.dataset, metric) for c in self._wanted for metric in c.metrics}) != 1
            or settings.protocol != "heldout"
            or settings.base
            or not self.jobs
        ):
            raise SkewbenchError(
                "The preset `compare` takes one available data set, one metric, the held-out "
                "protocol and no `base`. For anything else use preset=suite."
            )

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
        entries = dict.fromkeys((SELECTED, OWN)) | classifiers_of(self.config, dataset)
        if classifier not in entries:
            raise _outside(f"{classifier} on {dataset}", "`classifiers`")
        return entries[classifier]

    def _cell(self, *names: str) -> RunSpec:
        if (key := "/".join(names)) not in self.layout.cells:
            raise _outside(f"the cell {key}", "`datasets`, `classifiers` and `methods`")
        return self.layout.cells[key]


def _outside(what: str, keys: str) -> SkewbenchError:
    return SkewbenchError(f"The config does not ask for {what}. Name it in {keys}.")
