"""Joining of the fragments on consecutive pages into tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from mailtable_tables import limits
from mailtable_tables.formats.pdf.aligned import fits_columns
from mailtable_tables.formats.pdf.aligned_rows import build_aligned_rows
from mailtable_tables.formats.pdf.fragments import Fragment, find_value_indexes
from mailtable_tables.formats.pdf.geometry import TextLine, find_overlaps, merge_extents
from mailtable_tables.formats.pdf.page_layout import PageLayout
from mailtable_tables.formats.pdf.rulings import TOLERANCE
from mailtable_tables.layout.cell_patterns import is_value, normalize_title


@dataclass(eq=False)
class PagedTable:
    fragments: list[Fragment]

    @property
    def rows(self) -> list[list[str]]:
        return [row for fragment in self.fragments for row in fragment.rows]


def join_fragments(pages: Sequence[PageLayout], *, allows_labels: bool) -> list[PagedTable]:
    """Return the tables with their rows. A lone line that continues none becomes other text."""
    tables: list[PagedTable] = []
    for page in pages:
        for fragment in page.fragments:
            table = next(
                (t for t in reversed(tables) if _continues_table(t, fragment, pages)), None
            )
            if table:
                table.fragments.append(fragment)
            elif len(fragment.body_lines) == 1 and not fragment.header_lines:
                page.other_lines = sorted([*page.other_lines, *fragment.body_lines], key=_get_y)
            else:
                tables.append(PagedTable([fragment]))
                limits.enforce_limit(len(tables), limits.MAX_MEMBERS, "tables")
    rulings_by_page = {page.number: page.horizontal_rulings for page in pages}
    for table in tables:
        fragments = table.fragments
        if not fragments[0].is_ruled:
            starts = [i for i, each in enumerate(fragments) if i == 0 or each.header_lines]
            for start, end in pairwise([*starts, len(fragments)]):
                build_aligned_rows(
                    fragments[start:end], rulings_by_page, allows_labels=allows_labels
                )
        for fragment in fragments:
            if fragment.labels and not allows_labels:
                fix = (
                    "If it is a group label, set group_column. Otherwise ask for CSV or a workbook."
                )
                fragment.record_ambiguity(fragment.labels[0], "spans all columns", fix)
        _check_page_breaks(table)
    return tables


def _get_y(line: TextLine) -> float:
    return line.baseline


def _continues_table(table: PagedTable, fragment: Fragment, pages: Sequence[PageLayout]) -> bool:
    first, last = table.fragments[0], table.fragments[-1]
    page_distance = fragment.page_number - last.page_number
    if page_distance > 1 or fragment.is_ruled != last.is_ruled:
        return False
    if fragment.header_texts and fragment.header_texts == first.header_texts:
        return page_distance == 1 and not _has_new_title(first, fragment, pages)
    fragments = pages[fragment.page_number - 1].fragments
    previous = fragments[: fragments.index(fragment)]
    if page_distance == 0 and previous[-1] is not last:
        return False
    if page_distance == 1 and any(each.header_texts for each in previous):
        return False
    if not fragment.is_ruled:
        return not fragment.header_lines and _has_same_alignment(last, fragment)
    if not has_same_borders(last, fragment):
        return False
    # In a table without numbers or dates, every row reads like a header.
    is_text_only = not find_value_indexes(last.rows[1:])
    is_complete = len(fragment.header_texts) == len(fragment.columns)
    is_only_header = len(table.fragments) == len(last.rows) == 1
    return is_only_header or not is_complete or (is_text_only and page_distance == 1)


def has_same_borders(upper: Fragment, lower: Fragment) -> bool:
    """Mirrored margins may shift the table as a whole."""
    shift = lower.columns[0].left - upper.columns[0].left
    return len(upper.columns) == len(lower.columns) and all(
        abs(b.right - a.right - shift) <= TOLERANCE
        for a, b in zip(upper.columns, lower.columns, strict=True)
    )


def _has_same_alignment(upper: Fragment, lower: Fragment) -> bool:
    columns = upper.columns
    shared_count = sum(bool(find_overlaps(column, columns)) for column in lower.columns)
    return (
        shared_count * 2 > len(columns)
        and len(merge_extents([*columns, *lower.columns])) >= len(lower.columns)
        and all(fits_columns(line, columns) for line in lower.body_lines if len(line.phrases) > 1)
    )


def _has_new_title(first: Fragment, fragment: Fragment, pages: Sequence[PageLayout]) -> bool:
    """Return whether both have a title and these differ, as for two accounts."""
    first_titles, titles = (
        [
            normalize_title(line.texts).casefold()
            for line in pages[each.page_number - 1].other_lines
            if line.baseline < each.top and line not in pages[each.page_number - 1].margin_lines
        ]
        for each in (first, fragment)
    )
    if not first_titles or not titles or "continu" in titles[-1]:
        return False
    return not any(titles[-1].startswith(title) for title in first_titles if title)


def _check_page_breaks(table: PagedTable) -> None:
    """Detect pages whose columns differ, and a row that a page break divides."""
    first = table.fragments[0]
    value_indexes = find_value_indexes(table.rows[1:])
    for upper, lower in pairwise(table.fragments):
        has_header = bool(lower.header_texts) and lower.header_texts == first.header_texts
        if len(lower.columns) != len(first.columns) or (
            has_header and not lower.is_ruled and lower.rows[0] != first.rows[0]
        ):
            cause = f"has other columns than the table on page {first.page_number}"
            lower.record_ambiguity(" ".join(lower.rows[0]), cause)
        row = next((row for row in lower.rows if row not in first.rows[:5]), None)
        if row is None or not lower.is_ruled or upper.page_number == lower.page_number:
            continue
        last_row = upper.rows[-1]
        if (last_row[0] and not row[0]) or (
            value_indexes
            and any(map(is_value, last_row)) != any(map(is_value, row))
            and not (row[0] and not any(row[1:]) and _has_labels(table))
        ):
            cause = "may continue the last row of the previous page"
            fix = "Ask for a PDF whose rows do not break across pages, for CSV or for a workbook."
            lower.record_ambiguity(" ".join(filter(None, row)), cause, fix)


def _has_labels(table: PagedTable) -> bool:
    return any(row[0] and not any(row[1:]) for each in table.fragments for row in each.rows[2:-1])
