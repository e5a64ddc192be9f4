import re

from skewbench.bench.pipeline import code
from skewbench.bench.pipeline.machine import megabytes
from skewbench.bench.pipeline.reruns import history, retry

# `STEP name --key value` calls the function skewbench.bench.pipeline.steps.name with those arguments.
STEP = '"$SKEWBENCH_PYTHON" -P "$SKEWBENCH_STEP"'
ENVIRONMENT = ROOT / "envs/environment.yaml"
HISTORY = history(OUT)


wildcard_constraints:
    dataset=r"[\w-]+",
    classifier=r"[\w-]+",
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


def drawn(wildcards):
    """Which tables and figures there are depends on the results, hence the checkpoint."""
    return Path(checkpoints.draw.get().output.pages)


def tables_and_figures(wildcards):
    pages = drawn(wildcards)
    return sorted(OUT / path.relative_to(pages) for path in pages.glob("[tf]*/*.*"))


def draft(path):
    """The drawn file from which a table or figure is copied."""
    return lambda wildcards: drawn(wildcards) / path.format(**wildcards)
