"""Gather the cells into the result files."""

import platform
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import cpu_count

from skewbench.experiment.cell import Cell
from skewbench.files import read_json
from skewbench.pipeline.about import without_folders
from skewbench.pipeline.hashing import PACKAGE, folder_hash
from skewbench.pipeline.paths import manifest, output, predictions, split_facts
from skewbench.pipeline.step import planned
from skewbench.results.curves import curves_of
from skewbench.results.merge import merge
from skewbench.results.provenance import edited_methods
from skewbench.results.stored import CELL_KEY, Results, as_table


def main(key: str, job: dict[str, Any]) -> None:
    """With the key `partial`, a job that left no output counts as failed."""
    spec = job["spec"]
    rows, traces = list(spec["rows"]), []
    for name in spec["run"]:
        path = Path(output("run", name))
        batch = _lost(name) if key == "partial" and not path.is_file() else read_json(path)
        rows += batch["rows"]
        traces += batch["traces"]
    selections = {name: Path(output("select", name)) for name in spec["select"]}
    details = {
        "selection": {
            n: without_folders(read_json(p)) for n, p in selections.items() if p.is_file()
        },
        "traces": _best_traces(traces),
        "curves": _curves(spec["run"]),
    }
    table = as_table(rows)
    results = Results(table, _provenance(spec, table), details)
    if spec["base"]:
        results = _on_base(results, Results.load(Path(spec["base"])))
    results.save(Path())


def _lost(name: str) -> dict[str, Any]:
    spec = planned("run", name)["spec"]
    cell, message = Cell(**spec["cell"]), "Its job, or one that it needs, was killed or failed."
    rows = [row for run in spec["runs"] for row in cell.blank_rows(run, "failed", message)]
    return {"rows": rows, "traces": []}


def _best_traces(traces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each cell's best run, for the figures."""
    best: dict[tuple[str, ...], dict[str, Any]] = {}
    for trace in sorted(traces, key=lambda trace: (-trace["score"], trace["run"])):
        best.setdefault(tuple(trace[name] for name in CELL_KEY), trace)
    return [best[cell] for cell in sorted(best)]


def _curves(jobs: list[str]) -> list[dict[str, Any]]:
    files: dict[str, list[Path]] = {}
    for name in jobs:
        if predictions(name).is_file() and Path(output("run", name)).is_file():
            files.setdefault(name.rpartition(".")[0], []).append(predictions(name))
    columns = ["metric", "run", "y", "score", "probability"]
    return [
        dict(zip(CELL_KEY, (*cell.split("/"), metric), strict=True)) | curves_of(table)
        for cell, paths in files.items()
        for metric, table in pd.concat(pd.read_parquet(p, columns=columns) for p in paths).groupby(
            "metric"
        )
    ]


def _provenance(spec: dict[str, Any], rows: pd.DataFrame) -> dict[str, Any]:
    about = spec["about"] | {
        "source_hash": folder_hash(PACKAGE),
        "machine": f"{platform.system()} {platform.machine()}, {cpu_count()} cores",
    }
    for name in spec["split"]:
        if split_facts(name).is_file():
            fetched = read_json(Path(manifest(name)))
            if "unavailable" in fetched:
                about["unavailable"][name] = fetched["unavailable"]
            else:
                about["datasets"][name] |= read_json(split_facts(name))
                about["datasets"][name]["checksums"] = fetched["checksums"]
    cells = {}
    for names, cell in rows.groupby(["dataset", "classifier", "method"], sort=False):
        failures = cell.message[cell.status.isin(["failed", "timeout"])]
        cells["/".join(names)] = about["cells"]["/".join(names)] | {
            "complete": bool(cell.status.isin(["ok", "not_applicable"]).all()),
            "metrics": sorted(set(cell.metric)),
            "failure": failures.iloc[0] if len(failures) else None,
        }
    ran = {key.rpartition("/")[2] for key in cells}
    methods = {name: m for name, m in about["methods"].items() if name in ran or not spec["base"]}
    return about | {"cells": cells, "methods": methods}


def _on_base(results: Results, base: Results) -> Results:
    """An edited method of the user's replaces its cells in the base."""
    renewed = edited_methods(results.provenance, base.provenance)
    methods = {
        name: method if method["entry"] else _inherited(method)
        for name, method in base.provenance["methods"].items()
        if name not in renewed
    }
    rows = base.rows[~base.rows.method.isin(renewed)]
    return merge(
        replace(base, rows=rows, provenance=base.provenance | {"methods": methods}), results
    )


def _inherited(method: dict[str, Any]) -> dict[str, Any]:
    """The base may come from another release, so our methods' source is kept, not compared."""
    rest = dict(method)
    sources = rest.get("base_sources", []) + ([rest.pop("source")] if "source" in rest else [])
    return rest | {"base_sources": list(dict.fromkeys(sources))}
