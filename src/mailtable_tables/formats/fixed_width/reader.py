"""A fixed-width file as a grid, so that its titles, totals and notes get roles as in a CSV file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import polars as pl

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables import limits
from mailtable_tables.column_names import get_normalized_headers, normalize_header
from mailtable_tables.errors import InvalidFileError, quote_value
from mailtable_tables.formats import detection, text_detection
from mailtable_tables.formats.base import InputFile, ReadContext, Sheet
from mailtable_tables.formats.fixed_width.inference import SAMPLE_LINE_COUNT, infer_layout
from mailtable_tables.formats.fixed_width.lines import (
    add_line_errors,
    build_boundary_checks,
    build_length_checks,
    extract_fields,
    get_slices,
    iter_line_frames,
)
from mailtable_tables.formats.fixed_width.prose import is_prose
from mailtable_tables.formats.line_buffers import LineBuffers
from mailtable_tables.frames.chunks import RAW_LINE, ROW_NUMBER, Row
from mailtable_tables.layout.cell_patterns import is_rule_line, is_value, is_word
from mailtable_tables.layout.grid import Grid, extract_table
from mailtable_tables.layout.headers.detection import find_expected_header
from mailtable_tables.layout.row_flags import IS_CONTROL, SKIP_RULE, add_rule_flags
from mailtable_tables.table import Table


def read_sheets(file: InputFile, context: ReadContext) -> list[Sheet]:
    return [Sheet("", partial(_load_table, file, context))]


def _load_table(file: InputFile, context: ReadContext) -> Table | None:
    buffers = LineBuffers(file)
    first_lines = next(iter_line_frames(buffers), None)
    if first_lines is None or not any(map(str.strip, first_lines[RAW_LINE])):
        return None
    lines = first_lines[RAW_LINE].head(SAMPLE_LINE_COUNT).to_list()
    if context.columns:
        _validate_lines(file, lines, context.columns)
        return _build_table(buffers, first_lines, context.options, context.columns)
    proposal = infer_layout(lines, context.options)
    options = ReadOptions.model_validate(dict(context.options) | proposal.options)
    table = _build_table(buffers, first_lines, options, proposal.columns)
    if table:
        # The feed finds its header by name, even if a later file has another number of titles.
        table.detected_options = {"format": "fixed_width", **proposal.options}
        if table.detected_options.get("header_row") != "none":
            table.detected_options.pop("header_row", None)
        table.column_keys = {
            column.header: {"position": column.position, "source": column.source}
            for column in proposal.columns
        }
        table.add_note(proposal.note)
    return table


def _validate_lines(file: InputFile, lines: Sequence[str], columns: Sequence[Column]) -> None:
    for column in columns:
        if not column.position:
            message = (
                f"Column {column.name} needs a position, such as 2-11, for format=fixed_width."
            )
            raise InvalidFileError("missing_column", message, column=column.name)
    slices = get_slices(columns)
    max_length = max(len(line.rstrip()) for line in lines)
    if text_detection.is_mail_client_part(file) or (
        not detection.has_data_suffix(file) and is_prose(lines, columns)
    ):
        raise detection.build_unsupported_error(file, "text without a table")
    if len(lines) == 1 and max_length > 2 * max(each.stop or max_length for each in slices):
        message = (
            f"The file is one line of {max_length:,} characters, far beyond the last position. "
            "Ask for a line break after each record, or add a column for the rest of the line."
        )
        raise InvalidFileError("bad_row", message, 1)


def _build_table(
    buffers: LineBuffers, first_lines: pl.DataFrame, options: ReadOptions, columns: Sequence[Column]
) -> Table | None:
    headers = [column.header for column in columns]
    field_names = [str(index) for index in range(len(columns))]
    rule_table = Table(headers, lambda: iter(()), feed_columns=columns)
    first_frame = extract_fields(first_lines, columns)
    sample = add_rule_flags(first_frame.head(SAMPLE_LINE_COUNT), rule_table, options)
    lines: list[str] = sample[RAW_LINE].to_list()
    # Records of other types say nothing about the layout.
    if SKIP_RULE in sample:
        sample = sample.filter(pl.col(SKIP_RULE).is_null())
    if IS_CONTROL in sample:
        sample = sample.filter(~pl.col(IS_CONTROL))
    rows = [row for row in _iter_rows(sample, field_names) if not is_rule_line(row.cells)]
    header_row = options.header_row or _detect_header_row(rows, lines, columns) or "none"
    header_number = 0 if header_row == "none" else header_row
    header_number = header_number if isinstance(header_number, int) else header_number[-1]
    header_line = lines[header_number - 1] if 0 < header_number <= len(lines) else None
    first_number = max(header_number + 1, options.first_row or 0)
    data_lines = [lines[row.number - 1] for row in rows if row.number >= first_number]
    checks = list(build_boundary_checks(columns, header_line, data_lines))
    if options.short_rows != "pad":
        checks += build_length_checks(columns, header_line, data_lines)

    def iter_frames() -> Iterator[pl.DataFrame]:
        yield first_frame
        for frame in islice(iter_line_frames(buffers), 1, None):
            yield extract_fields(frame, columns)

    def iter_chunks(first_row: int, field_count: int) -> Iterator[pl.DataFrame]:
        for frame in iter_frames():
            yield add_line_errors(frame.filter(frame[ROW_NUMBER] >= first_row), field_names, checks)
        if table:
            table.has_final_terminator = buffers.has_final_terminator

    def iter_rows() -> Iterator[Row]:
        for frame in iter_frames():
            yield from _iter_rows(frame, field_names)

    grid_options = options.model_copy(update={"header_row": header_row})
    table = extract_table(Grid(iter_rows, iter_chunks), grid_options, columns)
    if table and table.layout:
        _validate_header(table.layout.header_cells, columns)
        indexes = tuple(range(len(columns)))
        table.layout = replace(table.layout, column_indexes=indexes, field_count=len(columns))
        table.header = headers
    return table


def _iter_rows(frame: pl.DataFrame, field_names: Sequence[str]) -> Iterator[Row]:
    for number, *cells in frame[[ROW_NUMBER, *field_names]].iter_rows():
        yield Row(number, [cell or "" for cell in cells])


def _detect_header_row(
    rows: Sequence[Row], lines: Sequence[str], columns: Sequence[Column]
) -> int | None:
    """Return the row that has the columns' names, is underlined, or has words above values."""
    rows = rows[: limits.HEADER_SEARCH_ROWS]
    typed_indexes = [index for index, column in enumerate(columns) if column.type != "text"]
    leading_rows = []
    for row in rows:
        if any(is_value(row.cells[index]) for index in typed_indexes):
            break
        leading_rows.append(row)
    named_row = find_expected_header(leading_rows, get_normalized_headers(columns), len(columns))
    if named_row:
        return named_row.number
    # Without typed columns, all rows lead, and a rule line further down may precede a total.
    for row in reversed(leading_rows if typed_indexes else leading_rows[:1]):
        next_line = lines[row.number] if row.number < len(lines) else ""
        is_underlined = bool(next_line.strip()) and is_rule_line([next_line])
        has_names = all(is_word(row.cells[index]) for index in typed_indexes)
        if has_names and (is_underlined or (len(typed_indexes) > 1 and row is rows[0])):
            return row.number
    return None


def _validate_header(header_cells: Sequence[str], columns: Sequence[Column]) -> None:
    """Raise if a column's position has another header than its `source`, or another column's."""
    all_headers = get_normalized_headers(columns)
    for cell, column in zip(header_cells, columns, strict=False):
        header = normalize_header(cell)
        if header not in get_normalized_headers([column]) and (
            column.source or header in all_headers
        ):
            message = (
                f"The header at position={column.position} of column {column.name} is "
                f"{quote_value(cell)}, not {column.header!r}. Correct its position or source."
            )
            raise InvalidFileError("missing_column", message, column=column.name)
