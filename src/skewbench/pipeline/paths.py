"""Where things lie in outdir. The rule files spell the same outputs."""

from pathlib import Path

from skewbench.files import write_text

PLAN = "plan.json"
RESULT_FILES = ("results.csv", "summary.csv", "provenance.json", "details.json")
_OUTPUTS = {
    "fetch": "data/{}/manifest.json",
    "prepare": "data/{}/dataset.parquet",
    "split": "data/{}/splits",
    "select": "selection/{}.json",
    "run": "cells/{}.json",
    "aggregate": "results.csv",
    "advise": "advice",
    "report": "report.html",
}


def output(step: str, key: str) -> str:
    return _OUTPUTS[step].format(key)


def manifest(dataset: str) -> str:
    return output("fetch", dataset)


def split_file(dataset: str, index: int) -> Path:
    return Path(output("split", dataset), f"{index}.npz")


def split_facts(dataset: str) -> Path:
    return Path(output("split", dataset), "about.json")


def predictions(key: str) -> Path:
    return Path(f"predictions/{key}.parquet")


def failure_count(outdir: Path, step: str, key: str) -> int:
    path = outdir / "failures" / step / key
    return int(path.read_text(encoding="utf-8")) if path.is_file() else 0


def note_failure(step: str, key: str) -> None:
    """Have the next run try this job again, although it has left an output."""
    write_text(Path("failures", step, key), str(failure_count(Path(), step, key) + 1))
