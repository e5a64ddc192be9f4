"""The GRU's rollout and gradient, compiled: gated by its actions, and then ungated.

Weights come as (gate, input, unit), with gates in torch's order (reset, update, new), the
bias as the last input, and units padded with zeros to the vector width W. Each input row
ends in a matching 1.

When gated, all episodes share a row's input projection. The recurrent product changes only when a
row is kept, so a dropped row costs O(W). The rollout stores one state per `CHUNK` rows, and the
gradient replays each chunk from there, which keeps memory small on long data.
"""

from typing import Any

import numpy as np

from skewbench.reward.fast.jit import kernel
from skewbench.reward.fast.simd import LANE, load, maximum, minimum, splat, store, total

CHUNK = 64
BLOCK = 128  # rows in one matrix product of the ungated GRU

Array = np.ndarray
Lanes = tuple[int, ...]


@kernel(forceinline=True)
def _tanh(x: Any) -> Any:
    """Lambert's continued fraction to nine terms; the error is below 1e-5."""
    x = maximum(minimum(x, 6.297), -6.297)
    s = x * x
    above = (((s + 990.0) * s + 135135.0) * s + 4729725.0) * s + 34459425.0
    below = (((s * 45.0 + 13860.0) * s + 945945.0) * s + 16216200.0) * s + 34459425.0
    return x * above / below


@kernel(forceinline=True)
def _sigmoid(x: Any) -> Any:
    """(1 + tanh(x/2))/2 by the same fraction, with the halves folded into its coefficients."""
    x = maximum(minimum(x, 12.594), -12.594)
    s = x * x
    above = (((s * 0.25 + 990.0) * s + 540540.0) * s + 75675600.0) * s + 2205403200.0
    below = (((s * 45.0 + 55440.0) * s + 15135120.0) * s + 1037836800.0) * s + 8821612800.0
    return x * above / below + 0.5


@kernel(forceinline=True)
def _gates(projected: Array, t: int, recurrent: Array, s: int, lanes: Lanes) -> Any:
    """Reset, update and new gate of row t in state s. Both arrays are (gate, row, unit)."""
    W = LANE * len(lanes)
    p, q = projected.shape[1] * W, recurrent.shape[1] * W
    t, s = t * W, s * W
    r = _sigmoid(load(projected, t, lanes) + load(recurrent, s, lanes))
    z = _sigmoid(load(projected, p + t, lanes) + load(recurrent, q + s, lanes))
    n = _tanh(load(projected, 2 * p + t, lanes) + r * load(recurrent, 2 * q + s, lanes))
    return r, z, n


@kernel(forceinline=True)
def _in_turn(step: int, turn: int) -> int:
    """The gates forwards on even turns and backwards on odd ones.

    With 50 units the recurrent weights just outgrow a 32 KB cache. This way each product starts
    with the weights that the last one left there.
    """
    return 2 - step if turn & 1 else step


@kernel(forceinline=True)
def _project(
    out: Array, to: int, rows: Array, row: int, weights: Array, lanes: Lanes, turn: int = 0
) -> None:
    """out[:, to] = rows[row] @ weights, where the row's last column stands for the bias."""
    W, depth = LANE * len(lanes), weights.shape[1]
    for step in range(3):
        gate = _in_turn(step, turn)
        result = load(weights, (gate * depth + depth - 1) * W, lanes)
        for k in range(depth - 1):
            result = result + rows[row, k] * load(weights, (gate * depth + k) * W, lanes)
        store(out, (gate * out.shape[1] + to) * W, result)


@kernel(forceinline=True)
def _accumulate(
    gradient: Array, rows: Array, first: int, count: int, deltas: Array, lanes: Lanes
) -> None:
    """Add the weight gradient of `_project` over `count` rows."""
    W, depth = LANE * len(lanes), gradient.shape[1]
    for gate in range(3):
        for k in range(depth):
            column = k if k < depth - 1 else rows.shape[1] - 1
            result = splat(np.float32(0), lanes)
            for t in range(count):
                delta = load(deltas, (gate * deltas.shape[1] + t) * W, lanes)
                result = result + rows[first + t, column] * delta
            at = (gate * depth + k) * W
            store(gradient, at, load(gradient, at, lanes) + result)


@kernel(forceinline=True)
def _add(array: Array, at: int, value: Any, lanes: Lanes) -> None:
    store(array, at, load(array, at, lanes) + value)


