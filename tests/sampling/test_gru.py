import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification

from benchmarks.policy import plain_rollout, plain_ungated
from skewbench import TrainableUnderSampler
from skewbench.errors import SkewbenchError
from skewbench.sampling.policies.form import Form
from skewbench.sampling.policies.gru import GatedPolicy, UngatedPolicy, logistic_noise
from skewbench.sampling.policies.published import Mistakes, PublishedPolicy


@given(
    seed=st.integers(0, 999),
    hidden=st.sampled_from([25, 32, 50]),
    rows=st.sampled_from([1, 63, 64, 65, 150]),
    bias=st.sampled_from([-12.0, -3.0, 0.0, 2.0, 12.0]),
    scale=st.sampled_from([1, 30]),
)
def test_the_kernel_matches_autograd(seed, hidden, rows, bias, scale):
    rng = np.random.default_rng(seed)
    policy = GatedPolicy(4, hidden, rng)
    torch.nn.init.constant_(policy.head.bias, bias)
    inputs = (scale * rng.normal(size=(rows, 4))).astype(np.float32)
    noise, advantages = logistic_noise(rng, 3, rows), rng.normal(size=(3, 1))

    kept, log_probabilities = plain_rollout(policy, torch.tensor(inputs), torch.tensor(noise))
    (-torch.tensor(advantages) * log_probabilities).sum().backward()
    expected = [parameter.grad.numpy() for parameter in policy.parameters()]

    rollout = policy.rollout(inputs, noise)
    policy.backward(rollout, advantages * (rollout.probabilities - rollout.kept))
    assert np.array_equal(rollout.kept, kept)
    assert np.allclose(rollout.log_probabilities, log_probabilities.detach(), atol=1e-4)
    for parameter, gradient in zip(policy.parameters(), expected, strict=True):
        assert np.allclose(parameter.grad, gradient, atol=1e-3 * np.abs(gradient).max() + 1e-4)


@given(
    seed=st.integers(0, 999),
    hidden=st.sampled_from([25, 50]),
    rows=st.sampled_from([1, 127, 128, 129, 300]),
    scale=st.sampled_from([1, 30]),
)
def test_the_ungated_kernel_matches_the_gru_of_torch(seed, hidden, rows, scale):
    rng = np.random.default_rng(seed)
    policy = UngatedPolicy(4, hidden, rng)
    inputs = (scale * rng.normal(size=(rows, 4))).astype(np.float32)
    noise, advantages = logistic_noise(rng, 3, rows), rng.normal(size=(3, 1))

    kept, log_probabilities = plain_ungated(policy, torch.tensor(inputs), torch.tensor(noise))
    (-torch.tensor(advantages) * log_probabilities).sum().backward()
    expected = [parameter.grad.numpy() for parameter in policy.parameters()]

    rollout = policy.rollout(inputs, noise)
    policy.backward(rollout, advantages * (rollout.probabilities - rollout.kept))
    assert np.array_equal(rollout.kept, kept)
    assert np.allclose(rollout.log_probabilities, log_probabilities.detach(), atol=1e-4)
    for parameter, gradient in zip(policy.parameters(), expected, strict=True):
        assert np.allclose(parameter.grad, gradient, atol=1e-3 * np.abs(gradient).max() + 1e-4)


def test_only_a_kept_row_changes_what_follows():
    rng = np.random.default_rng(0)
    policy, inputs = GatedPolicy(2, 25, rng), rng.normal(size=(2, 2)).astype(np.float32)
    other = np.vstack([-inputs[:1], inputs[1:]])
    drop_then_keep = np.array([[99, 0], [-99, 0]], np.float32)
    first, second = (policy.rollout(rows, drop_then_keep).logits[:, 1] for rows in (inputs, other))
    assert first[0] == second[0]
    assert first[1] != second[1]


def make_policy(positives, negatives, curriculum):
    rng = np.random.default_rng(0)
    y = (np.arange(positives + negatives) < positives).astype(int)
    X = rng.normal(size=(len(y), 3)).astype(np.float32)
    return PublishedPolicy(X, y, rng, hidden=25, learning_rate=1e-3, curriculum=curriculum), y


@pytest.mark.parametrize("negatives", [300, 3000])
def test_pretraining_keeps_nine_tenths_of_the_minority_and_as_many_others(negatives):
    policy, y = make_policy(100, negatives, curriculum=False)
    keeps = policy.sample(40, 0)
    assert keeps[:, y == 1].mean() == pytest.approx(0.9, abs=0.02)
    assert keeps[:, y == 0].sum(axis=1).mean() == pytest.approx(90, rel=0.15)


def shown(policy, progress):
    policy.sample(1, progress)
    return len(policy.curriculum.shown)


def test_the_curriculum_follows_the_paper_but_ends_within_the_budget():
    policy, _ = make_policy(10, 1000, curriculum=True)
    assert shown(policy, 0) == 110
    assert shown(policy, 0.75) == 1010
    for _ in range(200):
        policy.update(np.zeros(10))
    assert shown(policy, 0.001) == 210


def test_mistakes_join_every_100_updates_and_the_other_rows_never():
    y = (np.arange(1010) < 10).astype(int)
    wrong = np.arange(1010) % 4 == 0
    curriculum = Mistakes(y, np.random.default_rng(0), lambda _: wrong)
    first = curriculum.shown
    assert not curriculum.advance(99, 0, None)
    assert curriculum.advance(100, 0, None)
    assert len(curriculum.shown) == 210
    for updates in range(101, 1000):
        curriculum.advance(updates, 0, None)
    assert np.array_equal(curriculum.reachable, np.union1d(first, np.flatnonzero(wrong)))


@pytest.mark.parametrize("max_fits", [5, 12, 23, 100])
def test_looking_for_mistakes_stays_within_the_budget(max_fits):
    X, y = make_classification(600, weights=[0.98], flip_y=0, random_state=0)
    sampler = TrainableUnderSampler(variant="published", form="code", max_fits=max_fits)
    assert sampler.set_params(random_state=0).fit(X, y).n_fits_ == max_fits


@pytest.mark.parametrize(
    ("form", "message"),
    [("cod", "mean 'code'"), ({"gate": True}, "mean 'gated'"), ({"gated": "no"}, "True or False")],
)
def test_a_wrong_form_is_named(form, message):
    with pytest.raises(SkewbenchError, match=message):
        Form.parse(form)
