import numpy as np
import pandas as pd
import pytest

from skewbench.config.tables import TableOptions
from skewbench.data.files.load import load_table
from skewbench.errors import SkewbenchError


@pytest.fixture
def frame():
    """Sixty customers, with a column of each kind."""
    rng, rows = np.random.default_rng(0), 60
    words = ["late", "card", "paid,", "café", "order", "again", "refund", "it's"]
    table = pd.DataFrame(
        {
            "customer_id": [f"{7 * row + 3:05}" for row in range(rows)],
            "amount": (rng.lognormal(7, 1, rows) * rng.choice([1, 1, -1], rows)).round(2),
            "age": rng.integers(18, 90, rows),
            "city": rng.choice(["Zürich", "Málaga", "New York"], rows),
            "joined": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "comment": [" ".join(rng.choice(words, 6)) for _ in range(rows)],
            "status": np.where(np.arange(rows) % 5 == 2, "fraud", "ok"),
        }
    )
    table.loc[[3, 9], "amount"] = np.nan
    table.loc[5, "city"] = None
    return table


@pytest.fixture
def save(tmp_path):
    """Write a frame, text or bytes to a file whose name says nothing of its format."""

    def write(content):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(save):
    return lambda content, **given: load_table(
        save(content), TableOptions(**{"target": "status"} | given)
    )


@pytest.fixture
def refusal(load):
    """The one-line message with which a file is refused."""

    def message(content, **given):
        with pytest.raises(SkewbenchError) as caught:
            load(content, **given)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return message


@pytest.fixture
def column(load):
    """Load some values, repeated, as the column `v` beside a plain feature and a target."""

    def read(values, sep=",", times=10, **given):
        table = pd.DataFrame({"v": values * times})
        table = table.assign(n=table.index % 7, status=np.where(table.index % 2, "ok", "bad"))
        return load(table.to_csv(index=False, sep=sep), **given)

    return read
