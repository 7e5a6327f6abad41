"""The feed options that decide whether a file that deviates from the definition is held."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, model_validator

from mailtable_core.definitions.base import CoerceToList, DefinitionModel
from mailtable_core.statuses import ReasonCode

# The policy that applies to one delivery if a user waives this reason code for it.
COLUMN_WAIVER_POLICIES = {
    ReasonCode.NEW_COLUMN: ("on_new_column", "ignore"),
    ReasonCode.MISSING_COLUMN: ("on_missing_column", "null"),
}

ColumnNames = Annotated[tuple[str, ...], CoerceToList]


def _parse_percentage(value: object) -> object:
    if not (isinstance(value, str) and value.endswith("%")):
        return value
    try:
        return float(value[:-1]) / 100
    except ValueError:
        raise ValueError(
            "write a share as a number from 0 to 1, or as a percentage such as 10%"
        ) from None


Ratio = Annotated[float, BeforeValidator(_parse_percentage), Field(ge=0, le=1)]
_UtcDefaultDatetime = Annotated[
    datetime, AfterValidator(lambda timestamp: timestamp.replace(tzinfo=timestamp.tzinfo or UTC))
]


class LoadPolicies(DefinitionModel, frozen=True):
    on_new_column: Literal["hold", "ignore", "add"] = Field(
        "hold", description="For a header that the feed does not know. `add` adds it as text."
    )
    # YAML reads a bare null as no value.
    on_missing_column: Annotated[
        Literal["hold", "null"], BeforeValidator(lambda value: "null" if value is None else value)
    ] = Field("hold", description="For a column that a file lacks. `null` leaves it empty.")
    on_bad_rows: Literal["hold", "skip"] = Field(
        "hold", description="`skip` loads the good rows, and keeps the rest with their reasons."
    )
    max_bad_share: Ratio = Field(
        0.1,
        description="With `skip`, hold a file that has more bad rows than this: `0.1` or `10%`.",
    )
    ignore_columns: ColumnNames = Field(
        (), description="Columns or headers to leave out. The table keeps what it has of them."
    )
    required_columns: ColumnNames = Field(
        (), description="Hold a file with an empty cell in these."
    )
    min_rows: NonNegativeInt | None = Field(None, description="Hold a file with fewer rows.")
    max_rows: NonNegativeInt | None = Field(None, description="Hold a file with more rows.")
    max_drop: Ratio | None = Field(
        None, description="Hold a file this much smaller than the median of the last ten, in rows."
    )
    max_shrink: Ratio = Field(
        0.5,
        description="Hold a file that would shrink a replaced table or period of 50 rows or more "
        "by more than this. `100%` turns the check off.",
    )
    allow_empty: bool = Field(
        False, description="Let a file with no rows empty what a replacing feed owns."
    )
    load_repeats: bool = Field(
        False, description="Append a file even if its bytes, or half of its rows, came before."
    )
    require_authentication: bool = Field(
        False, description="Hold all mail that did not pass DMARC at the receiving server."
    )
    load_from: _UtcDefaultDatetime | None = Field(
        None, description="Mail received before this date or time (UTC) is not loaded."
    )

    @model_validator(mode="after")
    def _validate_row_limits(self) -> Self:
        if self.max_rows is not None and (self.min_rows or 0) > self.max_rows:
            raise ValueError(f"min_rows is above max_rows: {self.min_rows} > {self.max_rows}")
        return self

    def accepts_received_at(self, received_at: datetime) -> bool:
        return self.load_from is None or received_at >= self.load_from
