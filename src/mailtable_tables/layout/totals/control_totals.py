"""The `control_totals` option: a record that states the table's row count and sums."""

from mailtable_contracts.row_options import ControlTotals, parse_character_range
from mailtable_tables.errors import InvalidFileError, format_count, quote_value
from mailtable_tables.layout.amounts import Amount, parse_amount
from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import NUMBER, classify_cell
from mailtable_tables.layout.refusals import describe_row, format_amount
from mailtable_tables.layout.row_flags import require_field_index
from mailtable_tables.layout.totals.sums import DataRows

# Control totals are exact. This allows only for the error of summing floats.
_FLOAT_ERROR_SHARE = 1e-13


def check_control_totals(body: Body, control: ControlTotals) -> InvalidFileError | None:
    """Compare each control record with the data rows since the previous one, or with all.

    Rows that `skip_rows` matches count, because the sender counted them.
    """
    data = DataRows(body)
    records = []
    for row in body.rows:
        if row.is_control:
            records.append((row, len(data.rows)))
        elif row.role is None:
            data.rows.append(row)
    if not records:
        message = "No row matches control_totals.row, so the file may be truncated."
        return InvalidFileError("missing_totals", message)
    all_rows = data
    start = 0
    for row, end in records:
        batch = DataRows(body)
        batch.rows = all_rows.rows[start:end]
        error = _compare_record(body, control, row, all_rows)
        # A record that does not cover the file may close a batch, if no data follows the last.
        if error and len(records) > 1 and records[-1][1] == len(all_rows.rows):
            error = _compare_record(body, control, row, batch)
        if error:
            return error
        start = end
    return None


def _compare_record(
    body: Body, control: ControlTotals, row: BodyRow, data: DataRows
) -> InvalidFileError | None:
    row_count = data.count_rows(0)
    checks: list[tuple[str, int | str, float]] = []
    if control.row_count:
        checks.append(("the row count", control.row_count, row_count))
    for name, position in control.sum.items():
        index = require_field_index(body.table, name, "control_totals.sum")
        checks.append((f"the sum of {name}", position, data.sum_column(index, 0)))
    for subject, position, actual in checks:
        cell = _get_control_cell(row, position)
        is_number = classify_cell(cell) is NUMBER
        if not (is_number and _is_equal(parse_amount(cell, body.decimal_mark), actual, row_count)):
            message = (
                f"{describe_row(row.number, row.cells)} gives {subject} as {quote_value(cell)} in "
                f"field {position}, but the file's {format_count(row_count, 'data row')} "
                f"{'gives' if row_count == 1 else 'give'} {format_amount(actual)}."
            )
            return InvalidFileError("totals_mismatch", message, row.number)
    return None


def _get_control_cell(row: BodyRow, position: int | str) -> str:
    if isinstance(position, str):
        return (row.line or "")[parse_character_range(position)].strip()
    return row.cells[position - 1] if position <= len(row.cells) else ""


def _is_equal(stated: Amount, actual: float, row_count: int) -> bool:
    float_error = abs(actual) * _FLOAT_ERROR_SHARE * max(1, row_count**0.5 / 100)
    return bool(abs(stated.value - actual) <= max(float_error, 1e-7))