@kernel()
def rollout(
    inputs: Array,
    w_input: Array,
    w_state: Array,
    w_head: Array,
    bias: float,
    noise: Array,
    lanes: Lanes,
) -> tuple[Array, Array]:
    """Return the logits (episode, row) and checkpoints. A row is kept if its logit > noise."""
    W = LANE * len(lanes)
    episodes, length = noise.shape
    logits = np.empty((episodes, length), np.float32)
    checkpoints = np.empty((-(-length // CHUNK), episodes, W), np.float32)
    projected = np.empty((3, CHUNK, W), np.float32)
    recurrent = np.empty((3, episodes, W), np.float32)
    states = np.zeros((episodes, W), np.float32)
    turn = 0
    for e in range(episodes):
        _project(recurrent, e, states, e, w_state, lanes)
    for first in range(0, length, CHUNK):
        count = min(CHUNK, length - first)
        checkpoints[first // CHUNK] = states
        for t in range(count):
            _project(projected, t, inputs, first + t, w_input, lanes)
        for t in range(count):
            for e in range(episodes):
                _, z, n = _gates(projected, t, recurrent, e, lanes)
                candidate = n + z * (load(states, e * W, lanes) - n)
                logits[e, first + t] = total(candidate * load(w_head, 0, lanes)) + bias
                if logits[e, first + t] > noise[e, first + t]:
                    store(states, e * W, candidate)
                    turn += 1
                    _project(recurrent, e, states, e, w_state, lanes, turn)
    return logits, checkpoints


@kernel(forceinline=True)
def _through_state(deltas: Array, s: int, w_back: Array, lanes: Lanes) -> Any:
    """The gradient that reaches state s through its recurrent product."""
    W, units = LANE * len(lanes), w_back.shape[1]
    result = splat(np.float32(0), lanes)
    for step in range(3):
        gate = _in_turn(step, s)
        for k in range(units):
            result = result + deltas[gate, s, k] * load(w_back, (gate * units + k) * W, lanes)
    return result


@kernel()
def gradient(
    inputs: Array,
    w_input: Array,
    w_state: Array,
    w_back: Array,
    w_head: Array,
    kept: Array,
    checkpoints: Array,
    d_logits: Array,
    lanes: Lanes,
) -> tuple[Array, Array, Array]:
    """Differentiate sum(d_logits * logits) by `w_input`, `w_state` and `w_head`.

    `w_back` is `w_state` without its bias, transposed within each gate.
    """
    W = LANE * len(lanes)
    episodes, length = kept.shape
    g_input, g_state, g_head = np.zeros_like(w_input), np.zeros_like(w_state), np.zeros_like(w_head)
    projected = np.empty((3, CHUNK, W), np.float32)
    d_projected = np.empty_like(projected)
    recurrent = np.empty((3, CHUNK + 1, W), np.float32)
    d_recurrent = np.empty_like(recurrent)
    states = np.ones((CHUNK + 1, W + LANE), np.float32)
    carried = np.zeros((episodes, W), np.float32)
    p, q, stride = CHUNK * W, (CHUNK + 1) * W, W + LANE
    for first in range((length - 1) // CHUNK * CHUNK, -1, -CHUNK):
        count = min(CHUNK, length - first)
        d_projected[:] = 0
        for t in range(count):
            _project(projected, t, inputs, first + t, w_input, lanes)
        for e in range(episodes):
            s = 0
            store(states, 0, load(checkpoints, (first // CHUNK * episodes + e) * W, lanes))
            _project(recurrent, 0, states, 0, w_state, lanes)
            for t in range(count):
                if kept[e, first + t]:
                    _, z, n = _gates(projected, t, recurrent, s, lanes)
                    store(states, (s + 1) * stride, n + z * (load(states, s * stride, lanes) - n))
                    s += 1
                    _project(recurrent, s, states, s, w_state, lanes, s)
            visited = s + 1
            for gate in range(3):
                for k in range(visited):
                    store(d_recurrent, gate * q + k * W, splat(np.float32(0), lanes))
            d_state, d_head = load(carried, e * W, lanes), splat(np.float32(0), lanes)
            for t in range(count - 1, -1, -1):
                d_candidate = d_logits[e, first + t] * load(w_head, 0, lanes)
                if kept[e, first + t]:
                    d_candidate = (
                        d_candidate + d_state + _through_state(d_recurrent, s, w_back, lanes)
                    )
                    d_state = splat(np.float32(0), lanes)
                    s -= 1
                r, z, n = _gates(projected, t, recurrent, s, lanes)
                step = z * (load(states, s * stride, lanes) - n)
                d_head = d_head + d_logits[e, first + t] * (n + step)
                d_state = d_state + d_candidate * z
                d_open = d_candidate - d_candidate * z
                d_z, d_n = d_open * step, d_open * (1.0 - n * n)
                d_reset = d_n * r
                d_r = (d_reset - d_reset * r) * load(recurrent, 2 * q + s * W, lanes)
                _add(d_projected, t * W, d_r, lanes)
                _add(d_projected, p + t * W, d_z, lanes)
                _add(d_projected, 2 * p + t * W, d_n, lanes)
                _add(d_recurrent, s * W, d_r, lanes)
                _add(d_recurrent, q + s * W, d_z, lanes)
                _add(d_recurrent, 2 * q + s * W, d_reset, lanes)
            store(carried, e * W, d_state + _through_state(d_recurrent, 0, w_back, lanes))
            _add(g_head, 0, d_head, lanes)
            _accumulate(g_state, states, 0, visited, d_recurrent, lanes)
        _accumulate(g_input, inputs, first, count, d_projected, lanes)
    return g_input, g_state, g_head


@kernel()
def _project_block(rows: Array, weights: Array) -> Array:
    """As `_project`, for rows that are known in advance. They end in a 1."""
    out = np.empty((3, len(rows), weights.shape[2]), np.float32)
    for gate in range(3):
        np.dot(rows, weights[gate], out[gate])
    return out


@kernel()
def ungated_states(inputs: Array, w_input: Array, w_state: Array, lanes: Lanes) -> Array:
    """The state before each row and after the last, if it advances on every row."""
    W = LANE * len(lanes)
    states = np.zeros((len(inputs) + 1, W), np.float32)
    recurrent = np.empty((3, 1, W), np.float32)
    for first in range(0, len(inputs), BLOCK):
        projected = _project_block(inputs[first : first + BLOCK], w_input)
        for t in range(projected.shape[1]):
            row = first + t
            _project(recurrent, 0, states, row, w_state, lanes, row)
            _, z, n = _gates(projected, t, recurrent, 0, lanes)
            store(states, (row + 1) * W, n + z * (load(states, row * W, lanes) - n))
    return states


@kernel()
def ungated_gradient(
    inputs: Array,
    w_input: Array,
    w_state: Array,
    w_back: Array,
    w_head: Array,
    states: Array,
    d_logits: Array,
    lanes: Lanes,
) -> tuple[Array, Array]:
    """As `gradient`, by the first two. The states are known, so matrix products do most of it."""
    W, units = LANE * len(lanes), w_back.shape[1]
    g_input, g_state = np.zeros_like(w_input), np.zeros_like(w_state)
    carried = np.zeros(W, np.float32)
    for first in range((len(inputs) - 1) // BLOCK * BLOCK, -1, -BLOCK):
        rows = inputs[first : first + BLOCK]
        before = np.ones((len(rows), units + 1), np.float32)
        for t in range(len(rows)):
            for k in range(units):
                before[t, k] = states[first + t, k]
        # Each row's derivatives take the place of its projections.
        projected, recurrent = _project_block(rows, w_input), _project_block(before, w_state)
        p, d_state = len(rows) * W, load(carried, 0, lanes)
        for t in range(len(rows) - 1, -1, -1):
            d_state = d_state + d_logits[first + t] * load(w_head, 0, lanes)
            r, z, n = _gates(projected, t, recurrent, t, lanes)
            d_open = d_state - d_state * z
            d_z = d_open * z * (load(states, (first + t) * W, lanes) - n)
            d_n = d_open * (1.0 - n * n)
            d_reset = d_n * r
            d_r = (d_reset - d_reset * r) * load(recurrent, 2 * p + t * W, lanes)
            store(projected, t * W, d_r)
            store(projected, p + t * W, d_z)
            store(projected, 2 * p + t * W, d_n)
            store(recurrent, t * W, d_r)
            store(recurrent, p + t * W, d_z)
            store(recurrent, 2 * p + t * W, d_reset)
            d_state = d_state * z + _through_state(recurrent, t, w_back, lanes)
        store(carried, 0, d_state)
        for gate in range(3):
            g_input[gate] += np.dot(rows.T, projected[gate])
            g_state[gate] += np.dot(before.T, recurrent[gate])
    return g_input, g_state
