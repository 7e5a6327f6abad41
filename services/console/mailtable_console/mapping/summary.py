"""The edits that are offered beside the grid: removing a rule, sheets, suggestions and fixes."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mailtable_console.mapping.column_offers import build_stop_unpivot_offer
from mailtable_console.mapping.draft import Inference, MappingDraft, MappingKeys, dump_columns
from mailtable_console.mapping.offers import (
    OfferedEdit,
    build_null_word_offer,
    build_offer,
    quote_cell,
)
from mailtable_console.web.key_labels import get_key_label
from mailtable_contracts.row_options import RowRule
from mailtable_core.operations.repair.suggested_fixes import FixStep, merge_fix_steps
from mailtable_core.text import format_count
from mailtable_tables.previews.grid_result import GridPreview, PreviewFix

_NUMBER = re.compile(r"[-+(]?\d[\d.,]*\)?")
_PLACEHOLDER = re.compile(r"\D{1,12}")
_MAX_PLACEHOLDERS = 3
# A pattern that `offers` builds from a cell.
_LITERAL_PATTERN = re.compile(r"\^((?:[^\\.+*?()|\[\]{}^$]|\\\W|\\d\+)*)(\$?)")


def iter_rule_removals(keys: MappingKeys) -> Iterator[OfferedEdit]:
    """Yield each layout rule in words, with the edit that removes it."""
    spec = keys.dump_keys()

    def remove_item(key: str, index: int) -> dict[str, Any]:
        return {key: [*spec[key][:index], *spec[key][index + 1 :]]}

    if keys.header_row:
        yield build_offer(
            _describe_header(keys.header_row), inference=Inference.LAYOUT, header_row=None
        )
    if keys.first_row:
        yield build_offer(f"Data starts in row {keys.first_row}", first_row=None)
    if keys.footer:
        yield build_offer(f"Table ends above {quote_cell(keys.footer)}", footer=None)
    if keys.footer_rows:
        label = f"Skip the last {format_count(keys.footer_rows, 'row')}"
        yield build_offer(label, footer_rows=None)
    for key, verb in (("skip_rows", "Skip"), ("keep_rows", "Load")):
        for index, rule in enumerate(getattr(keys, key)):
            yield build_offer(f"{verb} rows {_describe_rule(rule)}", **remove_item(key, index))
    for index, name in enumerate(keys.fill_down):
        yield build_offer(f"Fill down {name}", **remove_item("fill_down", index))
    if keys.group_column:
        columns = dump_columns(each for each in keys.columns if each.name != keys.group_column)
        label = f"Group labels in {keys.group_column}"
        yield build_offer(label, group_column=None, columns=columns)
    if keys.unpivot:
        label = f"Unpivot into {keys.unpivot.name_column} and {keys.unpivot.value_column}"
        yield build_stop_unpivot_offer(keys, label)
    for index, word in enumerate(keys.null_words):
        label = f"{quote_cell(word)} is empty"
        yield build_offer(label, inference=Inference.TYPES, **remove_item("null_words", index))
    for name, source in keys.metadata.items():
        if source.cell:
            metadata = {other: value for other, value in spec["metadata"].items() if other != name}
            yield build_offer(f"{name} from cell {source.cell}", metadata=metadata)


def iter_sheet_offers(grid: GridPreview) -> Iterator[OfferedEdit]:
    if len(grid.sheet_names) < 2:
        return
    read_names = grid.read_sheet_names
    for name in grid.sheet_names:
        if read_names != [name]:
            yield build_offer(
                f"Read only {name}", inference=Inference.LAYOUT, sheet=_build_sheet_selector(name)
            )
    if len(read_names) < len(grid.sheet_names):
        yield build_offer("Read every sheet", inference=Inference.TYPES, sheet="all")
    for name in read_names if len(read_names) > 1 else ():
        excluded = [each for each in grid.sheet_names if each == name or each not in read_names]
        yield build_offer(
            f"Leave out {name}", inference=Inference.LAYOUT, sheet={"exclude": excluded}
        )


def iter_suggestions(draft: MappingDraft, grid: GridPreview) -> Iterator[OfferedEdit]:
    """Yield an edit for each column that was inferred as text because of words such as POA."""
    for index, column in enumerate(grid.result_columns):
        if column.type != "text" or not draft.has_inferred_type(column):
            continue
        values = [str(row.values[index]).strip() for row in grid.result_rows if row.values[index]]
        other_values = [value for value in values if not _NUMBER.fullmatch(value)]
        words = list(dict.fromkeys(other_values))
        is_mostly_numeric = len(other_values) * 2 < len(values)
        are_placeholders = all(map(_PLACEHOLDER.fullmatch, words))
        if is_mostly_numeric and are_placeholders and 0 < len(words) <= _MAX_PLACEHOLDERS:
            description = f"The column {column.name} is text, but most of its values are numbers."
            yield build_null_word_offer(draft.keys, words, description)


def build_fix_offer(keys: MappingKeys, fix: PreviewFix) -> OfferedEdit:
    steps = [FixStep(dict(step.keys), step.column) for step in fix.steps]
    changed_keys = merge_fix_steps(dump_columns(keys.columns), steps)
    label = ", and ".join(
        _describe_setting(keys, *item, step.column) for step in steps for item in step.keys.items()
    )
    description = f"The file then loads {format_count(fix.row_count, 'row')}."
    return build_offer(label[:1].upper() + label[1:], description, **changed_keys)


def _build_sheet_selector(sheet_name: str) -> str:
    """Return the value of `sheet` for one sheet, even if its name is the keyword `all`."""
    return "[a]ll" if sheet_name == "all" else sheet_name


def _describe_header(header_row: int | tuple[int, ...] | str) -> str:
    if isinstance(header_row, tuple):
        return f"Header in rows {', '.join(map(str, header_row))}"
    return "No header" if header_row == "none" else f"Header in row {header_row}"


def _describe_rule(rule: RowRule) -> str:
    if rule.regex is None:
        return f"where {rule.column} is {'empty' if rule.empty else 'not empty'}"
    if match := _LITERAL_PATTERN.fullmatch(rule.regex):
        text = quote_cell(re.sub(r"\\(\W)", r"\1", match[1].replace(r"\d+", "#")))
        if rule.column:
            return f"where {rule.column} {'is' if match[2] else 'starts with'} {text}"
        return f"like {text}" if match[2] else f"that start with {text}"
    return f"where {rule.column or 'the row'} matches {rule.regex}"


def _describe_setting(keys: MappingKeys, key: str, value: Any, column_name: str | None) -> str:
    if key == "null_words":
        words = [word for word in value if word not in keys.null_words]
        return f"treat {', '.join(map(quote_cell, words))} as empty"
    if key in ("skip_rows", "keep_rows"):
        rule = RowRule.model_validate(value if isinstance(value, Mapping) else value[-1])
        return f"{'skip' if key == 'skip_rows' else 'load'} rows {_describe_rule(rule)}"
    subject = get_key_label(key).lower() + (f" of {column_name}" if column_name else "")
    return f"set {subject} to {_describe_value(value)}"


def _describe_value(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {_describe_value(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_describe_value, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = str(value)
    return text.replace("_", " ") if re.fullmatch(r"\w+", text) else quote_cell(text)
