"""The estimator's contributions and importances."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skewbench.models.calibration import Calibration
from skewbench.models.explanation import ScorerParts, TypicalRow, by_column, shares_of_all
from skewbench.models.portable import PortableModel


class SampleExplainer:
    """Explaining a `sample` of training rows can take as long as the fit, so it is put off.

    It is done at the first need, and before pickling, because a pickle must hold no rows.
    `sources` has the one of the table's `columns` behind each of an encoded matrix's.
    """

    def __init__(
        self,
        scorer: PortableModel,
        calibration: Calibration,
        sources: Sequence[Any],
        columns: Sequence[Any],
        sample: np.ndarray,
    ) -> None:
        self._scorer = scorer
        self._calibration = calibration
        self._sources = sources
        self._columns = columns
        self._known: np.ndarray | tuple[TypicalRow, np.ndarray] = sample

    def summary(self) -> tuple[TypicalRow, np.ndarray]:
        """The typical row, and each column's importance."""
        if isinstance(known := self._known, np.ndarray):
            parts = self._parts(known)
            typical = parts.typical()
            known = typical, shares_of_all(self._by_column(parts, typical))
            self._known = known
        return known

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """(row, class, column)."""
        return self._by_column(self._parts(X), self.summary()[0])

    def _parts(self, X: np.ndarray) -> ScorerParts:
        parts = ScorerParts.measure(self._scorer, self._calibration, self._sources, X)
        assert parts is not None
        return parts

    def _by_column(self, parts: ScorerParts, typical: TypicalRow) -> np.ndarray:
        features = list(dict.fromkeys(self._sources))
        return by_column(parts.contributions(typical), features, self._columns)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": self.summary()}
