"""The plan: every job's inputs, settings and digest, as JSON values.

A job's `spec` decides its result and enters its digest. Its `context` does not.
"""

from pathlib import Path
from typing import Any

from skewbench.config.classifiers import CANDIDATES, COSTLY, SELECTED
from skewbench.config.entries import SCALING_KEYS, ClassifierEntry
from skewbench.config.load import Config
from skewbench.config.sources import Source
from skewbench.errors import SkewbenchError, unknown
from skewbench.experiment.cell import Cell
from skewbench.experiment.layout import lay_out, metrics_of
from skewbench.files import read_json, sha256
from skewbench.methods.registry import describe
from skewbench.pipeline.about import describe_run, method_hash
from skewbench.pipeline.availability import allow_large, unavailable
from skewbench.pipeline.hashing import PACKAGE, class_hash, digest, folder_hash, source_hash
from skewbench.pipeline.paths import RESULT_FILES, failure_count, manifest, output
from skewbench.results.provenance import (
    check_compatible,
    edited_methods,
    package_versions,
    read_provenance,
)

RUNS_PER_JOB = 5
Job = dict[str, Any]


class Planner:
    def __init__(self, config: Config) -> None:
        self.config, self.settings = config, config.settings
        self.jobs: dict[str, dict[str, Job]] = {}
        self._versions = package_versions()

    def plan(self) -> dict[str, Any]:
        layout = lay_out(self.config)
        about = describe_run(self.config, layout)
        reused = self._reused(about, layout.cells)
        cells = {key: cell for key, cell in layout.cells.items() if key not in reused}
        missing = unavailable(self.config, list(dict.fromkeys(c.dataset for c in cells.values())))
        for key, cell in cells.items():
            if cell.dataset not in missing:
                self._add_cell(key, cell, layout.budgets[key]["runs"])
        lacking = [
            row
            for cell in cells.values()
            if cell.dataset in missing
            for row in cell.blank_rows(0, "unavailable", missing[cell.dataset])
        ]
        self._add_summaries(about | {"unavailable": missing}, lacking)
        rules = [str(path) for path in self.settings.rules]
        return {"jobs": self.jobs, "rules": rules}

    def _reused(self, about: dict[str, Any], cells: dict[str, Cell]) -> set[str]:
        base, focus, methods = self.settings.base, self.settings.focus, dict(about["methods"])
        reused = set()
        if base is not None:
            earlier = read_provenance(base)
            # A user's edited method runs again. Ours stay as they were when the base was made.
            edited = edited_methods(about, earlier)
            check_compatible(earlier, about | {"methods": {}})
            reused = {
                key
                for key, cell in cells.items()
                if (before := earlier["cells"].get(key, {})).get("complete")
                and set(cell.metrics) <= set(before["metrics"])
                and cell.method not in edited
            }
            methods |= earlier["methods"]
        if focus is not None and focus not in methods:
            raise unknown("method in `focus`", focus, methods)
        return reused

    def _add(
        self, step: str, key: str, inputs: list[str], spec: Any, source: Any = "", **context: Any
    ) -> str:
        """Add a job and return its output. Each recorded failure changes the digest, to retry."""
        failures = failure_count(self.config.outdir, step, key)
        code = source_hash(f"skewbench.pipeline.steps.{step}")
        self.jobs.setdefault(step, {})[key] = {
            "inputs": inputs,
            "spec": spec,
            "context": context,
            "digest": digest([spec, code, source, self._versions, failures]),
        }
        return output(step, key)

    def _add_dataset(self, name: str) -> str:
        if name in self.jobs.get("split", {}):
            return output("split", name)
        settings, entry = self.settings, self.config.datasets[name]
        described = {"title", "credit", "family"}
        source = entry.model_dump(mode="json", include=set(Source.model_fields) - described)
        # Snakemake reads braces in an input as a wildcard, so the digest watches such a file.
        local = {self._relative(path): path for path in entry.local_files()}
        files = [text for text in local if "{" not in text]
        watched = [p.stat() for text, p in local.items() if text not in files and p.exists()]
        stamps = "".join(f" {stat.st_size} {stat.st_mtime_ns}" for stat in watched)
        fetched = self._add(
            *("fetch", name, files, source),
            source_hash("skewbench.pipeline.steps.prepare") + stamps,
            mirror=settings.mirror and str(settings.mirror),
            allow_large=allow_large(self.config, name),
            required=name in self.config.required,
        )
        minutes = 24 * 60 if entry.has_images else 60
        prepared = self._add("prepare", name, [fetched, *files], source, minutes=minutes)
        held_out = settings.protocol == "heldout"
        spec = settings.model_dump(include={"protocol", "seed", *(("folds", "repeats") * held_out)})
        spec |= entry.model_dump(mode="json", include=set(SCALING_KEYS))
        splits = self._add("split", name, [prepared], spec)
        if not held_out and settings.show_selection and not entry.generator:
            self._add_selection(name, SELECTED, None)
        return splits

    def _add_selection(self, dataset: str, name: str, entry: ClassifierEntry | None) -> str:
        settings = self.settings
        candidates = CANDIDATES if entry is None else {name: entry}
        limits = {
            other: settings.costly_selection_rows if other in COSTLY else settings.selection_rows
            for other in (CANDIDATES if entry is None else ())
        }
        spec = {
            "candidates": {other: e.model_dump() for other, e in candidates.items()},
            "limits": limits,
            "metric": metrics_of(self.config, dataset)[0],
            "seed": settings.seed,
        }
        source = [class_hash(str(e.estimator)) for e in candidates.values()]
        inputs = [output("split", dataset)]
        return self._add("select", f"{dataset}/{name}", inputs, spec, source, **self._limits(5))

    def _add_cell(self, key: str, cell: Cell, runs: int) -> None:
        entry = cell.classifier_entry
        inputs = [self._add_dataset(cell.dataset)]
        if entry is None or entry.grid:
            inputs.append(self._add_selection(cell.dataset, cell.classifier, entry))
        estimator = str(entry.estimator) if entry else ""
        source = [method_hash(cell.method, cell.method_entry), estimator and class_hash(estimator)]
        info = describe(cell.method, cell.method_entry)
        preload = [info.module]
        if info.uses_torch or "TwoLayerHead" in estimator:
            preload += ["torch", "torch._dynamo"]  # torch's optimisers import the latter
        untitled = {"classifier_entry": {"title"}, "method_entry": {"title"}}
        for first in range(0, runs, RUNS_PER_JOB):
            batch = list(range(first, min(runs, first + RUNS_PER_JOB)))
            spec = {"cell": cell.model_dump(mode="json", exclude=untitled), "runs": batch}
            context = self._limits(len(batch)) | {"preload": preload}
            self._add("run", f"{key}.{first // RUNS_PER_JOB}", inputs, spec, source, **context)

    def _add_summaries(self, about: dict[str, Any], lacking: list[dict[str, Any]]) -> None:
        made = {step: list(self.jobs.get(step, {})) for step in ("split", "select", "run")}
        inputs = [output(step, key) for step, keys in made.items() for key in keys]
        inputs += [manifest(name) for name in made["split"]]
        base = self.settings.base
        spec = {"about": about, "rows": lacking, **made, "base": base and str(base)}
        earlier = base and [sha256(base / "results.csv"), read_json(base / "provenance.json")]
        self._add("aggregate", "all", inputs, spec, earlier)
        read = list(RESULT_FILES)
        if self.settings.preset == "compare":
            read.append(self._add_advice(made["run"]))
        self._add("report", "all", read, {}, folder_hash(PACKAGE / "report"))

    def _add_advice(self, runs: list[str]) -> str:
        settings, (name, *others) = self.settings, self.config.datasets
        several = others or len(metrics_of(self.config, name)) > 1
        if several or settings.protocol != "heldout" or settings.base or not runs:
            raise SkewbenchError(
                "The preset `compare` takes one available data set, one metric, the held-out "
                "protocol and no `base`. For anything else use preset=suite."
            )
        inputs = [output("prepare", name), output("split", name), *RESULT_FILES]
        return self._add("advise", "all", inputs, {"dataset": name, "run": runs}, **self._limits(2))

    def _limits(self, runs: int) -> dict[str, Any]:
        limit = self.settings.timeout_minutes
        return {
            "seconds": 60 * limit,
            "memory_gb": self.settings.memory_gb,
            "minutes": round(runs * limit) + 5,
        }

    def _relative(self, path: Path) -> str:
        """Snakemake matches a user's rule by the text of its output, relative to outdir."""
        outdir = self.config.outdir
        return str(path.relative_to(outdir) if path.is_relative_to(outdir) else path)
