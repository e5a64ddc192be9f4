"""The policy as Peng et al. train it: pre-training, curriculum and RMSprop."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from skewbench.sampling.policies.gru import GatedPolicy, Rollout, logistic_noise

MINORITY_RATE = 0.9
PRETRAIN_STEPS, PRETRAIN_ROWS, PRETRAIN_RATE = 150, 256, 0.02
NEGATIVES_PER_STAGE = 10  # for each positive
UPDATES_PER_STAGE = 200
CURRICULUM_ENDS = 0.75  # at the latest, as a share of the budget


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """The tensors are tiny, so more threads would only contend with the reward's."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class PublishedPolicy:
    """A `GatedPolicy` that reads the rows in one fixed, shuffled order.

    Under the curriculum it is shown all positives and a growing share of the negatives; rows
    that it is not shown are dropped. The reward always covers every row, so the rewards of
    different stages can be compared.
    """

    def __init__(
        self,
        features: np.ndarray,
        y: np.ndarray,
        rng: np.random.Generator,
        *,
        hidden: int,
        learning_rate: float,
        curriculum: bool,
    ) -> None:
        self._rng = rng
        self._order = rng.permutation(len(y))
        self._y = y[self._order]
        self._inputs = np.hstack([features[self._order], np.eye(2, dtype=np.float32)[self._y]])
        self._stage_of = np.zeros(len(y), dtype=int)
        if curriculum:
            negatives = self._y == 0
            per_stage = NEGATIVES_PER_STAGE * int(y.sum())
            self._stage_of[negatives] = rng.permutation(int(negatives.sum())) // per_stage
        self._updates = 0
        self.network = GatedPolicy(self._inputs.shape[1], hidden, rng)
        self._pretrain(np.flatnonzero(self._stage_of == 0))
        self._optimiser = torch.optim.RMSprop(self.network.parameters(), lr=learning_rate)
        self._last: Rollout

    def shown(self, progress: float) -> np.ndarray:
        """The paper's schedule, hurried if the budget would end before it does."""
        hurried = int(self._stage_of.max() * progress / CURRICULUM_ENDS)
        return np.flatnonzero(self._stage_of <= max(self._updates // UPDATES_PER_STAGE, hurried))

    def sample(self, episodes: int, progress: float) -> np.ndarray:
        shown = self.shown(progress)
        noise = logistic_noise(self._rng, episodes, len(shown))
        self._last = self.network.rollout(self._inputs[shown], noise)
        keeps = np.zeros((episodes, len(self._y)), dtype=bool)
        keeps[:, self._order[shown]] = self._last.kept
        return keeps

    def update(self, advantages: np.ndarray) -> None:
        self._updates += 1
        if advantages.any():
            weights = (advantages / len(advantages)).astype(np.float32)[:, None]
            self.network.backward(
                self._last, weights * (self._last.probabilities - self._last.kept)
            )
            with one_torch_thread():
                self._optimiser.step()

    def likeliest(self) -> np.ndarray:
        no_noise = np.zeros((1, len(self._y)), np.float32)
        keep = np.zeros(len(self._y), dtype=bool)
        keep[self._order] = self.network.rollout(self._inputs, no_noise).kept[0]
        return keep

    def _pretrain(self, shown: np.ndarray) -> None:
        """Teach keep rates of 0.9 for the minority and, for the majority, as many rows."""
        y = self._y[shown]
        counts = np.bincount(y, minlength=2)
        rates = MINORITY_RATE * counts.min() / counts
        optimiser = torch.optim.Adam(self.network.parameters(), lr=PRETRAIN_RATE)
        # The rarer class is drawn often enough to be learned, however few its rows are.
        shares = np.maximum(counts / len(y), 0.1)
        members = [shown[y == label] for label in (0, 1)]
        for step in range(PRETRAIN_STEPS):
            labels = (self._rng.random(PRETRAIN_ROWS) < shares[1] / shares.sum()).astype(int)
            rows = np.where(labels, *(self._rng.choice(m, PRETRAIN_ROWS) for m in members[::-1]))
            noise = logistic_noise(self._rng, 1, PRETRAIN_ROWS)
            rollout = self.network.rollout(self._inputs[rows], noise)
            self.network.backward(rollout, (rollout.probabilities - rates[labels]) / PRETRAIN_ROWS)
            optimiser.param_groups[0]["lr"] = PRETRAIN_RATE * (1 - step / PRETRAIN_STEPS)
            with one_torch_thread():
                optimiser.step()
