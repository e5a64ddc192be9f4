"""The ensemble's policy: keep rows by their class, and by how hard the members find them."""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata

# By weight: the negatives' rate and their slope on hardness, then the same for the positives.
EXPLORATION = np.array([1.2, 0.7, 1.0, 0.7], dtype=np.float32)
STEP = 0.5


def hardness(y: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Minus the log of the share of a row's class that is as hard or harder, less its mean of 1.

    Ranks make it the same for any classifier's scale, and the log spreads out the hardest rows.
    """
    result = np.zeros(len(y), dtype=np.float32)
    for label, sign in ((0, -1), (1, 1)):
        own = y == label
        result[own] = -np.log((rankdata(sign * chances[own]) - 0.5) / own.sum()) - 1
    return result


class MemberPolicy:
    """Keeps each row independently, with a logit that is linear in its hardness, by class.

    The four weights are perturbed in each episode, and each row has a free logit on top. REINFORCE
    learns both, and what it has learned carries over from one member to the next.
    """

    def __init__(self, y: np.ndarray, rng: np.random.Generator, *, learning_rate: float) -> None:
        self._y, self._rng, self._rate = y, rng, learning_rate
        balance = min(y.sum() / (y == 0).sum(), 0.5)
        self._weights = np.array([logit(balance), 0.7, 1.5, 0.5], dtype=np.float32)
        self._row_logits = np.zeros(len(y), dtype=np.float32)
        self._read(np.zeros(len(y)))

    def focus(self, chances: np.ndarray) -> None:
        """Take the hardness from the probabilities that the members so far give each row."""
        self._read(hardness(self._y, chances))

    def _read(self, hard: np.ndarray) -> None:
        negative, positive = self._y == 0, self._y == 1
        self._features = np.array(
            [negative, negative * hard, positive, positive * hard], dtype=np.float32
        )

    def sample(self, episodes: int, progress: float) -> np.ndarray:
        self._shifts = EXPLORATION * self._rng.standard_normal((episodes, 4), dtype=np.float32)
        self._chances = expit((self._weights + self._shifts) @ self._features + self._row_logits)
        self._keeps = self._rng.random(self._chances.shape, dtype=np.float32) < self._chances
        return self._keeps

    def update(self, advantages: np.ndarray) -> None:
        advantages = advantages.astype(np.float32)
        self._weights += STEP * advantages @ self._shifts / len(advantages)
        self._row_logits += self._rate * advantages @ (self._keeps - self._chances)

    def likeliest(self) -> np.ndarray:
        return self._weights @ self._features + self._row_logits > 0
