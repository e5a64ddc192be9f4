"""Made-up results, in which the right conclusions are known."""

import numpy as np
import pytest

from skewbench.bench.report.build import report_files
from skewbench.bench.settings import Settings
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.provenance import FORMAT_VERSION
from skewbench.evaluate.results import Results, as_table
from skewbench.folder import OutputFolder
from skewbench.metrics import get_metric


def make_results(protocol, cells, *, datasets=None, left_out=(), details=None, **config):
    """`cells` maps (data set, classifier, method, metric) to a status and a message, or to a list
    with each run's score or columns."""
    rows, budgets, classifiers, methods = [], {}, {}, {}
    for (dataset, classifier, method, metric), runs in cells.items():
        info = METHODS.get(method)
        names = {"dataset": dataset, "classifier": classifier, "method": method, "metric": metric}
        names |= {"protocol": protocol, "scored_on": "train" if protocol == "paper" else "test"}
        if isinstance(runs, tuple):
            runs = [{"status": runs[0], "message": runs[1]}]
        for run, own in enumerate(runs):
            own = own if isinstance(own, dict) else {"score": own}
            if "score" in own:
                usual = {"status": "ok", "n_train": 400, "n_scored": 100, "n_kept": 300, "fits": 4}
                usual |= {"seconds": 0.1 * len(method), "score_tuned": own["score"]}
                own = usual | {"train_score": own["score"] + 0.1} | own
            rows.append(names | {"run": run} | own)
        search = bool(info and info.search)
        budget = {"runs": len(runs), "top": min(2, len(runs)), "max_fits": 200 * search}
        budgets[f"{dataset}/{classifier}/{method}"] = budget
        known = CLASSIFIERS.get(classifier)
        classifiers[f"{dataset}/{classifier}"] = known.model_dump() if known else {}
        traits = ("title", "ensemble", "search", "deterministic")
        methods[method] = {trait: getattr(info, trait, None) for trait in traits}
    facts = {"half": None, "credit": "", "rows": 500, "positives": 50, "features": 3, "notes": []}
    provenance = {
        "format_version": FORMAT_VERSION,
        **dict.fromkeys(("skewbench", "python", "source_hash", "machine"), "x"),
        "packages": {"scikit-learn": "1.9.1", "imbalanced-learn": "0.14.2"},
        "config": Settings(protocol=protocol, **config).model_dump(mode="json"),
        "datasets": {
            name: facts | {"title": name, "family": name} | (datasets or {}).get(name, {})
            for name, *_ in cells
        },
        "classifiers": classifiers,
        "methods": methods,
        "cells": budgets,
        "left_out": list(left_out),
        "unavailable": {},
    }
    empty = {"selection": {}, "traces": [], "curves": []}
    return Results(as_table(rows), provenance, empty | (details or {}))


def make_cells(gains, names, classifiers=("logistic",), metrics=("mcc",), noise=0.004):
    """Five folds a cell. `gains` is each method's advantage, or a pair for the two thresholds."""
    rng, cells = np.random.default_rng(0), {}
    for name in names:
        levels = rng.uniform(0.3, 0.7) + rng.normal(0, 0.05, 5)
        for classifier in classifiers:
            for metric in metrics:
                for method, gain in gains.items():
                    default, tuned = gain if isinstance(gain, tuple) else (gain, gain)
                    tuned = default if get_metric(metric).ranks else tuned
                    cells[name, classifier, method, metric] = [
                        {"score": level + default, "score_tuned": level + tuned}
                        for level in levels + rng.normal(0, noise, 5)
                    ]
    return cells


@pytest.fixture(name="make_results")
def make_results_fixture():
    return make_results


@pytest.fixture(name="make_cells")
def make_cells_fixture():
    return make_cells


def build_report(results, folder):
    OutputFolder(folder).publish(report_files(results))
