"""The edits that apply to a selected cell, row or column."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from mailtable_console.mapping.draft import Inference, MappingEdit, MappingKeys
from mailtable_contracts.row_options import MAX_HEADER_ROWS
from mailtable_contracts.transform_options import MAX_CELL_ROW
from mailtable_tables.previews.grid_result import MAX_DISPLAYED_CELL_CHARS, SourceLayout
from mailtable_tables.row_account import Role

_MAX_QUOTED_CHARS = 30
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_DATE_FORMATS_BY_PATTERN = {
    r"\d\d?/\d\d?/\d{4}": ("%d/%m/%Y", "%m/%d/%Y"),
    r"\d\d?\.\d\d?\.\d{4}": ("%d.%m.%Y",),
}
_TOTAL_LABEL = re.compile(r"(?i)total|summe")
_LEADING_ROLES = (Role.TITLE, Role.SKIPPED_BY_FIRST_ROW)


class GridSelection(BaseModel, frozen=True):
    """A cell, or without one of its coordinates a whole row or column."""

    row_number: Annotated[int, Field(ge=1)] | None = None
    column_index: Annotated[int, Field(ge=0)] | None = None
    role: str = ""
    # All shown cells of the row.
    cells: list[Annotated[str, Field(max_length=MAX_DISPLAYED_CELL_CHARS)]] = []


@dataclass(frozen=True)
class OfferedEdit:
    label: str
    description: str
    edit: MappingEdit


def build_offer(
    label: str, description: str = "", inference: Inference = Inference.NONE, **changed_keys: Any
) -> OfferedEdit:
    return OfferedEdit(
        label, description, MappingEdit(changed_keys=changed_keys, inference=inference)
    )


def quote_cell(text: str) -> str:
    return f"“{text}”" if len(text) <= _MAX_QUOTED_CHARS else f"“{text[:_MAX_QUOTED_CHARS]}…”"


def format_column_letter(column_index: int) -> str:
    prefix_index, letter_index = divmod(column_index, 26)
    prefix = format_column_letter(prefix_index - 1) if prefix_index else ""
    return prefix + chr(ord("A") + letter_index)


def build_null_word_offer(keys: MappingKeys, words: Sequence[str], description: str) -> OfferedEdit:
    label = f"Treat {', '.join(map(quote_cell, words))} as empty"
    return build_offer(label, description, Inference.TYPES, null_words=[*keys.null_words, *words])


def iter_cell_offers(
    keys: MappingKeys, layout: SourceLayout, selection: GridSelection
) -> Iterator[OfferedEdit]:
    index, row_number = selection.column_index, selection.row_number
    if index is None or not row_number or index >= min(len(selection.cells), len(layout.columns)):
        return
    text, column = selection.cells[index], layout.columns[index]
    if _is_above_data(layout, selection):
        is_header = row_number in layout.header_rows
        if text and row_number <= MAX_CELL_ROW and not is_header:
            yield _build_metadata_offer(keys, selection.cells, index, row_number)
        return
    if column.header is None:
        return
    is_placeholder = not re.search(r"[1-9]", text) or selection.role == Role.REJECTED
    if text and is_placeholder and text not in keys.null_words:
        yield build_null_word_offer(keys, [text], "In every column, such a cell has no value.")
    if not column.is_unpivoted and not selection.role.startswith("skipped"):
        condition = {"regex": _build_exact_pattern(text)} if text else {"empty": True}
        yield build_offer(
            f"Skip rows where {column.header} is {quote_cell(text) if text else 'empty'}",
            skip_rows=_append_rule(keys, "skip_rows", {"column": column.header, **condition}),
        )


def iter_row_offers(
    keys: MappingKeys, layout: SourceLayout, selection: GridSelection
) -> Iterator[OfferedEdit]:
    row_number = selection.row_number
    if not row_number or not any(selection.cells):
        return
    if not _is_above_data(layout, selection):
        yield from _iter_body_row_offers(keys, layout, selection)
    if layout.has_cell_addresses:
        yield from _iter_header_offers(keys, layout.header_rows, row_number)


def _iter_header_offers(
    keys: MappingKeys, header_rows: Sequence[int], row_number: int
) -> Iterator[OfferedEdit]:
    def build_header_offer(label: str, description: str, header_row: object) -> OfferedEdit:
        first_row = row_number if header_row == "none" and row_number > 1 else None
        return build_offer(
            label, description, Inference.LAYOUT, header_row=header_row, first_row=first_row
        )

    if list(header_rows) != [row_number]:
        yield build_header_offer("Use as the header", "Its cells name the columns.", row_number)
    is_adjacent = header_rows and row_number in (header_rows[0] - 1, header_rows[-1] + 1)
    if is_adjacent and len(header_rows) < MAX_HEADER_ROWS:
        description = "The names in the header's rows are joined."
        yield build_header_offer(
            "Add to the header", description, sorted([*header_rows, row_number])
        )
    if row_number in header_rows and not keys.unpivot:
        yield build_header_offer("Load as data", "The file has no header.", "none")
    if row_number > max(header_rows, default=0) + 1 and row_number != keys.first_row:
        yield build_offer(
            "Start the data here",
            f"Rows above row {row_number} are skipped in every file.",
            Inference.TYPES,
            first_row=row_number,
        )


def _iter_body_row_offers(
    keys: MappingKeys, layout: SourceLayout, selection: GridSelection
) -> Iterator[OfferedEdit]:
    role = selection.role
    if match := re.fullmatch(r"skipped by rule (\d{1,2})", role):
        rules = keys.dump_keys().get("skip_rows", [])
        other_rules = [rule for number, rule in enumerate(rules, 1) if number != int(match[1])]
        yield build_offer("Stop skipping rows like this", skip_rows=other_rules)
        return
    rule, description = _derive_row_rule(layout, selection.cells)
    yield build_offer(
        "Skip rows like this",
        description,
        Inference.TYPES,
        skip_rows=_append_rule(keys, "skip_rows", rule),
    )
    if not layout.has_cell_addresses:
        return
    if role in (Role.AGGREGATE, Role.NOTE, ""):
        keep_rows = _append_rule(keys, "keep_rows", rule)
        yield build_offer("Load rows like this", description, keep_rows=keep_rows)
    filled_indexes = [index for index, cell in enumerate(selection.cells) if cell]
    table_indexes = [index for index, column in enumerate(layout.columns) if column.header]
    if len(table_indexes) > 1 and filled_indexes == table_indexes[:1] and not keys.group_column:
        [name] = keys.derive_unused_names(["group_name"])
        yield build_offer(
            "Use rows like this as group labels",
            "Each label becomes a column of the rows below it.",
            Inference.TYPES,
            group_column=name,
            columns=[*keys.dump_keys().get("columns", []), {"name": name}],
        )
    footer = re.split(r"\d", selection.cells[filled_indexes[0]])[0].strip()
    is_sparse = len(filled_indexes) < len(table_indexes)
    if re.search(r"\w\w", footer) and footer != keys.footer and (role != Role.DATA or is_sparse):
        yield build_offer(
            "End the table above this row",
            f"A file without a row that starts with {quote_cell(footer)} is held.",
            Inference.TYPES,
            footer=footer,
        )


def _is_above_data(layout: SourceLayout, selection: GridSelection) -> bool:
    if layout.header_rows and (selection.row_number or 0) <= layout.header_rows[-1]:
        return True
    # Below a header, a title is a group label or is repeated on each page.
    is_page_title = selection.role == Role.TITLE and bool(layout.header_rows)
    return selection.role in _LEADING_ROLES and not is_page_title


def _derive_row_rule(layout: SourceLayout, cells: Sequence[str]) -> tuple[dict[str, str], str]:
    """Return a rule that matches rows with the same label as `cells`, and its description."""
    filled_cells = [
        (cell, column) for cell, column in zip(cells, layout.columns, strict=False) if cell
    ]
    total_cells = (pair for pair in filled_cells if _TOTAL_LABEL.search(pair[0]))
    first_text = next(filter(None, cells))
    text, column = next(total_cells, (first_text, None))
    pattern = _build_exact_pattern(text)
    # The numbers in a phrase such as `Page 1 of 3` vary, but those in a key such as P-1 identify.
    if is_phrase := bool(re.search(r"[^\W\d]{2}:? .*\d", text)):
        pattern = re.sub(r"\d+", r"\\d+", pattern)
    suffix = ", with any numbers." if is_phrase else "."
    if column and column.header and text != first_text:
        rule = {"column": column.header, "regex": pattern}
        return rule, f"Rows where {column.header} is {quote_cell(text)}{suffix}"
    return {"regex": _build_exact_pattern(first_text) if text != first_text else pattern}, (
        f"Rows whose first cell is {quote_cell(first_text)}{suffix}"
    )


def _build_exact_pattern(text: str) -> str:
    is_truncated = len(text) >= MAX_DISPLAYED_CELL_CHARS
    return f"^{_escape_regex(text)}{'' if is_truncated else '$'}"


def _escape_regex(text: str) -> str:
    """Unlike `re.escape`, leave spaces and dashes alone, so that a rule stays readable."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def _append_rule(keys: MappingKeys, key: str, rule: dict[str, Any]) -> list[dict[str, Any]]:
    rules = keys.dump_keys().get(key, [])
    return [*(other for other in rules if other != rule), rule]


