"""What every scorer provides."""

from abc import ABC, abstractmethod

import numpy as np


class PortableModel(ABC):
    holds_rows = False

    @abstractmethod
    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        """What `ranking_scores` gives for the model that this was made from."""

    def contributions(self, X: np.ndarray) -> np.ndarray | None:
        """What each column adds to each row's score, over a typical row's; None if not known.

        With many classes it is (row, class, column).
        """
        return None


def single(values: np.ndarray) -> np.ndarray:
    """Without the second axis, which is for the classes, if one score serves both."""
    return values[:, 0] if values.shape[1] == 1 else values


def as_bytes(text: str | bytes | bytearray) -> np.ndarray:
    return np.frombuffer(text.encode() if isinstance(text, str) else text, np.uint8)
