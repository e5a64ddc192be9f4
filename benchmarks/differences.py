"""The checks behind reports/paper/notes.md: `python -m benchmarks.differences [PART ...]`.

Each part changes one thing that the paper leaves open, and prints the scores that follow.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from skewbench import CostSensitiveClassifier, ReinforcedClassifier, TrainableUnderSampler
from skewbench.data.dataset import Dataset
from skewbench.data.load import load_dataset
from skewbench.data.sources.generators import checkerboard, two_gaussians
from skewbench.evaluate.published import published_scores
from skewbench.metrics import get_metric, score_model
from skewbench.models.encoding import OneHotEncoding, OrdinalEncoding
from skewbench.models.head import TwoLayerHead

Data = tuple[np.ndarray, np.ndarray]

DRAWS, RUNS = 20, 3


def _arrays(dataset: Dataset) -> Data:
    return dataset.X.to_numpy(), dataset.y


def _clouds() -> tuple[Data, Data]:
    X, y = _arrays(two_gaussians(50))
    half = len(y) // 2
    return (X[:half], y[:half]), (X[half:], y[half:])


def _score(metric: str, model: Any, data: Data) -> float:
    return score_model(get_metric(metric), model, *data)


def _after_tu(model: Any, metric: str, data: Data, max_fits: int) -> list[Any]:
    sampler = TrainableUnderSampler(
        model, variant="published", form="text", scoring=metric, max_fits=max_fits
    )
    subsets = (sampler.set_params(random_state=run).fit_resample(*data) for run in range(RUNS))
    return [clone(model).fit(*subset) for subset in subsets]


def boards() -> Iterator[str]:
    """ORG on many draws, then TU on the one whose ORG is nearest to the paper's."""
    model = SVC(C=1e4, gamma=0.5)
    published = published_scores().set_index(["dataset", "method"]).published.to_dict()
    for ratio in (5, 10, 25, 50):
        draws = [_arrays(checkerboard(ratio, seed)) for seed in range(DRAWS)]
        org = np.array([_score("f1_macro", model.fit(*draw), draw) for draw in draws])
        nearest = np.abs(org - published[f"checkerboard_{ratio}", "org"]).argmin()
        draw = draws[nearest]
        tu = [_score("f1_macro", m, draw) for m in _after_tu(model, "f1_macro", draw, 2000)]
        yield (
            f"1:{ratio}: ORG from {org.min():.3f} to {org.max():.3f}; "
            f"on the nearest draw ORG {org[nearest]:.3f}, TU {np.mean(tu):.3f}"
        )


def solver() -> Iterator[str]:
    """The linear SVM by the dual solver, which was scikit-learn's default until version 1.5."""
    train, test = _clouds()
    for seed in range(DRAWS):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LinearSVC(C=1000, dual=True, random_state=seed).fit(*train)
        scores = " and ".join(f"{_score('f1', model, side):.3f}" for side in (train, test))
        yield f"seed {seed}: train and test {scores}, converged: {model.n_iter_ < model.max_iter}"


def neighbours() -> Iterator[str]:
    """Two Gaussians with more neighbours than the 7 that give the paper's ORG."""
    train, test = _clouds()
    for k in (10, 15):
        model = KNeighborsClassifier(k)
        fitted = {"ORG": [clone(model).fit(*train)], "TU": _after_tu(model, "f1", train, 500)}
        for name, models in fitted.items():
            means = (np.mean([_score("f1", m, side) for m in models]) for side in (train, test))
            yield f"k={k}, {name}: train and test " + " and ".join(f"{m:.3f}" for m in means)


def network() -> Iterator[str]:
    """Page blocks with the MLP trained for longer than its 150 steps."""
    blocks = load_dataset("page_blocks")
    encode = OneHotEncoding.fit(OrdinalEncoding.fit(blocks.X, blocks.kinds), blocks.X, "robust")
    data = encode(blocks.X), blocks.y
    for steps in (300, 500):
        head = TwoLayerHead(steps=steps)
        models = {
            "ORG": head,
            "cost-sensitive": CostSensitiveClassifier(head, scoring="mcc", cv=None),
            "RL": ReinforcedClassifier(head, scoring="mcc", random_state=0),
        }
        scores = (f"{name} {_score('mcc', m.fit(*data), data):.3f}" for name, m in models.items())
        yield f"{steps} steps: " + ", ".join(scores)


PARTS: dict[str, Callable[[], Iterator[str]]] = {
    part.__name__: part for part in (boards, solver, neighbours, network)
}


def main(wanted: list[str]) -> None:
    if set(wanted) - set(PARTS):
        sys.exit(f"Choose from: {', '.join(PARTS)}.")
    for name in wanted or PARTS:
        for line in PARTS[name]():
            print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:])
