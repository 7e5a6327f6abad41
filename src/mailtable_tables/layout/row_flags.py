"""Vectorized marking of the rows that a feed's rule matches, or that need a closer look."""

import polars as pl

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_contracts.row_options import RowRule
from mailtable_tables.column_names import derive_sql_names
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.chunks import RAW_LINE, ROW_ERROR, ROW_NUMBER, TABLE_INDEX
from mailtable_tables.header_matching import match_header
from mailtable_tables.layout.cell_patterns import TOTAL_OF
from mailtable_tables.table import Table

# Frame columns. The row's own text or form suggests that it is not data.
IS_MARKED = "is marked"
# The row is marked, or follows a blank row.
IS_FLAGGED = "is flagged"
# Each of the following is present only if its option is set.
# The number, from 1, of the first `skip_rows` rule that matches.
SKIP_RULE = "skip rule"
IS_KEPT = "is kept"
IS_CONTROL = "is control"

# A rule line, or the asterisks that SAP uses as a totals label.
_RULE_OR_ASTERISKS = r"^[-=_+| ]*[-=_]{3}|^\*+ *$"


def list_field_names(table: Table) -> list[str]:
    field_count = table.layout.field_count if table.layout else len(table.header)
    return [str(index) for index in range(field_count)]


def is_blank(field_name: str) -> pl.Expr:
    return pl.col(field_name).str.strip_chars_start().fill_null("") == ""


def find_field_index(table: Table, name: str) -> int | None:
    """Return the field of the column `name`, or else of the header `name`."""
    index = match_header(table, table.feed_columns).header_indexes.get(name)
    if index is None:
        index = match_header(table, [Column(name="_", source=name)]).header_indexes.get("_")
    if index is None and name in (names := derive_sql_names(table.header)):
        index = names.index(name)
    return table.layout.column_indexes[index] if table.layout and index is not None else index


def require_field_index(table: Table, name: str, option: str) -> int:
    index = find_field_index(table, name)
    if index is None:
        message = (
            f"{option} names the column {name!r}, which the file does not have. "
            f"Use one of: {', '.join(table.header[:20])}."
        )
        raise InvalidFileError("missing_column", message)
    return index


def add_rule_flags(frame: pl.DataFrame, table: Table, options: ReadOptions) -> pl.DataFrame:
    """Add SKIP_RULE, IS_KEPT and IS_CONTROL.

    Raise InvalidFileError if a rule's column is missing.
    """

    def match_rule(rule: RowRule, option: str) -> pl.Expr:
        if rule.column is None and RAW_LINE in frame.columns:
            return pl.col(RAW_LINE).str.contains(rule.regex or "")
        if rule.column is None:
            return _match_whole_row(table, rule.regex or "")
        field_name = str(require_field_index(table, rule.column, option))
        if rule.regex is None:
            return is_blank(field_name) == rule.empty
        return pl.col(field_name).fill_null("").str.strip_chars().str.contains(rule.regex)

    flags = {}
    if options.keep_rows:
        matches = (match_rule(rule, "keep_rows") for rule in options.keep_rows)
        flags[IS_KEPT] = pl.any_horizontal(matches)
    if options.skip_rows:
        flags[SKIP_RULE] = pl.coalesce(
            pl.when(match_rule(rule, "skip_rows")).then(number)
            for number, rule in enumerate(options.skip_rows, 1)
        )
    if options.control_totals:
        flags[IS_CONTROL] = match_rule(options.control_totals.row, "control_totals")
    return frame.with_columns(**flags) if flags else frame


def add_attention_flag(frame: pl.DataFrame, table: Table, options: ReadOptions) -> pl.DataFrame:
    """Add IS_MARKED and IS_FLAGGED."""
    layout = table.layout
    assert layout
    first, *others = (pl.col(str(index)) for index in layout.column_indexes[:2])
    follows_blank_row = (pl.col(ROW_NUMBER).diff() > 1) & (pl.col(TABLE_INDEX).diff() == 0)
    conditions = [
        pl.col(ROW_ERROR).is_not_null(),
        first.str.contains(f"{TOTAL_OF}|{_RULE_OR_ASTERISKS}"),
        *(other.str.contains(TOTAL_OF) for other in others),
        *(pl.col(str(index)).is_not_null() for index in range(layout.column_indexes[0])),
    ]
    if layout.header_rows:
        index = layout.column_indexes[0]
        names = {row[index] for row in layout.header_rows if index < len(row)}
        spellings = [
            spelling
            for name in names
            for spelling in (name, f"\ufeff{name}", name.lower(), name.upper(), name.title())
        ]
        conditions += [first == spelling for spelling in set(spellings)]
    if options.footer:
        start = _get_first_cell(table).str.to_lowercase()
        conditions.append(start.str.starts_with(get_footer_prefix(options.footer, table)))
    if IS_CONTROL in frame.columns:
        conditions.append(pl.col(IS_CONTROL))
    frame = frame.with_columns(pl.any_horizontal(conditions).fill_null(False).alias(IS_MARKED))
    is_flagged = pl.col(IS_MARKED) | follows_blank_row.fill_null(False)
    return frame.with_columns(is_flagged.alias(IS_FLAGGED))


def get_footer_prefix(footer: str, table: Table) -> str:
    """Return the part of `footer` that is in a row's first cell: `t` for `T|`."""
    text = footer.strip().lower()
    return text.partition(table.delimiter)[0].strip() or text


def _get_first_cell(table: Table) -> pl.Expr:
    return pl.coalesce(list_field_names(table)).str.strip_chars()


def _match_whole_row(table: Table, regex: str) -> pl.Expr:
    """Search the first non-empty cell, and the trimmed cells joined by the delimiter."""
    cells = (pl.col(name).fill_null("").str.strip_chars() for name in list_field_names(table))
    line = pl.concat_str(cells, separator=table.delimiter)
    return _get_first_cell(table).str.contains(regex).fill_null(False) | line.str.contains(regex)
