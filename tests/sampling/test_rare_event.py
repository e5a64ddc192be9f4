import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.generated import codes
from skewbench import RareEventClassifier
from skewbench.classifiers import rare_event
from skewbench.classifiers.rare.blend import blend
from skewbench.classifiers.rare.rates import TargetEncoder
from skewbench.errors import SkewbenchError


def ours(**arguments):
    return RareEventClassifier(random_state=0, **arguments)


def numbers(rows, seed=0, shift=-7):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    chances = expit(2 * X[:, 0] + X[:, 1] * X[:, 2] + shift)
    return X, (rng.random(rows) < chances).astype(int), chances


def mixed(rows, seed=0):
    """Each column but `noise` raises the odds."""
    rng = np.random.default_rng(seed)
    on = rng.random((6, rows)) < 0.3
    words = [" ".join(rng.choice(list("abcdefghij"), 4)) + f" no{i}" for i in range(rows)]
    frame = pd.DataFrame(
        {
            "amount": pd.array(np.where(on[0], None, rng.integers(9, size=rows)), dtype="Int64"),
            "shop": pd.Categorical(np.where(on[1], "Nord", rng.choice(["Süd", "West"], rows))),
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(200 * on[2], unit="D"),
            "closed": np.where(on[3], "2025-03-01", "2024-03-01"),
            "waited": pd.to_timedelta(on[4] * 5, unit="h"),
            "remark": [
                f"{w} {'stolen' if hit else 'lost'}" for w, hit in zip(words, on[5], strict=True)
            ],
            "noise": rng.random(rows) < 0.5,
        }
    )
    chances = expit(1.5 * on.sum(axis=0) - 6)
    return frame, np.where(rng.random(rows) < chances, "fraud", "ok"), chances


@pytest.fixture(scope="module")
def fitted():
    frame, labels, _ = mixed(2000)
    return ours().fit(frame, labels)


def test_a_raw_frame_gives_nearly_the_true_probabilities(fitted):
    frame, labels, truth = mixed(3000, 1)
    assert fitted.pos_label_ == "fraud" and list(fitted.classes_) == ["fraud", "ok"]
    given = fitted.predict_proba(frame)[:, 0]
    assert log_loss(labels == "fraud", given) < 1.15 * log_loss(labels == "fraud", truth)
    assert ((given > fitted.threshold_) == (fitted.predict(frame) == "fraud")).all()


def test_containers_spellings_and_pickling_change_nothing(fitted):
    frame = mixed(50, 2)[0]
    expected = fitted.predict_proba(frame)
    retyped = frame.astype({"amount": object, "shop": "str", "opened": "str"})
    for rows in (retyped, pa.table(frame)):
        assert np.array_equal(fitted.predict_proba(rows), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(frame[:1]), expected[:1])
    unseen, absent = (fitted.predict_proba(frame.assign(shop=v)) for v in ("Ost", None))
    assert np.array_equal(unseen, absent)


def test_a_word_among_numbers_is_named(fitted):
    with pytest.raises(SkewbenchError, match="'many' in column 'amount', which is not a number"):
        fitted.predict(mixed(5)[0].assign(amount="many"))


@pytest.mark.parametrize("sampling", ["learned", "random"])
def test_dropping_negatives_leaves_the_probabilities_true(sampling):
    (X, y, _), (X_new, _, truth) = numbers(60_000), numbers(30_000, 1)
    model = ours(sampling=sampling, ratio=5).fit(X, y)
    kept = model.sample_indices_
    assert y[kept].sum() == y.sum() and len(kept) < 6500
    assert model.predict_proba(X_new)[:, 1].mean() == pytest.approx(truth.mean(), rel=0.12)
    assert (X[kept][y[kept] == 0, 0].mean() > 0.4) == (sampling == "learned")


def test_cores_do_not_change_the_result():
    X, y, _ = numbers(20_000)
    one, two = (ours(n_jobs=n).fit(X, y).decision_function(X[:500]) for n in (1, 2))
    assert np.array_equal(one, two)


def test_ten_positives_are_enough():
    X, y, _ = numbers(20_000, shift=-8.5)
    rows = np.r_[np.flatnonzero(y)[:10], np.flatnonzero(y == 0)[:1000]]
    X_new, y_new, _ = numbers(20_000, 1, shift=-8.5)
    assert roc_auc_score(y_new, ours().fit(X[rows], y[rows]).decision_function(X_new)) > 0.85


