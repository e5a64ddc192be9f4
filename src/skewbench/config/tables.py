"""How to read a user's table."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from skewbench.errors import SkewbenchError, unknown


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
        for name in given.keys() & {"positive", "target", "group", "time"}:
            given[name] = str(given[name])
        try:
            return cls(**given)
        except ValidationError as error:
            fault = error.errors()[0]
            flag = "--" + str(fault["loc"][0]).replace("_", "-")
            raise SkewbenchError(f"{flag} cannot be {fault['input']!r}. {fault['msg']}.") from None
