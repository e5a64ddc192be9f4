"""Generated tables of kinds that the design sets lack."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit


def codes(rows: int, seed: int, *, paired: float) -> tuple[pd.DataFrame, np.ndarray]:
    """Six columns of 30 to 5,000 unevenly used codes, two numbers, and 4% positives.

    Each code has an effect. `paired` scales the effects of some pairs of codes.
    """
    rng = np.random.default_rng(seed)

    def drawn(levels: int) -> np.ndarray:
        shares = 1 / (np.arange(levels) + 3)
        return rng.permutation(levels)[rng.choice(levels, rows, p=shares / shares.sum())]

    def effects(key: np.ndarray) -> np.ndarray:
        place = np.unique(key, return_inverse=True)[1]
        return rng.standard_t(5, place.max() + 1)[place]

    X = pd.DataFrame({f"code{levels}": drawn(levels) for levels in (5000, 3000, 400, 30)})
    X["parent"], X["noise"] = X.code3000 % 150, drawn(2000)
    numbers = rng.normal(size=(2, rows))
    odds = 0.6 * sum(effects(X[name]) for name in X if name != "noise")
    odds += paired * (effects(X.code400 * 30 + X.code30) + effects(X.code5000 * 150 + X.parent))
    odds += 0.5 * numbers[0] + 0.4 * numbers[0] * numbers[1]
    shift = brentq(lambda shift: expit(odds + shift).mean() - 0.04, -30, 30)
    y = (rng.random(rows) < expit(odds + shift)).astype(int)
    return X.astype("str").assign(a=numbers[0], b=numbers[1]), y


def numbers(rows: int, seed: int, rate: float = 0.001) -> tuple[np.ndarray, np.ndarray]:
    """Thirty float32 columns, of which ten matter, through steps, curves and products."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, 30), dtype=np.float32)
    y = np.empty(rows, dtype=np.int8)
    shift = brentq(lambda s: expit(_odds(_fixed_sample()) + s).mean() - rate, -60, 0)
    for start in range(0, rows, 100_000):
        chances = expit(_odds(X[start : start + 100_000]) + shift)
        y[start : start + 100_000] = rng.random(len(chances)) < chances
    return X, y


def mixed(rows: int, seed: int) -> pd.DataFrame:
    """Twenty numbers, some with gaps, nine categories, a date, and a `label` with 3% positives."""
    (X, y), rng = numbers(rows, seed, 0.03), np.random.default_rng([seed, 1])
    frame = pd.DataFrame(X.astype(float).round(3)).add_prefix("x")
    for place, levels in zip(
        (0, 3, 6, *range(24, 30)), (3, 5, 8, 2, 4, 12, 20, 30, 60), strict=True
    ):
        frame[f"x{place}"] = pd.qcut(X[:, place], levels, [f"level {n}" for n in range(levels)])
    frame["x23"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(700, size=rows), "D")
    frame[["x1", "x12"]] = frame[["x1", "x12"]].mask(rng.random((rows, 2)) < 0.1)
    return frame.assign(label=y)


def tails(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Events lie in the outer 0.8% of one of four readings."""
    X, rng = _readings(rows, seed, 4)
    return X, rng.random(rows) < np.where(X.x0.abs() > 2.65, 0.9, 0.001)


def band(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Events lie in a band that holds 1% of one of four readings."""
    X, rng = _readings(rows, seed, 4)
    return X, rng.random(rows) < np.where(X.x0.between(0.5, 0.53), 0.9, 0.001)


def coordinates(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Events are likely where two points in a plane are close."""
    X, rng = _readings(rows, seed, 7)
    odds = 1 - 6 * (X.x0 - X.x1).abs() - 3 * (X.x2 - X.x3).abs() + X.x4
    return X, rng.random(rows) < expit(odds.to_numpy())


def ratios(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Events are likely where debt is about twice the income."""
    X, rng = _readings(rows, seed, 4)
    odds = 1 - 20 * (X.x0 - X.x1 - np.log(2)).abs()
    X = np.exp(X).rename(columns={"x0": "debt", "x1": "income"})
    return X, rng.random(rows) < expit(odds.to_numpy())


def deviations(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Events are likely where a price is high for its product, of which there are 40."""
    X, rng = _readings(rows, seed, 3)
    product = rng.integers(40, size=rows)
    y = rng.random(rows) < expit(4 * X.x0.to_numpy() - 8)
    table = pd.DataFrame({"price": X.x0 + 2 * product, "product": [f"p{n}" for n in product]})
    return table.join(X[["x1", "x2"]]), y


def crosses(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Events are likely on a tenth of the routes between 14 places."""
    X, rng = _readings(rows, seed, 2)
    origin, target = rng.integers(14, size=(2, rows))
    is_risky = rng.random((14, 14)) < 0.1
    y = rng.random(rows) < np.where(is_risky[origin, target], 0.35, 0.01)
    return X.assign(origin=[f"o{n}" for n in origin], target=[f"t{n}" for n in target]), y


def _readings(rows: int, seed: int, width: int) -> tuple[pd.DataFrame, np.random.Generator]:
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, width))).add_prefix("x"), rng


def _fixed_sample() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((500_000, 10), dtype=np.float32)


def _odds(X: np.ndarray) -> np.ndarray:
    x = X.T
    smooth = 1.2 * x[0] - 0.8 * x[1] + 1.2 * np.abs(x[2]) + np.sin(2 * x[3])
    return (
        smooth + 1.5 * np.tanh(x[4] * x[5]) + 3 * ((x[6] > 1) & (x[7] < 0)) + np.maximum(x[8], x[9])
    )
