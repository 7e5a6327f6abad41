"""Value types of the read options that select sheets and reshape a table."""

import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

MAX_EXPRESSION_CHARS = 2000
TRANSFORM_ENTRY_POINT_GROUP = "mailtable.transforms"
# A cell is found by reading every row above it.
MAX_CELL_ROW = 1000


def parse_cell_address(address: str) -> tuple[int, int]:
    """Return the row number from 1 and the column index from 0 of an address such as C3."""
    match = re.fullmatch(r"([A-Z]{1,3})([1-9][0-9]*)", address.upper())
    if not match or int(match[2]) > MAX_CELL_ROW:
        raise ValueError(
            f"cell={address} must be an address such as C3, in rows 1 to {MAX_CELL_ROW:,}"
        )
    column_number = 0
    for letter in match[1]:
        column_number = column_number * 26 + ord(letter) - ord("A") + 1
    return int(match[2]), column_number - 1


def wrap_scalar(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def unwrap_single_item(value: Any) -> Any:
    """Store `[a]` as `a`, so that both spellings are the same definition."""
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


# A position from 1, a name or a glob.
SheetPattern = Annotated[int, Field(ge=1)] | Annotated[str, Field(min_length=1)]
SheetPatterns = Annotated[tuple[SheetPattern, ...], Field(min_length=1, max_length=1000)]


class SheetExclusion(BaseModel, frozen=True, extra="forbid", defer_build=True):
    exclude: Annotated[SheetPatterns, BeforeValidator(wrap_scalar)] = Field(
        description="Read every visible sheet except these."
    )


SheetSelector = SheetPattern | SheetPatterns | SheetExclusion


class Unpivot(BaseModel, frozen=True, extra="forbid", defer_build=True):
    name_column: str = Field(description="The column that receives each unpivoted header.")
    value_column: str = Field(description="The column that receives the cell below that header.")
    keep_totals: bool = Field(
        False, description="Also unpivot a column that is the sum of the others. Default: hold."
    )

    @model_validator(mode="after")
    def _validate_distinct_columns(self) -> Self:
        if self.name_column == self.value_column:
            raise ValueError(f"name_column and value_column are both {self.name_column}")
        return self
