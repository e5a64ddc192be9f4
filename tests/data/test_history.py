import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline

from skewbench import HistoryFeatures
from skewbench.data.dataset import Dataset
from skewbench.data.sources.payments import card_payments
from skewbench.errors import SkewbenchError
from skewbench.evaluate.split import outer_folds, with_history

DELAY = 3


def small_log(seed, rows=150):
    """In no order, with tied times, and with gaps in every column but the time."""
    rng = np.random.default_rng(seed)

    def gappy(values):
        return pd.Series(values).mask(rng.random(rows) < 0.1)

    X = pd.DataFrame(
        {
            "card": gappy(rng.choice(list("abcdef"), rows)),
            "shop": rng.integers(4, size=rows),
            "day": rng.integers(40, size=rows),
            "amount": gappy(rng.lognormal(3, 2, rows).round(2)),
            "balance": gappy(rng.normal(size=rows).round(1)),
            "channel": gappy(rng.choice(["web", "till"], rows)),
        }
    )
    return X, gappy((rng.random(rows) < 0.2).astype(float))


def transformer(**arguments):
    return HistoryFeatures(["card", "shop"], "day", DELAY, **arguments)


def by_loop(rows, row, feature):
    keys = [feature.entity, feature.column] if feature.family == "pairs" else [feature.entity]
    if any(pd.isna(row[key]) for key in keys):
        return np.nan
    end = row["day"] - (DELAY if feature.family == "labels" else 0)
    past = [
        other
        for other in rows
        if all(other[key] == row[key] for key in keys)
        and end - feature.window <= other["day"] < end
    ]
    days = [other["day"] for other in past]
    if feature.statistic in ("count", "pair_count"):
        return len(past)
    if feature.statistic == "pair_share":
        whole = feature.model_copy(update={"statistic": "count"})
        return len(past) / (by_loop(rows, row, whole) or np.nan)
    if feature.statistic in ("since", "pair_age"):
        return row["day"] - (max if feature.statistic == "since" else min)(days, default=np.nan)
    if feature.statistic == "change":
        past = [other for other in past if other["day"] == max(days)]
    column = feature.column or "y"
    values = [other[column] for other in past if not pd.isna(other[column])]
    mean = sum(values) / len(values) if values else np.nan
    if feature.statistic in ("sum", "hits"):
        return sum(values)
    if feature.statistic == "rate":
        return mean
    return row[column] / mean if feature.statistic == "ratio" else row[column] - mean


@pytest.mark.parametrize("seed", range(2))
def test_every_feature_equals_a_plain_loop(seed):
    X, y = small_log(seed)
    fitted = transformer()
    made = fitted.fit_transform(X, y)
    rows = X.assign(y=y).to_dict("records")
    assert len({feature.statistic for feature in fitted.history_.features}) == 11
    for name, feature in fitted.history_.named.items():
        expected = [by_loop(rows, row, feature) for row in rows]
        np.testing.assert_allclose(made[name], expected, rtol=1e-6, atol=1e-9, err_msg=name)
    assert list(made) == list(fitted.get_feature_names_out())


def test_a_row_gets_the_same_in_training_alone_and_in_a_batch():
    X, y = small_log(2)
    X.loc[0, "amount"] = 1e17  # must not blur the sums of other entities
    fitted = transformer()
    trained = fitted.fit_transform(X, y)
    pd.testing.assert_frame_equal(fitted.transform(X), trained, check_exact=True)
    pd.testing.assert_frame_equal(fitted.transform(X[::-1]), trained[::-1], check_exact=True)
    for row in X.index[X.day > 35]:
        pd.testing.assert_frame_equal(
            fitted.transform(X.loc[[row]]), trained.loc[[row]], check_exact=True
        )


def test_earlier_rows_of_a_batch_count_as_if_they_had_been_added():
    X, y = small_log(3)
    is_old = X.day < 37
    fitted = transformer().fit(X[is_old], y[is_old])
    batch = fitted.transform(X[~is_old])
    last = X[X.day == 39]
    fitted.partial_fit(X[X.day.between(36, 38)], y[X.day.between(36, 38)])
    pd.testing.assert_frame_equal(fitted.transform(last), batch.loc[last.index])


def test_nothing_of_the_same_instant_or_later_and_no_young_label_reaches_a_row():
    X, y = small_log(4)
    before = transformer().fit_transform(X, y)
    row = X.index[X.day == 30][0]
    others = (X.day >= 30) & (X.index != row)
    changed = X.assign(amount=X.amount.mask(others, 999), channel=X.channel.mask(others, "web"))
    after = transformer().fit_transform(changed, y.mask(X.day >= 30 - DELAY, 1 - y))
    pd.testing.assert_series_equal(after.loc[row], before.loc[row])
    assert not after[X.day > 35].equals(before[X.day > 35])


