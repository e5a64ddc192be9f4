"""The policy as Peng et al. train it: its inputs, pre-training, curriculum and RMSprop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from sklearn.decomposition import PCA, TruncatedSVD

from skewbench.data.files.frame_reader import FrameReader
from skewbench.data.files.typed import as_frame
from skewbench.models.encoding import OneHotEncoding, OrdinalEncoding
from skewbench.sampling.labels import rare_and_common
from skewbench.sampling.policies.form import FORMS, Form
from skewbench.sampling.policies.gru import GatedPolicy, Rollout, UngatedPolicy, logistic_noise

MINORITY_RATE = 0.9
PRETRAIN_STEPS = 150
PRETRAIN_ROWS = 256
PRETRAIN_RATE = 0.02
WEAK_STEPS = 30
WEAK_RATE = 0.001
PENALTY = 0.001  # times the squared mean keep rate

NEGATIVES_PER_STAGE = 10  # for each positive
UPDATES_PER_STAGE = 200
UPDATES_PER_CORRECTION = 100
ALL_SHOWN_BY = 0.75  # the share of the budget by which a random curriculum ends
CORRECTIONS = 25

Wrong = Callable[[np.ndarray], np.ndarray]  # the rows that a subset's classifier gets wrong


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
        self._rng = rng
        self._form = form
        self._rate = learning_rate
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
        self._updates = 0
        self._optimiser = self._rmsprop(learning_rate)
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


class Curriculum:
    """Which rows the GRU is shown as training goes on; the others are dropped.

    This one shows every row from the start. Its subclasses start with all positives and ten
    negatives for each, and add as many at a time. With many classes that is ten of each for each
    row of the rarest. Rows are given by their place in the policy's order.
    """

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
        self._row_stages = stages(y, rng)
        self._stage = 0
        self._last_stage = self._row_stages.max()
        self.shown = np.flatnonzero(self._row_stages == 0)

    def advance(self, updates: int, progress: float, last: np.ndarray) -> bool:
        stage = max(updates // UPDATES_PER_STAGE, int(self._last_stage * progress / ALL_SHOWN_BY))
        if stage != self._stage:
            self._stage = stage
            self.shown = np.flatnonzero(self._row_stages <= stage)
        return False


class Mistakes(Curriculum):
    """The authors' code: add unseen rows that the last subset's classifier gets wrong.

    It is hurried if the budget would end after fewer than `CORRECTIONS` additions.
    """

    def __init__(self, y: np.ndarray, rng: np.random.Generator, wrong: Wrong) -> None:
        super().__init__(y)
        positives = int(np.sum(y == rare_and_common(y)[0]))
        self._wrong = wrong
        self._most = NEGATIVES_PER_STAGE * positives * int(y.max())
        self.shown = np.flatnonzero(stages(y, rng) == 0)
        self._stage = 0

    @property
    def reachable(self) -> np.ndarray:
        return self.shown

    def advance(self, updates: int, progress: float, last: np.ndarray) -> bool:
        stage = max(updates // UPDATES_PER_CORRECTION, int(CORRECTIONS * progress))
        if stage == self._stage or len(self.shown) == self._rows:
            return False
        added = np.setdiff1d(np.flatnonzero(self._wrong(last)), self.shown)[: self._most]
        self._stage = stage
        self.shown = np.union1d(self.shown, added)
        return True


def stages(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The stage at which each row joins: 0 for the rarest class, and at random for the others."""
    row_stages = np.zeros(len(y), dtype=int)
    rare = rare_and_common(y)[0]
    sizes = np.bincount(y)
    stage_size = NEGATIVES_PER_STAGE * sizes[rare]
    for label in np.delete(np.arange(len(sizes)), rare):
        row_stages[y == label] = rng.permutation(sizes[label]) // stage_size
    return row_stages


def policy_features(X: Any, n_components: int, seed: int, *, scaled: bool = True) -> np.ndarray:
    """The rows as dense numbers without gaps, or their principal components if they are wide."""
    finish = _standardised if scaled else _filled
    if sparse.issparse(X):
        X = X.astype(float)
        X.data = np.nan_to_num(X.data)
        if X.shape[1] <= n_components:
            return finish(X.toarray())
        svd = TruncatedSVD(min(n_components, X.shape[0]), random_state=seed)
        return finish(svd.fit_transform(X))
    table = finish(_numeric(X, seed))
    if table.shape[1] <= n_components:
        return table
    pca = PCA(min(n_components, len(table)), random_state=seed)
    return finish(pca.fit_transform(table))


def _numeric(X: Any, seed: int) -> np.ndarray:
    """A table of numbers stays as it is. Any other goes through the package's encoder."""
    frame = (as_frame(X) if len(X.shape) == 2 else pd.DataFrame(X)).infer_objects()
    if all(dtype.kind in "biuf" for dtype in frame.dtypes):
        return frame.to_numpy(np.float64, na_value=np.nan)
    reader, frame = FrameReader.fit(frame)
    ordinal = OrdinalEncoding.fit(frame, reader.kinds, seed)
    return OneHotEncoding.fit(ordinal, frame, scaling="none")(frame)


def _filled(table: np.ndarray) -> np.ndarray:
    return np.nan_to_num(table).astype(np.float32)


def _standardised(table: np.ndarray) -> np.ndarray:
    known = np.isfinite(table)
    counts = np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, table, 0.0)
    centred -= centred.sum(axis=0) / counts
    centred *= known
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / counts)
    centred /= np.where(spread > 1e-12, spread, 1)
    return centred.astype(np.float32)
