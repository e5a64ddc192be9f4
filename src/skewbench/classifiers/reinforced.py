"""Model-level REINFORCE (after Wu et al., 2016): the classifier itself is the policy."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import check_array

from skewbench.classifiers.base import BinaryClassifier
from skewbench.classifiers.differentiable import fine_tune
from skewbench.errors import needed
from skewbench.metrics import Metric
from skewbench.sampling.arguments import Scoring, check_count, check_positive
from skewbench.sampling.problem import Problem

if TYPE_CHECKING:
    from torch import Tensor

RANKING_NOISE = 0.5


@dataclass(eq=False, repr=False)
class ReinforcedClassifier(BinaryClassifier):
    """Fit by cross-entropy, then reward the model for the metric of labels drawn from it.

    For a ranking metric the draws are its logits plus Gaussian noise. The checkpoint with the
    best training score is kept.

    Parameters
    ----------
    estimator : LogisticRegression, MLPClassifier or TwoLayerHead
    scoring : str, default="mcc"
        One of skewbench's metric names.
    steps : int, default=500
    draws : int, default=15
        Label vectors for each step.
    cross_entropy_weight : float, default=0.017
    learning_rate : float, default=0.01
    pos_label, random_state
        As for :class:`~skewbench.TrainableUnderSampler`.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(200, weights=[0.9], random_state=0)
    >>> ReinforcedClassifier(scoring="f1", steps=20, random_state=0).fit(X, y).predict(X).shape
    (200,)
    """

    estimator: Any = None
    _: KW_ONLY
    scoring: Scoring = "mcc"
    steps: int = 500
    draws: int = 15
    cross_entropy_weight: float = 0.017
    learning_rate: float = 0.01
    pos_label: Any = None
    random_state: Any = None

    def _fit(self, problem: Problem, groups: Any) -> None:
        check_count(self.steps, "steps", least=0)
        check_count(self.draws, "draws", least=2)
        check_positive(self.learning_rate, "learning_rate")
        metric = problem.named_metric()
        y = problem.y
        torch = needed("torch")
        target = torch.tensor(y, dtype=torch.float64)

        def loss(logits: "Tensor") -> "Tensor":
            cross_entropy = torch.nn.functional.binary_cross_entropy_with_logits(logits, target)
            anchor = self.cross_entropy_weight * cross_entropy
            return policy_loss(logits, y, metric, self.draws, problem.rng) + anchor

        def judge(logits: np.ndarray) -> float:
            return metric(y, logits if metric.ranks else logits > 0)

        self.network_ = fine_tune(problem, loss, judge, self.steps, self.learning_rate)
        self.n_fits_ = 2

    def _margin(self, X: Any) -> np.ndarray:
        return self.network_.decision_function(check_array(X, accept_sparse=True))


def policy_loss(
    logits: "Tensor", y: np.ndarray, metric: Metric, draws: int, rng: np.random.Generator
) -> "Tensor":
    """A loss with the gradient of −mean(advantage × log-probability of the draw)."""
    torch = needed("torch")
    now = logits.detach().numpy()
    if metric.ranks:
        noise = rng.standard_normal((draws, len(y)), dtype=np.float32)
        outputs = now + RANKING_NOISE * noise
        slopes = noise / RANKING_NOISE
    else:
        chances = torch.sigmoid(logits).detach().numpy()
        outputs = rng.random((draws, len(y))) < chances
        slopes = outputs - chances
    rewards = np.array([metric(y, output) for output in outputs])
    return -logits @ torch.tensor((rewards - rewards.mean()) @ slopes / draws)
