"""Run a batch of one cell's runs or folds."""

from pathlib import Path
from typing import Any

import pandas as pd

from skewbench.experiment.cell import Cell
from skewbench.experiment.isolation import Lost, isolated
from skewbench.experiment.records import Outcome
from skewbench.experiment.run import run_once
from skewbench.experiment.split import Split
from skewbench.files import atomic, read_json, write_json
from skewbench.pipeline.paths import note_failure, output, predictions, split_file
from skewbench.pipeline.steps.gate import why_unavailable


def main(key: str, job: dict[str, Any]) -> None:
    cell, runs = Cell(**job["spec"]["cell"]), job["spec"]["runs"]
    if reason := why_unavailable(key):
        outcomes = [Outcome(cell.blank_rows(run, "unavailable", reason)) for run in runs]
    else:
        outcomes = _run(cell, runs, job)
    rows = [row for outcome in outcomes for row in outcome.rows]
    if any(row["status"] in ("failed", "timeout") for row in rows):
        note_failure("run", key)
    predictions(key).unlink(missing_ok=True)
    if tables := [pd.DataFrame(cell.names() | table) for o in outcomes for table in o.predictions]:
        with atomic(predictions(key)) as temporary:
            pd.concat(tables).drop(columns="protocol").to_parquet(temporary, index=False)
    traces = [trace for outcome in outcomes for trace in outcome.traces]
    write_json(Path(output("run", key)), {"rows": rows, "traces": traces}, compact=True)


def _run(cell: Cell, runs: list[int], job: dict[str, Any]) -> list[Outcome]:
    selection = [read_json(Path(name))["splits"] for name in job["inputs"][1:]]

    def work(run: int) -> Outcome:
        print(f"run {runs.index(run) + 1} of {len(runs)}", flush=True)
        index = 0 if cell.protocol == "paper" else run
        chosen = selection[0][index][0] if selection else None
        return run_once(cell, run, Split.load(split_file(cell.dataset, index)), chosen)

    outcomes: list[Outcome] = []
    try:
        for outcome in isolated(work, runs, job["context"]["seconds"], job["context"]["memory_gb"]):
            outcomes.append(outcome)
    except Lost as lost:
        print(lost)
        first, *rest = runs[len(outcomes) :]
        outcomes.append(Outcome(cell.blank_rows(first, lost.status, str(lost))))
        untried = f"Not tried after run {first}: {lost}"
        outcomes += [Outcome(cell.blank_rows(run, lost.status, untried)) for run in rest]
    return outcomes
