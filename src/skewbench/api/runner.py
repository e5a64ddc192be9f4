"""Run a comparison's cells on threads, the most useful first, until the time is up."""

import queue
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any

from threadpoolctl import threadpool_limits

from skewbench.evaluate.cell import RunSpec
from skewbench.evaluate.choosing import choices
from skewbench.evaluate.classifiers import OWN
from skewbench.evaluate.memo import Memo
from skewbench.evaluate.methods.registry import describe
from skewbench.evaluate.records import Outcome
from skewbench.evaluate.run import run_once
from skewbench.evaluate.split import Split
from skewbench.seeds import derive_seed

Key = tuple[str, str]
_LEAST_SEARCH_SECONDS = 1.0


class _Stopped(BaseException):
    """Passes the handlers that turn an error into a cell's status."""


@dataclass
class Runner:
    """`deadline` tells by when the cells must end, given those that are complete.

    It counts from the first pair with a score. A fit that is under way then is left to end alone.
    """

    splits: list[Split]
    given: Mapping[str, Any]
    memo: Memo
    cores: int
    deadline: Callable[[dict[Key, list[Outcome]]], float]
    done: dict[Key, list[Outcome]] = field(default_factory=dict)
    searches: dict[str, dict[int, list[dict[str, Any]]]] = field(default_factory=dict)

    def run(
        self, cells: list[RunSpec], show: Callable[[RunSpec], object]
    ) -> dict[Key, list[Outcome]]:
        """The outcomes of the pairs that ended in all folds."""
        self._stop, self._locks = threading.Event(), dict[object, threading.Lock]()
        self._models: dict[object, dict[str, Any]] = {}
        self._shared = {cell.classifier for cell in cells if cell.method == "threshold"}
        jobs = [
            (cell, run) for cell in sorted(cells, key=_priority) for run in range(len(self.splits))
        ]
        self._waiting, answers = jobs[::-1], queue.SimpleQueue[tuple[RunSpec, int, Any]]()
        for _ in range(self.cores):
            threading.Thread(target=self._work, args=(answers,), daemon=True).start()
        ended: dict[Key, dict[int, Outcome]] = {}
        try:
            for _ in jobs:
                scored = any(_has_score(outcomes) for outcomes in self.done.values())
                left = max(0, self.deadline(self.done) - monotonic()) if scored else None
                cell, run, outcome = answers.get(timeout=left)
                if isinstance(outcome, BaseException):
                    raise outcome
                (own := ended.setdefault((cell.classifier, cell.method), {}))[run] = outcome
                if len(own) == len(self.splits):
                    self.done[cell.classifier, cell.method] = [own[run] for run in sorted(own)]
                show(cell)
        except queue.Empty:
            pass
        finally:
            self._stop.set()
        return self.done

    def _work(self, answers: Any) -> None:
        with threadpool_limits(1, "openmp"):  # this limit holds for one thread only
            while True:
                try:
                    cell, run = self._waiting.pop()
                except IndexError:
                    return
                try:
                    answers.put((cell, run, self._run(cell, run)))
                except _Stopped:
                    return
                except BaseException as error:
                    answers.put((cell, run, error))

    def _go_on(self) -> None:
        if self._stop.is_set():
            raise _Stopped

    def _run(self, cell: RunSpec, run: int) -> Outcome:
        split, entry, parts = self.splits[run], cell.classifier_entry, {}
        memo, chosen = replace(self.memo, go_on=self._go_on).within(run, cell.classifier), None
        if cell.classifier in self.given:  # its code may have changed since an earlier run
            memo, chosen = replace(memo, folder=None), {"given": self.given[cell.classifier]}
        elif entry and entry.grid:
            seed = derive_seed(cell.seed, cell.dataset, "select", run)
            with self._locks.setdefault((cell.classifier, run), threading.Lock()):
                table = memo.recall(
                    "search",
                    lambda: choices({"": entry}, split, cell.metrics[0], seed, {}, self._go_on),
                )
            self.searches.setdefault(cell.classifier, {})[run], chosen = table, table[0]
        if cell.classifier in self._shared:
            parts["models"] = self._models.setdefault((cell.classifier, run), {})
        scope = cell.model_dump(mode="json", exclude={"metrics"})
        if describe(cell.method).search:
            turns = 2 + len(self._waiting) // self.cores  # with this one and the final search
            seconds = (self.deadline(self.done) - monotonic()) / turns
            cell = cell.model_copy(update={"max_seconds": max(seconds, _LEAST_SEARCH_SECONDS)})
        return run_once(cell, run, split, chosen, memo.within(scope), **parts)


def _has_score(outcomes: list[Outcome]) -> bool:
    return all(row["status"] == "ok" for outcome in outcomes for row in outcome.rows)


def _priority(cell: RunSpec) -> tuple[bool, bool, bool, bool]:
    """A quick answer first, then each model without a remedy, then remedies, then searches."""
    is_quick = (cell.classifier, cell.method) == ("logistic", "org")
    is_remedy = cell.method != "org" and cell.classifier != OWN
    return not is_quick, describe(cell.method).search, is_remedy, cell.classifier != OWN
