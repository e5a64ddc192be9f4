import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from skewbench.advice.candidates import CandidateScore, choose, log_loss_gains
from skewbench.advice.counts import Counts
from skewbench.advice.skill import has_signal, no_skill
from skewbench.errors import SkewbenchError
from skewbench.metrics import get_metric
from skewbench.models.calibration import calibrate

MCC = get_metric("mcc")
WOBBLE = np.array([0.03, -0.03, 0.02, -0.02, 0.0])


def counts(caught, false_alarms):
    return Counts(caught=caught, false_alarms=false_alarms, missed=100, cleared=1000)


def pair(classifier, method, scores, **changes):
    fields = {"tuned": True, "storable": True, "shortened": False, "beats_no_skill": True}
    fields |= {"interval": (0, 1), "default_score": 0, "average_precision": 0}
    fields |= {"test_over_train": 0.25, "counts": counts(50, 50)}
    scores = (np.zeros(5) + scores).tolist()
    return CandidateScore(classifier=classifier, method=method, scores=scores, **fields | changes)


def test_calibration_agrees_with_logistic_regression():
    rng = np.random.default_rng(0)
    scores = rng.normal(5, 3, 20_000)
    y = (rng.random(len(scores)) < expit(0.5 * scores - 6)).astype(int)
    theirs = LogisticRegression(C=1e9, tol=1e-8).fit(scores[:, None], y)
    expected = theirs.predict_proba(scores[:, None])[:, 1]
    assert calibrate(y, scores)(scores) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("scores", [np.zeros(200), -np.arange(200.0)])
def test_useless_scores_get_the_share_of_positives(scores):
    y = (np.arange(200) >= 180).astype(int)
    assert calibrate(y, scores)(scores) == pytest.approx(0.1, abs=0.005)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("f1", 2 * 0.1 / 1.1),
        ("balanced_accuracy", 0.5),
        ("roc_auc", 0.5),
        ("auprc_trapezoid", 0.1),
        ("savings:1:50", 0),
        ("recall_at_top:0.25", 0.25),
        ("recall_at_precision:0.5", 0),
        ("recall_at_precision:0.05", 1),
    ],
)
def test_no_skill(metric, expected):
    assert no_skill(get_metric(metric), np.array([900, 100])) == pytest.approx(expected)


def cross_validated(X, y):
    tables = []
    for run, (train, test) in enumerate(StratifiedKFold(5).split(X, y)):
        direction = X[train][y[train] == 1].mean(axis=0) - X[train].mean(axis=0)
        score = X[test] @ direction
        flag = score > np.quantile(X[train] @ direction, 0.9)
        tables.append({"run": run, "unit": test, "y": y[test], "score": score, "flag": flag})
    return pd.concat(map(pd.DataFrame, tables))


def test_noise_rarely_shows_signal_and_a_shift_does():
    rng, y = np.random.default_rng(0), (np.arange(400) % 10 == 0).astype(int)
    alarms = [has_signal(cross_validated(rng.normal(size=(400, 5)), y), 1) for _ in range(60)]
    assert np.mean(alarms) <= 0.05
    assert has_signal(cross_validated(rng.normal(size=(400, 5)) + 0.8 * y[:, None], y), 12)


def test_related_rows_are_one_piece_of_evidence():
    unit = np.repeat(np.arange(6), 100)
    table = pd.DataFrame({"run": 0, "unit": unit, "y": unit > 3, "score": unit, "flag": unit > 3})
    assert not has_signal(table, 12)
    assert has_signal(table.assign(unit=np.arange(600)), 12)
    assert has_signal(table.assign(unit=np.arange(600) % 6, score=np.arange(600)), 12)


def test_the_best_pair_wins_unless_a_simpler_one_is_shown_to_lose_little():
    pairs = [
        pair("logistic", "tu_plus", 0.61),
        pair("logistic", "org", 0.605 + WOBBLE),
        pair("logistic", "rus", 0.55),
    ]
    assert choose(pairs, MCC)[0].method == "tu_plus"
    chosen, best = choose([*pairs, pair("boosting", "org", 0.605 + WOBBLE / 20)], MCC)
    assert (chosen.key, best.key) == (("boosting", "org"), ("logistic", "tu_plus"))


@pytest.mark.parametrize(
    ("score", "lead", "chosen"),
    [(0.55, 0.5, "org"), (0.55, 0.1, "rare_event"), (0.45, 0.5, "rare_event")],
)
def test_rare_event_gives_way_only_to_a_higher_score_with_a_clearly_lower_log_loss(
    score, lead, chosen
):
    gains = np.full(50, 2.0)
    luck = np.tile([1, -1], 25)
    pairs = [
        pair("own", "rare_event", 0.5, gains=gains.tolist()),
        pair("lightgbm", "org", score + 3 * WOBBLE, gains=(gains + lead + luck).tolist()),
    ]
    assert choose(pairs, MCC)[0].method == chosen


def test_passing_the_test_of_skill_alone_does_not_displace_rare_event():
    pairs = [
        pair("own", "rare_event", 0.05, beats_no_skill=False),
        pair("logistic", "rus", 0.06 + WOBBLE),
    ]
    assert choose(pairs, MCC)[0].method == "rare_event"


@pytest.mark.parametrize(("gain", "chosen"), [(2.0, "org"), (1.5, "rare_event")])
def test_a_simpler_pair_must_keep_up_in_log_loss_too(gain, chosen):
    pairs = [
        pair("own", "rare_event", 0.5, gains=[2.0] * 50),
        pair("logistic", "org", 0.499, gains=[gain - 0.1, gain + 0.1] * 25),
    ]
    assert choose(pairs, MCC)[0].method == chosen


def test_gains_add_up_to_the_fall_in_log_loss_and_keep_related_rows_together():
    rng = np.random.default_rng(0)
    odds = rng.normal(-2, 2, 5000)
    y = (rng.random(len(odds)) < expit(odds)).astype(int)
    table = pd.DataFrame({"run": 0, "row": np.arange(len(y)), "y": y, "score": 7 * odds + 3})
    gains = log_loss_gains(table, np.arange(len(y)) % 8)
    fall = log_loss(y, np.full(len(y), y.mean())) - log_loss(y, expit(odds))
    assert len(gains) == 8
    assert sum(gains) / len(y) == pytest.approx(fall, rel=0.01)


def test_a_tuned_threshold_is_as_simple_as_the_default():
    pairs = [pair("logistic", "org", 0.49 + WOBBLE), pair("logistic", "threshold", 0.5)]
    assert choose(pairs, MCC)[0].method == "threshold"


@pytest.mark.parametrize(
    "flaw", [{"beats_no_skill": False}, {"storable": False}, {"counts": counts(50, 500)}]
)
def test_a_flawed_pair_gives_way(flaw):
    pairs = [pair("logistic", "org", 0.9, **flaw), pair("boosting", "smote", 0.5)]
    assert choose(pairs, get_metric("recall_at_precision:0.5"))[0].method == "smote"


def test_nothing_to_store():
    with pytest.raises(SkewbenchError, match="can be stored"):
        choose([pair("logistic", "smote_tu", 0.9, storable=False)], MCC)


@pytest.mark.parametrize(
    ("caught", "false_alarms", "reach"),
    [(90, 10, "met"), (87, 13, "short"), (70, 30, "out"), (0, 0, "out"), (1, 0, "out")],
)
def test_reach(caught, false_alarms, reach):
    assert counts(caught, false_alarms).reach(0.9) == reach
