"""A stored recommendation: recipe.json, and one more file that it names by its checksum.

In format 2 that file is the fitted model, as arrays. In format 1 it is the training rows, on which
the model is fitted again. Nothing in either is ever imported or run.
"""

import json
from functools import cached_property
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

from skewbench.advice.counts import Counts
from skewbench.advice.shift import ColumnHistogram
from skewbench.config.entries import Scaling
from skewbench.data.dataset import Dataset
from skewbench.data.files.schema import Schema
from skewbench.errors import SkewbenchError
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.methods.registry import METHODS
from skewbench.files import sha256, write_json
from skewbench.models.calibration import Calibration
from skewbench.models.offsets import Rule

FORMAT = 2
RECIPE = "recipe.json"
PATTERNS = (f"rows-{'[0-9a-f]' * 16}.parquet", f"model-{'[0-9a-f]' * 16}.npz")
_AGAIN = "Restore it, or run `skewbench compare` again."

Seed = Annotated[int, Field(ge=0, lt=2**31)]
Checksum = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Steps(BaseModel):
    """How to fit a model of format 1. With `kept`, the classifier gets only those rows."""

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
    """A row is flagged if its score exceeds `score_threshold`. Many classes have a `rule` instead.

    `warnings` are repeated to whoever uses it. `promised` or `confusion` counts held-out rows, and
    `spreads` describe the training columns.
    In format 1, `check_scores` are the scores that the training
    rows `check_rows` had when it was stored.
    """

    model_config = ConfigDict(protected_namespaces=())

    format_version: int = FORMAT
    versions: dict[str, str]
    warnings: list[str]
    calibration: Calibration | None = None
    score_threshold: FiniteFloat | None = None
    rule: Rule | None = None
    table: dict[str, Any]
    source_sha256: list[str]
    title: str = "this model"
    model_sha256: Checksum | None = None
    promised: Counts | None = None
    confusion: list[list[NonNegativeInt]] | None = None
    spreads: dict[str, ColumnHistogram] = {}
    rows_sha256: Checksum | None = None
    steps: Steps | None = None
    check_rows: list[NonNegativeInt] = []
    check_scores: list[FiniteFloat] = []

    @model_validator(mode="after")
    def _decides(self) -> Self:
        if self.rule is None:
            if self.calibration is None or self.score_threshold is None:
                raise ValueError("it lacks `calibration` or `score_threshold`")
            return self
        square: list[Any] = [*(self.rule.costs or []), *(self.confusion or [])]
        lists = [self.rule.offsets, self.rule.calibration.intercepts, *square]
        if {len(values) for values in lists} != {len(self.table.get("labels", ()))}:
            raise ValueError("`rule` and `confusion` must have a number for each label")
        return self

    @cached_property
    def reading(self) -> Schema:
        return Schema.stored(self.table)

    @property
    def threshold(self) -> Any:
        """The same threshold as a probability; for many classes, their offsets."""
        if self.rule is not None:
            return self.rule.offsets
        assert self.calibration is not None
        return float(self.calibration(self.score_threshold))

    def save(self, folder: Path) -> None:
        write_json(folder / RECIPE, self.model_dump(mode="json", exclude_none=self.steps is None))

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
            place = f" at `{where}`" if where else ""
            raise SkewbenchError(f"{path} is damaged{place}: {why}. {_AGAIN}") from None

    def file(self, folder: Path) -> Path:
        """The model or, in format 1, the training rows."""
        checksum = (self.rows_sha256 if self.steps else self.model_sha256) or ""
        path = folder / (f"rows-{checksum[:16]}.parquet" if self.steps else model_file(checksum))
        if not path.is_file() or sha256(path) != checksum:
            raise SkewbenchError(f"{path} is missing or changed. {_AGAIN}")
        return path

    def rows(self, folder: Path) -> Dataset:
        if self.steps is None:
            raise SkewbenchError(f"{folder} holds a fitted model, and no training rows.")
        rows = Dataset.load(self.file(folder))
        last = max(self.check_rows + (self.steps.kept or []), default=len(rows.y))
        if last >= len(rows.y) or len(self.check_rows) != len(self.check_scores):
            raise SkewbenchError(f"{folder / RECIPE} does not fit its training rows. {_AGAIN}")
        self.require(list(rows.kinds), folder)
        return rows

    def require(self, columns: list[str], folder: Path) -> None:
        if lacking := set(columns) - set(self.reading.columns):
            raise SkewbenchError(
                f"{folder / RECIPE} has lost the column {min(lacking)!r}. {_AGAIN}"
            )


def model_file(checksum: str) -> str:
    """The checksum names the file, so a new model never replaces an older recipe's."""
    return f"model-{checksum[:16]}.npz"
