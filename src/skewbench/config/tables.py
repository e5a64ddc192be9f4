"""How to read a user's table."""

import re
from datetime import timedelta
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from skewbench.errors import SkewbenchError, unknown

# A number, and for a duration its unit. A bare "m" could mean minutes or months.
_DELAY = re.compile(r"\d+(\.\d+)? ?(s|seconds?|min|minutes?|h|hours?|d|days?|w|weeks?)?")


class TableOptions(BaseModel):
    """What a file cannot say for itself. Anything left out is inferred."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    target: str | None = Field(default=None, description="The label column.")
    positive: str | None = Field(
        default=None, description="The positive label; by default the rarer one."
    )
    drop: list[str] = Field(default=[], description="Columns to leave out.")
    group: str | None = Field(default=None, description="A column whose equal values share a fold.")
    time: str | None = Field(
        default=None, description="A column by which to split forward in time."
    )
    entity: list[str] = Field(
        default=[], description="Columns that say to whom or what an event happens; one or a list."
    )
    amount: str | None = Field(
        default=None, description="The column that says what a missed positive costs."
    )
    label_delay: int | float | str | None = Field(
        default=None,
        description="How long a label takes to become known: a duration such as `7d` (in `s`, "
        "`min`, `h`, `d` or `w`), or a number in the unit of `time`.",
    )
    sheet: str | None = Field(
        default=None, description="The sheet of a workbook, or the file in a zip archive."
    )
    kinds: dict[str, Literal["numeric", "categorical", "text", "date"]] = Field(
        default={}, description="The kind of each column that should not be inferred."
    )
    missing: list[str] = Field(default=[], description="Further spellings of a missing value.")
    separator: str | None = Field(
        default=None, description="The character between fields, or `tab` or `space`."
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    day_first: bool | None = Field(default=None, description="Whether 01/02/2024 is in February.")
    year_first: bool = Field(default=False, description="Whether 24-01-02 is in 2024.")
    century_from: int | None = Field(
        default=None, ge=1700, le=2100, description="Two-digit years lie in the 100 from this one."
    )
    encoding: str | None = Field(default=None, description="The text encoding, such as cp1252.")
    header_row: int | None = Field(
        default=None, ge=0, description="The line that holds the column names; 0 if none does."
    )

    @field_validator("entity", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        if value is None:
            return []
        return [value] if isinstance(value, str | int) else value

    @field_validator("label_delay", mode="before")
    @classmethod
    def _is_delay(cls, value: Any) -> Any:
        if isinstance(value, timedelta):
            value = f"{value.total_seconds():f}s"
        if isinstance(value, str):
            value = value.strip().lower()
        if value is not None and not _DELAY.fullmatch(str(value)):
            raise ValueError("Give a duration such as 90min, 12h, 7d or 2w, or a number from 0 up")
        return value

    @model_validator(mode="after")
    def _roles_are_distinct(self) -> Self:
        if len(set(self.entity)) < len(self.entity):
            raise ValueError("`entity` names a column twice")
        for column in filter(None, (self.target, self.time)):
            if column in (*self.entity, self.amount):
                role = "amount" if column == self.amount else "entity"
                raise ValueError(f"{column!r} is the label or the time, so it cannot be the {role}")
        return self

    @classmethod
    def of(cls, given: dict[str, Any]) -> "TableOptions":
        """From a command's flags or a function's keywords. One value may stand for a list."""
        given = {name: value for name, value in given.items() if value is not None}
        for name in given.keys() - cls.model_fields.keys():
            raise unknown("argument", name, cls.model_fields)
        for name in given.keys() & {"drop", "missing"}:
            given[name] = (
                [given[name]] if isinstance(given[name], str | int | float) else list(given[name])
            )
        for name in given.keys() & {"positive", "target", "group", "time", "amount"}:
            given[name] = str(given[name])
        try:
            return cls(**given)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = fault["msg"].removeprefix("Value error, ")
            if not fault["loc"]:
                raise SkewbenchError(f"{reason}.") from None
            flag = "--" + str(fault["loc"][0]).replace("_", "-")
            raise SkewbenchError(f"{flag} cannot be {fault['input']!r}. {reason}.") from None
