import warnings

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.metrics import matthews_corrcoef
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import RobustScaler
from sklearn.utils.estimator_checks import check_estimator

from skewbench.data.load import load_dataset
from skewbench.errors import SkewbenchError
from skewbench.models.head import ADAM, TwoLayerHead

X, Y = make_moons(120, noise=0.15, random_state=0)


def test_keeps_scikit_learns_contract():
    head = TwoLayerHead(hidden=8, steps=20, learning_rate=0.1)
    finer = {"check_sample_weight_equivalence_on_dense_data": "asks for double precision"}
    check_estimator(head, expected_failed_checks=finer, on_skip=None)


def test_takes_the_steps_of_scikit_learns_mlp():
    head = TwoLayerHead(hidden=5, alpha=2.0, steps=12)
    weight = np.random.default_rng(0).uniform(0.5, 2, len(Y))
    first, rates = head.plan(2)
    beta1, beta2, _ = ADAM
    mlp = MLPClassifier((5,), alpha=2.0, batch_size=len(Y), beta_1=beta1, beta_2=beta2)
    mlp.partial_fit(X, Y, classes=[0, 1])
    mlp.coefs_, mlp.intercepts_ = ([p.astype(float) for p in first[i : i + 2]] for i in (0, 2))
    optimizer = mlp._optimizer
    optimizer.t = 0
    for moment in optimizer.ms + optimizer.vs:
        moment[:] = 0
    for rate in rates:
        optimizer.learning_rate_init = rate
        mlp.partial_fit(X, Y, sample_weight=weight)

    head.fit(X, Y, sample_weight=weight)
    for ours, theirs in zip(head.coefs_, mlp.coefs_, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    np.testing.assert_allclose(head.predict_proba(X), mlp.predict_proba(X), atol=1e-4)


def test_defaults_fit_page_blocks():
    dataset = load_dataset("page_blocks")
    scaled = RobustScaler().fit_transform(dataset.X.to_numpy())
    predicted = TwoLayerHead().fit(scaled, dataset.y).predict(scaled)
    assert matthews_corrcoef(dataset.y, predicted) > 0.88


def test_is_deterministic_and_leaves_torch_alone():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first = TwoLayerHead(steps=20).fit(X, Y).decision_function(X)
    with torch.no_grad():
        second = TwoLayerHead(steps=20).fit(X, Y).decision_function(X)
    other = TwoLayerHead(steps=20, random_state=1).fit(X, Y).decision_function(X)
    assert np.array_equal(first, second) and not np.allclose(first, other)
    assert torch.equal(state, torch.get_rng_state()) and threads == torch.get_num_threads()


def test_a_warm_start_survives_cloning_and_fitting():
    head = TwoLayerHead(warm_steps=2)
    warm = head.warmed(X, Y)
    assert head.start is None and not hasattr(head, "coefs_") and not hasattr(warm, "coefs_")
    full = clone(head).fit(X, Y)
    with warnings.catch_warnings(action="error"):
        moved = clone(warm).fit(X[:20], Y[:20]).coefs_[0] - full.coefs_[0]
    assert 0 < np.abs(moved).max() < 2 * head.warm_learning_rate
    assert np.array_equal(warm.fit(X[:20], Y[:20]).start[0], full.coefs_[0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden": 0}, "hidden"),
        ({"steps": 1.5}, "steps"),
        ({"alpha": -1}, "alpha"),
        ({"start": (np.zeros(3),)}, "warmed"),
    ],
)
def test_names_a_bad_setting(settings, message):
    with pytest.raises(SkewbenchError, match=message):
        TwoLayerHead(**settings).fit(X, Y)
