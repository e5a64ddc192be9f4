"""The steps that end a run: gather the results, publish them with their report, and advise."""

import json
import os
import shutil
import subprocess
from contextlib import nullcontext
from dataclasses import replace
from importlib.metadata import distributions
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from skewbench.bench.curves import curves_of
from skewbench.bench.merge import merge, restricted
from skewbench.bench.pipeline.benchmark import without_folders
from skewbench.bench.pipeline.hooks import LAUNCHER, RUNNING, require_no_model
from skewbench.bench.pipeline.settings import About, Advice, as_keys
from skewbench.bench.report.build import report_files, stored_leaderboard
from skewbench.config.catalogue import workflow_root
from skewbench.errors import SkewbenchError
from skewbench.evaluate.provenance import (
    STORED_FILES,
    describe_outcomes,
    describe_software,
    edited_methods,
)
from skewbench.evaluate.results import CELL_KEY, Results, as_table, read_predictions
from skewbench.files import read_json, write_json, write_text
from skewbench.folder import OutputFolder


def aggregate(
    about: About,
    splits: list[Path],
    selections: list[Path],
    cells: list[Path],
    predictions: list[Path],
    base: list[Path],
    gathered: list[Path],
) -> None:
    """Gather the cells into the result files, which `report` then publishes."""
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
    provenance = _completed_provenance(about.provenance, facts, rows, has_base=bool(base))
    for batch in batches:
        if batch["packages"] != provenance["packages"]:
            provenance["methods"][batch["rows"][0]["method"]]["packages"] = batch["packages"]
    results = Results(rows, provenance, details)
    if base:
        earlier = Results.read(*base)
        results = _on_base(results, restricted(earlier, about.only) if about.only else earlier)
    files = results.files()
    for path in gathered:
        write_text(path, files[path.name].decode())


def report(gathered: list[Path], out: Path, preview: Path, receipt: Path) -> None:
    """Draw the report, and publish it with its results: all of that, or nothing.

    `preview` is a copy of the page. Beside it go the other copies that `snakemake --report` shows.
    """
    paths = {path.name: path for path in gathered}
    results = Results.read(*(paths[name] for name in STORED_FILES))
    drawn = report_files(results, stored_leaderboard(results, out))
    for kind in ("tables", "figures"):
        (preview.parent / kind).mkdir(parents=True, exist_ok=True)
    for name, content in drawn.items():
        if name.endswith((".html", ".csv", ".png")):
            (preview.parent / name).write_bytes(content)
    folder = OutputFolder(out)
    # Snakemake runs no hooks for a module, and then nobody holds the lock yet.
    is_locked = os.environ.get(RUNNING) == str(out.resolve())
    with nullcontext() if is_locked else folder.locked():
        require_no_model(out)
        folder.publish({name: path.read_bytes() for name, path in paths.items()} | drawn)
    write_json(receipt, folder.written())


def advise(advice: Advice, out: Path, receipt: Path) -> None:
    """Call `skewbench compare`, which looks after its own folder."""
    command = [os.environ[LAUNCHER], "-P", "-m", "skewbench", "compare", f"--out={out}"]
    done = subprocess.run([*command, *advice.arguments], stderr=subprocess.PIPE, text=True)
    print(done.stderr, end="")
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"It ended with code {done.returncode}."]
        raise SkewbenchError(f"`skewbench compare` failed. {lines[-1].removeprefix('Error: ')}")
    write_json(receipt, OutputFolder(out).written())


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


def _completed_provenance(
    planned: dict[str, Any], datasets: dict[str, Any], rows: pd.DataFrame, has_base: bool
) -> dict[str, Any]:
    about: dict[str, Any] = planned | describe_software() | {"commit": _commit()}
    for name, facts in datasets.items():
        if "unavailable" in facts:
            about["unavailable"][name] = facts["unavailable"]
        else:
            about["datasets"][name] |= facts | {"notes": list(map(as_keys, facts["notes"]))}
    cells = describe_outcomes(rows, about["cells"])
    ran = {key.rpartition("/")[2] for key in cells}
    methods = {name: m for name, m in about["methods"].items() if name in ran or not has_base}
    return about | {"cells": cells, "methods": methods}


def _commit() -> str:
    """The commit of a checkout, marked if files have changed since, or of an install from git."""
    root = workflow_root()
    if (root / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    records = (found.read_text("direct_url.json") for found in distributions(name="skewbench"))
    origin = json.loads(next(filter(None, records), "{}"))
    return origin.get("vcs_info", {}).get("commit_id", "")[:12]
