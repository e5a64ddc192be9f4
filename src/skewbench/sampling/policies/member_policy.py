"""The ensemble's policy: keep rows by their class, and by how hard the members find them."""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata

from skewbench.sampling.labels import balance_of, leanings, rare_and_common, surplus

# By weight: the negatives' rate and their slope on hardness, then the same for the positives.
EXPLORATION = np.array([1.2, 0.7, 1.0, 0.7], dtype=np.float32)
STEP = 0.5


def hardness(y: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Minus the log of the share of a row's class that is as hard or harder, less its mean of 1.

    Ranks make it the same for any classifier's scale, and the log spreads out the hardest rows.
    """
    result = np.zeros(len(y), dtype=np.float32)
    leaning, rare = leanings(y, chances), rare_and_common(y)[0]
    for label in range(y.max() + 1):
        own, sign = y == label, 1 if label == rare else -1
        result[own] = -np.log((rankdata(sign * leaning[own]) - 0.5) / own.sum()) - 1
    return result


class MemberPolicy:
    """Keeps each row independently, with a logit that is linear in its hardness, by class.

    The four weights are perturbed in each episode, and each row has a free logit on top. REINFORCE
    learns both, and what it has learned carries over from one member to the next.
    """

    def __init__(self, y: np.ndarray, rng: np.random.Generator, *, learning_rate: float) -> None:
        self._y, self._rng, self._rate = y, rng, learning_rate
        self._weights = np.array([logit(balance_of(y)), 0.7, 1.5, 0.5], dtype=np.float32)
        self._positive = y == rare_and_common(y)[0]
        # With many classes, a smaller one starts from a higher rate.
        self._row_logits = np.where(self._positive, 0, np.log(surplus(y))[y]).astype(np.float32)
        self._read(np.zeros(len(y)))

    def focus(self, chances: np.ndarray) -> None:
        """Take the hardness from the probabilities that the members so far give each row."""
        self._read(hardness(self._y, chances))

    def _read(self, hard: np.ndarray) -> None:
        negative, positive = ~self._positive, self._positive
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