def test_without_a_delay_no_label_is_read():
    X, y = small_log(5)
    unstated = HistoryFeatures("card", "day")
    assert clone(unstated).fit_transform(X, y).equals(unstated.fit_transform(X, y[::-1]))


@pytest.mark.parametrize(
    ("step", "first", "last"),
    [("s", "1 second", "1 minute"), ("D", "1 day", "92 days"), ("YS", "366 days", "10,958 days")],
)
def test_windows_follow_the_rhythm_of_the_table(step, first, last):
    X = pd.DataFrame(
        {"who": 1, "when": pd.date_range("1900", periods=120, freq=step), "x": range(120)}
    )
    made = HistoryFeatures("who", "when", families=["counts"]).fit_transform(X.assign(x=X.x % 7))
    counts = made.filter(like="rows in")
    assert (counts.columns[0], counts.columns[-1]) == (
        f"who: rows in {first}",
        f"who: rows in {last}",
    )
    assert counts.iloc[1:, 0].eq(1).all()


def test_spellings_of_an_entity_meet_unless_training_tells_them_apart():
    def last_count(cards, new):
        X = pd.DataFrame({"card": cards, "day": range(len(cards)), "x": np.arange(len(cards)) % 3})
        fitted = HistoryFeatures("card", "day", families="counts").fit(X)
        made = fitted.transform(pd.DataFrame({"card": [new], "day": [len(cards)], "x": [1]}))
        return made.filter(like="rows in").iloc[0, -1]

    assert last_count(["007", "8"] * 6, 7) == last_count([7, 8] * 6, " 007") == 5
    assert last_count([7, 8] * 6, 7.0) == last_count(["a7", "b"] * 6, "A7") == 5
    assert last_count(["a7", "A7"] * 6, "A7") == 5


def test_it_lifts_a_pipeline_and_warns_of_a_stale_past():
    log = card_payments(rows=4000, fraud_share=0.05)
    X = log[["timestamp", "customer_id", "merchant_id", "amount"]]
    history = HistoryFeatures(["customer_id", "merchant_id"], "timestamp", "7d")
    booster = HistGradientBoostingClassifier(max_iter=20, max_depth=3)
    folds = {"cv": TimeSeriesSplit(2), "scoring": "average_precision"}
    lifted = cross_val_score(make_pipeline(history, booster), X, log.fraud, **folds)
    assert lifted.mean() > 2 * cross_val_score(booster, X[["amount"]], log.fraud, **folds).mean()
    with pytest.warns(UserWarning, match="stale"):
        history.fit(X[:2000], log.fraud[:2000]).transform(X[3000:])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"entity": "cart"}, "card"),
        ({"label_delay": "7d"}, "plain number"),
        ({"label_delay": -1}, "from 0 up"),
        ({"families": ["count"]}, "counts"),
        ({"entity": []}, "at least one"),
    ],
)
def test_bad_arguments_name_their_remedy(arguments, message):
    with pytest.raises(SkewbenchError, match=message):
        transformer().set_params(**arguments).fit(*small_log(0))


@pytest.fixture(scope="module")
def payments():
    log = card_payments(rows=3000, fraud_share=0.05)
    log["fraud"] = log.fraud.mask(log.index % 10 == 0)
    roles = {"time": "timestamp", "entity": ["customer_id"], "label_delay": "7d"}
    return Dataset.from_frame(log, "fraud", **roles)


def test_folds_keep_a_gap_and_their_choice_reads_no_test_label(payments):
    folds = outer_folds(payments, None, "heldout", 3, 1, 0)
    for train, test in folds:
        assert 7 < (payments.time[test].min() - payments.time[train].max()) / 86_400 < 8
    train = folds[1][0]
    blind = payments.take(np.arange(len(payments.y)))
    blind.log.events[blind.log.time > payments.time[train].max()] = 1
    assert with_history(blind, train)[1] == with_history(payments, train)[1] is not None


def test_a_sample_and_a_stored_data_set_keep_the_whole_past(payments, tmp_path):
    assert (len(payments.y), len(payments.log)) == (2700, 3000)
    payments.save(tmp_path / "data")
    stored = Dataset.load(tmp_path / "data")
    pd.testing.assert_frame_equal(stored.log.to_frame(), payments.log.to_frame())
    assert np.array_equal(stored.y, payments.y) and stored.log.roles == payments.log.roles
    rows = np.arange(0, 2700, 2)
    sample = with_history(stored.take(rows), np.arange(len(rows)))[0]
    whole = with_history(payments, rows)[0]
    pd.testing.assert_frame_equal(sample.X, whole.X.iloc[rows].reset_index(drop=True))
