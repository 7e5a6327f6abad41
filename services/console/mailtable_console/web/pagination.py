"""Offset pagination, without a COUNT query."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Generic, TypeVar

from fastapi import Query
from pydantic import AwareDatetime, Field

T = TypeVar("T")

PAGE_SIZE = 50
MAX_OFFSET = 10_000_000

Limit = Annotated[int, Query(ge=1, le=1000, description="How many to list.")]
Offset = Annotated[int, Query(ge=0, le=MAX_OFFSET, description="How many to skip.")]
# Converting a datetime near year 1 or 9999 to UTC can overflow.
BoundedDatetime = Annotated[
    AwareDatetime, Field(gt=datetime(1000, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
]


@dataclass(frozen=True)
class Page(Generic[T]):
    """One page. `fetched_rows` is queried with a limit of `size` + 1, to detect a next page."""

    fetched_rows: Sequence[T]
    offset: int
    size: int = PAGE_SIZE

    @property
    def rows(self) -> Sequence[T]:
        return self.fetched_rows[: self.size]

    @property
    def has_next(self) -> bool:
        return len(self.fetched_rows) > self.size
