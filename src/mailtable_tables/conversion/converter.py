"""Conversion of text cells to a feed's column types."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.conversion.ambiguity import (
    NUMERIC_TYPES,
    CellRef,
    Convention,
    FormatObservations,
    get_configured_convention,
)
from mailtable_tables.conversion.column_group import ColumnGroup, group_columns
from mailtable_tables.conversion.series import ParseCandidates
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.blocks import Block, iter_blocks
from mailtable_tables.frames.chunks import ROW_ERROR, ROW_NUMBER, TABLE_INDEX
from mailtable_tables.table import Table

_ROW_ID = [TABLE_INDEX, ROW_NUMBER]


@dataclass
class Batch:
    """Converted rows of one or more tables, in file order."""

    # TABLE_INDEX, ROW_NUMBER and the feed's columns. Decimals are exact text, such as -12.50.
    # Timestamps are in UTC, and datetimes have no zone.
    rows: pl.DataFrame
    # TABLE_INDEX, ROW_NUMBER, column, value and reason, for each row omitted from `rows`.
    rejected: pl.DataFrame
    # By table index. The caller must discard these tables' rows from earlier batches.
    table_errors: dict[int, InvalidFileError] = field(default_factory=dict)


def convert_tables(
    tables: Sequence[Table],
    columns: Sequence[Column],
    options: ReadOptions,
    *,
    timestamps_as_text: bool = False,
) -> Iterator[Batch]:
    """Yield typed rows. Small tables share a batch, with the same result as if converted alone.

    A column that a table lacks is null.
    """
    converter = Converter(tables, columns, options, timestamps_as_text=timestamps_as_text)
    failed_indexes: set[int] = set()
    for block in iter_blocks(tables, columns, options):
        rows, rejected = converter.convert_block(block)
        if rejected.height:
            rejected = rejected.unique(_ROW_ID, keep="first").sort(_ROW_ID)
            rows = rows.join(rejected, on=_ROW_ID, how="anti", maintain_order="left")
        errors = dict(block.table_errors)
        finished = [index for index in converter.observations if index != block.open_table_index]
        for table_index in finished:
            for error in converter.find_format_errors(table_index):
                errors.setdefault(table_index, error)
            del converter.observations[table_index]
        errors = {index: error for index, error in errors.items() if index not in failed_indexes}
        failed_indexes.update(errors)
        if failed_indexes:
            is_valid_table = ~pl.col(TABLE_INDEX).is_in(failed_indexes)
            rows, rejected = rows.filter(is_valid_table), rejected.filter(is_valid_table)
        yield Batch(rows, rejected, errors)


class Converter:
    """Converts blocks in order, and records each table's number and date formats."""

    def __init__(
        self,
        tables: Sequence[Table],
        columns: Sequence[Column],
        options: ReadOptions,
        *,
        timestamps_as_text: bool = False,
    ) -> None:
        self._tables = tables
        self._columns = {column.name: column for column in columns}
        self._options = options
        self._timestamps_as_text = timestamps_as_text
        self._configured_conventions = {
            column.name: get_configured_convention(column, options) for column in columns
        }
        self._scanned_indexes: set[int] = set()
        # By table index, then by column name.
        self.observations: dict[int, dict[str, FormatObservations]] = defaultdict(
            lambda: defaultdict(FormatObservations)
        )

    def convert_block(self, block: Block) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return all rows, and a `Batch.rejected` entry for each invalid cell or malformed row."""
        null = pl.lit(None, pl.String)
        rejected = [block.row_errors.select(*_ROW_ID, column=null, value=null, reason=ROW_ERROR)]
        converted = {name: block.parts[0].frame[name] for name in _ROW_ID}
        # All groups are observed first, because one column can prove another's decimal mark.
        parsed_groups = [
            (part, group, self._parse_and_observe(group))
            for part in block.parts
            for group in group_columns(part.frame, list(self._columns.values()), self._options)
        ]
        if block.open_table_index is not None:
            self._scan_ahead_if_ambiguous(block.open_table_index)
        for part, group, candidates in parsed_groups:
            values = candidates.finalize(self._select_values(group, candidates))
            columns = {n: part.expand_column(v) for n, v in group.split_by_column(values).items()}
            converted |= columns
            if part.row_indexes is None:
                rejected += group.find_invalid_cells(values)
            elif values.null_count() != group.text.null_count():
                expanded_group = ColumnGroup(block.text, group.columns, self._options)
                rejected += expanded_group.find_invalid_cells(pl.concat(columns.values()))
        rows = pl.DataFrame({name: converted[name] for name in (*_ROW_ID, *self._columns)})
        return rows, pl.concat(rejected)

    def find_format_errors(self, table_index: int) -> Iterator[InvalidFileError]:
        """Yield an error for each column of a fully read table whose format is not certain."""
        conventions = self.resolve_conventions(table_index)
        for name, observations in self.observations[table_index].items():
            configured = self._configured_conventions[name]
            is_implied = name in conventions
            if error := observations.find_error(
                self._columns[name], configured, is_implied=is_implied
            ):
                yield error

    def resolve_conventions(self, table_index: int) -> dict[str, Convention]:
        """Return the convention of each column that the feed or the rows so far determine."""
        by_column = self.observations[table_index]
        numeric_names = {name for name in by_column if self._columns[name].type in NUMERIC_TYPES}
        proven_marks = {
            mark for name in numeric_names for mark in by_column[name].unambiguous_cells
        }
        conventions = {}
        for name, observations in by_column.items():
            if (configured := self._configured_conventions[name]) is not None:
                conventions[name] = configured
            elif observations.unambiguous_cells:
                conventions[name] = max(observations.unambiguous_cells)
            elif name in numeric_names and len(proven_marks) == 1:
                conventions[name] = min(proven_marks)
            elif (
                name in numeric_names
                and self._tables[table_index].is_comma_separated
                and not (proven_marks or observations.has_ambiguous_comma)
            ):
                conventions[name] = Convention.PRIMARY
        return conventions

    def _parse_and_observe(
        self, group: ColumnGroup, table_index: int | None = None
    ) -> ParseCandidates:
        """Parse `group` and update `observations`. `table_index` overrides TABLE_INDEX."""
        candidates = group.parse_cells(timestamps_as_text=self._timestamps_as_text)
        primary, alternate = candidates.primary, candidates.alternate

        def get_cells(indexes: pl.Series) -> Iterator[tuple[FormatObservations, CellRef]]:
            for index, column, cell in group.find_first_cells(indexes):
                by_column = self.observations[index if table_index is None else table_index]
                yield by_column[column.name], cell

        def find_first_cells(mask: pl.Series) -> Iterable[tuple[FormatObservations, CellRef]]:
            return get_cells(mask.arg_true()) if mask.any() else ()

        if candidates.proof_indexes is not None:
            for observations, cell in get_cells(candidates.proof_indexes):
                observations.unambiguous_cells.setdefault(Convention.PRIMARY, cell)
        if primary is alternate:
            return candidates
        for observations, cell in find_first_cells(primary.is_not_null() & alternate.is_null()):
            observations.unambiguous_cells.setdefault(Convention.PRIMARY, cell)
        for observations, cell in find_first_cells(alternate.is_not_null() & primary.is_null()):
            observations.unambiguous_cells.setdefault(Convention.ALTERNATE, cell)
        is_ambiguous = primary != alternate
        if is_ambiguous.any():
            for observations, cell in find_first_cells(is_ambiguous):
                if observations.ambiguous_cell is None:
                    observations.ambiguous_cell = cell
                    observations.ambiguous_readings = (
                        str(primary[cell.cell_index]).removesuffix(" 00:00:00"),
                        str(alternate[cell.cell_index]).removesuffix(" 00:00:00"),
                    )
            for observations, _ in find_first_cells(is_ambiguous & group.text.str.contains(",")):
                observations.has_ambiguous_comma = True
        for kind, notations in candidates.notations.items():
            for notation in notations.drop_nulls().unique():
                for observations, cell in find_first_cells(notations == notation):
                    observations.notation_cells.setdefault(kind, {}).setdefault(notation, cell)
        return candidates

    def _scan_ahead_if_ambiguous(self, table_index: int) -> None:
        """Scan a multi-block table once, if later rows could resolve an ambiguous column."""
        is_ambiguous = any(
            observations.is_unresolved and self._configured_conventions[name] is None
            for name, observations in self.observations[table_index].items()
        )
        if not is_ambiguous or table_index in self._scanned_indexes:
            return
        self._scanned_indexes.add(table_index)
        columns = [column for column in self._columns.values() if column.type != "text"]
        for block in iter_blocks([self._tables[table_index]], columns, self._options):
            for group in group_columns(block.text, columns, self._options):
                self._parse_and_observe(group, table_index)

    def _select_values(self, group: ColumnGroup, candidates: ParseCandidates) -> pl.Series:
        """Return, for each cell, the candidate for the convention of its table and column."""
        if candidates.primary is candidates.alternate:
            return candidates.primary
        conventions = {index: self.resolve_conventions(index) for index in self.observations}
        alternate_segment_ids = [
            group.get_segment_id(table_index, column_index)
            for table_index, by_column in conventions.items()
            for column_index, column in enumerate(group.columns)
            if by_column.get(column.name) is Convention.ALTERNATE
        ]
        if not alternate_segment_ids:
            return candidates.primary
        segment_ids = group.get_segment_ids(pl.int_range(len(candidates.primary), eager=True))
        is_alternate = segment_ids.is_in(alternate_segment_ids)
        return candidates.alternate.zip_with(is_alternate, candidates.primary)
