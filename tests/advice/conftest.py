import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import skewbench


def draw(rows, strength=2.0, shift=-3.5, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(y=(rng.random(rows) < expit(strength * frame.a + shift)).astype(int))


def claims(rows, seed=0):
    """Fraud rises with the amount, and is commoner in the north."""
    rng = np.random.default_rng(seed)
    size, shop = rng.normal(size=rows), rng.choice(["North", "South Side", "East"], rows)
    fraud = rng.random(rows) < expit(1.5 * size + 2 * (shop == "North") - 4)
    days = pd.to_timedelta(rng.integers(0, 300, rows), "D")
    return pd.DataFrame(
        {
            "claim_id": [f"C{seed}-{row}" for row in range(rows)],
            "amount": np.where(rng.random(rows) < 0.05, np.nan, (500 + 100 * size).round(2)),
            "shop": shop,
            "opened": pd.Timestamp("2024-01-01") + days,
            "age": rng.integers(18, 80, rows),
            "outcome": np.where(fraud, "Fraud", "OK"),
        }
    )


def advised(frame, methods, classifier="logistic", target="y", **others):
    given = {"max_fits": 20, "progress": False, "cores": 1} | others
    return skewbench.compare(frame, target, methods=methods, classifier=classifier, **given)


@pytest.fixture(name="draw", scope="session")
def draw_fixture():
    return draw


@pytest.fixture(name="claims", scope="session")
def claims_fixture():
    return claims


@pytest.fixture(name="advised", scope="session")
def advised_fixture():
    return advised
