"""How the training rows were spread in each column, and how far new rows differ."""

from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from skewbench.data.words import MIN_ROWS

_DECILES = np.arange(1, 10) / 10
_MOST_LEVELS = 20
_TEXT_LENGTHS = [7.5, 15.5, 31.5, 63.5, 127.5, 255.5, 511.5]  # characters
_PATTERNS = {"words": r"\S+", "characters": r"\S"}


class ColumnHistogram(BaseModel):
    """`counts` has the rows below each of `edges`, or of each of `levels`; then all others, and
    then the missing ones. Dates move on by nature, so only their gaps are counted.
    Text is counted by its length in `text_unit`."""

    kind: str
    edges: list[float] = []
    levels: list[str] = []
    counts: list[int] = []
    text_unit: Literal["words", "characters"] = "words"

    @classmethod
    def of(cls, kind: str, values: pd.Series) -> Self:
        spread = cls(kind=kind, text_unit="characters")
        if kind == "text":
            spread.edges = _TEXT_LENGTHS
        elif kind == "numeric" and values.notna().any():
            inner = np.nanquantile(values, _DECILES, method="lower")
            spread.edges = np.unique(
                [np.nextafter(values.min(), -np.inf), *inner, values.max()]
            ).tolist()
        elif kind == "categorical":
            sizes = values.value_counts().head(_MOST_LEVELS)
            spread.levels = sizes.index[sizes >= MIN_ROWS].tolist()
        spread.counts = spread.counted(values).tolist()
        return spread

    def counted(self, values: pd.Series) -> np.ndarray:
        others, known = len(self.edges) + len(self.levels), values.dropna()
        places: Any = np.zeros(len(known), dtype=int)
        if self.kind == "categorical":
            places = pd.Index(self.levels, dtype=object).get_indexer(known) % (others + 1)
        elif self.kind != "date":
            numbers = known.str.count(_PATTERNS[self.text_unit]) if self.kind == "text" else known
            places = np.searchsorted(self.edges, numbers)
        return np.r_[np.bincount(places, minlength=others + 1), len(values) - len(known)]

    def shift(self, values: pd.Series) -> tuple[float, float, str]:
        """The population stability index, the chance of such a change, and the largest change.

        The chance is that of Fisher's test on each count, with Bonferroni's correction.
        """
        from scipy.stats import hypergeom

        old, new = np.array(self.counts), self.counted(values)
        law = hypergeom(old.sum() + new.sum(), old + new, new.sum())
        chance = 2 * len(old) * np.minimum(law.cdf(new), law.sf(new - 1)).min()
        both = (old + new) / (old + new).sum()
        then, now = ((n + both)[both > 0] / (n.sum() + 1) for n in (old, new))
        moves = new / new.sum() - old / old.sum()
        place = int(np.argmax(moves))
        shares = f"{new[place] / new.sum():.0%} of the rows, against {old[place] / old.sum():.0%}"
        change = f"{self._titles()[place]} in {shares}"
        return float((now - then) @ np.log(now / then)), min(float(chance), 1), change

    def _titles(self) -> list[str]:
        if not self.edges:
            rest = "filled in" if self.kind == "date" else "a rare or new category"
            return [*map(repr, self.levels), rest, "missing"]
        unit = f" {self.text_unit}" if self.kind == "text" else ""
        ends = [f"{edge:.4g}" for edge in self.edges]
        inner = (f"from {low} to {high}{unit}" for low, high in pairwise(ends))
        return [f"below {ends[0]}{unit}", *inner, f"above {ends[-1]}{unit}", "missing"]
