"""RareEventClassifier on rows that are related, or that have a time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, log_loss

from benchmarks import related as tables
from skewbench import RareEventClassifier
from skewbench.classifiers.rare.earlier import EarlierRates
from skewbench.errors import SkewbenchError
from skewbench.models.encoding import OrdinalEncoding


def fitted(X, y, random_folds=False, rates=True, **related):
    model = RareEventClassifier(random_folds=random_folds, rates=rates, random_state=0)
    return model.fit(X, y, **related)


def test_copies_of_noise_are_not_learned_by_heart():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3300, 6)), (rng.random(3300) < 0.1).astype(int)
    model = fitted(np.tile(X[:300], (3, 1)), np.tile(y[:300], 3))
    constant = log_loss(y[300:], np.full(3000, y[:300].mean()))
    assert log_loss(y[300:], model.predict_proba(X[300:])) < 1.03 * constant
    assert model.folds_reason_.startswith("Equal rows share a fold")


def test_an_identifier_that_is_no_feature_still_makes_the_folds():
    table = tables.plain(600, np.random.default_rng(0))
    table = pd.concat([table, table[:500]], ignore_index=True)
    table["visit_id"] = [f"v{number % 600}" for number in range(1100)]
    model = fitted(table.drop(columns="y"), table.y)
    assert "visit_id" not in model.kinds_
    assert model.folds_reason_.startswith("Rows with the same 'visit_id'")


def test_a_found_time_gives_the_model_of_a_given_one_and_the_user_can_overrule_it():
    X = tables.bursts(1500, np.random.default_rng(0))
    y = X.pop("y")
    found, given = fitted(X, y), fitted(X, y, time=X.date)
    assert found.folds_reason_.startswith("Folds go forward in 'date'")
    assert (found.predict_proba(X) == given.predict_proba(X)).all()
    assert fitted(X, y, random_folds=True).threshold_ != found.threshold_
    with pytest.raises(SkewbenchError, match="random_folds"):
        fitted(X, y, random_folds=True, time=X.date)


def events(rng, rows):
    codes = {name: rng.zipf(1.2, rows) % size for name, size in (("shop", 150), ("card", 7))}
    return pd.DataFrame(codes).astype(str).assign(y=(rng.random(rows) < 0.1).astype(int))


def features(table, time, groups):
    """The rates and counts that the final models learn from."""
    encoding = OrdinalEncoding.fit(table, {"shop": "categorical", "card": "categorical"})
    codes, rows = np.transpose(encoding.codes(table)), np.arange(len(table))
    rates = EarlierRates(
        encoding, codes, table.y.to_numpy(), np.ones(len(rows)), time, groups, rows
    )
    return rates.fit(encoding(table), rows)[0][:, 2:]


@settings(max_examples=20)
@given(seed=st.integers(0, 999), cut=st.integers(100, 250), grouped=st.booleans())
def test_later_rows_and_labels_change_no_earlier_feature(seed, cut, grouped):
    rng = np.random.default_rng(seed)
    table, time = events(rng, 4000), rng.integers(300, size=4000)
    groups = rng.integers(900, size=4000) if grouped else None
    before = features(table, time, groups)

    changed = table.copy()
    changed.loc[time > cut] = events(rng, 4000)[time > cut]
    changed.loc[time == cut, "y"] ^= 1  # a row's own moment is not yet known either
    changed = pd.concat([changed, events(rng, 500)], ignore_index=True)
    more_time = np.r_[time, rng.integers(cut + 1, 400, 500)]
    more_groups = np.r_[groups, rng.integers(900, size=500)] if grouped else None
    after = features(changed, more_time, more_groups)[:4000]

    assert before.shape[1] == 4
    assert before[time <= cut].std(axis=0).all()
    assert after[time <= cut] == pytest.approx(before[time <= cut], abs=1e-6)
    assert after[time > cut] != pytest.approx(before[time > cut], abs=1e-6)


def test_with_a_time_rates_do_not_learn_from_a_rows_own_burst():
    rng = np.random.default_rng(0)
    honest = pd.DataFrame({"card": rng.integers(400, size=8000), "t": rng.random(8000), "y": 0})
    stolen = honest.sample(60, random_state=0).assign(y=1)
    table = pd.concat([honest, *(stolen.assign(t=stolen.t + k * 1e-5) for k in range(4))])
    X = pd.DataFrame(rng.normal(size=(len(table), 3)) + 1.3 * table[["y"]].to_numpy())
    X = X.add_prefix("x").assign(card=[f"c{card}" for card in table.card])
    y, time = table.y.to_numpy(), table.t.to_numpy()
    old = time < 0.7
    models = (fitted(X[old], y[old], rates=rates, time=time[old]) for rates in (True, False))
    scores = [average_precision_score(y[~old], m.decision_function(X[~old])) for m in models]
    assert scores[0] > 0.9 * scores[1]
