"""Seeded populations from which any number of tables can be drawn, for benchmarks of trust."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr

KINDS = ("independent", "grouped", "drifting")
COLUMNS = 8


@dataclass(frozen=True)
class Population:
    """A row is positive if a score of its columns, plus noise, is among the highest `rate`.

    In a group, whose sizes vary around `group_size`, rows share the part `alike` of the variance
    of their columns and their noise. With drift, the score turns by `turn` radians and the first
    column moves by `slide` standard deviations in the time that the training table spans.
    """

    rate: float
    noise: float
    bend: float
    group_size: float = 1
    alike: float = 0
    turn: float = 0
    slide: float = 0

    @classmethod
    def random(cls, kind: str, positives: int, rng: np.random.Generator) -> "Population":
        common = rng.uniform(0.04, 0.15), rng.uniform(0.4, 1.2), rng.uniform(0, 0.6)
        if kind == "grouped":
            size = rng.uniform(2, min(20, positives / 6))
            return cls(*common, group_size=size, alike=rng.uniform(0.4, 0.97))
        if kind == "drifting":
            return cls(*common, turn=rng.uniform(0, 0.8), slide=rng.uniform(-0.4, 0.4))
        return cls(*common)

    @cached_property
    def _limit(self) -> float:
        values = np.random.default_rng(0).normal(size=(50_000, COLUMNS + 1))
        return float(np.quantile(self._risk(values, 0), 1 - self.rate))

    def _risk(self, values: np.ndarray, angle: np.ndarray | float) -> np.ndarray:
        a, b, c, d, *_, noise = values.T
        lead = np.cos(angle) * a + np.sin(angle) * d
        return lead + 0.6 * b + self.bend * b * c + self.noise * noise

    def draw(
        self, rows: int, rng: np.random.Generator, period: tuple[float, float] = (0, 1)
    ) -> pd.DataFrame:
        """With the columns `group`, `time` and the label `y`. Training spans the times 0 to 1."""
        sizes = 1 + rng.negative_binomial(2, 2 / (1 + self.group_size), rows)
        group = np.repeat(np.arange(rows), sizes)[:rows]
        shared = rng.normal(size=(group[-1] + 1, COLUMNS + 1))[group]
        own = rng.normal(size=shared.shape)
        values = np.sqrt(self.alike) * shared + np.sqrt(1 - self.alike) * own
        time = rng.uniform(*period, rows)
        values[:, 0] += self.slide * (time - 0.5)
        y = self._risk(values, self.turn * time) > self._limit
        table = pd.DataFrame(values[:, :COLUMNS]).add_prefix("x")
        table["x7"] = np.array(list("abcd"), dtype=object)[(4 * ndtr(table.x7)).astype(int)]
        return table.assign(group=group, time=time, y=y.astype(int))
