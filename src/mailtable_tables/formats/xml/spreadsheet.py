"""Excel 2003 XML (SpreadsheetML), which many systems save with the suffix .xls."""

from functools import partial
from typing import Any
from xml.etree.ElementTree import Element

from mailtable_tables import limits
from mailtable_tables.errors import build_corrupt_file_error, quote_value
from mailtable_tables.formats.base import InputFile, ReadContext, Sheet
from mailtable_tables.formats.merged_cells import MergedRange, fill_vertical_merges
from mailtable_tables.formats.workbook.number_formats import FormattedCell, apply_number_formats
from mailtable_tables.formats.xml.document import iter_snapshots
from mailtable_tables.formats.xml.spreadsheet_cells import (
    NAMESPACE,
    Styles,
    get_attribute,
    read_cell_value,
    read_column_values,
)
from mailtable_tables.layout.grid import Grid, extract_table
from mailtable_tables.table import Table

_ROW, _CELL, _COLUMN = (NAMESPACE + name for name in ("Row", "Cell", "Column"))
_STYLE_ID = f"{NAMESPACE}StyleID"
_STYLE_ONLY = [_STYLE_ID]
_ROW_HEIGHT_ATTRIBUTES = {f"{NAMESPACE}Height", f"{NAMESPACE}AutoFitHeight"}
# The elements of this many bytes stay in the CPU cache during the passes over their columns.
_FEED_BYTES = 32 * 1024
# Excel's own limit.
_MAX_SHEET_COLUMNS = 16384


def read_sheets(file: InputFile, context: ReadContext) -> list[Sheet]:
    readers: dict[Element, _WorksheetReader] = {}
    styles = None
    for snapshot in iter_snapshots(file, _FEED_BYTES):
        limits.enforce_limit(snapshot.byte_count, limits.MAX_IN_MEMORY_BYTES, "bytes in a workbook")
        for worksheet in snapshot.document.iterfind(f"*/{NAMESPACE}Worksheet"):
            styles = styles or Styles(snapshot.document[0])
            if worksheet not in readers:
                readers[worksheet] = _WorksheetReader(styles)
                limits.enforce_limit(len(readers), limits.MAX_MEMBERS, "sheets")
            for table in worksheet.findall(f"{NAMESPACE}Table"):
                complete_children = slice(-1 if table in snapshot.open_elements else None)
                readers[worksheet].add_elements(table[complete_children])
                del table[complete_children]
        cell_count = sum(reader.cell_count for reader in readers.values())
        limits.enforce_limit(cell_count, limits.MAX_IN_MEMORY_CELLS, "cells")
    return [
        Sheet(
            name=get_attribute(worksheet, "Name") or f"Sheet{position}",
            load_table=partial(reader.load_table, context),
            is_hidden="Hidden" in worksheet.findtext("{*}WorksheetOptions/{*}Visible", ""),
        )
        for position, (worksheet, reader) in enumerate(readers.items(), 1)
    ]


