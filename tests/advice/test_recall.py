"""The threshold for a wanted recall."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

import skewbench
from skewbench.data.sources.payments import card_payments
from skewbench.errors import SkewbenchError
from skewbench.metrics import best_threshold, get_metric


def with_positives(frame, count):
    return frame[frame.y.cumsum() <= count]


class Watched(LogisticRegression):
    """Notes how many rows each fit has."""

    sizes = set()  # noqa: RUF012

    def fit(self, X, y):
        self.sizes.add(len(y))
        return super().fit(X, y)


@pytest.fixture(scope="module")
def frame(draw):
    return with_positives(draw(4000, shift=-2.5, seed=3), 300)


@pytest.fixture(scope="module")
def result(advised, frame):
    return advised(frame, "org", recall="90%")


@pytest.mark.parametrize("recall", [0.8, 0.9, 0.99])
@pytest.mark.parametrize("positives", [299, 300, 473, 1000])
def test_the_threshold_is_the_highest_with_95_percent_confidence(recall, positives):
    """What a threshold at the k-th highest of n scores catches of new ones is Beta(k, n+1-k)."""
    scores = np.arange(positives + 1.0)
    metric = get_metric(f"precision_at_recall:{recall}")
    caught = np.sum(scores > best_threshold(metric, scores > 0, scores))
    confidence = [beta.sf(recall, k, positives + 1 - k) for k in (caught, caught - 1)]
    assert confidence[0] >= 0.95 > confidence[1]


def test_the_metric_is_scikit_learns_best_precision_at_that_recall(frame):
    precision, recall, _ = precision_recall_curve(frame.y, frame.a)
    ours = get_metric("precision_at_recall:0.9")(frame.y, frame.a)
    assert ours == pytest.approx(precision[recall >= 0.9].max())


def test_the_stored_model_keeps_it_and_says_so(result, draw, tmp_path):
    counts = result.decision.guarantee.counts
    assert (counts.positives, counts.missed) == (100, 4)
    assert "With 95% confidence it catches at least 90% of new positives" in repr(result)
    result.model.save(tmp_path)
    new = draw(30_000, shift=-2.5, seed=1)
    assert 0.9 <= skewbench.load(tmp_path).predict(new)[new.y == 1].mean() < 0.99


def test_the_latest_rows_set_it_and_nothing_is_fitted_on_them(advised, frame):
    frame = frame.assign(day=np.arange(len(frame)))
    result = advised(frame, "org", Watched(), time="day", recall=0.9)
    counts = result.decision.guarantee.counts
    latest = frame.tail(counts.rows)
    flagged = result.model.predict(latest)
    assert (flagged.sum(), flagged @ latest.y) == (counts.flagged, counts.caught)
    assert max(Watched.sizes) == len(frame) - counts.rows
    assert "no guarantee" in repr(result)


def test_held_back_rows_have_their_history_and_a_gap_before_them(advised):
    log = card_payments(rows=2500, days=60, fraud_share=0.05)
    roles = {"time": "timestamp", "entity": "customer_id", "label_delay": "2d"}
    result = advised(log, "org", target="fraud", recall="80%", **roles)
    old = log[log.timestamp <= log.timestamp.max() - pd.Timedelta("2D")]
    counts = result.decision.guarantee.counts
    latest, earlier = old.tail(counts.rows), old.head(-counts.rows)
    assert result.model.predict(latest, history=earlier).sum() == counts.flagged
    last = old.timestamp.iloc[result.decision.fitted_rows - 1]
    assert latest.timestamp.min() - last > pd.Timedelta("2D")


def test_deciding_again_gives_what_a_fresh_run_gives(advised, frame, result):
    plain = advised(frame, "org")
    assert plain.decide(recall="90%").model.files() == result.model.files()
    assert result.decide(metric="mcc").model.files() == plain.model.files()
    assert result.decide(pick="logistic:org").decision.guarantee == result.decision.guarantee


def test_too_few_positives_are_told_how_many_more(advised, frame):
    few = with_positives(frame, 40)
    with pytest.raises(SkewbenchError, match=r"18 more than the table's 40 .* at most 86%"):
        advised(few, "org", recall="90%")
    for enough, recall in ((with_positives(frame, 58), "90%"), (few, "86%")):
        assert advised(enough, "org", recall=recall).decision.guarantee.counts.missed == 0


def test_copies_count_once(advised, frame):
    copies = pd.concat([with_positives(frame, 40)] * 3)
    with pytest.raises(SkewbenchError, match=r"about 54 more .* 60 of these as 20"):
        advised(copies, "org", recall="90%")


def test_check_holds_it_to_the_recall_without_leeway(result, draw):
    new = draw(30_000, shift=-2.5, seed=2)
    promise = result.model.check(new).promises["recall"]
    assert promise.kept
    flagged = result.model.predict(new) == 1
    more_missed = round((flagged @ new.y) / (0.97 * promise.low) - new.y.sum())
    new.loc[new.index[~flagged & (new.y == 0)][:more_missed], "y"] = 1
    assert not result.model.check(new).promises["recall"].kept


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ({"recall": "100%"}, "--recall cannot be '100%'"),
        ({"recall": 90}, "--recall cannot be '90'"),
        ({"recall": 0.9, "capacity": "5%"}, "either --capacity or --recall"),
        ({"recall": 0.9, "amount": "a"}, "either --amount or --recall"),
    ],
)
def test_it_is_a_share_and_the_only_goal(advised, frame, goal, message):
    with pytest.raises(SkewbenchError, match=message):
        advised(frame, "org", **goal)
