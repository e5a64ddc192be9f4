"""Gather the cells into the result files."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from skewbench.bench.curves import curves_of
from skewbench.bench.merge import merge, restricted
from skewbench.bench.pipeline.about import completed_provenance, without_folders
from skewbench.bench.pipeline.settings import About
from skewbench.evaluate.provenance import edited_methods
from skewbench.evaluate.results import CELL_KEY, Results, as_table, read_predictions
from skewbench.files import read_json, write_text


def aggregate(
    about: About,
    splits: list[Path],
    selections: list[Path],
    cells: list[Path],
    predictions: list[Path],
    base: list[Path],
    results: Path,
    summary: Path,
    provenance: Path,
    details: Path,
) -> None:
    gathered = gather(about, splits, selections, cells, predictions, base)
    files = gathered.files()
    for path in (results, summary, provenance, details):
        write_text(path, files[path.name].decode())


def gather(
    about: About,
    splits: list[Path],
    selections: list[Path],
    cells: list[Path],
    predictions: list[Path],
    base: list[Path],
) -> Results:
    batches = [read_json(path) for path in cells]
    rows = as_table([*about.rows, *(row for batch in batches for row in batch["rows"])])
    tables = {f"{path.parent.name}/{path.stem}": read_json(path) for path in selections}
    held_out = about.provenance["config"]["protocol"] == "heldout"
    details = {
        "selection": {
            name: {"metric": table["metric"], "splits": without_folders(table["splits"])}
            for name, table in tables.items()
        },
        "traces": _best_traces([trace for batch in batches for trace in batch["traces"]]),
        "curves": _curves(predictions) if held_out else [],
    }
    facts = {folder.parent.name: read_json(folder / "about.json") for folder in splits}
    results = Results(
        rows, completed_provenance(about.provenance, facts, rows, bool(base)), details
    )
    if not base:
        return results
    earlier = Results.read(*base)
    return _on_base(results, restricted(earlier, about.only) if about.only else earlier)


def _best_traces(traces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each cell's best run, for the figures."""
    best: dict[tuple[str, ...], dict[str, Any]] = {}
    for trace in sorted(traces, key=lambda trace: (-trace["score"], trace["run"])):
        best.setdefault(tuple(trace[name] for name in CELL_KEY), trace)
    return [best[cell] for cell in sorted(best)]


def _curves(predictions: list[Path]) -> list[dict[str, Any]]:
    columns = ["metric", "run", "y", "score", "probability"]
    return [
        dict(zip(CELL_KEY, (*cell.parts[-3:], metric), strict=True)) | curves_of(table)
        for cell, paths in groupby(predictions, lambda path: path.parent)
        for metric, table in read_predictions(paths, columns).groupby("metric")
        if "score_0" not in table  # many classes have no one curve
    ]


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
