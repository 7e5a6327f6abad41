"""Projection of a table's fields onto a feed's columns, with the feed's reshaping."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import polars as pl

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables import limits
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.chunks import ROW_ERROR, ROW_NUMBER, TABLE_INDEX, TYPED_SUFFIX
from mailtable_tables.frames.parts import BlockPart
from mailtable_tables.header_matching import match_header
from mailtable_tables.table import Table
from mailtable_tables.transforms.fill_down import (
    Cells,
    ForwardFiller,
    build_text_frame,
    mask_non_blank,
)
from mailtable_tables.transforms.group_labels import mask_label_rows
from mailtable_tables.transforms.reshaping import Reshaping
from mailtable_tables.transforms.unpivot import find_total_columns, unpivot_columns

# True for an input row that is not loaded. It is dropped after `fill_down`, because a subtotal
# above its group may be the only row with the group's name.
ROW_SKIPPED = "row skipped"
_ROW_COLUMNS = (TABLE_INDEX, ROW_NUMBER, ROW_ERROR)


class Projector:
    """Projects the blocks of `tables`, which must be passed in order."""

    def __init__(
        self,
        tables: Sequence[Table],
        columns: Sequence[Column],
        options: ReadOptions,
        fail_table: Callable[[int, InvalidFileError], None],
        record_group_labels: Callable[[pl.DataFrame], None],
    ) -> None:
        self._tables = tables
        self._columns = columns
        self._fill_down_names = set(options.fill_down)
        self._fail_table = fail_table
        self._record_group_labels = record_group_labels
        self._fillers: dict[str, ForwardFiller] = defaultdict(ForwardFiller)
        self._total_checked_indexes: set[object] = {None}

    def project_frame(self, frame: pl.DataFrame, table: Table) -> list[BlockPart]:
        """Return the row ids, ROW_ERROR, and the text and typed mask of each column.

        ROW_ERROR is in the last part, which has one row for each source row.
        `frame` has the fields, named by index, of tables with the header and layout of `table`.
        """
        series_by_name = {series.name: series for series in frame.get_columns()}
        nulls = frame[ROW_NUMBER].clear(frame.height).cast(pl.String)
        field_indexes = table.layout.column_indexes if table.layout else range(len(table.header))
        fields = [
            Cells(series_by_name.get(str(i), nulls), series_by_name.get(f"{i}{TYPED_SUFFIX}"))
            for i in field_indexes
        ]
        output = {name: Cells(series_by_name.get(name, nulls)) for name in _ROW_COLUMNS}
        if ROW_SKIPPED in frame:
            output[ROW_SKIPPED] = Cells(frame[ROW_SKIPPED])
        header_indexes = match_header(table, self._columns).header_indexes
        for column in self._columns:
            index = header_indexes.get(column.name)
            output[column.name] = Cells(nulls) if index is None else fields[index]
        if table.reshaping.group_column and fields:
            output, fields = self._apply_group_labels(output, fields, table.reshaping)
        for name in self._fill_down_names & output.keys():
            is_filled = mask_non_blank(output[name].text)
            table_indexes = output[TABLE_INDEX].text
            output[name] = self._fillers[name].fill_cells(output[name], is_filled, table_indexes)
        if ROW_SKIPPED in frame:
            is_skipped = output[ROW_SKIPPED].text.fill_null(False)
            output, fields = _keep_rows(output, fields, ~is_skipped)
        names = [*_ROW_COLUMNS, *(column.name for column in self._columns)]
        output = {name: output[name] for name in names}
        if table.reshaping.unpivot:
            return self._unpivot(output, fields, table)
        return [BlockPart(build_text_frame(output))]

    def _apply_group_labels(
        self, output: dict[str, Cells], fields: list[Cells], reshaping: Reshaping
    ) -> tuple[dict[str, Cells], list[Cells]]:
        """Fill `group_column`, and drop the label rows from `output` and `fields`."""
        group_column = reshaping.group_column
        assert group_column
        other_fields = list(fields)
        label_field = other_fields.pop(reshaping.label_index)
        table_indexes = output[TABLE_INDEX].text
        # Delimited text may omit a label's trailing delimiters. Other malformed rows stay errors.
        is_well_formed = output[ROW_ERROR].text.str.starts_with("has 1 field ").fill_null(True)
        is_label = mask_label_rows([field.text for field in (label_field, *other_fields)])
        is_label &= is_well_formed
        output[group_column] = self._fillers[group_column].fill_cells(
            label_field, is_label, table_indexes
        )
        labels = pl.DataFrame(
            [table_indexes, output[ROW_NUMBER].text, label_field.text.alias("label")]
        )
        self._record_group_labels(labels.filter(is_label))
        for table_index in table_indexes.filter(is_label).unique():
            note = f"Read rows with only one cell as group labels, into {group_column}."
            self._tables[table_index].add_note(note)
        return _keep_rows(output, fields, ~is_label)

    def _unpivot(
        self, output: dict[str, Cells], fields: list[Cells], table: Table
    ) -> list[BlockPart]:
        options = table.reshaping.unpivot
        assert options
        cells_by_header = {table.header[i]: fields[i] for i in table.reshaping.unpivoted_indexes}
        table_indexes = output[TABLE_INDEX].text
        cell_count = len(table_indexes) * len(cells_by_header) * len(output)
        limits.enforce_limit(cell_count, limits.MAX_IN_MEMORY_CELLS, "unpivoted cells in a block")
        # A table's first rows decide, so a block that only continues one is not checked.
        last_table_index = table_indexes.last()
        if not options.keep_totals and last_table_index not in self._total_checked_indexes:
            self._total_checked_indexes.add(last_table_index)
            for table_index, error in find_total_columns(cells_by_header, table_indexes):
                self._fail_table(table_index, error)
        return unpivot_columns(output, cells_by_header, options)


def _keep_rows(
    output: dict[str, Cells], fields: list[Cells], mask: pl.Series
) -> tuple[dict[str, Cells], list[Cells]]:
    indexes = mask.arg_true()
    output = {name: cells.gather(indexes) for name, cells in output.items()}
    return output, [field.gather(indexes) for field in fields]
