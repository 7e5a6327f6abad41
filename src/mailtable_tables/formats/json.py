"""JSON and JSON Lines. Numbers keep their digits, and nested objects become columns like a.b."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from mailtable_tables import limits
from mailtable_tables.column_names import (
    deduplicate_headers,
    get_normalized_headers,
    normalize_header,
)
from mailtable_tables.errors import InvalidFileError, build_corrupt_file_error
from mailtable_tables.formats.base import InputFile, ReadContext, Sheet
from mailtable_tables.frames.cells import NumberLiteral
from mailtable_tables.layout.grid import Grid, extract_table
from mailtable_tables.table import Table

_CONTAINER_TYPES = {dict, list}


def read_sheets(file: InputFile, context: ReadContext) -> list[Sheet]:
    documents = _parse_documents(file.read_document("JSON"))
    root: Any = documents[0] if len(documents) == 1 else documents
    if _is_columnar(root):
        root = [dict(zip(root, row, strict=True)) for row in zip(*root.values(), strict=True)]
    if isinstance(root, dict) and (arrays := _find_wrapped_arrays(root, context)):
        return [Sheet(path, partial(_load_table, array, context, path)) for path, array in arrays]
    records = root if isinstance(root, list) else [root]
    return [Sheet("", partial(_load_table, records, context, ""))]


def _parse_documents(text: str) -> list[Any]:
    try:
        documents = list(_iter_documents(text))
        if re.search(r"\\u[dD][89a-fA-F]", text):
            # `json` accepts a lone surrogate escape, which cannot be encoded as UTF-8.
            json.dumps(documents, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise build_corrupt_file_error("JSON", "a string has an unpaired surrogate") from None
    except json.JSONDecodeError as error:
        cause = f"{error.msg} at line {error.lineno}, column {error.colno}"
        raise build_corrupt_file_error("JSON", cause) from None
    except RecursionError:
        raise _build_depth_error() from None
    return documents


def _iter_documents(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(
        parse_float=NumberLiteral,
        parse_int=NumberLiteral,
        parse_constant=NumberLiteral,
        object_pairs_hook=_build_object,
    )
    match_whitespace = json.decoder.WHITESPACE.match  # type: ignore[attr-defined]
    offset = match_whitespace(text, 0).end()
    while offset < len(text):
        document, offset = decoder.raw_decode(text, offset)
        offset = match_whitespace(text, offset).end()
        yield document


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise build_corrupt_file_error("JSON", "an object has the same key twice")
    return record


def _build_depth_error() -> InvalidFileError:
    message = f"The JSON has more than {limits.MAX_JSON_DEPTH} nesting levels, which is the limit."
    return InvalidFileError("too_large", message)


def _is_columnar(root: Any) -> bool:
    """Return whether `root` maps column names to non-empty scalar arrays of equal length."""
    if not isinstance(root, dict) or set(map(type, root.values())) != {list}:
        return False
    arrays = root.values()
    has_only_scalars = all(_CONTAINER_TYPES.isdisjoint(map(type, array)) for array in arrays)
    return has_only_scalars and len(set(map(len, arrays))) == 1 and any(arrays)


def _find_wrapped_arrays(root: dict[str, Any], context: ReadContext) -> list[tuple[str, list[Any]]]:
    """Return the record arrays in `root` with their paths, unless `root` is itself a record."""
    expected_headers = get_normalized_headers(context.columns)
    matching_headers = expected_headers & set(map(normalize_header, root))
    if 2 * len(matching_headers) > len(expected_headers):
        return []
    arrays = list(_iter_record_arrays(root))
    # An empty array matches any feed, so it must not be preferred to one that has records.
    if non_empty_arrays := [(path, array) for path, array in arrays if array]:
        return non_empty_arrays
    return arrays[:1] if expected_headers else []


def _iter_record_arrays(
    parent: dict[str, Any], prefix: str = ""
) -> Iterator[tuple[str, list[Any]]]:
    for key, value in parent.items():
        if isinstance(value, list) and set(map(type, value)) <= _CONTAINER_TYPES:
            yield prefix + key, value
        elif isinstance(value, dict) and prefix.count(".") < limits.MAX_JSON_DEPTH:
            yield from _iter_record_arrays(value, f"{prefix}{key}.")


def _load_table(records: list[Any], context: ReadContext, path: str) -> Table | None:
    record_types = set(map(type, records))
    if record_types == {list}:
        rows = [
            [_serialize_value(cell) if type(cell) in _CONTAINER_TYPES else cell for cell in row]
            for row in records
        ]
        return extract_table(Grid.from_rows(rows), context.options, context.columns)
    if record_types - {dict}:
        position = [type(record) is dict for record in records].index(False) + 1
        raise build_corrupt_file_error("JSON", f"record {position} is not an object")
    if _CONTAINER_TYPES & set(map(type, chain.from_iterable(map(dict.values, records)))):
        expected_headers = get_normalized_headers(context.columns)
        records = [
            _build_object(list(_flatten_record(record, expected_headers))) for record in records
        ]
    keys = _collect_keys(records)
    if not keys and (records or not context.columns):
        return None
    grid = Grid.from_rows([tuple(map(record.get, keys)) for record in records])
    if keys:
        header = list(deduplicate_headers(tuple(keys)))
    else:
        header = list(dict.fromkeys(column.header for column in context.columns))
    table = Table(header, partial(grid.iter_chunks, 1, len(keys) or 1))
    if path:
        table.add_note("Read one array of the JSON document and skipped the rest.")
    return table


def _collect_keys(records: list[dict[str, Any]]) -> list[str]:
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    limits.enforce_limit(len(keys), limits.MAX_COLUMNS, "columns")
    limits.enforce_limit(len(keys) * len(records), limits.MAX_IN_MEMORY_CELLS, "cells")
    # A nested object that is null in some records must not become a column of its own.
    parent_keys = {key[:index] for key in keys for index, char in enumerate(key) if char == "."}
    return [
        key
        for key in keys
        if key not in parent_keys or any(record.get(key) is not None for record in records)
    ]


def _flatten_record(
    record: dict[str, Any], expected_headers: frozenset[str], prefix: str = "", depth: int = 0
) -> Iterator[tuple[str, Any]]:
    """Yield dotted paths and values. An object that the feed names as a column stays JSON text."""
    if depth > limits.MAX_JSON_DEPTH:
        raise _build_depth_error()
    for key, value in record.items():
        path = prefix + key
        if type(value) is dict and value and normalize_header(path) not in expected_headers:
            yield from _flatten_record(value, expected_headers, f"{path}.", depth + 1)
        elif type(value) in _CONTAINER_TYPES:
            yield path, _serialize_value(value, depth)
        else:
            yield path, value


def _serialize_value(value: Any, depth: int = 0) -> str:
    """Serialize `value` as JSON. `json.dumps` would quote each NumberLiteral."""
    if depth > limits.MAX_JSON_DEPTH:
        raise _build_depth_error()
    if isinstance(value, list):
        return f"[{','.join(_serialize_value(item, depth + 1) for item in value)}]"
    if isinstance(value, dict):
        pairs = (
            f"{_serialize_value(key)}:{_serialize_value(item, depth + 1)}"
            for key, item in value.items()
        )
        return f"{{{','.join(pairs)}}}"
    return value if isinstance(value, NumberLiteral) else json.dumps(value, ensure_ascii=False)
