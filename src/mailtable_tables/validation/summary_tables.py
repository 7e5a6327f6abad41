"""Detection of a sheet or archive member that sums the file's other tables."""

import math
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.transform_options import SheetExclusion
from mailtable_tables.conversion.ambiguity import NUMERIC_TYPES
from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.frames.chunks import TABLE_INDEX
from mailtable_tables.source_table import SourceTable

# Two tables with equal sums are as likely two copies of a price list.
_MIN_TABLE_COUNT = 3
# In multiples of the sums' common factor, so that 100 + 200 = 300 is as weak as 1 + 2 = 3.
_MIN_SUMMARY_MAGNITUDE = 100
_COMPARED_SCALE = 4


class SummaryTableCheck:
    """Call `add_rows` with each batch, then `record_errors`."""

    def __init__(self, spec: PipelineSpec, sources: Sequence[SourceTable]) -> None:
        self._options = spec.options
        self._sources = sources
        self._names = [column.name for column in spec.columns if column.type in NUMERIC_TYPES]
        self._is_enabled = bool(self._names and spec.options.check_totals) and any(
            len(source.file.report.row_counts_by_table) >= _MIN_TABLE_COUNT for source in sources
        )
        self._sum_frames: list[pl.DataFrame] = []

    def add_rows(self, rows: pl.DataFrame) -> None:
        if self._is_enabled:
            sums = pl.col(self._names).cast(pl.Float64, strict=False).sum()
            self._sum_frames.append(rows.group_by(TABLE_INDEX).agg(sums))

    def record_errors(self) -> None:
        if not self._sum_frames:
            return
        frame = pl.concat(self._sum_frames).group_by(TABLE_INDEX).sum()
        rows_by_file = defaultdict(list)
        for row in frame.iter_rows():
            rows_by_file[self._sources[row[0]].file.file_id].append(row)
        for rows in rows_by_file.values():
            table_indexes, *columns = zip(*rows, strict=True)
            for name, sums in zip(self._names, columns, strict=True):
                if (position := _find_summary(sums)) is not None:
                    source = self._sources[table_indexes[position]]
                    source.file.report.integrity_errors.append(self._build_error(source, name))
                    break

    def _build_error(self, source: SourceTable, column_name: str) -> InvalidFileError:
        message = (
            f"{source.name} may be a summary that would double every sum: its column "
            f"{column_name} has the same sum as the file's other tables together."
        )
        candidates = [CandidateFix({"check_totals": False})]
        selector = self._options.sheet
        if source.table.sheet and (selector == "all" or isinstance(selector, SheetExclusion)):
            excluded = selector.exclude if isinstance(selector, SheetExclusion) else ()
            keys = {"sheet": {"exclude": [*excluded, source.table.sheet]}}
            candidates.insert(0, CandidateFix(keys))
        else:
            message += f" If it is, set {'sheet' if source.table.sheet else 'member'} to omit it."
        return InvalidFileError("totals_mismatch", message, candidates=tuple(candidates))


def _find_summary(sums: Sequence[float]) -> int | None:
    """Return the index of the sum that equals the others together, unless that is a coincidence."""
    scaled_sums = [value * 10**_COMPARED_SCALE for value in sums]
    if not all(map(math.isfinite, scaled_sums)):
        return None
    units = list(map(round, scaled_sums))
    if sum(map(bool, units)) < _MIN_TABLE_COUNT:
        return None
    total, min_magnitude = sum(units), _MIN_SUMMARY_MAGNITUDE * math.gcd(*units)
    for index, value in enumerate(units):
        if abs(value) >= min_magnitude and abs(total - 2 * value) <= len(units) // 2:
            return index
    return None
