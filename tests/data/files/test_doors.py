"""One table gives the same kinds, values and scores, whichever way it comes in."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import skewbench
from skewbench import RareEventClassifier
from skewbench.config.tables import TableOptions
from skewbench.data.files.frame_reader import FrameReader
from skewbench.data.files.load import load_table
from skewbench.data.files.typed import as_frame
from skewbench.errors import SkewbenchError

ROWS = 150
WORDS = ["order", "parcel", "late", "box", "thanks", "invoice", "stolen"]


def drawn(seed):
    """Columns of every kind in a random order, some with gaps, as lists; and labels."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=ROWS)
    days = np.datetime64("2024-01-01") + rng.integers(300, size=ROWS)
    columns = {
        "size": size.round(4),
        "age": rng.integers(18, 90, ROWS),
        "batch": 2024010000 + rng.integers(9, size=ROWS),
        "shop": rng.choice(rng.integers(2**62, 2**63, 5), ROWS),
        "price": [f"${value:,.2f}" for value in rng.lognormal(7, 1, ROWS)],
        "amount": ["?", *map(str, rng.normal(size=ROWS - 1).round(2))],
        "gene": rng.choice(["AA", "Aa", "aa"], ROWS),
        "member": rng.random(ROWS) < 0.5,
        "day": pd.DatetimeIndex(days).strftime("%d/%m/%Y"),
        "note": [" ".join(rng.choice(WORDS, 6)) * (rng.random() < 0.6) for _ in range(ROWS)],
        "token": [f"t{value:x}" for value in rng.integers(2**40, size=ROWS)],
        "same": [7] * ROWS,
    }
    table = {}
    for name in rng.permutation(list(columns)).tolist():
        table[name] = np.asarray(columns[name]).tolist()
        for row in rng.integers(1, ROWS, 3) if name != "same" and rng.random() < 0.5 else ():
            table[name][row] = None
    return table, (size + rng.normal(size=ROWS) > 1).astype(int)


def records(table):
    return [list(row) for row in zip(*table.values(), strict=True)]


def wide_integers(table):
    return pl.DataFrame(table).with_columns(pl.col("age", "shop").cast(pl.Int128)).lazy()


NAMED = [
    lambda table: pa.table(table).to_pandas(integer_object_nulls=True),
    lambda table: (
        pa.table(table).to_pandas(types_mapper=pd.ArrowDtype).set_axis(range(ROWS, 0, -1))
    ),
    lambda table: pd.DataFrame(table, dtype=object),
    pa.table,
    pl.DataFrame,
    wide_integers,
    dict,
    lambda table: pa.table(table).to_pylist(),
]
NAMELESS = [records, lambda table: np.array(records(table), dtype=object)]


@pytest.mark.parametrize("seed", range(3))
def test_every_door_gives_the_same_kinds_and_values(seed, save):
    table, y = drawn(seed)
    labelled = table | {"y": y.tolist()}
    options = TableOptions(target="y")
    expected = load_table(save(pl.DataFrame(labelled).write_csv()), options)
    kinds = dict.fromkeys(["size", "age", "batch", "price", "amount"], "numeric")
    kinds |= dict.fromkeys(["shop", "gene", "member"], "categorical")
    assert expected.kinds == kinds | {"day": "date", "note": "text"}
    pl.DataFrame(labelled).write_parquet(parquet := io.BytesIO())
    for source in (save(parquet.getvalue()), *(door(labelled) for door in NAMED)):
        pd.testing.assert_frame_equal(load_table(source, options).X, expected.X)


def test_every_door_gives_the_estimator_the_same_scores():
    table, y = drawn(3)
    new = table | {"size": drawn(4)[0]["size"]}
    kinds = load_table(table | {"y": y}, TableOptions(target="y")).kinds
    scores = []
    for door in NAMED + NAMELESS:
        model = RareEventClassifier(members=["linear"], random_state=0).fit(door(table), y)
        assert list(model.kinds_.values()) == list(kinds.values())
        scores.append(model.predict_proba(door(new)))
    np.testing.assert_allclose(scores, [scores[0]] * len(scores), atol=1e-12)


def test_every_door_gives_a_stored_model_the_same_scores(save):
    table, y = drawn(0)
    model = skewbench.compare(
        wide_integers(table | {"y": y}), "y", classifier="logistic", methods="org", progress=False
    ).model
    expected = model.predict_proba(save(pl.DataFrame(table).write_csv()))
    for door in NAMED:
        np.testing.assert_array_equal(model.predict_proba(door(table)), expected)


def test_a_matrix_of_numbers_is_not_copied():
    X = np.random.default_rng(0).normal(size=(100, 3)).astype(np.float32)
    X[:, 0] = np.arange(100)
    reader, frame = FrameReader.fit(pd.DataFrame(X, copy=False))
    assert list(reader.kinds.values()) == ["numeric"] * 3
    assert np.shares_memory(frame.to_numpy(), X)
    assert np.shares_memory(reader.read(frame)[0].to_numpy(), X)


def test_declared_types_are_believed():
    codes = [str(n % 9) for n in range(ROWS)]
    table = pl.DataFrame({"text": codes, "level": codes, "wide": [2**100, 2**100 + 1] * 75})
    table = table.with_columns(pl.col("level").cast(pl.Categorical), y=np.arange(ROWS) % 4 == 0)
    dataset = load_table(table, TableOptions(target="y"))
    assert set(dataset.kinds.values()) == {"categorical"}
    assert dataset.X.nunique().tolist() == [9, 9, 2]


def test_an_array_of_strings_declares_nothing():
    X = np.array([[20 + n % 50, "ab"[n % 2], f"0{n % 3}1"] for n in range(ROWS)])
    kinds = FrameReader.fit(as_frame(X))[0].kinds
    assert list(kinds.values()) == ["numeric", "categorical", "categorical"]


def test_the_estimator_lets_a_long_tail_pass():
    X = pd.DataFrame({"size": np.linspace(0, 1, ROWS)})
    reader = FrameReader.fit(X)[0]
    assert reader.read(X.replace(1, 50))[1] == []


def test_intervals_and_periods_are_read():
    months = pd.period_range("2020-01", periods=ROWS, freq="M")
    X = pd.DataFrame({"band": pd.cut(np.arange(ROWS), 3), "month": months})
    assert FrameReader.fit(X)[0].kinds == {"band": "categorical", "month": "date"}


def test_the_estimator_holds_new_rows_to_the_training_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"rate": rng.integers(101, size=ROWS), "day": ["01/02/2024", "03/04/2024"] * 75}
    )
    model = RareEventClassifier(members=["linear"], random_state=0)
    with pytest.raises(SkewbenchError, match="day or the month could be first"):
        model.fit(X, X.rate > 80)
    model.set_params(reading={"day_first": True}).fit(X, X.rate > 80)
    signed = X.assign(rate=X.rate.astype(str) + "%")
    np.testing.assert_array_equal(model.predict_proba(signed), model.predict_proba(X))
    with pytest.warns(UserWarning, match="'rate' lies far outside"):
        model.predict(X.assign(rate=X.rate * 1000))
