import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from skewbench.data.load import load_dataset
from skewbench.data.sources.payments import card_payments
from skewbench.errors import SkewbenchError


def test_the_log_has_the_size_asked_for_and_follows_from_the_seed():
    log = card_payments(3, rows=3000, days=30, fraud_share=0.05, customers=25)
    assert (len(log), log.fraud.sum(), log.customer_id.nunique()) == (3000, 150, 25)
    assert log.timestamp.is_monotonic_increasing
    assert log.timestamp.dt.date.nunique() == 30
    assert log.amount.min() > 0 and not log.isna().any(axis=None)
    assert card_payments(1, rows=500).equals(card_payments(1, rows=500))
    assert not card_payments(1, rows=500).equals(card_payments(2, rows=500))


def test_the_past_says_more_than_the_row():
    log = card_payments(rows=20_000)
    wait = log.groupby("customer_id").timestamp.diff().fillna(pd.Timedelta(days=180))
    assert roc_auc_score(log.fraud, -wait.dt.total_seconds()) > 0.7
    assert roc_auc_score(log.fraud, log.amount) < 0.65
    # Because of sprees, most quick repeats are honest.
    assert log.fraud[wait < pd.Timedelta(hours=1)].mean() < 0.3


def test_the_data_set_says_that_it_is_generated():
    data = load_dataset("card_payments")
    assert (len(data.y), data.y.sum()) == (100_000, 1500)
    assert "generated" in data.notes[0]


@pytest.mark.parametrize("sizes", [{"rows": 0}, {"customers": 0}, {"fraud_share": 1.5}])
def test_impossible_sizes_are_refused(sizes):
    with pytest.raises(SkewbenchError, match="Give sizes"):
        card_payments(**sizes)
