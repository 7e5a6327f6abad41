"""Rows that a paged report repeats: titles, rule lines, headers and page footers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from mailtable_tables.column_names import normalize_header
from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import is_rule_line, normalize_title
from mailtable_tables.layout.refusals import build_ambiguity_error
from mailtable_tables.layout.roles.sparse_records import has_record_formats
from mailtable_tables.row_account import Role

is_page_number = re.compile(
    r"(?i)\W*(?:page|seite|p[aá]gina|sida|strona|страница) *:? *\d+(?: *(?:\w{1,3}|/) *\d+)?\W*"
).fullmatch
# The number of rows above a repeated header that can belong to the page break.
_MAX_PAGE_BREAK_ROWS = 20


def assign_page_rows(body: Body) -> None:
    layout = body.table.layout
    assert layout
    header_indexes = []
    follows_header = False
    for index, row in enumerate(body.rows):
        if row.role or row.is_kept or not row.cells or not (row.is_flagged or follows_header):
            follows_header = False
            continue
        if is_rule_line(row.cells):
            row.role = Role.NOTE
            continue
        is_header = any(_is_repeated_header(row, header) for header in layout.header_rows)
        if is_header:
            row.role = Role.HEADER
            header_indexes += [] if follows_header else [index]
        elif _is_sparse(body, row):
            row.role = _get_page_break_role(body, row)
        follows_header = is_header
    page_breaks = [_list_page_break_rows(body, index) for index in header_indexes]
    if page_breaks:
        # If the table ends with a header, the rows above it are already in a page break.
        header_number = body.rows[header_indexes[-1]].number
        final_rows = _list_page_break_rows(body, len(body.rows))
        page_breaks.append([row for row in final_rows if row.number > header_number])
        _assign_page_breaks(body, page_breaks)


def _is_repeated_header(row: BodyRow, header: Sequence[str]) -> bool:
    pairs = zip(row.cells, header, strict=False)
    return len(header) > 1 and all(normalize_header(a) == normalize_header(b) for a, b in pairs)


def _is_sparse(body: Body, row: BodyRow) -> bool:
    """Return whether the row is malformed, or has no number and at most half of its cells."""
    if row.is_malformed:
        return True
    has_few_cells = len(row.filled_indexes) * 2 <= len(body.table.header)
    return bool(row.cells) and has_few_cells and not row.has_number


def _get_page_break_role(body: Body, row: BodyRow) -> Role | None:
    if body.table.is_title(row.cells):
        return Role.TITLE
    return Role.NOTE if any(map(is_page_number, row.cells)) else None


def _list_page_break_rows(body: Body, end_index: int) -> list[BodyRow]:
    """Return the rows without a role that are between the data and `end_index`, top first."""
    rows = []
    for row in reversed(body.rows[max(0, end_index - _MAX_PAGE_BREAK_ROWS) : end_index]):
        if row.role is not None:
            continue
        is_title = body.table.is_title(row.cells)
        if row.is_kept or not (is_title or (_is_sparse(body, row) and not row.has_number)):
            break
        rows.append(row)
    return rows[::-1]


def _assign_page_breaks(body: Body, page_breaks: Sequence[Sequence[BodyRow]]) -> None:
    """The last of `page_breaks` is the end of the table, where a page footer is repeated too."""
    *inner_breaks, final_rows = page_breaks
    # A page footer occurs once in each page break. Rows that repeat within one are data.
    texts = ({normalize_title(row.cells) for row in rows} for rows in page_breaks)
    counts = Counter(chain.from_iterable(texts))
    data = [row for row in body.sample_rows if not (row.role or _is_sparse(body, row))]
    for rows in page_breaks:
        for row in rows:
            row.role = _get_page_break_role(body, row)
            is_repeated = counts[normalize_title(row.cells)] >= max(2, len(inner_breaks))
            if row.role is None and is_repeated and not has_record_formats(row, data):
                row.role = Role.NOTE
        new_titles = (row for row in rows if row.role is None and len(row.filled_indexes) == 1)
        if rows is not final_rows and (title := next(new_titles, None)):
            reading = "the title of a second table with the same header"
            title.ambiguity = build_ambiguity_error(title, "second_table", reading)
