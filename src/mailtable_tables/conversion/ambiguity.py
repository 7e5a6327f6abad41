"""Resolution of values such as `1,234` and `03/04/2026` from other cells in the same column."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.errors import CandidateFix, InvalidFileError, quote_value

NUMERIC_TYPES = ("integer", "decimal", "float")


class Convention(IntEnum):
    """Selects a member of `ParseCandidates`, and indexes `FormatOption.values`."""

    PRIMARY = 0
    ALTERNATE = 1


class CellRef(NamedTuple):
    row_number: int
    text: str
    # Into `ColumnGroup.text`.
    cell_index: int


class FormatOption(NamedTuple):
    """A feed option that selects between two conventions."""

    key: str
    values: tuple[str, str]


DECIMAL_MARK = FormatOption("decimal_mark", (".", ","))
DATE_ORDER = FormatOption("date_order", ("day_first", "month_first"))


def get_format_option(column: Column) -> FormatOption:
    return DECIMAL_MARK if column.type in NUMERIC_TYPES else DATE_ORDER


def get_configured_convention(column: Column, options: ReadOptions) -> Convention | None:
    """Return the convention that `column` or `options` sets, or None if it must be detected."""
    option = get_format_option(column)
    if option is DATE_ORDER and (column.date_format or options.date_format):
        return Convention.PRIMARY
    value = getattr(column, option.key) or getattr(options, option.key)
    return Convention(option.values.index(value)) if value else None


@dataclass(slots=True)
class FormatObservations:
    """What the cells of one column in one table reveal about its format."""

    # For each convention, the first cell that is valid only under it.
    unambiguous_cells: dict[Convention, CellRef] = field(default_factory=dict)
    # The first cell that has a different value under each convention.
    ambiguous_cell: CellRef | None = None
    # Its value under each convention.
    ambiguous_readings: tuple[str, str] = ("", "")
    # The comma in 1,234 can be either mark, regardless of the field delimiter.
    has_ambiguous_comma: bool = False
    # By the kind of notation, such as the currency, the first cell with each notation.
    notation_cells: dict[str, dict[str, CellRef]] = field(default_factory=dict)

    @property
    def is_unresolved(self) -> bool:
        return self.ambiguous_cell is not None and not self.unambiguous_cells

    def find_error(
        self, column: Column, configured: Convention | None, *, is_implied: bool
    ) -> InvalidFileError | None:
        """Return an error if the column is inconsistent, ambiguous or contradicts the feed."""
        option = get_format_option(column)
        for cells in self.notation_cells.values():
            if len(cells) > 1:
                return _build_mixed_formats_error(column, list(cells.values()))
        if self.ambiguous_cell is None and len(self.unambiguous_cells) < 2:
            return None
        fixes = tuple(CandidateFix({option.key: value}, column.name) for value in option.values)
        if configured is None:
            if len(self.unambiguous_cells) == 2:
                return _build_mixed_formats_error(column, list(self.unambiguous_cells.values()))
            if self.ambiguous_cell and self.is_unresolved and not is_implied:
                readings = zip(self.ambiguous_readings, option.values, strict=True)
                choices = " or ".join(
                    f"{text} with {option.key} '{value}'" for text, value in readings
                )
                reason = f"is {choices}, and no other cell resolves this."
                return _build_cell_error(
                    "ambiguous_value", column, self.ambiguous_cell, reason, fixes
                )
            return None
        # Rejecting only the contradicting cells would load the ambiguous ones with wrong values.
        opposite = Convention(1 - configured)
        if self.ambiguous_cell and list(self.unambiguous_cells) == [opposite]:
            setting = option.key if option is DECIMAL_MARK else "date format"
            reason = (
                f"contradicts the feed's {setting}, so {quote_value(self.ambiguous_cell.text)} in "
                f"row {self.ambiguous_cell.row_number} may be {self.ambiguous_readings[opposite]} "
                f"rather than {self.ambiguous_readings[configured]}."
            )
            cell = self.unambiguous_cells[opposite]
            return _build_cell_error("changed_format", column, cell, reason, (fixes[opposite],))
        return None


def _build_mixed_formats_error(column: Column, cells: list[CellRef]) -> InvalidFileError:
    first, second = sorted(cells)[:2]
    reason = f"differs in format from {quote_value(first.text)} in row {first.row_number}."
    return _build_cell_error("mixed_formats", column, second, reason)


def _build_cell_error(
    code: str, column: Column, cell: CellRef, reason: str, candidates: tuple[CandidateFix, ...] = ()
) -> InvalidFileError:
    message = f"Row {cell.row_number}, column {column.name}: {quote_value(cell.text)} {reason}"
    return InvalidFileError(code, message, cell.row_number, column.name, cell.text, candidates)
