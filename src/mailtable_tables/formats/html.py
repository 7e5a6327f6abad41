"""HTML tables, which many reporting tools save with the suffix .xls."""

import re
from functools import partial

from selectolax.lexbor import LexborHTMLParser, LexborNode

from mailtable_tables import limits
from mailtable_tables.formats.base import InputFile, ReadContext, Sheet
from mailtable_tables.formats.merged_cells import MergedRange, fill_vertical_merges
from mailtable_tables.layout.grid import Grid, extract_table
from mailtable_tables.table import Table

# Marks line breaks in a cell, so that they survive whitespace collapsing.
_LINE_BREAK_MARKER = "\u2028"


def read_sheets(file: InputFile, context: ReadContext) -> list[Sheet]:
    document = LexborHTMLParser(file.read_document("HTML"))
    document.strip_tags(["script", "style"])
    for node in document.css("td br, th br, td p + p, td div + div"):
        node.insert_before(_LINE_BREAK_MARKER)
    # A table that contains other tables is page layout.
    table_nodes = [node for node in document.css("table") if _is_innermost_table(node)]
    limits.enforce_limit(len(table_nodes), limits.MAX_MEMBERS, "tables")
    return [
        Sheet(f"table {position}", partial(_load_table, node, context))
        for position, node in enumerate(table_nodes, 1)
    ]


def _is_innermost_table(table_node: LexborNode) -> bool:
    return all(node.mem_id == table_node.mem_id for node in table_node.css("table"))


def _load_table(table_node: LexborNode, context: ReadContext) -> Table | None:
    """A spanning cell is read like a merged cell in a workbook."""
    rows: list[list[str]] = []
    # By column index, the index of the first row that a rowspan no longer covers.
    span_ends: dict[int, int] = {}
    merged_ranges: list[MergedRange] = []
    max_width = 0
    for row_index, row_node in enumerate(table_node.css("tr")):
        row: list[str] = []
        for cell in (node for node in row_node.iter() if node.tag in ("td", "th")):
            while span_ends.get(len(row), 0) > row_index:
                row.append("")
            attributes = cell.attributes
            if "colspan" not in attributes and "rowspan" not in attributes:
                row.append(_extract_text(cell))
                continue
            colspan = _parse_span(attributes.get("colspan"))
            rowspan = _parse_span(attributes.get("rowspan"))
            if rowspan > 1:
                last_cell = (row_index + rowspan - 1, len(row) + colspan - 1)
                merged_ranges.append(((row_index, len(row)), last_cell))
                span_ends |= dict.fromkeys(range(len(row), len(row) + colspan), row_index + rowspan)
            row += [_extract_text(cell), *[""] * (colspan - 1)]
            limits.enforce_limit(len(row), limits.MAX_COLUMNS, "columns")
        while span_ends.get(len(row), 0) > row_index:
            row.append("")
        limits.enforce_limit(len(row), limits.MAX_COLUMNS, "columns")
        rows.append(row)
        max_width = max(max_width, len(row))
        limits.enforce_limit(max_width * len(rows), limits.MAX_IN_MEMORY_CELLS, "cells")
    fill_vertical_merges(rows, merged_ranges)
    return extract_table(Grid.from_rows(rows), context.options, context.columns)


def _extract_text(cell: LexborNode) -> str:
    text = cell.text().strip()
    if text.isprintable() and "  " not in text:  # Nothing to collapse.
        return text
    collapsed = re.sub(r"[ \t\r\n]+", " ", text)
    return re.sub(f" ?{_LINE_BREAK_MARKER} ?", "\n", collapsed)


def _parse_span(attribute_value: str | None) -> int:
    match = re.match(r"\s*([0-9]{1,4})", attribute_value or "")
    return max(1, int(match[1])) if match else 1
