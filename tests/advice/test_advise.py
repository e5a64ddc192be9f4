import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from skewbench.advice.counts import Counts
from skewbench.advice.decision import Bin, held_out_probabilities
from skewbench.errors import SkewbenchError


@pytest.mark.parametrize("method", ["rus", "smote", "tu_plus"])
def test_resampled_probabilities_average_the_share_of_positives(advised, draw, method):
    model, new = advised(draw(5000, 1.5, -4.9), method).model, draw(50_000, 1.5, -4.9, seed=1)
    assert new.y.mean() == pytest.approx(0.02, abs=0.002)
    assert model.predict_proba(new)[:, 1].mean() == pytest.approx(0.02, abs=0.004)


def test_a_trees_probabilities_stay_true(advised):
    segments = {"a": (4000, 8), "b": (2000, 20), "c": (1000, 50), "d": (600, 120), "e": (200, 120)}
    rows = [(name, int(i < hits)) for name, (size, hits) in segments.items() for i in range(size)]
    model = advised(pd.DataFrame(rows, columns=["segment", "y"]), "threshold", "tree").model
    given = model.predict_proba({"segment": list(segments)})[:, 1]
    assert given == pytest.approx(
        [hits / size for size, hits in segments.values()], rel=0.2, abs=0.001
    )


@pytest.mark.parametrize("metric", ["mcc", "savings:1:20", "recall_at_top:0.1"])
def test_the_promised_counts_hold_on_new_rows(advised, draw, metric):
    result, new = advised(draw(8000), "org,class_weight", metric=metric), draw(40_000, seed=1)
    for threshold, promised in [(None, result.decision.chosen.counts), *result.decision.thresholds]:
        found = Counts.of(new.y.to_numpy(), result.model.score_rows(new, threshold=threshold).label)
        for name in ("caught", "missed", "false_alarms"):
            ours, true = (c.per_thousand(getattr(c, name)) for c in (promised, found))
            assert ours == pytest.approx(true, rel=0.3 if threshold is None else 0.15, abs=4)


@pytest.mark.parametrize("seed", range(3))
def test_a_flat_metric_does_not_part_the_stored_rule_from_its_counts(advised, draw, seed):
    result = advised(draw(4000, 1.5, -4.5, seed), "rus")
    flagged = result.model.predict(draw(40_000, 1.5, -4.5, seed=9))
    assert flagged.mean() == pytest.approx(result.decision.chosen.counts.flagged / 4000, rel=0.3)


def test_a_capacity_holds_although_early_rows_had_more_positives(advised, draw):
    frame = pd.concat([draw(1000, 1, -1.5), draw(3000, 1, -3.5, 1)]).assign(day=range(4000))
    result = advised(frame, "org", time="day", capacity="10%")
    promised = result.decision.chosen.counts
    flagged = result.model.predict(draw(20_000, seed=2)).mean()
    assert flagged == pytest.approx(promised.flagged / promised.rows, rel=0.2)


def test_separable_rows_are_all_labelled_right(advised, draw):
    frame = draw(300).assign(a=lambda rows: rows.y * 10 + rows.b.abs())
    assert (advised(frame, "org", keep="a").model.predict(frame) == frame.y).all()


def test_costs_put_the_threshold_where_theory_does_unless_capacity_forbids(advised, draw):
    result = advised(draw(8000), "org,threshold", cost_false_alarm=1, cost_miss=9)
    assert result.decision.threshold == pytest.approx(0.1, abs=0.04)
    assert "for flagging nothing" in repr(result) and result.decision.chosen.counts.flagged > 1200
    limited = result.decide(cost_false_alarm=1, cost_miss=9, capacity=400)
    assert limited.decision.chosen.counts.flagged == pytest.approx(400, rel=0.12)


def test_a_folds_labels_do_not_reach_its_probabilities(draw):
    tested = draw(600).assign(run=np.arange(600) % 3, score=lambda t: t.a, calibrated=np.nan)
    flipped = tested.assign(y=np.where(tested.run == 0, 1 - tested.y, tested.y))
    honest, other = (held_out_probabilities(table, True)[::3] for table in (tested, flipped))
    assert np.array_equal(honest, other)


