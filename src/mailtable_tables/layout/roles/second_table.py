"""Detection of another table below the first."""

import re
from collections.abc import Sequence

from mailtable_tables.column_names import normalize_header
from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import (
    NUMBER,
    TEXT,
    VALUE,
    find_heading_indexes,
    get_non_empty_indexes,
    is_value,
    is_word,
)
from mailtable_tables.layout.headers.value_labels import has_value_labels
from mailtable_tables.layout.refusals import build_ambiguity_error

_has_code = re.compile(r"[\d@]").search
_AFTER_BLANK_NOTE = (
    "Text after a blank row was read as more rows. Set footer if it is a second table."
)


def find_second_table(body: Body) -> None:
    """Mark the first row that may start another table as ambiguous."""
    rows = body.rows
    above = None
    for index, row in enumerate(rows):
        if row.role is not None or not row.cells:
            continue
        if above and not (row.is_kept or row.skip_rule):
            below = rows[index + 1] if index + 1 < len(rows) else None
            if _is_table_start(body, row, above, below if below and not below.role else None):
                reading = "the start of a second table"
                row.ambiguity = build_ambiguity_error(row, "second_table", reading)
                return
        above = row


def _is_table_start(body: Body, row: BodyRow, above: BodyRow, below: BodyRow | None) -> bool:
    layout = body.table.layout
    assert layout
    header, below_cells = layout.header_cells, below.cells if below else []
    first = layout.column_indexes[0]
    may_be_header = (
        row.is_flagged and len(header) > 1 and row.cells[first] and _is_all_text(row.cells)
    )
    if may_be_header and normalize_header(row.cells[first]) == normalize_header(header[first]):
        return True
    may_have_periods = row.is_flagged and not any("%" in cell for cell in row.cells)
    if may_have_periods and has_value_labels(row.cells, [above.cells, below_cells]):
        return True
    if not row.follows_blank_row:
        return below is not None and _is_header_without_gap(body, row, above)
    if len(row.filled_indexes) == 1 < len(layout.column_indexes):  # A title, if a header follows.
        return _is_header_after_gap(below_cells, above.cells, [], header)
    if sum(bool(a) and a == b for a, b in zip(row.cells, above.cells, strict=False)) > 1:
        return False  # A header repeats no cell of a record, let alone several.
    if _is_header_after_gap(row.cells, above.cells, below_cells, header):
        return True
    if any(map(is_value, [*row.cells, *above.cells])):
        return False
    # In a table of text, only a code or a repeated cell marks a row as data.
    repeats_cell = any(a and a == b for a, b in zip(row.cells, above.cells, strict=False))
    is_data = repeats_cell or _has_code(" ".join(row.cells)) or len(row.filled_indexes) < 2
    if below and not below.follows_blank_row and not is_data:
        return True
    body.table.add_note(_AFTER_BLANK_NOTE)
    return False


def _is_all_text(cells: Sequence[str]) -> bool:
    return len(get_non_empty_indexes(cells)) > 1 and not any(map(is_value, cells))


def _is_header_without_gap(body: Body, row: BodyRow, above: BodyRow) -> bool:
    """Return whether `row` has a different word under each of several numbers or dates."""
    indexes = body.number_indexes
    if not indexes or not is_word(row.cells[indexes[0]]):
        return False
    value_indexes = [index for index, kind in enumerate(above.kinds) if kind in (NUMBER, VALUE)]
    names = [row.cells[index] for index in row.filled_indexes if row.kinds[index] is TEXT]
    return (
        len(value_indexes) > 1
        and len(set(names)) == len(row.filled_indexes)
        and set(value_indexes) <= set(row.filled_indexes)
    )


def _is_header_after_gap(
    cells: Sequence[str], above: Sequence[str], below: Sequence[str], header: Sequence[str]
) -> bool:
    if not any(cells):
        return False
    if value_count := sum(map(is_value, cells)):  # Some headers are years.
        return len(find_heading_indexes(cells, below)) > max(2, value_count)
    if find_heading_indexes(cells, above):
        return True
    if set(map(normalize_header, filter(None, cells))) & set(map(normalize_header, header)):
        return True
    headings = find_heading_indexes(cells, below)
    if any(is_word(above[index]) for index in headings if index < len(above)):
        return True
    style = _get_text_style(cells)
    return len(header) > 1 and _get_text_style(header) == style != _get_text_style(above)


def _get_text_style(cells: Sequence[str]) -> tuple[bool, bool, bool]:
    text = " ".join(cells)
    return text.islower(), text.isupper(), _has_code(text) is not None
