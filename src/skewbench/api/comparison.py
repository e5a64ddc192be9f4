"""One table's folds and stored fits, on which any goal can be decided."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd

from skewbench.advice.advise import advise
from skewbench.advice.candidates import DEFAULT, Pair
from skewbench.advice.decision import Decision
from skewbench.advice.guarantee import hold_back
from skewbench.advice.model import Model
from skewbench.api.goal import Goal
from skewbench.api.plan import DATASET, ComparisonPlan, Request, make_plan
from skewbench.api.race import race
from skewbench.api.runner import Runner
from skewbench.data.dataset import Dataset
from skewbench.data.files.grouping import Grouping
from skewbench.evaluate import provenance
from skewbench.evaluate.fingerprint import source_digest
from skewbench.evaluate.results import Results, as_table
from skewbench.evaluate.selection import TRIAL_METRIC
from skewbench.evaluate.spec import RunSpec
from skewbench.evaluate.split import Split, class_sizes, describe_dataset, make_splits
from skewbench.evaluate.store import FitStore
from skewbench.files import digest
from skewbench.seeds import derive_seed


@dataclass(frozen=True)
class Comparison:
    """`checksums` has that of the table's file, by its name, if there is one.

    For a wanted `recall` some rows of the `table` are held back, and the rest are compared.
    """

    table: Dataset
    by: dict[str, Grouping]
    request: Request
    recall: float | None
    cores: int
    checksums: dict[str, str]

    def for_goal(self, goal: Goal) -> Self:
        recall = goal.wanted_recall(self.table)
        return self if recall == self.recall else replace(self, recall=recall)

    @cached_property
    def _parts(self) -> tuple[Dataset, Dataset | None]:
        """The rows to learn from, and those that are held back."""
        if self.recall is None:
            return self.table, None
        return hold_back(self.table, self.recall, self.request.seed)

    @cached_property
    def plan(self) -> ComparisonPlan:
        rows, held_back = self._parts
        plan = make_plan(rows, self.request)
        if held_back is None:
            return plan
        which = "" if rows.time is None else "latest "
        note = (
            f"For --recall, the {which}{len(held_back.y):,} rows that set the threshold are held "
            f"back. Pairs are compared, and the model is fitted, on {len(rows.y):,} others."
        )
        return replace(plan, notes=[note, *plan.notes])

    @cached_property
    def key(self) -> str:
        """Equal only where every fit would give the same."""
        rows = self.plan.rows
        content = (
            pd.util.hash_pandas_object(rows.X).to_numpy(),
            rows.y,
            rows.groups,
            rows.time,
            rows.log,
            rows.details.get("directions"),
        )
        code = source_digest("advice", "api", "bench", "cli", "render")
        how = rows.kinds, self.plan.request.seed, code, provenance.package_versions()
        return digest(joblib.hash((content, self.plan.folds)), how)[:16]

    def specs(self, goal: Goal) -> tuple[list[RunSpec], list[tuple[RunSpec, str]]]:
        return self.plan.specs(goal.name_for(self.table))

    def decide(
        self, goal: Goal, pick: Pair | None, store: FitStore, progress: bool
    ) -> tuple[Decision, Model, Results]:
        """Run what is not in the `store`, and fit the recommendation on all rows it may see."""
        plan = self.plan
        specs, left_out = self.specs(goal)
        folds = range(len(plan.folds))
        units = np.arange(len(plan.rows.y)) if plan.groups is None else plan.groups
        learned, held_back = self._parts
        store = store.within(len(learned.y))  # with rows held back, the folds are others
        runner = Runner(self._splits, plan.request.given, store, self.cores, progress)
        dropped = {}
        if plan.request.is_default:
            dropped = race(runner, specs, units, plan.rows.amounts, {DEFAULT, pick})
        finalists = [spec for spec in specs if spec.pair not in dropped]
        candidates = {each.spec.pair: each for each in runner.run(finalists, folds, "Comparing")}
        with runner.progress_bar("Fitting the recommendation", 1) as bar:
            decision, model = advise(
                candidates,
                plan.rows,
                units,
                learned,
                pick,
                held_back=held_back,
                by=self.by,
                to_store=store.folder is not None,
            )
            bar.update()
        left_out += [(spec, dropped[spec.pair]) for spec in specs if spec.pair in dropped]
        rows = as_table(pd.concat([candidate.rows for candidate in candidates.values()]))
        selection = {
            f"{DATASET}/{classifier}": {"metric": TRIAL_METRIC, "splits": candidate.searches}
            for (classifier, _), candidate in candidates.items()
            if candidate.searches
        }
        details = {"selection": selection, "traces": [], "curves": []}
        return decision, model, Results(rows, self._provenance(goal, rows, left_out), details)

    @cached_property
    def _splits(self) -> list[Split]:
        plan = self.plan
        seed = derive_seed(plan.request.seed, DATASET, "split")
        splits = make_splits(plan.rows, plan.groups, plan.folds, seed)
        # A sample of a period's rows gets only its part of that period's capacity.
        return [replace(split, table_dates=self.table.dates) for split in splits]

    def _provenance(
        self, goal: Goal, rows: pd.DataFrame, left_out: list[tuple[RunSpec, str]]
    ) -> dict[str, Any]:
        plan = self.plan
        specs = self.specs(goal)[0]
        facts = describe_dataset(plan.rows, plan.folds, plan.notes) | class_sizes(self.table.y)
        if goal.capacity is not None and (note := goal.limit(len(self.table.y))[1]):
            facts["notes"].append(note)
        title = next(iter(self.checksums), "Your table")
        facts |= {"title": title, "family": DATASET, "checksums": self.checksums}
        facts["folds_reason"] = self.table.details["folds_reason"]
        facts["folds"] = [_describe_rows(plan.rows, test) for _, test in plan.folds]
        facts["span"] = _describe_rows(self.table, np.arange(len(self.table.y)))["span"]
        facts["compared_rows"] = len(plan.rows.y)
        facts["target"] = self.table.details["schema"]["target"]
        config = plan.budget.model_dump() | {
            "preset": "compare",
            "protocol": "heldout",
            "metrics": specs[0].metrics,
            "seed": plan.request.seed,
            "folds": len(plan.folds),
            "repeats": 1,
            "inner_folds": plan.inner_folds,
        }
        budgets = {spec.key: provenance.describe_budget(spec) for spec in specs}
        return provenance.describe_software() | {
            "config": config,
            "datasets": {DATASET: facts},
            "classifiers": {
                f"{DATASET}/{spec.classifier}": provenance.describe_classifier(spec)
                for spec in specs
            },
            "methods": {spec.method: provenance.describe_method(spec.info) for spec in specs},
            "cells": provenance.describe_outcomes(rows, budgets),
            "left_out": [
                spec.names() | {"metric": spec.metrics[0], "reason": reason}
                for spec, reason in left_out
            ],
            "unavailable": {},
        }


def _describe_rows(dataset: Dataset, rows: np.ndarray) -> dict[str, Any]:
    """The size of each class and, with dates, the first and the last day."""
    span = None
    if dataset.dates is not None:
        ends = np.quantile(dataset.dates[rows], [0, 1])
        span = " to ".join(np.floor(ends).astype("M8[s]").astype("M8[D]").astype(str))
    return class_sizes(dataset.y[rows]) | {"span": span}
