from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from skewbench.advice.counts import Counts
from skewbench.advice.final import own_threshold
from skewbench.advice.predictor import Predictor
from skewbench.advice.recipe import Recipe
from skewbench.advice.thresholds import held_out_probabilities
from skewbench.errors import SkewbenchError
from skewbench.metrics import ranking_scores
from skewbench.report.decision.wording import Wording


def draw(rows, strength=2.0, shift=-3.5, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(y=(rng.random(rows) < expit(strength * frame.a + shift)).astype(int))


def opened(folder):
    return Predictor(Recipe.load(folder), folder)


def words(result):
    wording = Wording(result.decision, result.comparison.results)
    return " ".join([wording.headline(), *wording.findings(), *wording.omissions()])


@pytest.mark.parametrize("method", ["rus", "smote", "tu_plus"])
def test_resampled_probabilities_average_the_share_of_positives(advised, method):
    result = advised(draw(5000, 1.5, -4.9), method)
    new = draw(50_000, 1.5, -4.9, seed=1)
    assert new.y.mean() == pytest.approx(0.02, abs=0.002)
    assert opened(result.folder).predict(new)[0].mean() == pytest.approx(0.02, abs=0.004)


@pytest.mark.parametrize("metric", ["mcc", "savings:1:20", "recall_at_top:0.1"])
def test_the_promised_counts_hold_on_new_rows(advised, metric):
    decision, _, folder = advised(draw(8000), "org,class_weight", metric=metric)
    predictor, new = opened(folder), draw(40_000, seed=1)
    for threshold, promised in [(None, decision.chosen.counts), *decision.thresholds]:
        found = Counts.of(new.y.to_numpy(), predictor.predict(new, threshold)[1])
        for name in ("caught", "missed", "false_alarms"):
            ours, true = (c.per_thousand(getattr(c, name)) for c in (promised, found))
            assert ours == pytest.approx(true, rel=0.3 if threshold is None else 0.15, abs=4)


@pytest.mark.parametrize("seed", range(3))
def test_a_flat_metric_does_not_part_the_stored_rule_from_its_counts(advised, seed):
    decision, _, folder = advised(draw(4000, 1.5, -4.5, seed), "rus")
    flagged = opened(folder).predict(draw(40_000, 1.5, -4.5, seed=9))[1]
    assert flagged.mean() == pytest.approx(decision.chosen.counts.flagged / 4000, rel=0.25)


def test_separable_rows_are_all_labelled_right(advised):
    frame = draw(300).assign(a=lambda rows: rows.y * 10 + rows.b.abs())
    assert (opened(advised(frame, "org").folder).predict(frame)[1] == frame.y).all()


def test_costs_put_the_threshold_where_theory_does(advised):
    result = advised(draw(8000), "org,threshold", metric="savings:1:9")
    assert result.decision.threshold == pytest.approx(0.1, abs=0.04)
    assert "for flagging nothing" in words(result)


def test_a_folds_labels_do_not_reach_its_probabilities(advised):
    _, comparison, _ = advised(draw(600), "rus")
    key = ("logistic", "rus")
    tested = comparison.predictions(key)

    def flipped(index):
        return replace(split := comparison.split(index), y_test=1 - split.y_test)

    cell, rows = comparison.cells[key], comparison.rows(key)
    honest = held_out_probabilities(cell, rows, tested, comparison.split)
    assert (honest == held_out_probabilities(cell, rows, tested.assign(y=0), flipped)).all()


def test_scores_are_those_of_the_rule_that_is_stored(advised):
    decision, comparison, _ = advised(draw(600), "org,threshold,rus")
    for pair in decision.pairs:
        column = "flagged" if pair.method == "org" else "flagged_tuned"
        folds = comparison.predictions(pair.key).groupby("run")
        assert pair.scores == pytest.approx([matthews_corrcoef(f.y, f[column]) for _, f in folds])


@pytest.mark.parametrize(("seed", "metric"), list(enumerate(["mcc", "f1", "average_precision"])))
def test_pure_noise_has_no_skill(advised, seed, metric):
    result = advised(draw(600, 0, -2.2, seed), "org,class_weight,rus", metric=metric)
    assert words(result).startswith("Nothing clearly beats no skill.")
    assert "no skill" in Recipe.load(result.folder).warnings[0]


@pytest.mark.parametrize(("strength", "precision", "out"), [(0.7, 0.95, True), (3, 0.5, False)])
def test_a_precision_out_of_reach_is_said(advised, strength, precision, out):
    result = advised(draw(2000, strength), "org", metric=f"recall_at_precision:{precision}")
    assert ("is out of reach" in words(result)) == out


@pytest.mark.parametrize(
    ("classifier", "method"),
    [
        ("boosting", "rus"),
        ("tree", "threshold"),
        ("svm_linear", "cost_sensitive"),
        ("logistic", "smote"),
        ("logistic", "rus_bagging"),
        ("logistic", "tu_plus"),
    ],
)
def test_a_recipe_gives_back_its_model(advised, classifier, method):
    frame = draw(300, 3).assign(colour=list("rgb") * 100, day=np.arange(300))
    time = None if method in ("threshold", "smote") else "day"
    decision, comparison, folder = advised(frame, method, classifier, folds=2, time=time)
    predictor = opened(folder)
    probability, flagged = predictor.predict(comparison.dataset.X)
    assert predictor.drift is None
    assert (probability[flagged] >= decision.threshold).all()
    assert (probability[~flagged] <= decision.threshold).all()
    assert 0 < flagged.sum() < 150
    assert (predictor.recipe.steps.kept is not None) == (method in ("rus", "tu_plus"))


def test_a_method_without_a_score_is_named(advised):
    frame = draw(200).assign(y=(np.arange(200) < 6).astype(int))
    assert "No score: logistic with smote. In an inner fold" in words(advised(frame, "org,smote"))
    with pytest.raises(SkewbenchError, match=r"No method gave a score.*SMOTE needs"):
        advised(frame, "smote")


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC(), KNeighborsClassifier()])
def test_own_threshold_is_the_models_own_rule(model):
    old, new = draw(300), draw(2000, seed=1)[list("abc")]
    for each in (model, TunedThresholdClassifierCV(model, cv=2)):
        each.fit(old[list("abc")], old.y)
        assert ((ranking_scores(each, new) > own_threshold(each)) == each.predict(new)).all()
