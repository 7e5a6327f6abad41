"""Detection of the headings that divide a table into groups, and that `group_column` loads."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse, islice, pairwise

from mailtable_tables import limits
from mailtable_tables.frames.chunks import MisquotedRow
from mailtable_tables.layout.cell_patterns import (
    get_non_empty_indexes,
    is_rule_line,
    is_value,
    is_word,
)
from mailtable_tables.layout.roles.sparse_records import get_label_style, is_phrase
from mailtable_tables.table import Table

# With two columns, a row that lacks its second value would look like a label.
_MIN_COLUMNS = 3
_MIN_RECORDS = 3


def find_label_index(table: Table) -> int:
    """Return 1 if the first row has a cell only in the second column, and otherwise 0."""
    if table.layout is None or len(table.header) < _MIN_COLUMNS:
        return 0
    first_row = next(_iter_body_rows(table), [])
    return int(get_non_empty_indexes(first_row) == [table.layout.column_indexes[1]])


def has_group_labels(table: Table, label_index: int) -> bool:
    """Return whether the leading rows with a cell only at `label_index` cannot be records."""
    layout = table.layout
    if layout is None or len(layout.column_indexes) < _MIN_COLUMNS or not layout.header_rows:
        return False
    field_index = layout.column_indexes[label_index]

    def is_label(cells: list[str]) -> bool:
        return get_non_empty_indexes(cells) == [field_index]

    rows = list(islice(_iter_body_rows(table), limits.HEADER_SEARCH_ROWS))
    while rows and is_label(rows[-1]):  # Footnotes, or a label at the end of the sample.
        rows.pop()
    label_rows = [row for row in rows if is_label(row) and not table.is_title(row)]
    if not label_rows or any(isinstance(row, MisquotedRow) for row in rows):
        return False
    labels = [row[field_index] for row in label_rows]
    records = [row for row in rows if not is_label(row) and len(row) > field_index]
    keys = [row[field_index] for row in records]
    has_formatted_keys = len(records) >= _MIN_RECORDS and not any(map(is_phrase, keys))
    if not is_label(rows[0]):
        # A short line may be the rest of a cell that has an unquoted line break.
        is_padded = all(len(row) >= layout.field_count for row in label_rows)
        return has_formatted_keys and is_padded and all(map(is_phrase, labels))
    has_descriptions = len(records) > len(labels) and _has_descriptions(records, field_index)
    if (has_formatted_keys or has_descriptions) and any(map(is_phrase, labels)):
        return True
    has_distinct_style = set(map(get_label_style, labels)).isdisjoint(map(get_label_style, keys))
    has_empty_group = any(is_label(upper) and is_label(lower) for upper, lower in pairwise(rows))
    return len(labels) > 1 and has_distinct_style and not has_empty_group


def _iter_body_rows(table: Table) -> Iterator[list[str]]:
    rows = (row.cells for row in table.iter_grid_rows() if any(map(str.strip, row.cells)))
    leading_count = sum(table.leading_account.counts.values())
    return filterfalse(is_rule_line, islice(rows, leading_count, None))


def _has_descriptions(records: Sequence[Sequence[str]], field_index: int) -> bool:
    """Return whether all records have a value, and a key or a text besides `field_index`.

    A record without values would have that cell too.
    """
    columns = list(zip(*records, strict=False))
    has_key = any(all(column) for column in columns[:field_index])
    has_text = any(all(map(is_word, column)) for column in columns[field_index + 1 :])
    return (has_key or has_text) and all(any(map(is_value, record)) for record in records)
