"""How to read a user's table."""

from pydantic import BaseModel, ConfigDict, Field


class TableOptions(BaseModel):
    """What a file cannot say for itself. Anything left out is inferred."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    target: str | None = Field(None, description="The label column.")
    positive: str | None = Field(None, description="The positive label; by default the rarer one.")
    drop: list[str] = Field([], description="Columns to leave out.")
    group: str | None = Field(None, description="A column whose equal values share a fold.")
    time: str | None = Field(None, description="A column by which to split forward in time.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")
