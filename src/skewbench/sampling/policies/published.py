"""The policy as Peng et al. train it: pre-training, curriculum and RMSprop."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from skewbench.sampling.policies.curriculum import AtRandom, Curriculum, Mistakes, Wrong
from skewbench.sampling.policies.form import FORMS, Form
from skewbench.sampling.policies.gru import GatedPolicy, Rollout, UngatedPolicy, logistic_noise

MINORITY_RATE = 0.9
PRETRAIN_STEPS, PRETRAIN_ROWS, PRETRAIN_RATE = 150, 256, 0.02
WEAK_STEPS, WEAK_RATE = 30, 0.001
PENALTY = 0.001  # times the squared mean keep rate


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
    """A GRU that reads the rows in one fixed, shuffled order.

    The reward always covers every row, so the rewards of a curriculum's stages can be compared.
    A form that adds mistakes needs `wrong`.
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
        form: Form = FORMS["text"],
        wrong: Wrong | None = None,
    ) -> None:
        self._rng, self._form, self._rate = rng, form, learning_rate
        self._order = order = rng.permutation(len(y))
        self._y = y[order]
        self._inputs = np.hstack([features[order], np.eye(y.max() + 1, dtype=np.float32)[self._y]])
        self.curriculum = Curriculum(self._y)
        if curriculum and form.adds_mistakes:
            assert wrong is not None
            self.curriculum = Mistakes(self._y, rng, lambda keep: wrong(keep)[order])
        elif curriculum:
            self.curriculum = AtRandom(self._y, rng)
        network = GatedPolicy if form.gated else UngatedPolicy
        self.network = network(self._inputs.shape[1], hidden, rng)
        self._pretrain(self.curriculum.shown)
        self._updates, self._optimiser = 0, self._rmsprop(learning_rate)
        self._last: Rollout
        self._keeps = np.zeros((1, len(y)), dtype=bool)

    def sample(self, episodes: int, progress: float) -> np.ndarray:
        if self.curriculum.advance(self._updates, progress, self._keeps[-1]):
            self._optimiser = self._rmsprop(self._rate)
        shown = self.curriculum.shown
        noise = logistic_noise(self._rng, episodes, len(shown))
        self._last = self.network.rollout(self._inputs[shown], noise)
        self._keeps = np.zeros((episodes, len(self._y)), dtype=bool)
        self._keeps[:, self._order[shown]] = self._last.kept
        return self._keeps

    def update(self, advantages: np.ndarray) -> None:
        self._updates += 1
        if not advantages.any():
            return
        weights = (advantages / len(advantages)).astype(np.float32)[:, None]
        chances = self._last.probabilities
        d_logits = weights * (chances - self._last.kept)
        if self._form.penalised:  # on the scale of a loss that sums episodes and averages rows
            pull = 2 * PENALTY * chances.mean() / len(advantages) ** 2
            d_logits += pull * chances * (1 - chances)
        self._step(self._optimiser, self._last, d_logits)

    def likeliest(self) -> np.ndarray:
        rows = self.curriculum.reachable
        no_noise = np.zeros((1, len(rows)), np.float32)
        keep = np.zeros(len(self._y), dtype=bool)
        keep[self._order[rows]] = self.network.rollout(self._inputs[rows], no_noise).kept[0]
        return keep

    def _rmsprop(self, rate: float) -> torch.optim.Optimizer:
        """The two outputs of a softmax take opposite steps, so their difference takes both."""
        head: Any = {
            "params": self.network.head.parameters(),
            "lr": rate * (1 + self._form.two_outputs),
        }
        return torch.optim.RMSprop([{"params": self.network.cell.parameters()}, head], lr=rate)

    def _step(
        self, optimiser: torch.optim.Optimizer, rollout: Rollout, d_logits: np.ndarray
    ) -> None:
        self.network.backward(rollout, d_logits)
        with one_torch_thread():
            optimiser.step()

    def _pretrain(self, shown: np.ndarray) -> None:
        """Teach keep rates of 0.9 for the minority and, for the majority, as many rows."""
        y = self._y[shown]
        counts = np.bincount(y)
        rates = MINORITY_RATE * counts.min() / counts
        if self._form.majority_rate is not None:
            rates[counts.argmax()] = self._form.majority_rate

        def teach(optimiser: torch.optim.Optimizer, rows: np.ndarray) -> None:
            noise = logistic_noise(self._rng, 1, len(rows))
            rollout = self.network.rollout(self._inputs[rows], noise)
            self._step(
                optimiser, rollout, (rollout.probabilities - rates[self._y[rows]]) / len(rows)
            )

        if self._form.weak_pretraining:
            optimiser = self._rmsprop(WEAK_RATE)
            for _ in range(WEAK_STEPS):
                teach(optimiser, shown)
            return
        optimiser = torch.optim.Adam(self.network.parameters(), lr=PRETRAIN_RATE)
        # The rarer class is drawn often enough to be learned, however few its rows are.
        shares = np.maximum(counts / len(y), 0.1)[::-1]
        members = [shown[y == label] for label in range(len(counts))][::-1]
        edges = shares.cumsum()[:-1] / shares.sum()
        for step in range(PRETRAIN_STEPS):
            places = np.searchsorted(edges, self._rng.random(PRETRAIN_ROWS), side="right")
            drawn = np.array([self._rng.choice(own, PRETRAIN_ROWS) for own in members])
            rows = drawn[places, np.arange(PRETRAIN_ROWS)]
            optimiser.param_groups[0]["lr"] = PRETRAIN_RATE * (1 - step / PRETRAIN_STEPS)
            teach(optimiser, rows)
