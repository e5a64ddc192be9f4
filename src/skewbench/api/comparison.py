"""One table's folds and stored fits, on which any goal can be decided."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from time import monotonic
from typing import Any

import joblib
import numpy as np
import pandas as pd

from skewbench.advice.advise import advise
from skewbench.advice.candidates import Candidate, Pair
from skewbench.advice.decision import Decision
from skewbench.advice.model import Model
from skewbench.api.goal import Goal
from skewbench.api.plan import DATASET, ComparisonPlan, sample
from skewbench.api.runner import Runner
from skewbench.data.dataset import Dataset
from skewbench.evaluate import provenance
from skewbench.evaluate.classifiers import COSTLY
from skewbench.evaluate.fingerprint import source_digest
from skewbench.evaluate.records import Outcome
from skewbench.evaluate.results import Results, as_table
from skewbench.evaluate.selection import TRIAL_METRIC
from skewbench.evaluate.spec import RunSpec
from skewbench.evaluate.split import Split, class_sizes, describe_dataset, make_splits
from skewbench.evaluate.store import FitStore
from skewbench.files import digest
from skewbench.seeds import derive_seed

_DAY = 86_400
_PAGE_SECONDS = 4
_SAMPLED_SHARE = 0.6  # of the time is for comparing, if the final model can then have more rows
_TOO_LARGE = "The table is large for the time allowed; raise --minutes."
_OUT_OF_TIME = "Time ran out first; raise --minutes."


@dataclass(frozen=True)
class Comparison:
    """`checksums` has that of the table's file, by its name, if there is one."""

    dataset: Dataset
    plan: ComparisonPlan
    cores: int
    checksums: dict[str, str]

    @cached_property
    def key(self) -> str:
        """Equal only where every fit would give the same."""
        rows = self.plan.rows
        content = pd.util.hash_pandas_object(rows.X).to_numpy(), rows.y, rows.groups, rows.time
        code = source_digest("advice", "api", "bench", "cli", "render")
        how = rows.kinds, self.plan.request.seed, code, provenance.package_versions()
        return digest(joblib.hash((content, self.plan.folds)), how)[:16]

    def specs(self, goal: Goal) -> tuple[list[RunSpec], list[RunSpec]]:
        return self.plan.specs(goal.name(len(self.dataset.y), self._days, self.dataset.labels))

    def decide(
        self,
        goal: Goal,
        pick: Pair | None,
        store: FitStore,
        ends: float,
        show: Callable[[str], object],
        *,
        to_store: bool,
    ) -> tuple[Decision, Model, Results]:
        """Run what is not in the `store`, and fit the recommendation, before the time `ends`."""
        plan = self.plan
        started = monotonic()
        specs, too_slow = self.specs(goal)
        growth = len(plan.rows.y) / np.mean([len(train) for train, _ in plan.folds])

        def final_seconds(outcomes: list[Outcome]) -> float:
            return growth * max(outcome.seconds for outcome in outcomes)

        def deadline(done: dict[Pair, list[Outcome]]) -> float:
            if pick and pick not in done:
                return ends + 1e6
            latest = ends - _PAGE_SECONDS - max(map(final_seconds, done.values()), default=0)
            if plan.rows is self.dataset:
                return latest
            return min(latest, started + _SAMPLED_SHARE * (ends - started))

        def final_rows(candidate: Candidate) -> Dataset:
            left = ends - _PAGE_SECONDS - monotonic()
            factor = max(1, left / (1.5 * final_seconds(candidate.outcomes) + 1e-9))
            size = len(plan.rows.y) * factor ** (0.5 if candidate.spec.classifier in COSTLY else 1)
            return sample(self.dataset, round(size), plan.request.seed)

        runner = Runner(self._splits, plan.request.given, store, self.cores, deadline)
        done = runner.run(specs, lambda spec: show(" with ".join(spec.pair)))
        searches = {
            name: [tables[run] for run in sorted(tables)]
            for name, tables in runner.searches.copy().items()
            if any(classifier == name for classifier, _ in done)
        }
        candidates = {
            spec.pair: self._candidate(spec, done[spec.pair], searches.get(spec.classifier, []))
            for spec in specs
            if spec.pair in done
        }
        show("fitting the recommendation")
        units = np.arange(len(plan.rows.y)) if plan.groups is None else plan.groups
        decision, model = advise(candidates, units, final_rows, pick, to_store=to_store)
        left_out = [(spec, _TOO_LARGE) for spec in too_slow]
        left_out += [(spec, _OUT_OF_TIME) for spec in specs if spec.pair not in done]
        rows = as_table(pd.concat([candidate.rows for candidate in candidates.values()]))
        selection = {
            f"{DATASET}/{name}": {"metric": TRIAL_METRIC, "splits": tables}
            for name, tables in searches.items()
        }
        details = {"selection": selection, "traces": [], "curves": []}
        return decision, model, Results(rows, self._provenance(goal, rows, left_out), details)

    @cached_property
    def _splits(self) -> list[Split]:
        plan = self.plan
        seed = derive_seed(plan.request.seed, DATASET, "split")
        return list(make_splits(plan.rows, plan.groups, plan.folds, seed))

    @property
    def _days(self) -> float | None:
        """The span of the time column, if that holds dates."""
        if not self.dataset.details["dated"]:
            return None
        return float(np.ptp(np.asarray(self.dataset.time)) / _DAY + 1)

    def _candidate(
        self, spec: RunSpec, outcomes: list[Outcome], searches: list[list[dict[str, Any]]]
    ) -> Candidate:
        """For the final fit, a classifier takes the best of its folds' settings."""
        winners = [table[0] for table in searches if "error" not in table[0]]
        chosen = max(winners, key=lambda row: row["score"], default=None)
        if spec.classifier in self.plan.request.given:
            chosen = {"given": self.plan.request.given[spec.classifier]}
        candidate = Candidate(spec, outcomes, chosen)
        if not candidate.rows.shortened.any():
            return candidate
        # The final search gets as long as those of the folds had.
        budget = spec.budget.but(max_seconds=max(outcome.seconds for outcome in outcomes))
        return replace(candidate, spec=spec.model_copy(update={"budget": budget}))

    def _provenance(
        self, goal: Goal, rows: pd.DataFrame, left_out: list[tuple[RunSpec, str]]
    ) -> dict[str, Any]:
        plan = self.plan
        specs = self.specs(goal)[0]
        facts = describe_dataset(plan.rows, plan.folds, plan.notes) | class_sizes(self.dataset.y)
        if goal.capacity is not None and (note := goal.share(len(self.dataset.y), self._days)[1]):
            facts["notes"].append(note)
        title = next(iter(self.checksums), "Your table")
        facts |= {"title": title, "family": DATASET, "checksums": self.checksums}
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
