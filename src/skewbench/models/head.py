"""A small neural classifier, trained in torch and applied in NumPy."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from skewbench.errors import NotApplicable, SkewbenchError, needed

# Adam's two decay rates and its epsilon. A short memory soon forgets the large gradients that
# outliers cause at first.
ADAM = (0.9, 0.9, 1e-8)


@dataclass(eq=False, repr=False)
class TwoLayerHead(ClassifierMixin, BaseEstimator):
    """A binary classifier with one hidden layer of ReLU units, trained by full-batch Adam.

    The loss is that of scikit-learn's `MLPClassifier`. The rate falls linearly towards zero.

    Parameters
    ----------
    hidden : int
        The number of hidden units.
    alpha : float
        Strength of the L2 penalty on the weights, against the summed log loss.
    steps, learning_rate : int, float
        The number of updates, and the first one's rate, from random weights.
    random_state : int, RandomState or None
        Seeds the random weights.
    start : tuple of four arrays, optional
        Weights to start from: `(*coefs_, *intercepts_)` of a fitted head. See `warmed`.
    warm_steps, warm_learning_rate : int, float
        Used in place of `steps` and `learning_rate` when `start` is given.

    Attributes
    ----------
    coefs_ : list of arrays of shapes (n_features, hidden) and (hidden, 1)
    intercepts_ : list of arrays of shapes (hidden,) and (1,)

    Examples
    --------
    >>> X, y = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 1, 1, 0]
    >>> TwoLayerHead().fit(X, y).predict(X)
    array([0, 1, 1, 0])
    """

    hidden: int = 32
    alpha: float = 0.1
    steps: int = 150
    learning_rate: float = 0.03
    random_state: Any = 0
    start: tuple[np.ndarray, ...] | None = None
    warm_steps: int = 10
    warm_learning_rate: float = 0.002

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if (found := len(self.classes_)) != 2:
            raise NotApplicable(
                f"Only binary classification is supported. y holds {found} class(es); give two."
            )
        weight = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        if weight.shape != y.shape or not np.all(np.isfinite(weight) & (weight >= 0)):
            raise SkewbenchError("sample_weight must hold one finite weight, 0 or more, a row.")
        if not weight.any():
            raise SkewbenchError("Every sample weight is zero; give some rows a weight above 0.")
        first, rates = self.plan(X.shape[1])
        weights = _train(X, labels, weight, first, rates, self.alpha)
        self.coefs_ = weights[:2]
        self.intercepts_ = weights[2:]
        return self

    def warmed(self, X: Any, y: Any) -> Self:
        """An unfitted copy that starts every fit from the weights learned on `X` and `y`."""
        full = clone(self).set_params(start=None).fit(X, y)
        return clone(self).set_params(start=(*full.coefs_, *full.intercepts_))

    def plan(self, n_features: int) -> tuple[list[np.ndarray], np.ndarray]:
        """The weights that a fit starts from, and the rate of each of its updates."""
        self._check_settings()
        shapes = [(n_features, self.hidden), (self.hidden, 1), (self.hidden,), (1,)]
        if self.start is None:
            random = check_random_state(self.random_state)
            bounds = [(6 / sum(shape)) ** 0.5 for shape in shapes[:2]] * 2
            first = [random.uniform(-b, b, shape) for b, shape in zip(bounds, shapes, strict=True)]
            steps = self.steps
            rate = self.learning_rate
        elif [np.shape(part) for part in self.start] == shapes:
            first = list(self.start)
            steps = self.warm_steps
            rate = self.warm_learning_rate
        else:
            raise SkewbenchError(
                f"start does not fit {n_features} features and {self.hidden} hidden units; "
                "call warmed() on data with these columns."
            )
        rates = np.linspace(rate, 0, steps, endpoint=False)
        return [np.array(part, np.float32, order="C") for part in first], rates

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        units = np.maximum(X @ self.coefs_[0] + self.intercepts_[0], 0)
        return (units @ self.coefs_[1] + self.intercepts_[1]).ravel()

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return expit(np.column_stack([-scores, scores]))

    def predict(self, X: Any) -> np.ndarray:
        flagged = self.decision_function(X) > 0
        return self.classes_[flagged.astype(int)]

    def _check_settings(self) -> None:
        for name in ("hidden", "steps", "warm_steps"):
            value: Any = getattr(self, name)
            if not (isinstance(value, Integral) and int(value) >= 1):
                raise SkewbenchError(f"{name} must be a whole number, 1 or more, not {value!r}.")
        for name in ("alpha", "learning_rate", "warm_learning_rate"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
                raise SkewbenchError(f"{name} must be a finite number, 0 or more, not {value!r}.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _train(
    X: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    first: list[np.ndarray],
    rates: np.ndarray,
    alpha: float,
) -> list[np.ndarray]:
    """Adam is written out because importing `torch.optim` costs more than most fits."""
    torch = needed("torch")

    def tensor(array: np.ndarray) -> Any:
        return torch.tensor(array, dtype=torch.float32, device="cpu")

    rows = tensor(X)
    target = tensor(y)
    share = tensor(weight / weight.sum())
    penalty = alpha / weight.sum() / 2
    weights = [tensor(part).requires_grad_() for part in first]
    inner, outer, inner_bias, outer_bias = weights
    moments = [(torch.zeros_like(part), torch.zeros_like(part)) for part in weights]
    beta1, beta2, epsilon = ADAM
    for step, rate in enumerate(rates, 1):
        with torch.enable_grad():
            scores = (torch.addmm(inner_bias, rows, inner).relu() @ outer + outer_bias).ravel()
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                scores, target, share, reduction="sum"
            )
            loss = loss + penalty * (inner.square().sum() + outer.square().sum())
        gradients = torch.autograd.grad(loss, weights)
        with torch.no_grad():
            for part, gradient, (mean, square) in zip(weights, gradients, moments, strict=True):
                mean.lerp_(gradient, 1 - beta1)
                square.mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
                spread = (square / (1 - beta2**step)).sqrt_().add_(epsilon)
                part.addcdiv_(mean, spread, value=-rate / (1 - beta1**step))
    return [part.detach().numpy() for part in weights]
