"""The mapping from a table's header to a feed's columns."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from mailtable_contracts.read_options import Column
from mailtable_tables.column_names import normalize_header
from mailtable_tables.table import Table


class HeaderMatch(NamedTuple):
    # Indexes into `Table.header`, by column name.
    header_indexes: dict[str, int]
    missing_columns: list[Column]
    # Headers that no column reads.
    new_headers: list[str]


def match_header(table: Table, columns: Sequence[Column]) -> HeaderMatch:
    """Match `columns` by header. One that is computed or that reshaping fills needs no header."""
    generated_names = table.reshaping.generated_columns
    columns = [c for c in columns if not c.expression and c.name not in generated_names]
    indexes = _find_header_indexes(tuple(table.header), tuple([c.headers for c in columns]))
    used_indexes = {*indexes, *table.reshaping.unpivoted_indexes}
    pairs = list(zip(columns, indexes, strict=True))
    return HeaderMatch(
        header_indexes={column.name: index for column, index in pairs if index is not None},
        missing_columns=[column for column, index in pairs if index is None],
        new_headers=[
            header for index, header in enumerate(table.header) if index not in used_indexes
        ],
    )


def build_ignored_columns(ignored_headers: Sequence[str]) -> list[Column]:
    """Return placeholder columns, so that `match_header` counts `ignored_headers` as read."""
    return [
        Column(name=f"_ignored_{index}", source=header)
        for index, header in enumerate(ignored_headers)
    ]


@lru_cache(maxsize=256)
def _find_header_indexes(
    headers: tuple[str, ...], aliases_by_column: tuple[tuple[str, ...], ...]
) -> tuple[int | None, ...]:
    """Prefer exact matches, so that `id` and `ID` in one file remain distinct columns."""
    exact_indexes = {header: index for index, header in enumerate(headers)}
    normalized_indexes: dict[str, int | None] = {}
    for header in set(headers).difference(*aliases_by_column):
        key = normalize_header(header)
        normalized_indexes[key] = None if key in normalized_indexes else exact_indexes[header]

    def find_first_alias(aliases: tuple[str, ...]) -> int | None:
        for alias in aliases:
            index = exact_indexes.get(alias, normalized_indexes.get(normalize_header(alias)))
            if index is not None:
                return index
        return None

    return tuple(map(find_first_alias, aliases_by_column))
