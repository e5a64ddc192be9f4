"""One table's folds and remembered fits, on which any goal can be decided."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from time import monotonic
from typing import Any

import joblib
import numpy as np
import pandas as pd

from skewbench.advice.advise import Comparison, Key
from skewbench.advice.design import ComparisonPlan, design, sample
from skewbench.advice.goal import Goal
from skewbench.api.plan import DATASET, Request
from skewbench.api.runner import Runner
from skewbench.bench.config import Config
from skewbench.bench.layout import Layout, lay_out
from skewbench.bench.pipeline import code
from skewbench.bench.pipeline.about import completed_provenance, describe_run
from skewbench.data.dataset import Dataset
from skewbench.evaluate.cell import RunSpec
from skewbench.evaluate.classifiers import COSTLY
from skewbench.evaluate.memo import Memo
from skewbench.evaluate.predictions import predictions_table
from skewbench.evaluate.records import Outcome
from skewbench.evaluate.results import Results, as_table
from skewbench.evaluate.split import (
    Split,
    facts_of,
    make_splits,
    outer_folds,
    related_rows,
    sizes_of,
)
from skewbench.files import digest
from skewbench.models.preprocess import Preprocessor
from skewbench.models.search import METRIC
from skewbench.seeds import derive_seed

_PAGE_SECONDS = 4
_SAMPLED_SHARE = 0.6  # of the time is for comparing, if the final model can then have more rows
_OUT_OF_TIME = "Time ran out first; raise --minutes."


@dataclass(frozen=True)
class Experiment:
    """`days` is the span of the time column, if that holds dates."""

    dataset: Dataset
    request: Request
    title: str
    checksums: dict[str, str]
    days: float | None

    @cached_property
    def cores(self) -> int:
        return min(self.request.cores or joblib.cpu_count(), joblib.cpu_count())

    @cached_property
    def design(self) -> ComparisonPlan:
        return design(self.dataset, DATASET, self.request.seed, self.request.minutes * self.cores)

    @cached_property
    def key(self) -> str:
        """Equal only where every fit would give the same."""
        rows = self.design.rows
        content = pd.util.hash_pandas_object(rows.X).to_numpy(), rows.y, rows.groups, rows.time
        how = rows.kinds, self.design.settings["folds"], self.request.seed, code.of_scores()
        return digest(joblib.hash(content), how)[:16]

    def layout(self, goal: Goal) -> Layout:
        return lay_out(self._config(goal))

    def compare(
        self,
        goal: Goal,
        memo: Memo,
        ends: float,
        show: Callable[[RunSpec], object],
        pick: Key | None,
    ) -> Comparison:
        """Run what has not been run, leaving time for the final fit and the page before `ends`."""
        config, rows, started = self._config(goal), self.design.rows, monotonic()
        layout, (splits, facts) = lay_out(config), self._splits
        growth = len(rows.y) / np.mean([len(split.y) for split in splits])

        def final_seconds(outcomes: list[Outcome]) -> float:
            return growth * max(outcome.seconds for outcome in outcomes)

        def deadline(done: dict[Key, list[Outcome]]) -> float:
            if pick and pick not in done:
                return ends + 1e6
            latest = ends - _PAGE_SECONDS - max(map(final_seconds, done.values()), default=0)
            return (
                latest
                if rows is self.dataset
                else min(latest, started + _SAMPLED_SHARE * (ends - started))
            )

        def final_rows(key: Key) -> Dataset:
            factor = max(
                1, (ends - _PAGE_SECONDS - monotonic()) / (1.5 * final_seconds(done[key]) + 1e-9)
            )
            size = len(rows.y) * factor ** (0.5 if key[0] in COSTLY else 1)
            return sample(self.dataset, round(size), self.request.seed)

        cells = {(cell.classifier, cell.method): cell for cell in layout.cells.values()}
        runner = Runner(splits, self.request.given, memo, self.cores, deadline)
        done = runner.run(list(cells.values()), show)
        for key in cells.keys() - done.keys():
            late = cells.pop(key)
            layout.left_out.append(
                late.names() | {"metric": late.metrics[0], "reason": _OUT_OF_TIME}
            )
        for key, cell in cells.items():  # a final search gets as long as those of the folds had
            if any(row.get("shortened") for outcome in done[key] for row in outcome.rows):
                cells[key] = cell.model_copy(
                    update={"max_seconds": final_seconds(done[key]) / growth}
                )
        table = as_table([row for outcomes in done.values() for o in outcomes for row in o.rows])
        notes = [*facts["notes"], *self.design.notes]
        if goal.capacity is not None and (note := goal.share(len(self.dataset.y), self.days)[1]):
            notes.append(note)
        whole = sizes_of(self.dataset.y) | {"notes": notes}
        planned: dict[str, Any] = describe_run(config, layout) | {"unavailable": {}}
        provenance = completed_provenance(planned, {DATASET: facts | whole}, table)
        selection = {
            f"{DATASET}/{name}": {"metric": METRIC.name, "splits": [own[n] for n in sorted(own)]}
            for name, own in runner.searches.copy().items()
            if any(key[0] == name for key in done)
        }
        return Comparison(
            Results(table, provenance, {"selection": selection, "traces": [], "curves": []}),
            rows,
            cells,
            lambda key: predictions_table(cells[key], done[key]),
            self.request.given,
            final_rows,
        )

    def _config(self, goal: Goal) -> Config:
        return self.request.config(
            self.design, goal.name(len(self.dataset.y), self.days, self.dataset.labels), self.title
        )

    @cached_property
    def _splits(self) -> tuple[list[Split], dict[str, Any]]:
        rows, seed = self.design.rows, derive_seed(self.request.seed, DATASET, "split")
        groups, notes = related_rows(rows)
        folds = outer_folds(rows, groups, "heldout", self.design.settings["folds"], 1, seed)
        splits = list(make_splits(rows, groups, folds, Preprocessor(rows.kinds, seed=seed)))
        return splits, facts_of(rows, folds, notes) | {"checksums": self.checksums}
