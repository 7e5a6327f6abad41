"""Decodes the rows of a trial, which `parsing.json_rows` encoded, and compares them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation

from pydantic_core import from_json

from mailtable_core.rpc.feed_impact import CellChange, RowChanges
from mailtable_loader.models import ParsedDelivery
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.planning.load_plan import LoadPlan

MAX_CELL_EXAMPLES = 5
MAX_EXAMPLE_CHARS = 200
_NUMERIC_TYPES = ("integer", "decimal", "float")

Cell = str | None
Cells = tuple[Cell, ...]
# The row's number in the source file, and its cells.
NumberedRow = tuple[int, Cells]


@dataclass(frozen=True)
class TrialRows:
    """The valid rows of one file."""

    column_types: dict[str, str]  # By name, in the order of the encoded arrays.
    chunks_by_table: dict[str, list[bytes]]

    @classmethod
    def from_spool(cls, plan: LoadPlan, file: ParsedDelivery, spool: RowSpool) -> "TrialRows":
        chunks = spool.iter_chunks([file.delivery.id])
        chunks_by_table: dict[str, list[bytes]] = {}
        # The chunks are in the order of the tables, and none spans two tables.
        for table_name, remaining_count in file.report.row_counts_by_table.items():
            chunks_by_table[table_name] = []
            while remaining_count > 0:
                chunk = next(chunks)
                chunks_by_table[table_name].append(chunk)
                # The first array has the row numbers.
                remaining_count -= chunk.count(b",", 0, chunk.index(b"]")) + 1
        columns = (*plan.columns, *plan.metadata_columns)
        return cls({column.name: column.type for column in columns}, chunks_by_table)

    def iter_arrays(self, table_name: str) -> Iterator[tuple[list[int], dict[str, list[Cell]]]]:
        """Yield each chunk's row numbers, and its cells by column name."""
        for chunk in self.chunks_by_table.get(table_name, ()):
            row_numbers, *arrays = from_json(chunk).values()
            yield row_numbers, dict(zip(self.column_types, arrays, strict=True))

    def iter_rows(self, table_name: str, column_names: Sequence[str]) -> Iterator[NumberedRow]:
        for row_numbers, arrays_by_name in self.iter_arrays(table_name):
            columns = [arrays_by_name[name] for name in column_names]
            cells = zip(*columns, strict=True) if columns else [()] * len(row_numbers)
            yield from zip(row_numbers, cells, strict=True)


def compare_rows(
    before: TrialRows, after: TrialRows, column_names: Sequence[str]
) -> RowChanges | None:
    """Compare `column_names` in the rows that come from the same source row. None if equal."""
    numeric_names = {
        name
        for name in column_names
        if {before.column_types[name], after.column_types[name]} <= {*_NUMERIC_TYPES}
    }
    comparison = _RowComparison(column_names, numeric_names)
    table_names = before.chunks_by_table | after.chunks_by_table
    for name in table_names:
        comparison.compare_table(
            name if len(table_names) > 1 else "",
            before.iter_rows(name, column_names),
            after.iter_rows(name, column_names),
        )
    changes = RowChanges(
        added_count=comparison.added_count,
        removed_count=comparison.removed_count,
        changed_count=comparison.changed_count,
        changed_columns=dict(comparison.changed_columns),
        examples=comparison.examples,
    )
    return None if changes == RowChanges() else changes


@dataclass
class _RowComparison:
    column_names: Sequence[str]
    numeric_names: set[str]
    added_count: int = 0
    removed_count: int = 0
    changed_count: int = 0
    changed_columns: Counter[str] = field(default_factory=Counter)
    examples: list[CellChange] = field(default_factory=list)

    def compare_table(
        self, table_name: str, old_rows: Iterator[NumberedRow], new_rows: Iterator[NumberedRow]
    ) -> None:
        """Merge the rows by number. The rows that `unpivot` makes of one row pair up in order."""
        old_row, new_row = next(old_rows, None), next(new_rows, None)
        while old_row and new_row:
            old_number, new_number = old_row[0], new_row[0]
            if old_number < new_number:
                self.removed_count += 1
            elif old_number > new_number:
                self.added_count += 1
            elif old_row != new_row:
                self._compare_cells(table_name, old_number, old_row[1], new_row[1])
            if old_number <= new_number:
                old_row = next(old_rows, None)
            if new_number <= old_number:
                new_row = next(new_rows, None)
        self.removed_count += bool(old_row) + _count_items(old_rows)
        self.added_count += bool(new_row) + _count_items(new_rows)

    def _compare_cells(self, table_name: str, row_number: int, old: Cells, new: Cells) -> None:
        is_changed = False
        for name, before, after in zip(self.column_names, old, new, strict=True):
            if before == after or (name in self.numeric_names and _is_same_number(before, after)):
                continue
            is_changed = True
            self.changed_columns[name] += 1
            if len(self.examples) < MAX_CELL_EXAMPLES:
                excerpts = (cell and cell[:MAX_EXAMPLE_CHARS] for cell in (before, after))
                self.examples.append(CellChange(table_name, row_number, name, *excerpts))
        self.changed_count += is_changed


def _is_same_number(first: str | None, second: str | None) -> bool:
    try:
        return Decimal(first or "") == Decimal(second or "")
    except InvalidOperation:
        return False


def _count_items(items: Iterable[object]) -> int:
    return sum(1 for _ in items)
