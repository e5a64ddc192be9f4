"""A view of the table and the scorer that reads it: all that a stored model computes with."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skewbench.metrics import ranking_scores
from skewbench.models.scorers import combined, smooth, trees
from skewbench.models.scorers.base import PortableModel
from skewbench.models.views import OneHotEncoding, OrdinalEncoding, Words
from skewbench.packing import unpack

_BATCH_CELLS = 2_000_000
# Their names and fields are part of the stored format.
_PARTS = (
    *(
        OrdinalEncoding,
        OneHotEncoding,
        Words,
        combined.Sum,
        combined.EachClass,
        combined.Rates,
        combined.WithRates,
    ),
    *(smooth.Layers, smooth.Additive, smooth.Kernel, smooth.Neighbours),
    *(trees.Forest, trees.LightGBMTrees, trees.XGBoostTrees, trees.CatBoostTrees),
)


@dataclass(frozen=True)
class UnexportedModel(PortableModel):
    """A user's own model, of a kind that cannot be stored."""

    model: Any

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return ranking_scores(self.model, X)


@dataclass(frozen=True)
class FittedModel:
    view: OrdinalEncoding | OneHotEncoding
    scorer: PortableModel

    @classmethod
    def load(cls, path: Path) -> "FittedModel":
        return cls(*unpack(path, _PARTS))

    @property
    def storable(self) -> bool:
        return not isinstance(self.scorer, UnexportedModel)

    def scores(self, columns: Mapping[str, Any], threads: int = 1) -> np.ndarray:
        return np.concatenate([self.scorer.scores(X, threads) for X in self._batches(columns)])

    def contributions(
        self, columns: Mapping[str, Any], labels: np.ndarray | None = None
    ) -> pd.DataFrame | None:
        """A column for each of the table's; None if this kind of model has none.

        With many classes they favour each row's label, by default its likeliest, over the mean.
        """
        places, names = pd.factorize(np.array(self.view.sources, dtype=object))
        parts: list[np.ndarray] = []
        for X in self._batches(columns):
            if (own := self.scorer.contributions(X)) is None:
                return None
            if own.ndim == 3:
                done = sum(map(len, parts))
                given = (
                    self.scorer.scores(X).argmax(1) if labels is None else labels[done:][: len(X)]
                )
                own = own[np.arange(len(X)), given] - own.mean(axis=1)
            parts.append(pd.DataFrame(own.T).groupby(places).sum().to_numpy().T)
        return pd.DataFrame(np.vstack(parts), columns=names)

    def _batches(self, columns: Mapping[str, Any]) -> Iterator[np.ndarray]:
        arrays = {name: np.asarray(columns[name]) for name in columns}
        size = _BATCH_CELLS // max(len(self.view.sources), 100)
        for start in range(0, len(next(iter(arrays.values()))), size):
            yield self.view({name: array[start : start + size] for name, array in arrays.items()})
