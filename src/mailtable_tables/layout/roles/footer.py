"""The `footer` and `footer_rows` options. They declare rows, and disable no check."""

from collections.abc import Sequence

from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import VALUE
from mailtable_tables.layout.refusals import MAX_RULE_TEXT_CHARS, describe_row
from mailtable_tables.layout.roles.notes import matches_data_kinds
from mailtable_tables.layout.row_flags import get_footer_prefix
from mailtable_tables.row_account import Role


def mark_footer(body: Body, footer: str) -> InvalidFileError | None:
    """Mark the rows from the footer on. Return an error if the table has no footer."""
    start = _find_footer(body, footer)
    if start is None:
        message = (
            f"No row after the table starts with footer={footer!r}, so the file may be truncated."
        )
        return InvalidFileError("missing_footer", message)
    # The footer's first rows may be totals, which remain to be checked.
    may_be_total = True
    for row in body.rows[start:]:
        is_total_shaped = row.is_flagged and row.has_number
        may_be_total &= is_total_shaped or row.role == Role.NOTE
        row.ambiguity = None
        if may_be_total:
            row.declared_role = Role.SKIPPED_BY_FOOTER
        else:
            row.role = Role.SKIPPED_BY_FOOTER
    return None


def _find_footer(body: Body, footer: str) -> int | None:
    rows = body.rows
    prefix, text = get_footer_prefix(footer, body.table), footer.strip().lower()
    matches = [
        index
        for index, row in enumerate(rows)
        if row.is_flagged
        and not row.is_kept
        and row.first_cell.lower().startswith(prefix)
        and body.table.delimiter.join(row.cells[row.filled_indexes[0] :]).lower().startswith(text)
    ]
    matched = set(matches)
    last_header = max((i for i, row in enumerate(rows) if row.role == Role.HEADER), default=-1)
    for index in matches:
        row = rows[index]
        following = (i for i in range(index + 1, len(rows)) if not rows[i].role)
        next_index = next((i for i in following if i not in matched), None)
        preceding = (rows[i] for i in range(index - 1, -1, -1))
        previous = next((other for other in preceding if other.role != Role.NOTE), None)
        is_at_page_top = previous is None or previous.role == Role.HEADER
        has_numbers = row.has_number
        if row.role and is_at_page_top and next_index is not None:
            continue  # A rule line below the header.
        if (row.role or has_numbers) and index < last_header:
            continue  # The end of a page.
        if has_numbers and not row.is_malformed:
            if next_index is not None and next_index < matches[-1]:
                continue  # A subtotal, or data that starts with the same text.
            if _is_name(row, prefix, [previous, rows[next_index] if next_index else None]):
                continue
        return index
    return None


def _is_name(row: BodyRow, prefix: str, neighbours: Sequence[BodyRow | None]) -> bool:
    """Return whether the row is data whose first cell only starts with `prefix`: TotalFuel."""
    previous, following = (other if other and other.cells else None for other in neighbours)
    suffix = row.first_cell[len(prefix) :]
    if not suffix or not prefix[-1].isalnum():
        return False
    if following and matches_data_kinds(row, following) and matches_data_kinds(following, row):
        return True
    return suffix[0].isalnum() and previous is not None and matches_data_kinds(row, previous)


def mark_footer_rows(body: Body, row_count: int) -> None:
    rows = [
        row for row in body.rows if row.role != Role.SKIPPED_BY_FOOTER and not row.declared_role
    ]
    for row in rows[max(0, len(rows) - row_count) :]:
        if not row.is_kept:
            row.declared_role = Role.SKIPPED_BY_FOOTER_ROWS


def apply_declared_roles(body: Body, *, is_reconciled: bool) -> None:
    """Skip the declared rows, except data that `footer_rows` reaches when a footer is shorter."""
    data_row = None
    has_footer_started = False
    for index, row in enumerate(body.rows):
        if row.declared_role is None:
            data_row = row if row.cells and not row.role else data_row
            continue
        is_counted = row.declared_role == Role.SKIPPED_BY_FOOTER_ROWS
        is_data = is_counted and not has_footer_started and _is_data_continuation(row, data_row)
        if not is_data:
            has_footer_started = True
            row.role = row.role or row.declared_role
            row.ambiguity = None
        elif not (is_reconciled and _is_before_aggregate(body, index)):
            row.ambiguity = _build_short_footer_error(body, index)


def _is_data_continuation(row: BodyRow, data_row: BodyRow | None) -> bool:
    if row.role or row.ambiguity or row.follows_blank_row or data_row is None:
        return False
    # One or two cells of text are as likely a note as data.
    is_distinctive = row.has_number or VALUE in row.kinds or len(row.filled_indexes) > 2
    return is_distinctive and matches_data_kinds(row, data_row)


def _is_before_aggregate(body: Body, index: int) -> bool:
    return any(row.role == Role.AGGREGATE for row in body.rows[index + 1 :])


def _build_short_footer_error(body: Body, index: int) -> InvalidFileError:
    row = body.rows[index]
    message = (
        f"{describe_row(row.number, row.cells)} is among the last footer_rows="
        f"{body.options.footer_rows} rows, but has the form of the data above it. The row "
        "may be data, if this file's footer is shorter."
    )
    first_cell = row.first_cell[:MAX_RULE_TEXT_CHARS]
    candidates = (
        CandidateFix({"footer_rows": None}),
        CandidateFix({"footer_rows": None, "footer": first_cell}),
    )
    return InvalidFileError("footnote", message, row.number, candidates=candidates)
