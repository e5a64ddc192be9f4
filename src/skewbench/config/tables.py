"""How to read a user's table."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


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
    encoding: str | None = Field(default=None, description="The text encoding, such as cp1252.")
    header_row: int | None = Field(
        default=None, ge=0, description="The line that holds the column names; 0 if none does."
    )
