"""The edits that apply to a selected column."""

import re
from collections.abc import Iterator, Sequence

from mailtable_console.mapping.draft import Inference, MappingKeys, dump_columns
from mailtable_console.mapping.offers import OfferedEdit, build_offer, quote_cell
from mailtable_contracts.read_options import Column
from mailtable_tables.column_names import normalize_header
from mailtable_tables.previews.grid_result import SourceColumn, SourceLayout

_MAX_OFFERED_ALIASES = 5


def iter_column_offers(
    keys: MappingKeys, layout: SourceLayout, column_index: int | None
) -> Iterator[OfferedEdit]:
    if column_index is None or column_index >= len(layout.columns):
        return
    column = layout.columns[column_index]
    if column.header is None or not keys.columns:
        return
    if column.name:
        yield _build_fill_down_offer(keys, column.name)
        if keys.format != "fixed_width" and (layout.header_rows or not layout.has_cell_addresses):
            yield from _iter_unpivot_offers(keys, column.header, layout.columns[column_index:])
    else:
        if column.is_new:
            yield from _iter_alias_offers(keys, column.header, layout.missing_columns)
        yield _build_load_offer(keys, column.header, is_unpivoted=column.is_unpivoted)
    if column.is_unpivoted:
        yield build_stop_unpivot_offer(keys, "Stop unpivoting")
    if column.name or column.is_new or column.is_unpivoted:
        yield build_offer(
            "Do not load this column",
            "In this and every later file.",
            ignore_columns=[*keys.ignore_columns, column.name or column.header],
            fill_down=[name for name in keys.fill_down if name != column.name],
        )


def build_stop_unpivot_offer(keys: MappingKeys, label: str) -> OfferedEdit:
    assert keys.unpivot
    names = (keys.unpivot.name_column, keys.unpivot.value_column)
    columns = dump_columns(column for column in keys.columns if column.name not in names)
    return build_offer(label, inference=Inference.COLUMNS, unpivot=None, columns=columns)


def _build_fill_down_offer(keys: MappingKeys, name: str) -> OfferedEdit:
    if name in keys.fill_down:
        other_names = [other for other in keys.fill_down if other != name]
        return build_offer("Stop filling down", fill_down=other_names)
    description = "An empty cell repeats the value above it."
    return build_offer("Fill down", description, fill_down=[*keys.fill_down, name])


def _iter_unpivot_offers(
    keys: MappingKeys, header: str, source_columns: Sequence[SourceColumn]
) -> Iterator[OfferedEdit]:
    """`source_columns` are the selected column and those to its right."""
    selected = [column for column in source_columns[: 1 if keys.unpivot else None] if column.name]
    names = [column.name for column in selected]
    columns = [column for column in keys.columns if column.name not in names]
    fill_down = [name for name in keys.fill_down if name not in names]
    if keys.unpivot:
        yield build_offer(
            "Unpivot this column too",
            inference=Inference.TYPES,
            columns=dump_columns(columns),
            fill_down=fill_down,
        )
        return
    # Unpivoted with its parts, a total would double every sum.
    total_headers = [each.header for each in selected[1:] if each.is_total and each.header]
    if columns and (column_count := len(names) - len(total_headers)) > 1:
        name_column, value_column = keys.derive_unused_names(
            ["period" if re.search(r"\d", header) else "name", "value"]
        )
        yield build_offer(
            "Unpivot from this column on",
            f"{column_count} columns become rows of a {name_column} and a {value_column}."
            + "".join(f" {quote_cell(total)} is not loaded." for total in total_headers),
            Inference.TYPES,
            columns=dump_columns([*columns, Column(name=name_column), Column(name=value_column)]),
            unpivot={"name_column": name_column, "value_column": value_column},
            ignore_columns=[*keys.ignore_columns, *total_headers],
            fill_down=fill_down,
        )


def _iter_alias_offers(
    keys: MappingKeys, header: str, missing_names: Sequence[str]
) -> Iterator[OfferedEdit]:
    missing_columns = [column for column in keys.columns if column.name in missing_names]
    for missing in missing_columns[:_MAX_OFFERED_ALIASES]:
        aliased = missing.model_copy(update={"source": (*missing.headers, header)})
        yield build_offer(
            f"Load as the column {missing.name}",
            f"Files with the header {missing.header} still load.",
            columns=dump_columns(aliased if each is missing else each for each in keys.columns),
        )


def _build_load_offer(keys: MappingKeys, header: str, *, is_unpivoted: bool) -> OfferedEdit:
    columns, identifiers = list(keys.columns), {normalize_header(header)}
    for column in keys.columns:
        if normalize_header(header) in map(normalize_header, column.headers):
            identifiers |= set(map(normalize_header, (column.name, *column.headers)))
            break
    else:
        [name] = keys.derive_unused_names([header])
        columns.append(Column(name=name, source=header))
    return build_offer(
        "Keep as a column of its own" if is_unpivoted else "Load this column",
        inference=Inference.TYPES,
        columns=dump_columns(columns),
        ignore_columns=[
            name for name in keys.ignore_columns if normalize_header(name) not in identifiers
        ],
    )
