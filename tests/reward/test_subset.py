import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, matthews_corrcoef
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from skewbench.errors import SkewbenchError
from skewbench.metrics import get_metric
from skewbench.reward.fast import memo
from skewbench.reward.subset import SubsetReward

X, Y = make_classification(150, 5, weights=[0.8], flip_y=0.1, random_state=0)
KEEP = np.arange(len(Y)) % 3 > 0
MCC = get_metric("mcc")
TREE = DecisionTreeClassifier(max_depth=3, random_state=0)


def test_a_pipeline_gets_its_data_frame_and_weights():
    frame = pd.DataFrame({"size": X[:, 0], "kind": np.where(X[:, 1] > 0, "a", "b")}, index=-Y)
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    pipeline, weight = make_pipeline(encode, LogisticRegression()), 1.0 + 3 * Y
    model = clone(pipeline).fit(
        frame[KEEP], Y[KEEP], logisticregression__sample_weight=weight[KEEP]
    )
    reward = SubsetReward(pipeline, frame, Y, MCC, sample_weight=weight)
    assert (reward.path, reward.cut, reward.releases_gil) == ("general", 0, False)
    assert reward(KEEP) == pytest.approx(matthews_corrcoef(Y, model.predict(frame)))
    assert not hasattr(pipeline[-1], "coef_")


def test_a_scorer_takes_the_general_path():
    scorer = get_scorer("neg_brier_score")
    reward = SubsetReward(TREE, X[:100], Y[:100], scorer, X_eval=X[100:], y_eval=Y[100:])
    model = clone(TREE).fit(X[:100][KEEP[:100]], Y[:100][KEEP[:100]])
    assert (reward.path, reward.worst, reward.cut) == ("general", -np.inf, 0.5)
    assert reward(KEEP[:100]) == scorer(model, X[100:], Y[100:])


@pytest.mark.parametrize("fast", [True, False])
def test_a_subset_that_cannot_be_fitted_gets_the_worst_reward(fast):
    reward = SubsetReward(KNeighborsClassifier(7), X, Y, MCC, fast=fast)
    assert (reward.path == "general") != fast
    few = np.isin(np.arange(len(Y)), [Y.argmin(), Y.argmax()])
    for keep in (Y == 0, Y == 1, Y == 2, few):
        assert not reward.can_fit(keep) and reward(keep) == reward.worst == -1
        with pytest.raises(SkewbenchError, match="keep more rows"):
            reward.scores(keep)
    assert reward.can_fit(KEEP) and reward(KEEP) > 0
    scaled = make_pipeline(StandardScaler(), KNeighborsClassifier(7))
    assert SubsetReward(scaled, X, Y, MCC)(few) == -1


@pytest.mark.parametrize(
    ("estimator", "data", "message"),
    [
        (DecisionTreeClassifier(max_depth=0, random_state=0), X, "max_depth"),
        (LogisticRegression(C=-1), X, "'C'"),
        (GaussianNB(), np.where(X > 1, np.nan, X), "NaN"),
        (LogisticRegression(), np.where(X > 1, np.inf, X), "infinity"),
    ],
)
def test_other_failures_raise_every_time(estimator, data, message):
    reward = SubsetReward(estimator, data, Y, MCC)
    for _ in range(2):
        with pytest.raises(ValueError, match=message):
            reward(KEEP)


def test_bad_input_is_named():
    with pytest.raises(SkewbenchError, match="0 or 1"):
        SubsetReward(TREE, X, Y + 1, MCC)
    with pytest.raises(SkewbenchError, match="both X_eval and y_eval"):
        SubsetReward(TREE, X, Y, MCC, X_eval=X)
    with pytest.raises(SkewbenchError, match="sample_weight"):
        SubsetReward(TREE, X, Y, MCC, sample_weight=[1.0])
    for keep in (KEEP[1:], KEEP.astype(int)):
        with pytest.raises(SkewbenchError, match="150 booleans"):
            SubsetReward(TREE, X, Y, MCC)(keep)
    with pytest.raises(SkewbenchError, match="both classes"):
        SubsetReward(TREE, X, Y, get_metric("roc_auc"), X_eval=X, y_eval=0 * Y)(KEEP)


def test_set_up_is_remembered_by_content_within_a_limit(monkeypatch):
    calls = []

    @memo.remembered
    def double(array):
        calls.append(array[0])
        return (2 * array,)

    memo.forget()
    monkeypatch.setattr(memo, "MEMO_BYTES", 2000)
    array = np.zeros(100)
    assert double(array) is double(array.copy())
    for value in (1, 0, 2, 0, 1):
        array[0] = value
        assert double(array)[0][0] == 2 * value
    assert calls == [0, 1, 2, 1] and memo.held_bytes() == 1600
