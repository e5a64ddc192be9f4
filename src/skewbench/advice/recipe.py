"""The files of a stored model: recipe.json, and one more that it names by its checksum.

From format 2 on that file is the fitted model, as arrays. A later format adds parts, and fields
whose defaults do what the earlier one did. Format 1 has a module of its own. Nothing in any of
them is ever imported or run.

Release 0.1 wrote format 1, and 0.2 format 2. Format 3 holds no path. Of the training rows it
holds:

- the names of the columns and classes, the table's checksum, and counts of rows;
- the levels, pairs of levels, words, n-grams and non-ASCII letters that at least five rows have,
  with their counts, rates or weights. N-grams have no order, so a rare name is not listed, but
  someone who has guessed it may find a trace in the weights;
- of a number or date, its least and greatest value, deciles, mean and spread, the trees' split
  points, and up to 64 values at which the linear member of `rare_event` bends;
- of entities, how many there were, the features' windows, and the time of the first row.

The report and decision.json name a level, a word or a range only if five rows share it. FLAML,
AutoGluon, EBM, ChimeraBoost, `logistic_average`, `svm_rbf` with many classes, and users' estimators
that are of no built-in kind cannot be stored.
"""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    NonNegativeInt,
    ValidationError,
    model_validator,
)

from skewbench.advice.capacity import TieBreak
from skewbench.advice.counts import Counts
from skewbench.advice.ranges import Share
from skewbench.advice.shift import ColumnHistogram
from skewbench.data.files.schema import Schema
from skewbench.errors import SkewbenchError
from skewbench.files import json_text, report_corruption
from skewbench.folder import RECIPE
from skewbench.models import portable, trees
from skewbench.models.calibration import Sigmoid, Softmax
from skewbench.models.decision import DecisionRule
from skewbench.models.encoding import Encoding, OneHotEncoding, OrdinalEncoding
from skewbench.models.explanation import TypicalRow
from skewbench.models.packing import pack, unpack
from skewbench.models.portable import PortableModel
from skewbench.models.text import TextEncoding
from skewbench.review import Review

FORMAT = 3
RESTORE = "Restore it, or run `skewbench compare` again."
# The names in a model's file, and the classes that they stand for. The names, and the fields of
# these classes, are part of the format.
STORED_CLASSES: dict[str, type] = {
    "NativeView": OrdinalEncoding,
    "NumericView": OneHotEncoding,
    "Words": TextEncoding,
    "Sum": portable.Sum,
    "EachClass": portable.EachClass,
    "Rates": portable.Rates,
    "WithRates": portable.WithRates,
    "Derived": portable.Derived,
    "WithDerived": portable.WithDerived,
    "Layers": portable.Layers,
    "Additive": portable.Additive,
    "TextWeights": portable.TextWeights,
    "Kernel": portable.Kernel,
    "Neighbours": portable.Neighbours,
    "Forest": trees.Forest,
    "LightGBMTrees": trees.LightGBMTrees,
    "XGBoostTrees": trees.XGBoostTrees,
    "CatBoostTrees": trees.CatBoostTrees,
}

