"""Time one policy update of ten episodes: the compiled kernel against the batched torch loop."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy.special import logit

from benchmarks.timing import Row, compare
from skewbench.sampling.policies.gru import GatedPolicy, UngatedPolicy, logistic_noise

# The shape of the fraud policy: 29 features and the one-hot label, into 50 units.
ROWS, INPUTS, HIDDEN, EPISODES = 3000, 31, 50, 10


def plain_rollout(
    policy: GatedPolicy, inputs: torch.Tensor, noise: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """The kernel's twin, batched over episodes: the actions and their log-probabilities."""
    episodes = len(noise)
    state = inputs.new_zeros(episodes, policy.cell.hidden_size)
    steps = []
    for row, threshold in zip(inputs, noise.T, strict=True):
        candidate = policy.cell(row.expand(episodes, -1), state)
        logit = policy.head(candidate)
        state = torch.where(logit > threshold[:, None], candidate, state)
        steps.append(logit)
    logits = torch.cat(steps, dim=1)
    kept = logits > noise
    return kept, torch.nn.functional.logsigmoid(torch.where(kept, logits, -logits))


def plain_ungated(
    policy: UngatedPolicy, inputs: torch.Tensor, noise: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """The same for the ungated kernel, by torch's own GRU."""
    gru = torch.nn.GRU(policy.cell.input_size, policy.cell.hidden_size)
    weights = {f"{name}_l0": weight for name, weight in policy.cell.named_parameters()}
    logits = policy.head(torch.func.functional_call(gru, weights, inputs)[0]).T
    kept = logits > noise
    return kept, torch.nn.functional.logsigmoid(torch.where(kept, logits, -logits))


def rows() -> Iterator[Row]:
    torch.set_num_threads(1)
    yield _time_update(0.05)
    yield _time_update(0.7)
    yield _time_update(0.7, gated=False)


def _time_update(share: float, *, gated: bool = True) -> Row:
    """Both sides draw the noise, roll out, take the gradient and make an RMSprop step."""
    rng = np.random.default_rng(0)
    policy = (GatedPolicy if gated else UngatedPolicy)(INPUTS, HIDDEN, rng)
    torch.nn.init.constant_(policy.head.bias, logit(share))
    optimiser = torch.optim.RMSprop(policy.parameters(), lr=0)  # so that the share stays put
    inputs = rng.normal(size=(ROWS, INPUTS)).astype(np.float32)
    advantages = rng.normal(size=(EPISODES, 1)).astype(np.float32)

    def plain() -> None:
        noise = torch.from_numpy(logistic_noise(rng, EPISODES, ROWS))
        twin: Any = plain_rollout if gated else plain_ungated
        _, log_probabilities = twin(policy, torch.from_numpy(inputs), noise)
        optimiser.zero_grad()
        (-torch.from_numpy(advantages) * log_probabilities).sum().backward()
        optimiser.step()

    def fast() -> float:
        rollout = policy.rollout(inputs, logistic_noise(rng, EPISODES, ROWS))
        policy.backward(rollout, advantages * (rollout.probabilities - rollout.kept))
        optimiser.step()
        return rollout.kept.mean()

    plain()
    note = f"{fast():.0%} of {ROWS:,} rows kept"
    return Row(
        f"Policy update, {share:.0%} kept" if gated else "Ungated policy update",
        *compare(plain, fast),
        note=note,
    )
