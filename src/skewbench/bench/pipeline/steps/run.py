"""Run a batch of one cell's runs or folds."""

from pathlib import Path

from skewbench.bench.pipeline.isolation import Lost, isolated
from skewbench.bench.pipeline.settings import Limits
from skewbench.errors import SkewbenchError
from skewbench.evaluate.predictions import predictions_table
from skewbench.evaluate.records import Outcome, failure
from skewbench.evaluate.run import evaluate
from skewbench.evaluate.spec import RunSpec
from skewbench.evaluate.split import Split
from skewbench.files import atomic, read_json, write_json


def run(
    cell: RunSpec,
    runs: list[int],
    code: str,
    limits: Limits,
    splits: Path,
    selection: Path | None,
    scores: Path,
    predictions: Path,
) -> None:
    if reason := read_json(splits / "about.json").get("unavailable"):
        outcomes = [Outcome(cell.blank_rows(run, "unavailable", reason)) for run in runs]
    else:
        outcomes = _outcomes(cell, runs, limits, splits, selection)
    with atomic(predictions) as temporary:
        predictions_table(cell, outcomes).to_parquet(temporary, index=False)
    rows = [row for outcome in outcomes for row in outcome.rows]
    content = {
        "cell": cell.model_dump(mode="json"),
        "runs": runs,
        "code": code,
        "retry": any(row["status"] in ("failed", "timeout") for row in rows),
        "rows": rows,
        "traces": [trace for outcome in outcomes for trace in outcome.traces],
    }
    write_json(scores, content, compact=True)


def _outcomes(
    cell: RunSpec, runs: list[int], limits: Limits, splits: Path, selection: Path | None
) -> list[Outcome]:
    tables = selection and read_json(selection)["splits"]

    def work(run: int) -> Outcome:
        print(f"run {runs.index(run) + 1} of {len(runs)}", flush=True)
        index = 0 if cell.protocol == "paper" else run
        try:
            split = Split.load(splits / f"{index}.npz")
        except SkewbenchError as error:
            return Outcome(cell.blank_rows(run, **failure(error)))
        return evaluate(cell, run, split, tables[index][0] if tables else None)

    outcomes: list[Outcome] = []
    try:
        for outcome in isolated(work, runs, limits.seconds, limits.memory_gb):
            outcomes.append(outcome)
    except Lost as lost:
        print(lost)
        first, *rest = runs[len(outcomes) :]
        outcomes.append(Outcome(cell.blank_rows(first, lost.status, str(lost))))
        untried = f"Not tried after run {first}: {lost}"
        outcomes += [Outcome(cell.blank_rows(run, lost.status, untried)) for run in rest]
    return outcomes