Checksum = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Recipe(BaseModel):
    """All that is stored of a model besides its arrays.

    Attributes
    ----------
    calibration, score_threshold, rule
        The decision rule: the first two for two classes, and the last for more.
    review : Review, optional
        For a goal by amounts or by period. The threshold is then on what a review should catch.
    whole_period : int
        Under a capacity per period, so many rows of a period count as all of it.
    table : dict
        How the training table was read.
    warnings : list of str
        Repeated to whoever uses the model.
    promised, confusion
        Counts of held-out rows, for two classes and for more.
    shares : dict
        Recall, precision and the like, with how sure they are. Formats 1 and 2 lack them.
    least_recall : float, optional
        The recall that the threshold was set to reach.
    tie_break : TieBreak, optional
        Which of the rows that tie at the edge of a capacity are flagged.
    spreads : dict
        The distribution of each training column.
    group : str, optional
        The group column, by which `check` judges new rows.
    typical, importances
        What contributions start from, and each input column's share of them, if the model can say.
    """

    model_config = ConfigDict(protected_namespaces=())

    format_version: int = FORMAT
    versions: dict[str, str]
    warnings: list[str]
    calibration: Sigmoid | None = None
    score_threshold: FiniteFloat | None = None
    rule: DecisionRule | None = None
    review: Review | None = None
    whole_period: NonNegativeInt = 0
    table: dict[str, Any]
    source_sha256: list[str]
    title: str = "this model"
    model_sha256: Checksum | None = None
    promised: Counts | None = None
    confusion: list[list[NonNegativeInt]] | None = None
    shares: dict[str, Share] = {}
    least_recall: float | None = Field(None, gt=0, lt=1)
    tie_break: TieBreak | None = None
    spreads: dict[str, ColumnHistogram] = {}
    group: str | None = None
    typical: TypicalRow | None = None
    importances: list[FiniteFloat] | None = None

    @model_validator(mode="after")
    def _decides(self) -> Self:
        if self.rule is None:
            if self.calibration is None or self.score_threshold is None:
                raise ValueError("it lacks `calibration` or `score_threshold`")
            if self.review and self.review.by_amount and not self.table.get("amount"):
                raise ValueError("it decides by amounts, and names no column of them")
            return self
        rule = self.rule
        intercepts = rule.calibration.intercepts if isinstance(rule.calibration, Softmax) else []
        lists: list[Any] = [
            rule.offsets or [],
            intercepts,
            *(rule.costs or []),
            *(self.confusion or []),
        ]
        if {len(values) for values in lists} != {len(self.table.get("labels", ()))}:
            raise ValueError("`rule` and `confusion` must have a number for each label")
        return self

    @classmethod
    def deciding_by(cls, rule: DecisionRule, **fields: Any) -> Self:
        if isinstance(rule.calibration, Sigmoid):
            return cls(
                calibration=rule.calibration,
                score_threshold=rule.threshold,
                review=rule.review,
                **fields,
            )
        return cls(rule=rule, **fields)

    @classmethod
    def validated(cls, raw: dict[str, Any], folder: Path) -> Self:
        try:
            return cls.model_validate(raw)
        except ValidationError as failure:
            error = failure.errors()[0]
        where = ".".join(map(str, error["loc"]))
        place = f" at `{where}`" if where else ""
        why = error["msg"].split("error, ")[-1]
        raise SkewbenchError(f"{folder / RECIPE} is damaged{place}: {why}. {RESTORE}")

    @cached_property
    def decision_rule(self) -> DecisionRule:
        return self.rule or DecisionRule(
            calibration=self.calibration, threshold=self.score_threshold, review=self.review
        )

    @cached_property
    def reading(self) -> Schema:
        return Schema.stored(self.table)

    def require_columns(self, columns: list[str], folder: Path) -> None:
        if lacking := set(columns) - set(self.reading.features):
            raise SkewbenchError(
                f"{folder / RECIPE} has lost the column {min(lacking)!r}. {RESTORE}"
            )


def read_recipe(folder: Path) -> dict[str, Any]:
    """The content of recipe.json, of any format that this release knows."""
    path = folder / RECIPE
    if not path.is_file():
        raise SkewbenchError(
            f"{folder} has no {RECIPE}. Name the folder that `skewbench compare` wrote."
        )
    try:
        raw = json.loads(path.read_bytes())
        is_newer = raw["format_version"] > FORMAT
    except (ValueError, KeyError, TypeError, RecursionError):
        raise SkewbenchError(f"{path} is damaged or is no recipe. {RESTORE}") from None
    if is_newer:
        raise NewerFormat(f"A newer skewbench wrote {path}; upgrade to open it.")
    return raw


class NewerFormat(SkewbenchError):
    """A model that is sound, but that this release cannot read."""


def read_checked(path: Path, checksum: str) -> bytes:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        content = b""
    if hashlib.sha256(content).hexdigest() != checksum:
        raise SkewbenchError(f"{path} is missing or changed. {RESTORE}")
    return content


def read_arrays(recipe: Recipe, folder: Path) -> tuple[Encoding, PortableModel]:
    checksum = recipe.model_sha256 or ""
    path = folder / _arrays_name(checksum)
    with report_corruption(path):
        encoding, scorer = unpack(read_checked(path, checksum), STORED_CLASSES)
    recipe.require_columns(encoding.sources, folder)
    return encoding, scorer


def model_files(recipe: Recipe, encoding: Encoding, scorer: PortableModel) -> dict[str, bytes]:
    arrays = pack([encoding, scorer], STORED_CLASSES)
    checksum = hashlib.sha256(arrays).hexdigest()
    stored = recipe.model_dump(mode="json", exclude_none=True)
    # A model of an earlier format is written with today's fields, which its release cannot read.
    stored |= {"format_version": FORMAT, "model_sha256": checksum}
    return {_arrays_name(checksum): arrays, RECIPE: json_text(stored).encode()}


def _arrays_name(checksum: str) -> str:
    """The checksum names the file, so a new model never replaces an older recipe's."""
    return f"model-{checksum[:16]}.npz"
