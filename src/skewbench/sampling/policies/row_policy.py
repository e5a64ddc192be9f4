"""The `plus` variant's policy: class-level rates, and a free logit for each contested row."""

import numpy as np
from scipy.special import expit, logit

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
    the credit of the others. Three class-level logits (easy negatives, contested negatives,
    contested positives) are perturbed in each episode and learned by REINFORCE as well.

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
        self._rng, self._rate, self._positive = rng, learning_rate, y == 1
        shuffled = rng.permutation(len(y))
        order = shuffled[np.argsort(margins[shuffled], kind="stable")]
        hardest = order[y[order] == 0][::-1][:contested], order[y[order] == 1][:contested]
        self._rows = np.concatenate(hardest)
        self._group = 1 + y[self._rows].astype(int)
        self._row_logits = np.zeros(len(self._rows))
        self._class_logits = np.array([START_LOGIT, START_LOGIT, positives_start(max_fits)])
        self._draw = np.where(self._positive, -1, rng.random(len(y))).astype(np.float32)
        self._noise = RATE_NOISE
        self._lowest = float(logit(min(y.sum() / (y == 0).sum(), 0.5)))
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
            best = logits[np.argmax(near @ gains / near.sum(axis=1))]
            self._class_logits[:2] = best, min(best, START_LOGIT)
            return
        self._class_logits += advantages @ self._shifts / len(advantages)
        self._row_logits += self._rate * advantages @ (self._keeps[:, self._rows] - self._chances)
        self._noise *= NOISE_DECAY

    def likeliest(self) -> np.ndarray:
        """The fixed draw stands for the easy negatives, which Eq. 9 would keep all or none of."""
        keep = self._draw < expit(self._class_logits[0])
        keep[self._rows] = self._class_logits[self._group] + self._row_logits > 0
        return keep

    def _scan(self, episodes: int) -> np.ndarray:
        places = (np.arange(episodes) + self._rng.random()) / episodes
        self._scanned.append(self._lowest + places * (SCAN_TOP - self._lowest))
        draws = self._rng.random((episodes, len(self._draw)), dtype=np.float32)
        return (draws < expit(self._scanned[-1]).astype(np.float32)[:, None]) | self._positive

    def _explore(self, episodes: int) -> np.ndarray:
        shifts = self._noise * self._rng.standard_normal((-(-episodes // 2), 3))
        self._shifts = np.vstack([shifts, -shifts])[:episodes]
        logits = self._class_logits + self._shifts
        self._chances = expit(logits[:, self._group] + self._row_logits)
        keeps = self._draw < expit(logits[:, :1]).astype(np.float32)
        keeps[:, self._rows] = self._rng.random(self._chances.shape) < self._chances
        return keeps
