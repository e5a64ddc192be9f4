"""A stored recommendation: recipe.json, and its training rows as Parquet.

It holds names, numbers and rows. Classifier and method are looked up among the built-in ones,
so nothing in it is ever imported or run.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    NonNegativeInt,
    ValidationError,
    model_validator,
)

from skewbench.advice.calibration import Calibration
from skewbench.config.classifiers import CLASSIFIERS
from skewbench.config.entries import Scaling
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.files import sha256, write_json
from skewbench.methods.registry import METHODS

FORMAT = 1
RECIPE = "recipe.json"
ROWS_PATTERN = f"rows-{'[0-9a-f]' * 16}.parquet"
# These end in made-up rows or in several subsets, so only a new search could restore them.
UNSTORABLE = ("smote_tu", "adasyn_tu", "tu_bagging")
_AGAIN = "Restore it, or run `skewbench compare` again."

Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Steps(BaseModel):
    """How to fit the model. With `kept`, the classifier is fitted on those rows and no more."""

    model_config = ConfigDict(extra="forbid")

    classifier: str
    method: str
    setting: dict[Literal["ratio"], Annotated[FiniteFloat, Field(gt=0)]]
    metric: str
    scaling: Scaling
    limits: tuple[FiniteFloat, FiniteFloat]
    standardise: list[str] = []
    preprocessing_seed: Seed
    classifier_seed: Seed
    method_seed: Seed
    inner_seed: Seed
    inner_folds: int = Field(ge=2, le=100)
    max_fits: NonNegativeInt
    grid_size: int = Field(ge=0, le=12)
    members: int = Field(ge=0, le=1000)
    kept: list[NonNegativeInt] | None

    @model_validator(mode="after")
    def _is_built_in(self) -> Self:
        if self.classifier not in CLASSIFIERS or self.method not in METHODS:
            raise ValueError("the classifier and the method must be built-in ones")
        if METHODS[self.method].search and self.kept is None:
            raise ValueError("a search needs its kept rows")
        return self


class Recipe(BaseModel):
    """A row is flagged if its score exceeds `score_threshold`.

    `check_scores` are the scores that the training rows `check_rows` had when it was stored.
    `warnings` are repeated to whoever uses it.
    """

    format_version: int = FORMAT
    versions: dict[str, str]
    warnings: list[str]
    calibration: Calibration
    score_threshold: FiniteFloat
    table: dict[str, Any]
    source_sha256: list[str]
    rows_sha256: str = Field(pattern="^[0-9a-f]{64}$")
    steps: Steps
    check_rows: list[NonNegativeInt] = Field(min_length=1)
    check_scores: list[FiniteFloat]

    @property
    def threshold(self) -> float:
        """The same threshold as a probability."""
        return float(self.calibration(self.score_threshold))

    @property
    def rows_file(self) -> str:
        return _rows_file(self.rows_sha256)

    def save(self, folder: Path) -> None:
        write_json(folder / RECIPE, self.model_dump(mode="json"))

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / RECIPE
        if not path.is_file():
            raise SkewbenchError(
                f"{folder} has no {RECIPE}. Name the folder that `skewbench compare` wrote."
            )
        try:
            raw = json.loads(path.read_bytes())
            newer = raw["format_version"] > FORMAT
        except (ValueError, KeyError, TypeError, RecursionError):
            raise SkewbenchError(f"{path} is damaged or is no recipe. {_AGAIN}") from None
        if newer:
            raise SkewbenchError(f"A newer skewbench wrote {path}; upgrade to open it.")
        try:
            return cls.model_validate(raw)
        except ValidationError as failure:
            error = failure.errors()[0]
            where, why = ".".join(map(str, error["loc"])), error["msg"].split("error, ")[-1]
            raise SkewbenchError(f"{path} is damaged at `{where}`: {why}. {_AGAIN}") from None

    def rows(self, folder: Path) -> Dataset:
        path = folder / self.rows_file
        if not path.is_file() or sha256(path) != self.rows_sha256:
            raise SkewbenchError(f"{path}, the training rows, is missing or changed. {_AGAIN}")
        rows = Dataset.load(path)
        last = max(self.check_rows + (self.steps.kept or []))
        if last >= len(rows.y) or len(self.check_rows) != len(self.check_scores):
            raise SkewbenchError(f"{folder / RECIPE} does not fit its training rows. {_AGAIN}")
        return rows


def save_rows(dataset: Dataset, folder: Path) -> str:
    """Return the checksum. It names the file, so new rows never replace an older recipe's."""
    draft = folder / "rows.parquet"
    replace(dataset, notes=[], details={}).save(draft)
    checksum = sha256(draft)
    draft.replace(folder / _rows_file(checksum))
    return checksum


def _rows_file(checksum: str) -> str:
    return f"rows-{checksum[:16]}.parquet"
