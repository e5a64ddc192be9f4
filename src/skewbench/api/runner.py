"""Run a comparison's pairs on threads, the most useful first, until the time is up."""

import queue
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from time import monotonic
from typing import Any

from threadpoolctl import threadpool_limits

from skewbench.advice.candidates import Pair
from skewbench.evaluate.classifiers import OWN
from skewbench.evaluate.records import Outcome
from skewbench.evaluate.run import evaluate
from skewbench.evaluate.selection import select
from skewbench.evaluate.spec import RunSpec
from skewbench.evaluate.split import Split
from skewbench.evaluate.store import FitStore
from skewbench.seeds import derive_seed

_LEAST_SEARCH_SECONDS = 1.0


class _Stopped(BaseException):
    """Passes the handlers that turn an error into a spec's status."""


@dataclass
class Runner:
    """Runs each pair on each split, and keeps the table of every search for settings.

    `deadline` gives the time by which to stop, from the pairs that are complete. It is ignored
    until one pair has a score. A fit that is under way at the deadline is not waited for.
    """

    splits: list[Split]
    given: Mapping[str, Any]
    store: FitStore
    cores: int
    deadline: Callable[[dict[Pair, list[Outcome]]], float]
    done: dict[Pair, list[Outcome]] = field(default_factory=dict)
    searches: dict[str, dict[int, list[dict[str, Any]]]] = field(default_factory=dict)

    def run(
        self, specs: list[RunSpec], show: Callable[[RunSpec], object]
    ) -> dict[Pair, list[Outcome]]:
        """The outcomes of the pairs that ended in all folds."""
        self._stop = threading.Event()
        self._locks: dict[object, threading.Lock] = {}
        jobs = [
            (spec, run) for spec in sorted(specs, key=_priority) for run in range(len(self.splits))
        ]
        self._waiting = jobs[::-1]
        answers = queue.SimpleQueue[tuple[RunSpec, int, Any]]()
        for _ in range(self.cores):
            threading.Thread(target=self._work, args=(answers,), daemon=True).start()
        ended: dict[Pair, dict[int, Outcome]] = {}
        try:
            for _ in jobs:
                scored = any(_has_score(outcomes) for outcomes in self.done.values())
                left = max(0, self.deadline(self.done) - monotonic()) if scored else None
                spec, run, outcome = answers.get(timeout=left)
                if isinstance(outcome, BaseException):
                    raise outcome
                (own := ended.setdefault(spec.pair, {}))[run] = outcome
                if len(own) == len(self.splits):
                    self.done[spec.pair] = [own[run] for run in sorted(own)]
                show(spec)
        except queue.Empty:
            pass
        finally:
            self._stop.set()
        return self.done

    def _work(self, answers: Any) -> None:
        with threadpool_limits(1, "openmp"):  # this limit holds for one thread only
            while True:
                try:
                    spec, run = self._waiting.pop()
                except IndexError:
                    return
                try:
                    answers.put((spec, run, self._run(spec, run)))
                except _Stopped:
                    return
                except BaseException as error:
                    answers.put((spec, run, error))

    def _checkpoint(self) -> None:
        if self._stop.is_set():
            raise _Stopped

    def _run(self, spec: RunSpec, run: int) -> Outcome:
        split = self.splits[run]
        entry = spec.classifier_entry
        store = replace(self.store, checkpoint=self._checkpoint).within(run, spec.classifier)
        chosen = None
        if spec.classifier in self.given:
            store = replace(store, folder=None)  # its code may have changed since an earlier run
            chosen = {"given": self.given[spec.classifier]}
        elif entry and entry.grid:
            seed = derive_seed(spec.seed, spec.dataset, "select", run)
            search = partial(select, {spec.classifier: entry}, split, spec.metrics[0], seed, {})
            with self._locks.setdefault((spec.classifier, run), threading.Lock()):
                table = store.recall("search", partial(search, self._checkpoint))
            self.searches.setdefault(spec.classifier, {})[run] = table
            chosen = table[0]
        store = store.within(spec.model_copy(update={"metrics": []}).job_json())
        if spec.info.search:
            turns = 2 + len(self._waiting) // self.cores  # with this one and the final search
            seconds = max((self.deadline(self.done) - monotonic()) / turns, _LEAST_SEARCH_SECONDS)
            spec = spec.model_copy(update={"budget": spec.budget.but(max_seconds=seconds)})
        return evaluate(spec, run, split, chosen, store)


def _has_score(outcomes: list[Outcome]) -> bool:
    return all(row["status"] == "ok" for outcome in outcomes for row in outcome.rows)


def _priority(spec: RunSpec) -> tuple[bool, bool, bool, bool]:
    """A quick answer first, then each model without a remedy, then remedies, then searches."""
    is_quick = spec.pair == ("logistic", "org")
    is_remedy = spec.method != "org" and spec.classifier != OWN
    return not is_quick, spec.info.search, is_remedy, spec.classifier != OWN
