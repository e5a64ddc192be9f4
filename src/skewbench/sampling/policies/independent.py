"""Policies that keep each row independently: the `plus` variant's, and the ensemble's."""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata

from skewbench.sampling.labels import balanced_rate, rare_and_common, signed_hardness, size_ratios

SCAN_SHARE = 0.1  # of the budget, spent on finding the negatives' rate
SCAN_TOP = 2.5  # the highest logit scanned
SCAN_WIDTH = 0.4  # of the smoothing between scanned logits
START_LOGIT = 1.0  # of a contested negative, at most
RATE_NOISE = 0.3  # of the class-level logits
NOISE_DECAY = 0.85  # at each update

# By weight: the negatives' rate and their slope on hardness, then the same for the positives.
EXPLORATION = np.array([1.2, 0.7, 1.0, 0.7], dtype=np.float32)
WEIGHT_STEP = 0.5


def positives_start(max_fits: int) -> float:
    """The contested positives' first logit: 4 for 200 fits, falling to 0.5 for 2,000.

    Dropping positives costs reward at first, and only a long search learns which ones should go.
    """
    return float(np.interp(np.log(max_fits), np.log([200, 2000]), [4, 0.5]))


class RowPolicy:
    """Keeps each row independently.

    The `contested` rows of each class with the worst margins get a logit each. Easy positives
    always stay. Easy negatives share one rate and one fixed draw, so that they add no noise to
    the credit of the others. Class-level logits (the easy negatives', and each class's contested
    rows') are perturbed in each episode and learned by REINFORCE as well. With many classes, the
    positives are the rarest, and the smaller another class is, the higher its logits lie.

    The first updates scan the negatives' rate over its whole range, which is too far for
    gradient steps to travel.
    """

    def __init__(
        self,
        y: np.ndarray,
        margins: np.ndarray,
        rng: np.random.Generator,
        *,
        contested: int,
        learning_rate: float,
        max_fits: int,
    ) -> None:
        self._rare = rare_and_common(y)[0]
        self._class_offsets = np.log(size_ratios(y))
        self._rng = rng
        self._rate = learning_rate
        self._positive = y == self._rare
        shuffled = rng.permutation(len(y))
        order = shuffled[np.argsort(margins[shuffled], kind="stable")]
        directions = np.where(np.arange(len(self._class_offsets)) == self._rare, 1, -1)
        hardest = [
            order[y[order] == label][::direction][:contested]
            for label, direction in enumerate(directions)
        ]
        self._rows = np.concatenate(hardest)
        self._y = y
        self._group = 1 + y[self._rows].astype(int)
        self._row_logits = np.zeros(len(self._rows))
        self._positives_logit = positives_start(max_fits)
        self._start_from(START_LOGIT)
        self._draw = np.where(self._positive, -1, rng.random(len(y))).astype(np.float32)
        self._noise = RATE_NOISE
        self._lowest = float(logit(balanced_rate(y)))
        self._scanned: list[np.ndarray] = []
        self._scan_advantages: list[np.ndarray] = []
        self._scanning = True

    def sample(self, episodes: int, progress: float) -> np.ndarray:
        if not self._scanned:
            self._scan_ends = progress + SCAN_SHARE
        self._scanning = self._scanning and progress < self._scan_ends - 1e-9
        self._keeps = self._scan(episodes) if self._scanning else self._explore(episodes)
        return self._keeps

    def update(self, advantages: np.ndarray) -> None:
        if self._scanning:
            self._scan_advantages.append(advantages)
            logits = np.concatenate(self._scanned)
            gains = np.concatenate(self._scan_advantages)
            near = np.exp(-0.5 * ((logits[:, None] - logits) / SCAN_WIDTH) ** 2)
            self._start_from(logits[np.argmax(near @ gains / near.sum(axis=1))])
            return
        self._class_logits += advantages @ self._shifts / len(advantages)
        self._row_logits += self._rate * advantages @ (self._keeps[:, self._rows] - self._chances)
        self._noise *= NOISE_DECAY

    def likeliest(self) -> np.ndarray:
        """Eq. 9 would keep all easy negatives or none, so their fixed draw decides on them."""
        keep = self._draw < expit(self._class_logits[0] + self._class_offsets)[self._y]
        keep[self._rows] = self._class_logits[self._group] + self._row_logits > 0
        return keep

    def _start_from(self, easy: float) -> None:
        contested = np.minimum(
            min(easy, START_LOGIT) + self._class_offsets, max(self._positives_logit, START_LOGIT)
        )
        contested[self._rare] = self._positives_logit
        self._class_logits = np.r_[easy, contested]

    def _easy_rates(self, logits: np.ndarray) -> np.ndarray:
        """Keep rates as (episode, row), or for two classes one column that serves every row."""
        if len(self._class_offsets) == 2:
            return expit(logits).astype(np.float32)[:, None]
        return expit(logits[:, None] + self._class_offsets).astype(np.float32)[:, self._y]

    def _scan(self, episodes: int) -> np.ndarray:
        places = (np.arange(episodes) + self._rng.random()) / episodes
        self._scanned.append(self._lowest + places * (SCAN_TOP - self._lowest))
        draws = self._rng.random((episodes, len(self._draw)), dtype=np.float32)
        return (draws < self._easy_rates(self._scanned[-1])) | self._positive

    def _explore(self, episodes: int) -> np.ndarray:
        shifts = self._noise * self._rng.standard_normal(
            (-(-episodes // 2), len(self._class_logits))
        )
        self._shifts = np.vstack([shifts, -shifts])[:episodes]
        logits = self._class_logits + self._shifts
        self._chances = expit(logits[:, self._group] + self._row_logits)
        keeps = self._draw < self._easy_rates(logits[:, 0])
        keeps[:, self._rows] = self._rng.random(self._chances.shape) < self._chances
        return keeps


def rank_hardness(y: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Minus the log of the share of a row's class that is as hard or harder, less its mean of 1.

    Ranks make it the same for any classifier's scale, and the log spreads out the hardest rows.
    """
    result = np.zeros(len(y), dtype=np.float32)
    leaning = signed_hardness(y, chances)
    rare = rare_and_common(y)[0]
    for label in range(y.max() + 1):
        own = y == label
        sign = 1 if label == rare else -1
        result[own] = -np.log((rankdata(sign * leaning[own]) - 0.5) / own.sum()) - 1
    return result


class MemberPolicy:
    """Keeps each row independently, with a logit that is linear in its hardness, by class.

    The four weights are perturbed in each episode, and each row has a free logit on top. REINFORCE
    learns both, and what it has learned carries over from one member to the next.
    """

    def __init__(self, y: np.ndarray, rng: np.random.Generator, *, learning_rate: float) -> None:
        self._y = y
        self._rng = rng
        self._rate = learning_rate
        self._weights = np.array([logit(balanced_rate(y)), 0.7, 1.5, 0.5], dtype=np.float32)
        self._positive = y == rare_and_common(y)[0]
        # With many classes, a smaller one starts from a higher rate.
        self._row_logits = np.where(self._positive, 0, np.log(size_ratios(y))[y]).astype(np.float32)
        self._set_features(np.zeros(len(y)))

    def focus(self, chances: np.ndarray) -> None:
        """Take the hardness from the probabilities that the members so far give each row."""
        self._set_features(rank_hardness(self._y, chances))

    def _set_features(self, hard: np.ndarray) -> None:
        negative = ~self._positive
        positive = self._positive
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
        self._weights += WEIGHT_STEP * advantages @ self._shifts / len(advantages)
        self._row_logits += self._rate * advantages @ (self._keeps - self._chances)

    def likeliest(self) -> np.ndarray:
        return self._weights @ self._features + self._row_logits > 0
