"""Assignment of a role to each row of a table's body."""

from dataclasses import dataclass, field, replace
from itertools import islice

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.refusals import add_rule_candidates
from mailtable_tables.layout.roles.balances import assign_balances
from mailtable_tables.layout.roles.footer import apply_declared_roles, mark_footer, mark_footer_rows
from mailtable_tables.layout.roles.notes import assign_notes
from mailtable_tables.layout.roles.outliers import mark_outliers
from mailtable_tables.layout.roles.pages import assign_page_rows
from mailtable_tables.layout.roles.second_table import find_second_table
from mailtable_tables.layout.totals.aggregates import assign_aggregates
from mailtable_tables.layout.totals.control_totals import check_control_totals
from mailtable_tables.layout.totals.suspects import mark_trailing_summary
from mailtable_tables.row_account import Role

_LAST_ROW_COUNT = 2


@dataclass
class RoleAssignment:
    # By row number, the rows that are not data.
    roles: dict[int, str] = field(default_factory=dict)
    # This row and all later ones are skipped by `footer`, unless they are in `roles`.
    footer_start: int | None = None
    # The first row whose role is ambiguous.
    error: InvalidFileError | None = None
    # Signs of missing or wrong rows. Releasing a delivery waives them.
    integrity_errors: list[InvalidFileError] = field(default_factory=list)
    is_reconciled: bool = False


def assign_roles(body: Body) -> RoleAssignment:
    if _has_record_types(body):
        # The fields of another record type mean nothing, so they must not be read as a total.
        other_types = {row.number for row in body.rows if row.skip_rule and not row.is_kept}
        assignment = _assign_roles(_exclude_rows(body, other_types))
        alternative = _assign_roles(body) if assignment.integrity_errors else assignment
        return assignment if alternative.integrity_errors else alternative
    assignment = _assign_roles(body)
    if assignment.integrity_errors and any(row.skip_rule for row in body.rows):
        # The sender's totals may omit the rows that `skip_rows` matches.
        skipped_data = {row.number for row in body.rows if row.skip_rule and not row.role}
        alternative = _assign_roles(_exclude_rows(body, skipped_data))
        if not alternative.integrity_errors:
            return alternative
    return assignment


def _has_record_types(body: Body) -> bool:
    layout, options = body.table.layout, body.options
    has_header = bool(layout and layout.header_cells)
    return options.format == "fixed_width" and bool(options.skip_rows) and not has_header


def _exclude_rows(body: Body, row_numbers: set[int]) -> Body:
    """Return a copy without roles, in which the rows at `row_numbers` are in no sum."""
    rows = [replace(row, role=None, ambiguity=None, mismatch=None) for row in body.rows]
    for row in rows:
        row.role = Role.DATA if row.number in row_numbers else None
    return replace(body, rows=rows)


def _assign_roles(body: Body) -> RoleAssignment:
    options = body.options
    integrity_errors = []
    assign_page_rows(body)
    if options.footer:
        integrity_errors.append(mark_footer(body, options.footer))
    if options.footer_rows:
        mark_footer_rows(body, options.footer_rows)
    for row in body.rows:
        if row.is_control:
            row.role = Role.AGGREGATE
    if body.table.has_inferred_columns and not options.skip_rows:
        assign_balances(body)
    last_rows = (row for row in reversed(body.rows) if not row.role and row.has_number)
    for row in islice(last_rows, _LAST_ROW_COUNT):
        row.is_last = True
    is_reconciled = assign_aggregates(body)
    apply_declared_roles(body, is_reconciled=is_reconciled)
    if options.footer_rows != 0:  # Zero declares that nothing but totals follows the table.
        assign_notes(body)
        find_second_table(body)
        if not is_reconciled:
            mark_trailing_summary(body)
    if body.table.has_inferred_columns:
        mark_outliers(body)
    _clear_declared_ambiguities(body)
    if options.control_totals:
        integrity_errors.append(check_control_totals(body, options.control_totals))
        is_reconciled = True
    if wrong_row := next((row for row in body.rows if row.mismatch), None):
        assert wrong_row.mismatch
        integrity_errors.append(add_rule_candidates(body, wrong_row, wrong_row.mismatch))
    footer_rows = (row for row in body.rows if row.role == Role.SKIPPED_BY_FOOTER)
    return RoleAssignment(
        roles={
            row.number: row.role
            for row in body.rows
            if row.role not in (None, Role.DATA, Role.SKIPPED_BY_FOOTER)
        },
        footer_start=next((row.number for row in footer_rows), None),
        error=_select_ambiguity(body),
        integrity_errors=list(filter(None, integrity_errors)),
        is_reconciled=is_reconciled and not any(integrity_errors),
    )


def _select_ambiguity(body: Body) -> InvalidFileError | None:
    ambiguities = [(row, row.ambiguity) for row in body.rows if row.ambiguity]
    if not ambiguities:
        return None
    # A second table comes first, because it makes the sums of the first meaningless.
    row, error = min(ambiguities, key=lambda pair: pair[1].code != "second_table")
    return add_rule_candidates(body, row, error)


def _clear_declared_ambiguities(body: Body) -> None:
    """Let an option settle the role of the rows that it names, but not override a proof."""
    options = body.options
    data_rows: list[BodyRow] = []
    if options.footer_rows == 0:
        data_rows += body.rows[-1:]
    if body.rows and options.first_row == body.rows[0].number:
        data_rows.append(body.rows[0])
    for row in data_rows:
        if row.ambiguity or row.mismatch:
            row.role = row.ambiguity = row.mismatch = None
    for row in body.rows:
        if row.skip_rule:
            row.ambiguity = None
