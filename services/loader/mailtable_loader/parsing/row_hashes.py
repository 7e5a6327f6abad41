"""Building each file's `RowSketch` from its typed rows."""

from collections.abc import Sequence

import polars as pl

from mailtable_contracts.read_options import Column
from mailtable_loader.parsing.job import ParseJob, ParseReport
from mailtable_loader.parsing.row_sketch import SAMPLE_SIZE, ColumnSet
from mailtable_tables.frames.chunks import TABLE_INDEX

# Each column set costs one more pass over the rows.
MAX_COLUMN_SETS = 4
_HASH = "hash"


def start_sketches(job: ParseJob, reports: Sequence[ParseReport]) -> None:
    """Give each report an empty sample for each column set that its file can be compared on."""
    if not job.sketch_columns:
        return
    own_sets = [_get_column_set(job, report) for report in reports]
    column_sets = list(dict.fromkeys([*job.recent_column_sets, *own_sets]))
    for report, own_set in zip(reports, own_sets, strict=True):
        subsets = [columns for columns in column_sets if columns < own_set]
        # A file that has none of the feed's columns has an empty set, which cannot be hashed.
        for columns in filter(None, [own_set, *subsets][:MAX_COLUMN_SETS]):
            report.row_sketch.samples.setdefault(columns, [])


def add_row_hashes(job: ParseJob, table_reports: Sequence[ParseReport], rows: pl.DataFrame) -> None:
    """Add `rows` to the sketches. `table_reports` has the report for each table index."""
    column_sets = {columns for report in table_reports for columns in report.row_sketch.samples}
    for columns in column_sets:
        values = [_normalize_values(job.sketch_columns[column_id]) for column_id in sorted(columns)]
        row_hash = pl.struct(values).hash().cast(pl.UInt32, wrap_numerical=True).alias(_HASH)
        smallest = pl.col(_HASH).unique().sort().head(SAMPLE_SIZE)
        sketches = {
            index: sketch
            for index in rows[TABLE_INDEX].unique()
            if columns in (sketch := table_reports[index].row_sketch).samples
        }
        # In the later blocks of a long file, this excludes nearly every row.
        limit = max((sketch.get_hash_limit(columns) for sketch in sketches.values()), default=0)
        candidates = rows.lazy().select(TABLE_INDEX, row_hash).filter(pl.col(_HASH) <= limit)
        for index, hashes in candidates.group_by(TABLE_INDEX).agg(smallest).collect().iter_rows():
            if index in sketches:
                samples = sketches[index].samples
                if earlier_hashes := samples[columns]:
                    hashes = sorted({*earlier_hashes, *hashes})[:SAMPLE_SIZE]
                samples[columns] = hashes


def _get_column_set(job: ParseJob, report: ParseReport) -> ColumnSet:
    return frozenset(
        column_id
        for column_id, column in job.sketch_columns.items()
        if column.name not in report.absent_columns
    )


def _normalize_values(column: Column) -> pl.Expr:
    values = pl.col(column.name)
    if column.type == "decimal":
        return values.cast(pl.Float64)  # A re-saved workbook writes 1.50 as 1.5.
    if column.type == "date":
        return values.cast(pl.Date)
    return values
