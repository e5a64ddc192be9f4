"""A comparison in this process, without the workflow around it."""

from collections import namedtuple
from itertools import product

import pandas as pd
import pytest

from skewbench.advice.advise import Comparison, advise
from skewbench.advice.decision import FOLDER
from skewbench.config.load import load_config
from skewbench.config.tables import TableOptions
from skewbench.data.files.load import load_table
from skewbench.experiment.layout import lay_out
from skewbench.experiment.run import run_once
from skewbench.experiment.split import make_splits, outer_folds, related_rows
from skewbench.models.preprocess import Preprocessor
from skewbench.pipeline.about import describe_run
from skewbench.results.stored import Results, as_table

Advised = namedtuple("Advised", ["decision", "comparison", "folder"])


@pytest.fixture
def advised(tmp_path):
    def compare(frame, methods, classifiers="logistic", metric="mcc", folds=5, **reading):
        frame.to_csv(tmp_path / "rows.csv", index=False)
        dataset = load_table(tmp_path / "rows.csv", TableOptions(target="y", **reading))
        raw = {"preset": "compare", "methods": methods, "classifiers": classifiers}
        raw |= {"metric": metric, "folds": folds, "max_fits": 20, "members": 2}
        config = load_config(raw | {"define": {"datasets": {"t": {"file": "rows.csv"}}}}, tmp_path)
        layout, groups = lay_out(config), related_rows(dataset)[0]
        drawn = outer_folds(dataset, groups, "heldout", folds, 1, 0)
        splits = list(make_splits(dataset, groups, drawn, Preprocessor(dataset.kinds)))
        cells = {(cell.classifier, cell.method): cell for cell in layout.cells.values()}
        rows, tables = [], {key: [] for key in cells}
        for (key, cell), run in product(cells.items(), range(folds)):
            outcome = run_once(cell, run, splits[run])
            rows += outcome.rows
            tables[key] += map(pd.DataFrame, outcome.predictions)
        about = describe_run(config, layout)
        about["datasets"]["t"] |= {
            "rows": len(dataset.y),
            "positives": int(dataset.y.sum()),
            "labels": dataset.labels,
            "details": dataset.details,
            "checksums": {},
        }
        results = Results(as_table(rows), about, {})
        comparison = Comparison(
            results, dataset, cells, lambda key: pd.concat(tables[key]), splits.__getitem__
        )
        return Advised(advise(comparison, tmp_path / FOLDER), comparison, tmp_path / FOLDER)

    return compare