def test_costs_put_the_threshold_where_theory_does():
    X, y, _ = numbers(8000, shift=-4)
    model = ours().fit(X, y)
    cheap = model.with_scoring("savings:1:19")
    assert cheap.threshold_ == pytest.approx(0.05, abs=0.02) and model.threshold_ > 0.12
    assert cheap.threshold_ == ours(scoring="savings:1:19").fit(X, y).threshold_


def test_weights_count_as_rows():
    X, y, _ = numbers(5000, shift=-4)
    weight = np.where(y == 1, 3.0, 1.0)
    given = ours().fit(X, y, sample_weight=1000 * weight).predict_proba(X)[:, 1]
    assert np.average(given, weights=weight) == pytest.approx(
        np.average(y, weights=weight), rel=0.1
    )
    weight[:100] = 0
    assert ours().fit(X, y, sample_weight=weight).sample_indices_.min() == 100


def test_groups_keep_copies_from_passing_for_skill():
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.normal(size=(100, 5)), 4, axis=0), np.repeat(np.arange(100) < 10, 4)
    new = rng.normal(size=(2000, 5))
    grouped = ours().fit(X, y, groups=np.repeat([f"g{i}" for i in range(100)], 4))
    assert grouped.predict_proba(new)[:, 1].mean() == pytest.approx(0.1, abs=0.03)
    assert ours(random_folds=True).fit(X, y).predict_proba(new)[:, 1].mean() < 0.05


def test_rates_find_pairs_of_codes():
    X, y = codes(12_000, 7, paired=2)
    scores = [
        average_precision_score(y[8000:], model.fit(X[:8000], y[:8000]).decision_function(X[8000:]))
        for model in (ours(members=["shallow"]), ours(members=["shallow"], rates=False))
    ]
    assert scores[0] > 1.2 * scores[1]


def test_no_label_reaches_its_own_rate_or_a_tested_rows():
    rng = np.random.default_rng(0)
    levels, parts = rng.integers(150, size=(600, 1)), np.arange(600) % 10
    train, y = np.arange(400), rng.random(600) < 0.2

    def rates(labels):
        tallies = TargetEncoder.from_codes(levels, 0, labels, np.ones(600), np.arange(600), parts)
        return tallies.fit(levels.astype(np.float32), train)[0]

    assert np.array_equal(rates(y), rates(np.r_[y[:400], ~y[400:]]))
    shuffled = y.copy()
    shuffled[:400:10] = rng.permutation(y[:400:10])
    assert np.allclose(rates(y)[:400:10], rates(shuffled)[:400:10])
    assert not np.allclose(rates(y), rates(shuffled))


def test_with_much_data_the_blend_is_logistic_regression():
    X, y, _ = numbers(60_000, shift=-2)
    scores = np.column_stack([X[:, 0], X[:, 1] * X[:, 2], -X[:, 0] + X[:, 1]])
    weights, intercept = blend(scores, y, np.ones(len(y)))
    theirs = LogisticRegression(C=1e9, tol=1e-9).fit(scores[:, :2], y)
    assert [*weights, intercept] == pytest.approx(
        [*theirs.coef_[0], 0, *theirs.intercept_], abs=0.02
    )


def test_only_a_long_fit_shows_progress(capsys, monkeypatch):
    X, y, _ = numbers(300, shift=-2)
    ours().fit(X, y)
    monkeypatch.setattr(rare_event, "_QUIET_SECONDS", 0)
    ours(verbose=False).fit(X, y)
    assert capsys.readouterr() == ("", "")
    ours().fit(X, y)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scoring": "neg_log_loss"}, "cannot set a threshold"),
        ({"sampling": "learnt"}, "Did you mean 'learned'"),
        ({"members": "deep"}, "must list"),
        ({"categorical": ["shop"]}, "Unknown column"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(SkewbenchError, match=message):
        clone(ours(**arguments)).fit(*numbers(300, shift=-2)[:2])


@parametrize_with_checks(
    [ours()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "rows and folds are drawn at random",
        "check_classifiers_train": "its threshold is tuned, so it need not be one half",
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
