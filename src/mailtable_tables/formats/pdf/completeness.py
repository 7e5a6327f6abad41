"""Checks that no row of a table is among the text around it, or in another table."""

from collections.abc import Sequence

from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.formats.pdf.aligned import MAX_WRAP_DISTANCE
from mailtable_tables.formats.pdf.continuation import PagedTable
from mailtable_tables.formats.pdf.fragments import Fragment, find_value_indexes, is_total_label
from mailtable_tables.formats.pdf.geometry import TextLine, find_overlaps
from mailtable_tables.formats.pdf.page_layout import PageLayout
from mailtable_tables.layout.cell_patterns import has_note_prefix, is_value, normalize_title

# In multiples of the font size: how far from a table a line can be its next row.
_MAX_ADJACENT_DISTANCE = 3.0
# The lines at the top of a page, after a title and a header, that may end a divided row.
_MAX_PAGE_START_LINES = 6


def attach_total_lines(table: PagedTable, pages: Sequence[PageLayout]) -> None:
    """Make rows of the totals that are printed below a table, so that they are checked."""
    fragment = table.fragments[-1]
    page = pages[fragment.page_number - 1]
    for line in [line for line in page.other_lines if line.baseline > fragment.bottom]:
        label, *amounts = line.phrases
        overlaps = [find_overlaps(phrase.extent, fragment.columns) for phrase in amounts]
        indexes = [indexes[0] for indexes in overlaps if len(indexes) == 1]
        is_near = line.baseline - fragment.bottom < 2 * _MAX_ADJACENT_DISTANCE * line.font_size
        has_own_columns = len(set(indexes) - {0}) == len(amounts) > 0
        if not (is_near and has_own_columns and is_total_label(label.text)):
            return
        cells = {0: label.text} | {i: p.text for i, p in zip(indexes, amounts, strict=True)}
        fragment.rows.append([cells.get(index, "") for index in range(len(fragment.columns))])
        fragment.check_lines([line])
        fragment.bottom = line.baseline
        page.other_lines.remove(line)


def check_surrounding_lines(table: PagedTable, pages: Sequence[PageLayout]) -> None:
    """Examine the table's pages, and the page after them."""
    value_indexes = find_value_indexes(table.rows[1:])
    first, last = table.fragments[0], table.fragments[-1]
    first_page_texts = {
        normalize_title(line.texts) for line in pages[first.page_number - 1].other_lines
    }
    for fragment in table.fragments:
        page = pages[fragment.page_number - 1]
        for line in page.other_lines:
            if line in page.margin_lines:
                continue
            is_above = line.baseline < fragment.top
            gap = fragment.top - line.baseline if is_above else line.baseline - fragment.bottom
            distance = gap / max(line.font_size, 1)
            if is_above and fragment is first and (first.header_texts or distance > 2):
                continue
            if _resembles_row(line, fragment, value_indexes, distance):
                fragment.record_ambiguity(line.text, "may be a row, but does not fit the table")
            is_page_start = is_above and not fragment.header_texts and not fragment.is_ruled
            is_repeated = normalize_title(line.texts) in first_page_texts
            if is_page_start and distance <= _MAX_ADJACENT_DISTANCE and not is_repeated:
                fragment.record_ambiguity(line.text, "may continue a row of the previous page")
            is_wrap = not (is_above or fragment.is_ruled) and distance <= MAX_WRAP_DISTANCE
            if is_wrap and not has_note_prefix(line.text):
                fragment.record_ambiguity(line.text, "may continue the row above it")
    for page in pages[last.page_number : last.page_number + 1]:
        end = page.fragments[0].top if page.fragments else float("inf")
        lines = [line for line in page.other_lines if line not in page.margin_lines]
        for index, line in enumerate(line for line in lines if line.baseline <= end):
            is_row_end = index < _MAX_PAGE_START_LINES and _starts_at_inner_column(line, last)
            if is_row_end or _resembles_row(line, last, value_indexes, float("inf")):
                cause = f"on page {page.number} may be a row, but does not fit the table"
                last.record_ambiguity(line.text, cause)


def _starts_at_inner_column(line: TextLine, fragment: Fragment) -> bool:
    return any(abs(line.words[0].left - column.left) < 1 for column in fragment.columns[1:])


def _resembles_row(
    line: TextLine, fragment: Fragment, value_indexes: set[int], distance: float
) -> bool:
    value_columns = [fragment.columns[i] for i in value_indexes if i < len(fragment.columns)]
    value_count = sum(
        is_value(phrase.text) and bool(find_overlaps(phrase.extent, value_columns))
        for phrase in line.phrases
    )
    if len(line.phrases) > 1 and value_count and distance <= _MAX_ADJACENT_DISTANCE:
        return True
    is_wide = len(line.phrases) > 1 and len(line.phrases) * 2 > len(fragment.columns)
    return is_wide and (any(map(is_value, line.texts)) or not value_indexes)


def check_other_tables(table: PagedTable, tables: Sequence[PagedTable], *, has_sheet: bool) -> None:
    """Detect another table that may be a part of `table`."""
    first, last = table.fragments[0], table.fragments[-1]
    position = tables.index(table) + 1
    if position > 1 and not first.header_texts:
        previous = tables[position - 2].fragments[-1]
        is_near = previous.page_number >= first.page_number - 1
        if is_near and len(previous.columns) * 2 > len(first.columns):
            cause = "starts rows that have no header and do not fit the table above them"
            first.record_ambiguity(" ".join(first.rows[0]), cause)
    for number, other in enumerate(tables[position:], position + 1):
        start = other.fragments[0]
        is_next = start.page_number <= last.page_number + 1
        text = " ".join(filter(None, start.rows[0]))
        is_similar = len(start.columns) * 2 > len(last.columns)
        if is_next and is_similar and not start.header_texts:
            cause = f"on page {start.page_number} starts rows that do not fit the table's columns"
            last.record_ambiguity(text, cause)
        shared_names = set(first.rows[0]) & set(start.rows[0]) - {""}
        is_alike = len(shared_names) * 2 >= len(first.columns) or (
            is_next and len(start.columns) == len(last.columns)
        )
        if is_alike and start.error and is_next:
            last.error = last.error or start.error
        # Tables with equal headers are told apart by the selection of sheets.
        if is_alike and start.rows[0] != first.rows[0] and not has_sheet and not last.error:
            name = f"table {position}"
            message = (
                f"Page {start.page_number}: table {number} may be a separate table, or the rest "
                f"of {name}. Set sheet to the tables to read."
            )
            candidates = (CandidateFix({"sheet": name}),)
            last.error = InvalidFileError("several_sheets", message, candidates=candidates)