def test_a_forward_fold_is_calibrated_on_earlier_ones_alone(advised, draw):
    tested = draw(600).assign(run=np.arange(600) % 3, score=lambda t: t.a, calibrated=np.nan)
    flipped = tested.assign(y=np.where(tested.run == 2, 1 - tested.y, tested.y))
    honest, other = (held_out_probabilities(t, True, forward=True) for t in (tested, flipped))
    assert np.isnan(honest[::3]).all() and np.array_equal(honest[1::3], other[1::3])
    result = advised(draw(900, 3, -2).assign(day=range(900)), "threshold", time="day")
    assert 0 < sum(b.rows for b in result.decision.reliability) < result.decision.chosen.counts.rows


def test_scores_are_those_of_the_rule_that_is_stored(advised, draw):
    result = advised(draw(600), "org,threshold,rus")
    for pair in result.decision.pairs:
        rows = result.results.rows.query(f"method == '{pair.method}'")
        assert pair.scores == rows["score" if pair.method == "org" else "score_tuned"].tolist()


@pytest.mark.parametrize(("seed", "metric"), list(enumerate(["mcc", "f1", "average_precision"])))
def test_pure_noise_has_no_skill(advised, draw, seed, metric):
    result = advised(draw(600, 0, -2.2, seed), "org,class_weight,rus", metric=metric)
    assert repr(result).startswith("Nothing clearly beats no skill.")
    assert "no skill" in result.model.warnings_[0]


def test_six_groups_can_show_skill(advised, draw):
    frame = draw(1800, 4).assign(site=np.arange(1800) % 6)
    assert repr(advised(frame, "threshold,class_weight", group="site")).startswith("Use ")


@pytest.mark.parametrize(("strength", "precision", "out"), [(0.7, 0.95, True), (3, 0.5, False)])
def test_a_precision_out_of_reach_is_said(advised, draw, strength, precision, out):
    result = advised(draw(2000, strength), "org", precision=precision)
    assert ("is out of reach" in repr(result)) == out


def test_a_method_without_a_score_is_named(advised, draw):
    frame = draw(200).assign(y=(np.arange(200) < 6).astype(int))
    assert "No score: logistic with smote. " in repr(advised(frame, "org,smote"))
    with pytest.raises(SkewbenchError, match=r"No method gave a score.*SMOTE needs"):
        advised(frame, "smote")


def test_a_dominant_column_is_pointed_out(advised, draw):
    frame = draw(1500).assign(d=lambda t: t.b**2, e=lambda t: t.c**2)
    assert "rests mostly on 'a'" in repr(advised(frame, "org"))


def test_probabilities_that_do_not_hold_are_not_called_reliable(advised, draw):
    assert Bin(rows=400, predicted=0.5, observed=0.2).is_off
    assert not Bin(rows=1, predicted=0.022, observed=1).is_off
    assert not Bin(rows=10, predicted=0.5, observed=0.2).is_off
    frame = draw(6000, 3, -3).assign(day=np.arange(6000))
    frame.loc[4000:, "a"] *= -1
    assert "probabilities are not reliable" in repr(advised(frame, "org", time="day"))


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC(), KNeighborsClassifier()])
def test_an_untuned_pair_labels_as_scikit_learn_does(advised, model, draw):
    old, new = draw(300, 3, -2), draw(2000, seed=1)
    result = advised(old, "org,threshold", {"mine": model}, pick="mine:org")
    theirs = make_pipeline(StandardScaler(), model).fit(old[list("abc")], old.y)
    assert (result.model.predict(new) == theirs.predict(new[list("abc")])).all()


@pytest.mark.parametrize("classifier", ["logistic", "svm_linear", "knn"])
def test_a_stored_tuner_flags_what_its_folds_did(advised, classifier, draw):
    result = advised(draw(1500, 3, -2), "threshold", classifier)
    flagged = result.model.predict(draw(5000, 3, -2, seed=1)).mean()
    assert flagged == pytest.approx(result.decision.chosen.counts.flagged / 1500, rel=0.25)
