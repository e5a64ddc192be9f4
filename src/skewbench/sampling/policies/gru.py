"""The paper's policy network: a GRU that reads the rows in turn, and keeps or drops each."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from skewbench.reward.fast.simd import LANE
from skewbench.sampling.policies import gru_kernel

Arrays = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Rollout:
    """Episodes over the same rows. `kept` and `logits` are (episode, row).

    Episodes that share their logits have one row of them. `states` are saved for the gradient.
    """

    inputs: np.ndarray
    kept: np.ndarray
    logits: np.ndarray
    states: np.ndarray

    @property
    def probabilities(self) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(0.5 * self.logits)

    @property
    def log_probabilities(self) -> np.ndarray:
        """Of each action taken."""
        return -np.logaddexp(0, np.where(self.kept, -self.logits, self.logits))


def logistic_noise(rng: np.random.Generator, episodes: int, rows: int) -> np.ndarray:
    """Noise that a logit exceeds with probability sigmoid(logit)."""
    uniform = np.maximum(rng.random((episodes, rows), dtype=np.float32), np.float32(2**-24))
    return np.log(uniform / (1 - uniform))


class GatedPolicy(nn.Module):
    """A GRU cell and a one-layer head. The state advances only on the rows that are kept.

    It is initialised as torch does, but from `rng`.
    """

    def __init__(self, n_inputs: int, hidden: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.cell = nn.GRUCell(n_inputs, hidden, device="meta")
        self.head = nn.Linear(hidden, 1, device="meta")
        drawn = {
            name: torch.tensor(rng.uniform(-1, 1, weight.shape) / hidden**0.5, dtype=torch.float32)
            for name, weight in self.state_dict().items()
        }
        self.load_state_dict(drawn, assign=True)
        self._lanes = (0,) * -(-hidden // LANE)

    def rollout(self, inputs: np.ndarray, noise: np.ndarray) -> Rollout:
        """Run one episode for each row of `noise`. Zero noise takes the likelier actions."""
        if inputs.shape != (noise.shape[1], self.cell.input_size):
            raise ValueError(f"Inputs {inputs.shape} do not fit the policy or noise {noise.shape}.")
        rows = np.ones((len(inputs), inputs.shape[1] + 1), np.float32)
        rows[:, :-1] = inputs
        logits, states = self._forward(rows, noise)
        return Rollout(rows, logits > noise, logits, states)

    def backward(self, rollout: Rollout, d_logits: np.ndarray) -> None:
        """Set each parameter's `grad`, given the loss's derivative by the rollout's logits."""
        hidden = self.cell.hidden_size
        w_input, w_state, w_head = self._packed()
        w_back = self._padded(_array(self.cell.weight_hh).reshape(3, hidden, hidden))
        g_input, g_state, g_head = self._gradient(
            rollout, np.ascontiguousarray(d_logits, np.float32), w_input, w_state, w_back, w_head
        )
        g_input, g_state = (
            g[..., :hidden].transpose(0, 2, 1).reshape(3 * hidden, -1) for g in (g_input, g_state)
        )
        for parameter, value in (
            (self.cell.weight_ih, g_input[:, :-1]),
            (self.cell.bias_ih, g_input[:, -1]),
            (self.cell.weight_hh, g_state[:, :-1]),
            (self.cell.bias_hh, g_state[:, -1]),
            (self.head.weight, g_head[None, :hidden]),
            (self.head.bias, d_logits.sum().reshape(1)),
        ):
            parameter.grad = torch.from_numpy(np.ascontiguousarray(value, dtype=np.float32))

    def _forward(self, rows: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bias = np.float32(self.head.bias.item())
        return gru_kernel.rollout(rows, *self._packed(), bias, noise, self._lanes)

    def _gradient(self, rollout: Rollout, d_logits: np.ndarray, *weights: np.ndarray) -> Arrays:
        return gru_kernel.gradient(
            rollout.inputs, *weights, rollout.kept, rollout.states, d_logits, self._lanes
        )

    def _packed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        def pack(weight: torch.Tensor, bias: torch.Tensor) -> np.ndarray:
            both = np.column_stack([_array(weight), _array(bias)])
            return self._padded(both.reshape(3, self.cell.hidden_size, -1).transpose(0, 2, 1))

        return (
            pack(self.cell.weight_ih, self.cell.bias_ih),
            pack(self.cell.weight_hh, self.cell.bias_hh),
            self._padded(_array(self.head.weight)[0]),
        )

    def _padded(self, weights: np.ndarray) -> np.ndarray:
        """Copy with the last axis padded to the vector width, starting on a cache line."""
        shape = (*weights.shape[:-1], LANE * len(self._lanes))
        size = int(np.prod(shape))
        memory = np.zeros(size + 16, np.float32)
        padded = memory[-memory.ctypes.data % 64 // 4 :][:size].reshape(shape)
        padded[..., : weights.shape[-1]] = weights
        return padded


class UngatedPolicy(GatedPolicy):
    """The state advances on every row, so the episodes share one pass, forward and backward."""

    def _forward(self, rows: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        w_input, w_state, w_head = self._packed()
        states = gru_kernel.ungated_states(rows, w_input, w_state, self._lanes)
        return (states[1:] @ w_head + _array(self.head.bias))[None], states

    def _gradient(self, rollout: Rollout, d_logits: np.ndarray, *weights: np.ndarray) -> Arrays:
        summed = d_logits.sum(axis=0)
        states = rollout.states
        by_cell = gru_kernel.ungated_gradient(rollout.inputs, *weights, states, summed, self._lanes)
        return *by_cell, summed @ states[1:]


def _array(parameter: torch.Tensor) -> np.ndarray:
    return parameter.detach().numpy()