class _WorksheetReader:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._rows: list[list[Any]] = []
        self._width = 0
        self._next_row_index = 0
        self._column_style_ids: list[str | None] = []
        self._formatted_cells: list[FormattedCell] = []
        self._merged_ranges: list[MergedRange] = []

    @property
    def cell_count(self) -> int:
        return len(self._rows) * self._width

    def add_elements(self, elements: list[Element]) -> None:
        if cells := self._list_regular_cells(elements):
            self._add_regular_rows(cells, column_count=len(elements[0]))
            return
        for element in elements:
            if element.tag == _ROW:
                self._add_row(element)
            elif element.tag == _COLUMN:
                self._add_column(element)

    def load_table(self, context: ReadContext) -> Table | None:
        for row in self._rows:
            row += [None] * (self._width - len(row))
        apply_number_formats(self._rows, self._formatted_cells)
        fill_vertical_merges(self._rows, self._merged_ranges)
        return extract_table(Grid.from_rows(self._rows), context.options, context.columns)

    def _list_regular_cells(self, elements: list[Element]) -> list[Element] | None:
        """Return all cells if `elements` are consecutive rows with one style in each column."""
        if {each.tag for each in elements} != {_ROW} or self._next_row_index != len(self._rows):
            return None
        # Slicing an element is several times as fast as iterating over it.
        cells = [cell for row in elements for cell in row[:]]
        if len(set(map(len, elements))) > 1 or {cell.tag for cell in cells} != {_CELL}:
            return None
        row_attributes = set().union(*map(Element.keys, elements))
        cell_attributes = set().union(*filter(None, map(Element.keys, cells)))
        style_ids = [cell.get(_STYLE_ID) for cell in cells] if cell_attributes else []
        is_regular = (
            row_attributes <= _ROW_HEIGHT_ATTRIBUTES
            and cell_attributes <= {_STYLE_ID}
            and style_ids == style_ids[: len(elements[0])] * len(elements)
        )
        return cells if is_regular else None

    def _add_regular_rows(self, all_cells: list[Element], column_count: int) -> None:
        """Convert one column at a time, which avoids most calls per cell."""
        columns = []
        row_indexes = range(len(self._rows), len(self._rows) + len(all_cells) // column_count)
        for index in range(column_count):
            cells = all_cells[index::column_count]
            style_id = cells[0].get(_STYLE_ID) or self._get_column_style_id(index)
            columns.append(read_column_values(cells, self._styles.date_kinds.get(style_id)))
            if number_format := self._styles.number_formats.get(style_id):
                self._formatted_cells += ((i, index, number_format) for i in row_indexes)
        self._rows += map(list, zip(*columns, strict=True))
        self._width = max(self._width, len(columns))
        self._next_row_index = len(self._rows)

    def _get_column_style_id(self, index: int) -> str | None:
        return self._column_style_ids[index] if index < len(self._column_style_ids) else None

    def _add_column(self, element: Element) -> None:
        style_ids = self._column_style_ids
        index = _read_index(element, len(style_ids))
        count = _read_count(element, "Span") + 1
        limits.enforce_limit(index + count, _MAX_SHEET_COLUMNS, "columns in a sheet")
        style_ids += [None] * (index - len(style_ids)) + [get_attribute(element, "StyleID")] * count

    def _add_row(self, element: Element) -> None:
        row_index = self._next_row_index
        row_style_id = None
        if element.keys():
            row_index = _read_index(element, row_index)
            row_style_id = get_attribute(element, "StyleID")
            self._next_row_index = row_index + _read_count(element, "Span")
        self._next_row_index += 1
        row: list[Any] = []
        column_index = 0
        styles = self._styles
        for cell in element.findall(_CELL):
            extra_columns, style_id = 0, None
            if attribute_names := cell.keys():
                style_id = get_attribute(cell, "StyleID")
                if attribute_names != _STYLE_ONLY:
                    column_index = _read_index(cell, column_index)
                    extra_columns = self._record_merge(cell, row_index, column_index)
            style_id = style_id or row_style_id or self._get_column_style_id(column_index)
            value = read_cell_value(cell, styles.date_kinds.get(style_id))
            if value is not None:
                if column_index > len(row):
                    limits.enforce_limit(column_index, _MAX_SHEET_COLUMNS, "columns in a sheet")
                    row += [None] * (column_index - len(row))
                row.append(value)
                if number_format := styles.number_formats.get(style_id):
                    self._formatted_cells.append((row_index, column_index, number_format))
            column_index += 1 + extra_columns
        if row:
            self._width = max(self._width, len(row))
            cell_count = (row_index + 1) * self._width
            limits.enforce_limit(cell_count, limits.MAX_IN_MEMORY_CELLS, "cells in a sheet")
            if row_index > len(self._rows):
                self._rows += [[] for _ in range(row_index - len(self._rows))]
            self._rows.append(row)

    def _record_merge(self, cell: Element, row_index: int, column_index: int) -> int:
        """Return the number of further columns that `cell` covers."""
        extra_columns = _read_count(cell, "MergeAcross")
        if extra_rows := _read_count(cell, "MergeDown"):
            last_cell = (row_index + extra_rows, column_index + extra_columns)
            self._merged_ranges.append(((row_index, column_index), last_cell))
        return extra_columns


def _read_index(element: Element, next_index: int) -> int:
    """Return the zero-based index of a row, cell or column. `Index` skips empty ones."""
    position = _read_count(element, "Index")
    if 0 < position <= next_index:
        raise build_corrupt_file_error("Excel 2003 XML", f"Index={position} overlaps a predecessor")
    return position - 1 if position else next_index


def _read_count(element: Element, name: str) -> int:
    text = (get_attribute(element, name) or "0").strip()
    if not text.isdecimal() or len(text) > 9:
        cause = f"{name}={quote_value(text)} is not a count"
        raise build_corrupt_file_error("Excel 2003 XML", cause)
    return int(text)
