"""Each table of a PDF is a sheet. The text around it consists of titles and notes."""

from collections.abc import Iterator, Sequence
from functools import partial

from mailtable_contracts.row_options import MAX_HEADER_ROWS
from mailtable_tables import limits
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.extras import require_extra
from mailtable_tables.formats.base import InputFile, ReadContext, Sheet
from mailtable_tables.formats.pdf import completeness
from mailtable_tables.formats.pdf.continuation import PagedTable, join_fragments
from mailtable_tables.formats.pdf.fragments import EXPORT_FIX
from mailtable_tables.formats.pdf.page_layout import PageLayout, analyze_page
from mailtable_tables.frames.chunks import Chunk
from mailtable_tables.layout.grid import Grid, extract_table
from mailtable_tables.row_account import Role
from mailtable_tables.table import Table


def read_sheets(file: InputFile, context: ReadContext) -> list[Sheet]:
    pages = _read_pages(file, context.password)
    options = context.options
    tables = join_fragments(pages, allows_labels=options.group_column is not None)
    for table in tables:
        completeness.attach_total_lines(table, pages)
    for table in tables:
        completeness.check_surrounding_lines(table, pages)
        completeness.check_other_tables(table, tables, has_sheet=options.sheet is not None)
    if not tables:
        message = (
            "The PDF has no table with cell borders, and no aligned table with a column of "
            f"numbers or dates. {EXPORT_FIX}"
        )
        raise InvalidFileError("no_pdf_table", message)
    sizes = [sum(map(len, table.rows)) for table in tables]
    # Without a feed the largest table is read, and an error would make a smaller one rank first.
    reads_largest = not context.columns and options.sheet is None
    return [
        Sheet(
            f"table {position}",
            partial(
                _load_table, table, pages, context, skips_error=reads_largest and size < max(sizes)
            ),
        )
        for position, (table, size) in enumerate(zip(tables, sizes, strict=True), 1)
    ]


def _read_pages(file: InputFile, password: str | None) -> list[PageLayout]:
    require_extra("pdf", "pypdfium2", "a PDF")
    from mailtable_tables.formats.pdf.extraction import iter_pages

    limits.enforce_limit(len(file.content), limits.MAX_PDF_BYTES, "bytes of PDF")
    return [analyze_page(page) for page in iter_pages(file.content, password)]


def _load_table(
    paged_table: PagedTable, pages: Sequence[PageLayout], context: ReadContext, *, skips_error: bool
) -> Table | None:
    first, last = paged_table.fragments[0], paged_table.fragments[-1]
    if not (first.is_ruled or first.header_lines or context.options.header_row):
        fix = "If the table has none, set header_row to none. Otherwise ask for CSV or a workbook."
        first.record_ambiguity(" ".join(first.rows[0]), "has no header above it", fix)
    error = next((each.error for each in paged_table.fragments if each.error), None)
    if error and skips_error:
        return None
    titles, notes, footer_rows = [], [], []
    has_footer = bool(context.options.footer or context.options.control_totals)
    for page in pages[first.page_number - 1 : last.page_number]:
        for line in page.other_lines:
            row = [line.text, *[""] * (len(first.columns) - 1)]
            if page.number == first.page_number and line.baseline < first.top:
                titles.append(row)
            elif has_footer and page.number == last.page_number and line.baseline > last.bottom:
                footer_rows.append(row)
            else:
                notes.append(row)
    # The titles are the last rows before the header, however much text precedes them.
    kept_count = limits.HEADER_SEARCH_ROWS // 2
    notes += titles[:-kept_count]
    rows = titles[-kept_count:]
    for fragment in paged_table.fragments:
        for index, row in enumerate(fragment.rows):
            is_numbering = 0 < index <= MAX_HEADER_ROWS and _is_column_numbering(row)
            (notes if is_numbering else rows).append(row)
    rows += footer_rows
    try:
        table = extract_table(Grid.from_rows(rows), context.options, context.columns)
    except InvalidFileError as header_error:
        raise error or header_error from None
    if table is None:
        return None
    for number, row in enumerate(notes, len(rows) + 1):
        table.leading_account.add_row(number, Role.NOTE, row)
    if error:
        # Raised only if this table is selected, so that an address block holds nothing.
        table.iter_chunks = partial(_raise_error, error)
    return table


def _is_column_numbering(row: Sequence[str]) -> bool:
    """Return whether the row is `(1)`, `(2)`, `(3)`..., as below a statistical table's header."""
    numbers = (cell.partition("=")[0].strip("() ") for cell in row)
    return len(row) > 4 and all(text == str(number) for number, text in enumerate(numbers, 1))


def _raise_error(error: InvalidFileError) -> Iterator[Chunk]:
    raise error
