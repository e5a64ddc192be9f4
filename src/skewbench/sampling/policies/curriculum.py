"""Which rows the GRU is shown as training goes on. Those that it is not shown are dropped.

Each curriculum starts with all positives and ten negatives for each, and adds as many at a time.
With many classes that is ten of each for each row of the rarest. Rows are given by their place
in the policy's order.
"""

from collections.abc import Callable

import numpy as np

from skewbench.sampling.labels import rare_and_common

NEGATIVES_PER_STAGE = 10  # for each positive
UPDATES_PER_STAGE, UPDATES_PER_CORRECTION = 200, 100
ENDS = 0.75  # at the latest, as a share of the budget
CORRECTIONS = 25

Wrong = Callable[[np.ndarray], np.ndarray]  # the rows that a subset's classifier gets wrong


class Curriculum:
    """Shows every row from the start."""

    def __init__(self, y: np.ndarray) -> None:
        self.shown = np.arange(len(y))
        self._rows = len(y)

    @property
    def reachable(self) -> np.ndarray:
        """The rows that the trained policy decides on."""
        return np.arange(self._rows)

    def advance(self, updates: int, progress: float, last: np.ndarray) -> bool:
        """Update `shown`, given the last subset. Return whether the optimiser starts afresh."""
        return False


class AtRandom(Curriculum):
    """The paper's schedule, hurried if the budget would end before it does."""

    def __init__(self, y: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(y)
        self._stage_of, self._stage = stages(y, rng), 0
        self._last_stage = self._stage_of.max()
        self.shown = np.flatnonzero(self._stage_of == 0)

    def advance(self, updates: int, progress: float, last: np.ndarray) -> bool:
        stage = max(updates // UPDATES_PER_STAGE, int(self._last_stage * progress / ENDS))
        if stage != self._stage:
            self._stage, self.shown = stage, np.flatnonzero(self._stage_of <= stage)
        return False


class Mistakes(Curriculum):
    """The authors' code: add unseen rows that the last subset's classifier gets wrong.

    It is hurried if the budget would end after fewer than `CORRECTIONS` additions.
    """

    def __init__(self, y: np.ndarray, rng: np.random.Generator, wrong: Wrong) -> None:
        super().__init__(y)
        positives = int(np.sum(y == rare_and_common(y)[0]))
        self._wrong, self._most = wrong, NEGATIVES_PER_STAGE * positives * int(y.max())
        self.shown, self._stage = np.flatnonzero(stages(y, rng) == 0), 0

    @property
    def reachable(self) -> np.ndarray:
        return self.shown

    def advance(self, updates: int, progress: float, last: np.ndarray) -> bool:
        stage = max(updates // UPDATES_PER_CORRECTION, int(CORRECTIONS * progress))
        if stage == self._stage or len(self.shown) == self._rows:
            return False
        added = np.setdiff1d(np.flatnonzero(self._wrong(last)), self.shown)[: self._most]
        self._stage, self.shown = stage, np.union1d(self.shown, added)
        return True


def stages(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    stage_of, rare, sizes = np.zeros(len(y), dtype=int), rare_and_common(y)[0], np.bincount(y)
    for label in np.delete(np.arange(len(sizes)), rare):
        stage_of[y == label] = rng.permutation(sizes[label]) // (NEGATIVES_PER_STAGE * sizes[rare])
    return stage_of
