"""Why both classes must be scaled together: a demonstration on generated points."""

from typing import NamedTuple

import numpy as np

POINTS = 200
CENTRES = ((2.0, 20.0), (6.0, 60.0))
SPREAD = (0.8, 8.0)


class Scaled(NamedTuple):
    """Training points, and the accuracy on fresh points of a linear SVM fitted to them."""

    X: np.ndarray
    y: np.ndarray
    accuracy: float


def scaling_demo(seed: int) -> dict[str, Scaled]:
    """Two separable clouds: `raw`, standardised `together`, and standardised `separately`.

    Test points are scaled with the training points' means and spreads. Doing that for each class
    separately needs the test labels, which no real use has; it fails even so.
    """
    from sklearn.svm import SVC

    y = np.repeat([0, 1], POINTS)
    train, test = np.random.RandomState(seed).normal(np.array(CENTRES)[y], SPREAD, (2, len(y), 2))
    classes = train.reshape(2, POINTS, 2)
    ways = {
        "raw": (0, 1),
        "together": (train.mean(axis=0), train.std(axis=0)),
        "separately": (classes.mean(axis=1)[y], classes.std(axis=1)[y]),
    }
    demo = {}
    for way, (mean, spread) in ways.items():
        X = (train - mean) / spread
        accuracy = SVC(kernel="linear").fit(X, y).score((test - mean) / spread, y)
        demo[way] = Scaled(X, y, float(accuracy))
    return demo
