"""Flattening of XML elements into columns that are named by path, such as `price/@currency`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element

import polars as pl

from mailtable_tables import limits
from mailtable_tables.formats.xml.document import enforce_depth, get_local_name

# The path of a record's own text.
TEXT_PATH = "text()"
_SCHEMA_ATTRIBUTES = {
    f"{{http://www.w3.org/2001/XMLSchema-instance}}{name}"
    for name in ("nil", "schemaLocation", "noNamespaceSchemaLocation")
}


class FieldExtractor:
    """Works on many elements at once, one path at a time, which keeps the inner loops short."""

    def __init__(self) -> None:
        # The paths whose values are JSON arrays in some rows.
        self.repeated_paths: dict[str, None] = {}

    def build_columns(self, elements: Sequence[Element], path: str) -> list[pl.Series]:
        """Return a cell for each of `elements`. `path` is theirs, or empty for records."""
        columns = self._extract_fields(elements, path, depth=1) if elements else {}
        for name in columns.keys() & self.repeated_paths:
            columns[name] = [
                json.dumps(value, ensure_ascii=False) if type(value) is list else value
                for value in columns[name]
            ]
        return [pl.Series(name, cells, pl.String) for name, cells in columns.items()]

    def _extract_fields(
        self, elements: Sequence[Element], path: str, depth: int
    ) -> dict[str, list[Any]]:
        """Return, by path, one value per element: text, None, or a list for repeated children."""
        enforce_depth(depth)
        prefix = f"{path}/" if path else ""
        columns: dict[str, list[Any]] = {}
        has_children = any(map(len, elements))
        texts = _read_mixed_texts(elements) if has_children else [each.text for each in elements]
        # An empty element is a null field, unless it is a record or an ancestor.
        if (depth > 1 and not has_children) or any(text and text.strip() for text in texts):
            columns[path or TEXT_PATH] = texts
        for name, values in _iter_attributes(elements):
            _enforce_size(len(columns) + 1, len(elements))
            key = f"{prefix}@{get_local_name(name)}"
            # Attributes of different namespaces can have the same local name.
            while key in columns:
                key += "'"
            columns[key] = values
        if not has_children:
            return columns
        for name, (children, parent_indexes) in _group_children(elements).items():
            child_columns = self._extract_fields(children, prefix + name, depth + 1)
            _enforce_size(len(columns) + len(child_columns), len(elements))
            columns |= self._align_columns(child_columns, parent_indexes, len(elements))
        return columns

    def _align_columns(
        self, columns: dict[str, list[Any]], parent_indexes: Sequence[int], parent_count: int
    ) -> dict[str, list[Any]]:
        """Convert `columns` from one value per child to one value per parent."""
        if len(set(parent_indexes)) == len(parent_indexes):
            if len(parent_indexes) == parent_count:
                return columns
            return {
                path: list(
                    map(dict(zip(parent_indexes, values, strict=True)).get, range(parent_count))
                )
                for path, values in columns.items()
            }
        aligned = {}
        for path, values in columns.items():
            self.repeated_paths[path] = None
            groups: list[list[Any]] = [[] for _ in range(parent_count)]
            for index, value in zip(parent_indexes, values, strict=True):
                groups[index].append(value)
            aligned[path] = [
                (group if len(group) > 1 else group[0]) if any(group) else None for group in groups
            ]
        return aligned


def _group_children(elements: Sequence[Element]) -> dict[str, tuple[list[Element], Sequence[int]]]:
    """Return, by local name, the children of `elements` and the index of each one's parent."""
    children = list(chain.from_iterable(elements))
    tags = [child.tag for child in children]
    width = len(elements[0])
    names = list(map(get_local_name, tags[:width]))
    is_regular = set(map(len, elements)) == {width} and tags == tags[:width] * len(elements)
    if is_regular and len(set(names)) == width:
        return {name: (children[i::width], range(len(elements))) for i, name in enumerate(names)}
    groups: dict[str, tuple[list[Element], list[int]]] = defaultdict(lambda: ([], []))
    groups_by_tag = {tag: groups[get_local_name(tag)] for tag in dict.fromkeys(tags)}
    for index, element in enumerate(elements):
        for child in element:
            group_children, parent_indexes = groups_by_tag[child.tag]
            group_children.append(child)
            parent_indexes.append(index)
    return dict(groups)


def _iter_attributes(elements: Sequence[Element]) -> Iterator[tuple[str, list[str | None]]]:
    if not any(map(Element.keys, elements)):
        return
    for name in dict.fromkeys(chain.from_iterable(map(Element.keys, elements))):
        if name not in _SCHEMA_ATTRIBUTES:
            yield name, [element.get(name) or None for element in elements]


def _read_mixed_texts(elements: Sequence[Element]) -> list[str | None]:
    """Return all text inside each element that has text of its own, as in `a <b>c</b> d`."""
    own_texts = {element.text for element in elements}
    own_texts |= {child.tail for element in elements for child in element}
    if not any(text and text.strip() for text in own_texts):
        return [None] * len(elements)
    return ["".join(each.itertext()) if _has_own_text(each) else None for each in elements]


def _has_own_text(element: Element) -> bool:
    return any(text and text.strip() for text in (element.text, *(each.tail for each in element)))


def _enforce_size(column_count: int, row_count: int) -> None:
    limits.enforce_limit(column_count, limits.MAX_COLUMNS, "columns")
    limits.enforce_limit(column_count * row_count, limits.MAX_IN_MEMORY_CELLS, "cells in a block")
