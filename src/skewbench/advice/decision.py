"""decision.json: all that the page and the terminal say about a comparison."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from skewbench.advice.candidates import CandidateScore
from skewbench.advice.counts import Counts, Reach
from skewbench.advice.reasons import Driver
from skewbench.advice.thresholds import Bin
from skewbench.files import read_json, report_corruption

DECISION = "decision.json"


class Decision(BaseModel):
    """`pairs` are those with a score, best first. `threshold` is a calibrated probability or,
    with many classes, an offset for each.

    `reach` says whether the wanted precision was met, if one was asked for. `gains` go by the
    share of rows that is reviewed, and `curve` holds recalls and precisions. `drivers` is None for
    a model that cannot give reasons. `groups` counts those of related rows.
    """

    metric: str
    no_skill: float
    pairs: list[CandidateScore]
    chosen: CandidateScore
    best: CandidateScore
    reach: Reach | None
    setting: dict[str, float | str]
    kept: int | None
    shortened: bool
    threshold: float | list[float]
    thresholds: list[tuple[float, Counts]] = []
    reliability: list[Bin]
    gains: list[tuple[float, Counts]] = []
    curve: list[tuple[float, float]] = []
    drivers: list[Driver] | None = None
    picked: bool = False
    fitted_rows: int | None = None
    holds_rows: bool = False
    groups: int | None = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        with report_corruption(folder / DECISION):
            return cls.model_validate(read_json(folder / DECISION))
