"""Run a comparison's pairs on its folds, on a pool of threads."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from itertools import product
from multiprocessing.pool import ThreadPool
from threading import Event
from typing import Any

from threadpoolctl import ThreadpoolController, threadpool_limits
from tqdm.auto import tqdm

from skewbench.advice.candidates import Candidate
from skewbench.evaluate.records import Outcome, Row
from skewbench.evaluate.run import evaluate
from skewbench.evaluate.selection import select
from skewbench.evaluate.spec import RunSpec
from skewbench.evaluate.split import Split
from skewbench.evaluate.store import FitStore
from skewbench.seeds import derive_seed

Job = tuple[RunSpec, int]  # a pair and a fold


class _Stopped(BaseException):
    """Ends a job, past the handlers that turn an error into a pair's status."""


@contextmanager
def one_thread_a_fit(specs: list[RunSpec]) -> Iterator[None]:
    """As in the workflow, so that sums round the same way with any number of cores."""
    with ExitStack() as limits:
        # Without torch, the pairs that need it say so themselves.
        if any("torch" in spec.modules() for spec in specs) and find_spec("torch"):
            from skewbench.sampling.policies.published import one_torch_thread

            limits.enter_context(one_torch_thread())
        limits.enter_context(threadpool_limits(1))
        yield


@dataclass(frozen=True)
class Runner:
    """`given` has a user's estimators by name. `progress` says whether to show bars."""

    splits: list[Split]
    given: Mapping[str, Any]
    store: FitStore
    cores: int
    progress: bool

    def run(self, specs: list[RunSpec], folds: Sequence[int], title: str) -> list[Candidate]:
        """Each pair on these folds. What the store holds is not fitted again."""
        tuned = {spec.classifier: spec for spec in specs if spec.is_tuned}
        searches: dict[str, dict[int, list[Row]]] = {spec.classifier: {} for spec in specs}
        outcomes: dict[str, list[Outcome]] = {spec.key: [] for spec in specs}
        with self.progress_bar(title, (len(tuned) + len(specs)) * len(folds)) as bar:
            jobs = list(product(tuned.values(), folds))
            for (spec, run), table in self._map(self._search, jobs, bar):
                searches[spec.classifier][run] = table
            jobs = list(product(specs, folds))
            for (spec, _), outcome in self._map(partial(self._evaluate, searches), jobs, bar):
                outcomes[spec.key].append(outcome)
        return [
            self._candidate(spec, outcomes[spec.key], list(searches[spec.classifier].values()))
            for spec in specs
        ]

    def progress_bar(self, title: str, steps: int) -> tqdm:
        """In a log, it is drawn only now and then."""
        is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        pause = 0.1 if is_watched else 10
        return tqdm(
            desc=title, total=steps, unit="step", disable=not self.progress, mininterval=pause
        )

    def _map(
        self, work: Callable[[FitStore, Job], Any], jobs: list[Job], bar: tqdm
    ) -> list[tuple[Job, Any]]:
        """Each job with its result, in order.

        Unlike those of concurrent.futures, this pool's threads are not waited for after Ctrl-C.
        They end before their next fit.
        """
        stop = Event()

        def checkpoint() -> None:
            if stop.is_set():
                raise _Stopped

        def attempt(job: Job) -> Any:
            try:
                return work(replace(self.store, checkpoint=checkpoint), job)
            except BaseException as error:  # the pool would wait for ever after a SystemExit
                return error

        ended = []
        # OpenMP's limit holds only for the thread that sets it.
        limit = partial(ThreadpoolController().limit, limits=1, user_api="openmp")
        with ThreadPool(self.cores, initializer=limit) as pool:
            try:
                for job, result in zip(jobs, pool.imap(attempt, jobs), strict=True):
                    if isinstance(result, BaseException):
                        raise result
                    ended.append((job, result))
                    bar.update()
            finally:
                stop.set()
        return ended

    def _search(self, store: FitStore, job: Job) -> list[Row]:
        spec, run = job
        entry = spec.classifier_entry
        assert entry is not None
        seed = derive_seed(spec.seed, spec.dataset, "select", run)
        search = partial(select, {spec.classifier: entry}, self.splits[run], spec.metrics[0], seed)
        key = "search", run, entry.model_dump_json()
        return list(store.recall(key, partial(search, {}, store.checkpoint)))

    def _evaluate(
        self, searches: dict[str, dict[int, list[Row]]], store: FitStore, job: Job
    ) -> Outcome:
        spec, run = job
        chosen = None
        if spec.classifier in self.given:
            store = replace(store, folder=None)  # its code may have changed since an earlier run
            chosen = {"given": self.given[spec.classifier]}
        elif spec.is_tuned:
            chosen = searches[spec.classifier][run][0]
        store = store.within(run, spec.model_copy(update={"metrics": []}).job_json())
        return evaluate(spec, run, self.splits[run], chosen, store)

    def _candidate(
        self, spec: RunSpec, outcomes: list[Outcome], searches: list[list[Row]]
    ) -> Candidate:
        """For the final fit, a classifier takes the best of its folds' settings."""
        if spec.classifier in self.given:
            return Candidate(spec, outcomes, {"given": self.given[spec.classifier]})
        winners = [table[0] for table in searches if "error" not in table[0]]
        chosen = max(winners, key=lambda row: row["score"], default=None)
        return Candidate(spec, outcomes, chosen, searches)
