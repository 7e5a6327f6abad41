"""Batching of many small tables, or part of a large one, into one frame of text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.chunks import (
    CELLS_PER_BLOCK,
    ROW_ERROR,
    ROW_NUMBER,
    TABLE_INDEX,
    Chunk,
    estimate_cell_count,
)
from mailtable_tables.frames.parts import BlockPart, join_parts
from mailtable_tables.layout.classifier import RowClassifier
from mailtable_tables.table import Table
from mailtable_tables.transforms.projection import Projector


@dataclass(frozen=True)
class Block:
    # TABLE_INDEX, ROW_NUMBER, each column as text, and a mask for each column with typed cells.
    parts: list[BlockPart]
    # TABLE_INDEX, ROW_NUMBER and ROW_ERROR of the malformed rows, which are not in `text`.
    row_errors: pl.DataFrame
    # By table index.
    table_errors: dict[int, InvalidFileError]
    # The table that may continue in the next block.
    open_table_index: int | None

    @cached_property
    def text(self) -> pl.DataFrame:
        return join_parts(self.parts)


def iter_blocks(
    tables: Sequence[Table], columns: Sequence[Column], options: ReadOptions
) -> Iterator[Block]:
    builder = _BlockBuilder(tables, columns, options)
    for table_index, table in enumerate(tables):
        try:
            for chunk in table.iter_chunks():
                cell_count = estimate_cell_count(chunk, len(table.header))
                if not cell_count:
                    continue
                if builder.cell_count and builder.cell_count + cell_count > CELLS_PER_BLOCK:
                    yield builder.flush(open_table_index=table_index)
                builder.add_chunk(table_index, chunk, cell_count)
        except InvalidFileError as error:
            builder.fail_table(table_index, error)
    yield builder.flush(open_table_index=None)


class _BlockBuilder:
    def __init__(
        self, tables: Sequence[Table], columns: Sequence[Column], options: ReadOptions
    ) -> None:
        self._tables = tables
        self._columns = columns
        self._finished_table_count = 0
        self._classifier = RowClassifier(tables, options)
        self._projector = Projector(
            tables, columns, options, self.fail_table, self._classifier.record_group_labels
        )
        # Chunks of tables that have the same header and layout are parsed in one Polars call.
        self._chunk_groups: dict[object, list[tuple[int, Chunk]]] = defaultdict(list)
        self.cell_count = 0

    def add_chunk(self, table_index: int, chunk: Chunk, cell_count: int) -> None:
        table = self._tables[table_index]
        group_key = tuple(table.header), table.layout, table.reshaping
        self._chunk_groups[group_key].append((table_index, chunk))
        self.cell_count += cell_count

    def fail_table(self, table_index: int, error: InvalidFileError) -> None:
        self._classifier.table_errors.setdefault(table_index, error)

    def flush(self, open_table_index: int | None) -> Block:
        groups = self._chunk_groups.values()
        projections = [
            parts for chunks in groups for parts in self._project_chunks(chunks, open_table_index)
        ]
        end_index = len(self._tables) if open_table_index is None else open_table_index
        for table_index in range(self._finished_table_count, end_index):
            self._classifier.finish_table(table_index)
        self._finished_table_count = end_index
        self._chunk_groups.clear()
        self.cell_count = 0
        if len(projections) == 1:
            parts = projections[0]
        else:
            parts = [BlockPart(self._merge_frames(list(map(join_parts, projections))))]
        row_errors = parts[-1].frame[[TABLE_INDEX, ROW_NUMBER, ROW_ERROR]]
        if row_errors[ROW_ERROR].null_count() == row_errors.height:
            row_errors = row_errors.clear()
        else:
            row_errors = row_errors.drop_nulls()
            parts = [BlockPart(join_parts(parts).filter(pl.col(ROW_ERROR).is_null()))]
        parts[-1] = parts[-1]._replace(frame=parts[-1].frame.drop(ROW_ERROR))
        table_errors = self._classifier.table_errors
        self._classifier.table_errors = {}
        return Block(parts, row_errors, table_errors, open_table_index)

    def _merge_frames(self, frames: list[pl.DataFrame]) -> pl.DataFrame:
        names = [ROW_ERROR, *(column.name for column in self._columns)]
        schema = {TABLE_INDEX: pl.Int32, ROW_NUMBER: pl.Int64, **dict.fromkeys(names, pl.String)}
        merged = pl.concat([pl.DataFrame(schema=schema), *frames], how="diagonal")
        return merged.sort(TABLE_INDEX, ROW_NUMBER, maintain_order=True)

    def _project_chunks(
        self, chunks: Sequence[tuple[int, Chunk]], open_table_index: int | None
    ) -> Iterator[list[BlockPart]]:
        """Yield the data rows of `chunks` under the feed's column names, or fail their tables."""
        try:
            frame = self._classifier.select_data_rows(chunks, open_table_index)
            yield self._projector.project_frame(frame, self._tables[chunks[0][0]])
        except InvalidFileError as error:
            for table_index, _ in chunks:
                self.fail_table(table_index, error)
