"""Evolutionary undersampling (García and Herrera, 2009)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from skewbench.sampling.arguments import Scoring, check_count
from skewbench.sampling.base import RowSampler
from skewbench.sampling.problem import Problem
from skewbench.sampling.search.ledger import Search, check_limits
from skewbench.sampling.search.objectives import training_reward

SWITCH_ON = 0.25
RESTART_SHARE = 0.35


@dataclass(eq=False, repr=False)
class EvolutionaryUnderSampler(RowSampler):
    """Search over subsets of the negatives with the CHC genetic algorithm.

    Parameters
    ----------
    estimator, scoring, max_fits, max_seconds, patience, pos_label, n_jobs, verbose, random_state
        As for :class:`~skewbench.TrainableUnderSampler`.
    population : int, default=50
    balance_penalty : float, default=0
        Fitness is the score on all rows less this times abs(1 − kept negatives / positives).
        The original algorithm uses 0.2.
    drop_bias : bool, default=True
        As in the article, crossover and restarts drop rows more readily than they add them. That
        suits data whose best subsets are small. Otherwise it can stall the search; False is plain
        CHC, which starts from half of the negatives and leans neither way.

    Attributes
    ----------
    sample_indices_, best_score_, n_fits_, history_, stop_reason_
        As for :class:`~skewbench.TrainableUnderSampler`; `best_score_` is the fitness.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(200, weights=[0.9], random_state=0)
    >>> EvolutionaryUnderSampler(max_fits=100, random_state=0).fit(X, y).n_fits_
    100
    """

    estimator: Any = None
    _: KW_ONLY
    scoring: Scoring = "mcc"
    max_fits: int = 2000
    population: int = 50
    balance_penalty: float = 0.0
    drop_bias: bool = True
    max_seconds: float | None = None
    patience: int | None = None
    pos_label: Any = None
    n_jobs: int | None = None
    verbose: bool = False
    random_state: Any = None

    def _select(self, problem: Problem, groups: Any) -> np.ndarray:
        check_count(self.population, "population", least=2)
        check_limits(self)
        search = Search.for_estimator(self, training_reward(problem))
        rng = problem.rng
        negatives = problem.negatives
        length = len(negatives)
        balanced = len(problem.positives) * (len(problem.labels) - 1)
        crossed_on, redrawn_on = (SWITCH_ON, SWITCH_ON) if self.drop_bias else (1.0, 0.5)

        def evaluated(genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            genes = genes[: search.allowed(len(genes))]
            if len(genes) == 0:
                return genes, np.empty(0)
            keeps = np.ones((len(genes), len(problem.y)), dtype=bool)
            keeps[:, negatives] = genes
            imbalance = np.abs(1 - genes.sum(axis=1) / balanced)
            return genes, search.evaluate(keeps, self.balance_penalty * imbalance)

        with search.running():
            genes, fitness = evaluated(_coins(rng, (self.population, length), 0.5))
            threshold = length // 4
            distances: np.ndarray | None = None  # Known while the population stands still.
            while search.allowed(1):
                pairs = rng.permutation(len(genes))[: len(genes) // 2 * 2].reshape(-1, 2)
                # Large data has thousands of childless generations, which must not read the genes.
                if distances is not None and threshold >= max(2, distances[*pairs.T].max() // 2):
                    threshold -= 1
                    continue
                distances = None
                children, theirs = evaluated(_offspring(genes[pairs], threshold, crossed_on, rng))
                merged = np.r_[fitness, theirs]
                survivors = np.argsort(-merged, kind="stable")[: self.population]
                threshold -= int(survivors.max() < len(genes))
                genes, fitness = np.vstack([genes, children])[survivors], merged[survivors]
                if threshold <= 0:
                    shape = (self.population - 1, length)
                    redrawn = _coins(rng, shape, RESTART_SHARE)
                    copies, theirs = evaluated(
                        np.where(redrawn, _coins(rng, shape, redrawn_on), genes[0])
                    )
                    genes, fitness = np.vstack([genes[:1], copies]), np.r_[fitness[:1], theirs]
                    threshold = int(RESTART_SHARE * (1 - RESTART_SHARE) * length)
                elif len(children) == 0:
                    distances = _distances(genes)
                    # Skip the generations in which no pair at all could mate.
                    threshold = min(threshold, int(distances[0].max()))
        return search.record(self)


def _coins(rng: np.random.Generator, shape: tuple[int, ...], chance: float) -> np.ndarray:
    return rng.random(shape, dtype=np.float32) < chance


def _distances(genes: np.ndarray) -> np.ndarray:
    """The Hamming distance of every pair."""
    packed = np.packbits(genes, axis=1)
    return np.array([np.bitwise_count(packed ^ one).sum(axis=1) for one in packed])


def _offspring(
    couples: np.ndarray, threshold: int, switch_on: float, rng: np.random.Generator
) -> np.ndarray:
    """HUX crossover of the couples that differ enough; a row comes in with chance `switch_on`."""
    differ = couples[:, 0] != couples[:, 1]
    mating = differ.sum(axis=1) // 2 > threshold
    parents = couples[mating]
    differ = differ[mating]
    swapped = (differ & _coins(rng, differ.shape, 0.5))[:, None]
    children = np.where(swapped, ~parents & _coins(rng, parents.shape, switch_on), parents)
    return children.reshape(-1, couples.shape[2])
