"""The paper's synthetic data. Legacy generators keep the draws fixed across NumPy versions."""

from itertools import product

import numpy as np

from skewbench.data.dataset import Dataset


def two_gaussians(ratio: int) -> Dataset:
    """Draw 1,000 positives at (2, 0) and the negatives at (0, 0); then a test draw likewise."""
    sizes = (1000 * ratio, 1000)
    # The published scores need a fresh generator for each class.
    draws = [
        np.random.RandomState(seed).multivariate_normal(centre, np.eye(2), size)
        for seed in (1234, 123)
        for centre, size in zip([(0, 0), (2, 0)], sizes, strict=True)
    ]
    y = np.tile(np.repeat([0, 1], sizes), 2)
    return Dataset.from_arrays(np.vstack(draws), y, is_test=np.repeat([False, True], sum(sizes)))


def checkerboard(ratio: int, seed: int = 0) -> Dataset:
    """Draw 4 × 4 Gaussian cells of alternating class, with 10 points in each positive cell."""
    generator = np.random.RandomState(seed)
    X, y = [], []
    for row, column in product(range(4), repeat=2):
        label = (row + column) % 2
        size = 10 if label else 10 * ratio
        X.append(generator.normal((column + 0.5, row + 0.5), np.sqrt(0.1), (size, 2)))
        y.append(np.full(size, label))
    notes = ["The seed of the paper's checkerboard is unknown, so this is another draw."]
    return Dataset.from_arrays(np.vstack(X), np.concatenate(y), notes=notes)


GENERATORS = {"two_gaussians": two_gaussians, "checkerboard": checkerboard}
