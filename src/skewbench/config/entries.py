"""The entries that define a classifier, a method or a data set."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from skewbench.config.sources import Source

Scaling = Literal["standard", "range", "robust", "none"]
Encoding = Literal["numeric", "native"]
TextTerms = Literal["ngrams", "words"]
# The keys of a data set that say how its columns are encoded.
ENCODING_KEYS = ("scaling", "limits", "standardise", "text_terms")


def listed(value: Any) -> Any:
    """`--config methods=org,tu` arrives as one string."""
    if isinstance(value, str | int | float):
        return [part.strip() for part in str(value).split(",") if part.strip()]
    return value


def _typed(value: Any) -> Any:
    """`--config` hands nested values over as strings, and YAML does not read 1e3 as a number."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if not isinstance(value, str):
        return value
    if value in ("true", "True", "false", "False", "null", "None"):
        return yaml.safe_load(value.replace("None", "null"))
    for kind in (int, float):
        try:
            return kind(value)
        except ValueError:
            continue
    return value


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=80)]
Names = Annotated[
    list[str], BeforeValidator(listed), AfterValidator(lambda names: list(dict.fromkeys(names)))
]
Params = Annotated[dict[str, Any], BeforeValidator(_typed)]
Grid = Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_typed)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Importable(Strict):
    estimator: str | None = Field(
        None, description="An import path, `package.module.Class`, or `file.py:Class`."
    )
    params: Params = Field({}, description="Fixed arguments of the class.")
    grid: Grid = Field({}, description="Arguments to tune, each with a list of values.")
    title: str | None = Field(None, description="The name shown in reports.")

    def resolved(self, base: Path) -> Self:
        """Return a copy whose file, if it names one, is absolute."""
        file, _, name = (self.estimator or "").rpartition(":")
        if not file.endswith(".py"):
            return self
        path = (base / Path(file).expanduser()).resolve()
        return self.model_copy(update={"estimator": f"{path}:{name}"})


class ClassifierEntry(Importable):
    """A scikit-learn classifier. `estimator` may also name a built-in one, to vary it."""

    warm: bool = Field(
        False,
        description="Under the paper's protocol, start each fit from the model of all rows "
        "(`mlp` only).",
    )
    encoding: Encoding = Field(
        "numeric",
        description="`native` leaves gaps as NaN and categories as codes, whose columns a class "
        "gets as its argument `categorical`.",
    )
    trials: int | None = Field(
        None,
        ge=1,
        description="Try only this many settings: the class's defaults, and draws from `grid`.",
    )


class MethodEntry(Importable):
    """A sampler, or a classifier that wraps the task's classifier as its `estimator`."""

    ensemble: bool = Field(False, description="Rank it among the ensembles.")

    @model_validator(mode="after")
    def _has_estimator(self) -> Self:
        if not self.estimator:
            raise ValueError("a method needs `estimator`, the import path of its class")
        return self


class DatasetEntry(Source):
    """A source, and how to learn from it."""

    metrics: Names = Field([], description="What to tune for and report; the first selects.")
    scaling: Scaling = Field("standard", description="How numeric columns are scaled.")
    limits: tuple[float, float] = Field((0.0, 1.0), description="The [l, u] of `range` scaling.")
    standardise: list[str] = Field(
        [], description="Numeric columns that are standardised even if `scaling` is `none`."
    )
    text_terms: TextTerms = Field(
        "ngrams", description="Whether text is cut into runs of characters or into words."
    )
    classifiers: dict[Name, ClassifierEntry] = Field(
        {}, description="Classifiers pinned for this data set."
    )

    @model_validator(mode="before")
    @classmethod
    def _singulars(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        raw = plurals(raw)
        if isinstance(raw.get("classifiers"), str | list):
            raw["classifiers"] = {name: {} for name in listed(raw["classifiers"])}
        return raw

    @model_validator(mode="after")
    def _limits_in_order(self) -> Self:
        if self.limits[0] >= self.limits[1]:
            raise ValueError("`limits` must be [lower, upper]")
        return self


def plurals(raw: dict[str, Any]) -> dict[str, Any]:
    """Accept `classifier` and `metric` for `classifiers` and `metrics`."""
    singular = ("classifier", "metric")
    renamed = {f"{key}s": raw[key] for key in singular if key in raw}
    return {key: value for key, value in raw.items() if key not in singular} | renamed
