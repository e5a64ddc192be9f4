"""Further training, by gradient, of a fitted logistic regression or ReLU network."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import comb
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from skewbench.errors import NotApplicable, needed
from skewbench.models.head import TwoLayerHead
from skewbench.sampling.problem import Problem

if TYPE_CHECKING:
    from torch import Tensor

# A polynomial that is close to the step function on (−1, 1).
DEGREE = 15
STEP = Chebyshev.interpolate(lambda x: (x > 0) * 1.0, DEGREE).convert(kind=Polynomial)


def is_differentiable(estimator: Any) -> bool:
    if isinstance(estimator, MLPClassifier):
        return estimator.activation == "relu"
    return isinstance(estimator, LogisticRegression | TwoLayerHead)


def _logits(layers: list[tuple[Any, Any]], X: Any) -> Any:
    """Works on arrays and tensors alike."""
    for weights, bias in layers[:-1]:
        X = (X @ weights + bias).clip(0)
    return (X @ layers[-1][0] + layers[-1][1])[:, 0]


@dataclass(frozen=True)
class Network:
    """Each layer's weights and bias, with ReLU between the layers."""

    layers: list[tuple[np.ndarray, np.ndarray]]

    def decision_function(self, X: Any) -> np.ndarray:
        return _logits(self.layers, X if sparse.issparse(X) else np.asarray(X, dtype=float))


def fine_tune(
    problem: Problem,
    loss: Callable[["Tensor"], "Tensor"],
    judge: Callable[[np.ndarray], float],
    steps: int,
    learning_rate: float,
) -> Network:
    """Fit the estimator, then descend `loss(logits)` with full-batch Adam.

    Returns the checkpoint, the start included, whose logits `judge` scores highest.
    """
    if not is_differentiable(problem.estimator):
        raise NotApplicable(
            f"{type(problem.estimator).__name__} cannot be trained by gradient; "
            "this method needs logistic regression or a ReLU network."
        )
    if problem.sample_weight is not None:
        raise NotApplicable("Training on a metric takes no sample_weight; leave the weights out.")
    torch = needed("torch")
    model = problem.fit(np.arange(len(problem.y)))
    start = (
        [(model.coef_.T, model.intercept_)]
        if isinstance(model, LogisticRegression)
        else zip(model.coefs_, model.intercepts_, strict=True)
    )
    layers: list[Any] = [
        tuple(torch.tensor(part, dtype=torch.float64, requires_grad=True) for part in layer)
        for layer in start
    ]
    if sparse.issparse(problem.X):
        rows = problem.X.tocoo()
        X = torch.sparse_coo_tensor(
            torch.tensor(np.array(rows.coords)), rows.data, rows.shape, check_invariants=True
        ).double()
    else:
        X = torch.tensor(np.ascontiguousarray(problem.X, dtype=float))
    optimiser = torch.optim.Adam([part for layer in layers for part in layer], lr=learning_rate)
    best = layers
    best_score = -np.inf
    for _ in range(steps + 1):
        logits = _logits(layers, X)
        if (score := judge(logits.detach().numpy())) > best_score:
            best_score = score
            best = [tuple(part.detach().numpy().copy() for part in layer) for layer in layers]
        optimiser.zero_grad()
        loss(logits).backward()
        optimiser.step()
    return Network(best)


def soft_auc(logits: "Tensor", y: np.ndarray) -> "Tensor":
    """A stand-in for ROC AUC that takes linear time (Calders and Jaroszewicz, 2007).

    It is the mean of STEP(positive's score − negative's score), with scores in (−1/2, 1/2).
    """
    torch = needed("torch")
    scores = torch.sigmoid(logits) - 0.5

    def moments(values: "Tensor") -> "Tensor":
        power = torch.ones_like(values)
        means = []
        for _ in range(DEGREE + 1):
            means.append(power.mean())
            power = power * values
        return torch.stack(means)

    positive = torch.tensor(y == 1)
    return moments(scores[positive]) @ torch.tensor(_expansion()) @ moments(scores[~positive])


@cache
def _expansion() -> np.ndarray:
    """Entry (i, j) is the coefficient of a^i b^j in STEP(a − b)."""
    table = np.zeros((DEGREE + 1, DEGREE + 1))
    for k, coefficient in enumerate(STEP.coef.tolist()):
        for i in range(k + 1):
            table[i, k - i] = coefficient * comb(k, i) * (-1) ** (k - i)
    return table
