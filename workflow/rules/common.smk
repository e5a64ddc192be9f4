import re
import shlex

from skewbench.bench.pipeline.machine import megabytes
from skewbench.bench.pipeline.reruns import history, retry, stage_digest
from skewbench.bench.settings import LEADERBOARD

# `STEP name --key value` calls the function of that name in skewbench/bench/pipeline/*_steps.py.
STEP = '"$SKEWBENCH_PYTHON" -P "$SKEWBENCH_STEP" ' + shlex.quote(str(OUT)) + " {log:q}"
ENVIRONMENT = ROOT / "envs/environment.yaml"
HISTORY = history(OUT)
STATE = OUT / ".skewbench"


wildcard_constraints:
    dataset=r"[\w-]+",
    classifier=r"[\w.-]+",
    method=r"[\w-]+",
    batch=r"\d+",


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def predictions(dataset, classifier, method):
    """The files that hold one cell's predictions."""
    batches = bench.batches(dataset, classifier, method)
    return [OUT / f"predictions/{dataset}/{classifier}/{method}/{n}.parquet" for n in batches]


def selection(wildcards):
    """The table from which a cell takes its classifier, unless that is fixed."""
    if not bench.needs_selection(wildcards.dataset, wildcards.classifier):
        return []
    return OUT / f"selection/{wildcards.dataset}/{wildcards.classifier}.json"


def measurements(wildcards):
    """All that the results are gathered from."""
    return {
        "splits": expand(rules.split.output.splits, dataset=bench.datasets),
        "selections": each(rules.select.output.table, bench.selections),
        "cells": each(rules.run_cell.output.cell, bench.jobs),
        "predictions": each(rules.run_cell.output.predictions, bench.jobs),
    }


def each(pattern, combinations):
    return [str(pattern).format(**wildcards) for wildcards in combinations]


def advice_is_published(receipt):
    return hooks.is_published(bench.advice_folder(receipt.stem), receipt)