def _find_date(text: str) -> tuple[str, dict[str, str]] | None:
    """Return the pattern and metadata keys of the only date in `text`, if it is unambiguous."""
    if len(re.findall(_ISO_DATE, text)) == 1:
        return _ISO_DATE, {"type": "date"}
    matches = [
        (pattern, date_format)
        for pattern, date_formats in _DATE_FORMATS_BY_PATTERN.items()
        if len(dates := re.findall(pattern, text)) == 1
        for date_format in date_formats
        if _is_valid_date(dates[0], date_format)
    ]
    return (matches[0][0], {"type": "date", "format": matches[0][1]}) if len(matches) == 1 else None


def _is_valid_date(text: str, date_format: str) -> bool:
    try:
        time.strptime(text, date_format)
    except ValueError:
        return False
    return True


def _build_metadata_offer(
    keys: MappingKeys, cells: Sequence[str], column_index: int, row_number: int
) -> OfferedEdit:
    address, text = f"{format_column_letter(column_index)}{row_number}", cells[column_index]
    metadata = keys.dump_keys().get("metadata", {})
    for name, existing_source in keys.metadata.items():
        if (existing_source.cell or "").upper() == address:
            del metadata[name]
            return build_offer(f"Remove the metadata column {name}", metadata=metadata)
    source = {"from": "cell", "cell": address}
    label = next(filter(None, reversed(cells[:column_index])), "title")
    if match := re.fullmatch(r"(\D+?): *(.+)", text):
        label, text = match.groups()
        source["regex"] = f"^{_escape_regex(label)}: *(.+)"
    if date_match := _find_date(text):
        pattern, date_keys = date_match
        source |= date_keys
        if not re.fullmatch(pattern, text):
            source["regex"] = f"({pattern})"
            label = "report_date" if label == "title" else label
    [name] = keys.derive_unused_names([label])
    description = f"Every row gets this cell's value, in the column {name}."
    return build_offer("Take as metadata", description, metadata=metadata | {name: source})
