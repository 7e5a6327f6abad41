"""One pass over an XML file that stores its records, since the last one can add a column."""

import pickle
import weakref
from collections import Counter
from collections.abc import Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import NamedTuple
from xml.etree.ElementTree import Element

import polars as pl

from mailtable_tables import limits
from mailtable_tables.formats.base import InputFile
from mailtable_tables.formats.xml.document import (
    Snapshot,
    enforce_element_size,
    get_local_name,
    iter_snapshots,
)
from mailtable_tables.formats.xml.fields import FieldExtractor
from mailtable_tables.frames.chunks import ROW_NUMBER

_MAX_SPOOL_MEMORY_BYTES = 8 * 1024**2


class _Level(NamedTuple):
    """The ancestors of a batch's records at one depth."""

    # The fields of the complete ancestors.
    frame: pl.DataFrame
    # By record, an index into `frame`. The next index is the open ancestor.
    ancestor_indexes: list[int]


class _Batch(NamedTuple):
    spool_offset: int
    # By depth, the ancestor that was still open. Its fields can follow its records.
    open_ancestors: list[Element | None]


class RecordStore:
    def __init__(self, file: InputFile, record_path: Sequence[str]) -> None:
        self._names = record_path
        self._ancestor_paths = [
            "/" + "/".join(record_path[:depth]) for depth in range(1, len(record_path))
        ]
        self._extractor = FieldExtractor()
        self._spool = SpooledTemporaryFile(_MAX_SPOOL_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._batches: list[_Batch] = []
        self._late_fields: dict[Element, pl.DataFrame] = {}
        # The ancestors that had records in an earlier batch.
        self._continued_ancestors: set[Element] = set()
        self.record_count = 0
        # By path, whether any value is not blank.
        self.has_values: dict[str, bool] = {}
        # The paths outside the records that have too many elements to repeat in each row.
        self.skipped_paths: set[str] = set()
        # By path, the number of ancestors that have no record.
        self.childless_counts: Counter[str] = Counter()
        open_record, record_offset = None, 0
        for snapshot in iter_snapshots(file):
            record = self._store_snapshot(snapshot)
            if record is None or record is not open_record:
                open_record, record_offset = record, snapshot.byte_count
            enforce_element_size(snapshot.byte_count - record_offset)

    @property
    def repeated_paths(self) -> Sequence[str]:
        return list(self._extractor.repeated_paths)

    def iter_chunks(self, paths: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Yield the records, with the fields at `paths` as the columns "0", "1" and so on."""
        for batch in self._batches:
            self._spool.seek(batch.spool_offset)
            frame, levels = pickle.load(self._spool)
            columns = {series.name: series for series in frame}
            for level, open_ancestor in zip(levels, batch.open_ancestors, strict=True):
                fields = level.frame
                if open_ancestor is not None:
                    frames = [fields, self._late_fields[open_ancestor]]
                    fields = pl.concat(frames, how="diagonal")
                indexes = pl.Series(level.ancestor_indexes, dtype=pl.UInt32)
                for path in set(fields.columns).intersection(paths):
                    columns[path] = fields[path].gather(indexes)
            nulls = pl.Series(dtype=pl.String).clear(frame.height)
            cells = {str(index): columns.get(path, nulls) for index, path in enumerate(paths)}
            yield pl.DataFrame({ROW_NUMBER: columns[ROW_NUMBER], **cells})

    def _store_snapshot(self, snapshot: Snapshot) -> Element | None:
        """Move the complete records from the tree to the spool. Return the incomplete record."""
        open_elements = set(snapshot.open_elements)
        elements = [snapshot.document]
        ancestors_by_level: list[list[Element]] = []
        parent_indexes_by_level: list[list[int]] = []
        for depth, name in enumerate(self._names):
            path = self._ancestor_paths[depth - 1] if depth else ""
            children: list[Element] = []
            parent_indexes: list[int] = []
            for index, parent in enumerate(elements):
                matches = self._detach_children(parent, name, path, open_elements)
                children += matches
                parent_indexes += [index] * len(matches)
            ancestors_by_level.append(elements)
            parent_indexes_by_level.append(parent_indexes)
            elements = children
        open_record = elements.pop() if elements and elements[-1] in open_elements else None
        levels: list[_Level] = []
        open_ancestors: list[Element | None] = []
        indexes = list(range(len(elements)))
        for depth in range(len(self._names) - 1, 0, -1):
            ancestors = ancestors_by_level[depth]
            indexes = list(map(parent_indexes_by_level[depth].__getitem__, indexes))
            is_open = bool(ancestors) and ancestors[-1] in open_elements
            complete = ancestors[:-1] if is_open else ancestors
            frame = self._store_ancestors(complete, self._ancestor_paths[depth - 1], set(indexes))
            levels.append(_Level(frame, indexes))
            has_open_records = bool(indexes) and indexes[-1] == len(complete)
            open_ancestors.append(ancestors[-1] if has_open_records else None)
        if elements:
            self._continued_ancestors.update(each for each in open_ancestors if each is not None)
            self._batches.append(_Batch(self._spool.tell(), open_ancestors))
            frame = self._build_frame(elements, "", first_row_number=self.record_count + 1)
            pickle.dump((frame, levels), self._spool, pickle.HIGHEST_PROTOCOL)
            self.record_count += len(elements)
        return open_record

    def _store_ancestors(
        self, ancestors: Sequence[Element], path: str, indexes_with_records: set[int]
    ) -> pl.DataFrame:
        """Return the fields of the complete `ancestors`, and keep those for earlier batches."""
        frame = self._build_frame(ancestors, path)
        for index, ancestor in enumerate(ancestors):
            if ancestor in self._continued_ancestors:
                # A slice of `frame` would retain all its rows.
                self._late_fields[ancestor] = self._build_frame([ancestor], path)
                ancestor.clear()
            elif index not in indexes_with_records:
                self.childless_counts[path] += 1
        return frame

    def _build_frame(
        self, elements: Sequence[Element], path: str, first_row_number: int = 1
    ) -> pl.DataFrame:
        columns = self._extractor.build_columns(elements, path)
        for series in columns:
            if not self.has_values.get(series.name):
                # The first cell usually settles this, without a Polars query.
                self.has_values[series.name] = (
                    bool(str(series.first() or "").strip())
                    or (series.str.strip_chars() != "").any()
                )
        limits.enforce_limit(len(self.has_values), limits.MAX_COLUMNS, "columns")
        row_numbers = range(first_row_number, first_row_number + len(elements))
        return pl.DataFrame([pl.Series(ROW_NUMBER, row_numbers, pl.Int64), *columns])

    def _detach_children(
        self, parent: Element, name: str, path: str, open_elements: set[Element]
    ) -> list[Element]:
        """Return the children called `name`, and remove them from `parent` unless they are open."""
        matches: list[Element] = []
        others: list[Element] = []
        for child in parent:
            (matches if get_local_name(child.tag) == name else others).append(child)
        last_child = parent[-1] if len(parent) else None
        if others:
            others = self._drop_large_groups(others, path, open_elements)
        if last_child in open_elements and last_child not in others[-1:]:
            assert last_child is not None
            others.append(last_child)
        parent[:] = others
        return matches

    def _drop_large_groups(
        self, children: list[Element], path: str, open_elements: set[Element]
    ) -> list[Element]:
        """Return `children` without those that form another table, such as a list of customers."""
        max_count = limits.MAX_XML_CONTEXT_ELEMENTS
        sizes = [len(list(child.iter())) for child in children]
        if sum(sizes) <= max_count and not self.skipped_paths:
            return children
        paths = [f"{path}/{get_local_name(child.tag)}" for child in children]
        sizes_by_path: Counter[str] = Counter()
        for child_path, size in zip(paths, sizes, strict=True):
            sizes_by_path[child_path] += size
        self.skipped_paths.update(key for key, size in sizes_by_path.items() if size > max_count)
        column_count = max(len(sizes_by_path), len(self.skipped_paths))
        limits.enforce_limit(column_count, limits.MAX_COLUMNS, "columns")
        if paths[-1] in self.skipped_paths:
            element = children[-1]
            while element in open_elements and len(element):
                del element[:-1]
                element = element[-1]
        pairs = zip(children, paths, strict=True)
        return [child for child, child_path in pairs if child_path not in self.skipped_paths]
