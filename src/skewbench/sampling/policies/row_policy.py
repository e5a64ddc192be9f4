"""The `plus` variant's policy: class-level rates, and a free logit for each contested row."""

import numpy as np
from scipy.special import expit, logit

from skewbench.sampling.labels import balance_of, rare_and_common, surplus

SCAN_SHARE = 0.1  # of the budget, spent on finding the negatives' rate
SCAN_TOP, SCAN_WIDTH = 2.5, 0.4  # the highest logit scanned, and the smoothing between logits
START_LOGIT = 1.0  # of a contested negative, at most
RATE_NOISE, NOISE_DECAY = 0.3, 0.85  # of the class-level logits; the decay is for each update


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
        self._rare, self._lifts = rare_and_common(y)[0], np.log(surplus(y))
        self._rng, self._rate, self._positive = rng, learning_rate, y == self._rare
        shuffled = rng.permutation(len(y))
        order = shuffled[np.argsort(margins[shuffled], kind="stable")]
        ways = np.where(np.arange(len(self._lifts)) == self._rare, 1, -1)
        hardest = [order[y[order] == label][::way][:contested] for label, way in enumerate(ways)]
        self._rows, self._y = np.concatenate(hardest), y
        self._group = 1 + y[self._rows].astype(int)
        self._row_logits = np.zeros(len(self._rows))
        self._surest = positives_start(max_fits)
        self._start_from(START_LOGIT)
        self._draw = np.where(self._positive, -1, rng.random(len(y))).astype(np.float32)
        self._noise = RATE_NOISE
        self._lowest = float(logit(balance_of(y)))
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
            logits, gains = np.concatenate(self._scanned), np.concatenate(self._scan_advantages)
            near = np.exp(-0.5 * ((logits[:, None] - logits) / SCAN_WIDTH) ** 2)
            self._start_from(logits[np.argmax(near @ gains / near.sum(axis=1))])
            return
        self._class_logits += advantages @ self._shifts / len(advantages)
        self._row_logits += self._rate * advantages @ (self._keeps[:, self._rows] - self._chances)
        self._noise *= NOISE_DECAY

    def likeliest(self) -> np.ndarray:
        """The fixed draw stands for the easy negatives, which Eq. 9 would keep all or none of."""
        keep = self._draw < expit(self._class_logits[0] + self._lifts)[self._y]
        keep[self._rows] = self._class_logits[self._group] + self._row_logits > 0
        return keep

    def _start_from(self, easy: float) -> None:
        contested = np.minimum(min(easy, START_LOGIT) + self._lifts, max(self._surest, START_LOGIT))
        contested[self._rare] = self._surest
        self._class_logits = np.r_[easy, contested]

    def _easy_rates(self, logits: np.ndarray) -> np.ndarray:
        """As (episode, row), or for two classes one column that serves every row."""
        if len(self._lifts) == 2:
            return expit(logits).astype(np.float32)[:, None]
        return expit(logits[:, None] + self._lifts).astype(np.float32)[:, self._y]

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
