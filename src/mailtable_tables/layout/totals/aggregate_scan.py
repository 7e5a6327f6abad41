"""One pass over a table that compares each possible aggregate with the data rows before it."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import TEXT, VALUE, is_result_label
from mailtable_tables.layout.totals.row_shape import RowShape, describe_shape
from mailtable_tables.layout.totals.sums import (
    Comparison,
    DataRows,
    compare_sums,
    explain_other_numbers,
)

_MAX_NESTING_LEVELS = 8
_MAX_GROUP_SEARCH_ROWS = 200
# Without a label, a row that adds up in some columns and is wrong in others needs this score.
_MIN_PARTIAL_MATCH_SCORE = 3.5

# Which fields hold text or dates, whether the first is empty, and the label.
Signature = tuple[tuple[int, ...], bool, str]


@dataclass(eq=False)
class Candidate:
    row: BodyRow
    shape: RowShape
    signature: Signature
    # If `is_match`, the range that the row sums. Otherwise the range that it most likely should.
    comparison: Comparison
    is_match: bool
    # Whether the range has all of the table's data.
    covers_table: bool = False


class _RangeStarts:
    """The indexes among the data rows at which the range of the next aggregate can start."""

    def __init__(self) -> None:
        # By nesting level, innermost first: where the last aggregate of that level or above ended.
        self.level_starts = [0]
        # Where the last two pages or sections started. The later may still be empty.
        self.section_starts = [0]
        self.signature_ends: dict[Signature, int] = {}

    def start_section(self, start: int) -> None:
        if start != self.section_starts[-1]:
            self.section_starts = [self.section_starts[-1], start]

    def close_range(self, start: int, end: int) -> None:
        level = self.level_starts.index(start) if start in self.level_starts else 0
        outer_starts = self.level_starts[level + 1 :] or [0]
        self.level_starts = [*[end] * min(level + 1, _MAX_NESTING_LEVELS), *outer_starts]


def scan_rows(
    body: Body, rows: Sequence[BodyRow], data_rows: Container[BodyRow]
) -> tuple[list[Candidate], DataRows]:
    """Return the rows that could sum those before them in `rows`, except `data_rows`.

    A match is left out of later sums, so a false match can hide a true one: see `aggregates`.
    """
    candidates = []
    data = DataRows(body)
    starts = _RangeStarts()
    # The last non-empty cell of each column, because reports print a group's name only once.
    inherited_cells: Sequence[str] = ()
    adjacent_cells: Sequence[str] = ()
    for row in rows:
        if row.role is not None:
            starts.start_section(len(data.rows))
            continue
        shape = None
        if row.cells and not row.is_kept and row not in data_rows:
            shape = _describe_row(row, adjacent_cells, inherited_cells)
        if shape:
            candidate = _compare_with_ranges(body, data, starts, row, shape)
            candidates.append(candidate)
            is_aggregate = candidate.is_match or shape.is_declared_total
            starts.signature_ends[candidate.signature] = len(data.rows) + (not is_aggregate)
            if is_aggregate:
                starts.close_range(candidate.comparison.start, len(data.rows))
                continue
        data.rows.append(row)
        if not row.cells or row.is_malformed:
            continue
        if not row.has_number:  # Such as a group's label.
            starts.start_section(len(data.rows))
        else:
            adjacent_cells = row.cells
            # The next subtotal does not include a row such as Gross Profit.
            if starts.level_starts[0] and is_result_label(row.first_cell):
                starts.start_section(len(data.rows))
        if inherited_cells and "" in row.cells:
            pairs = zip(row.cells, inherited_cells, strict=False)
            inherited_cells = [cell or inherited for cell, inherited in pairs]
        else:
            inherited_cells = row.cells
    last_index = next(
        (i for i in reversed(range(len(data.rows))) if _has_numbers(data.rows[i])), -1
    )
    first_index = next((i for i, row in enumerate(data.rows) if _has_numbers(row)), 0)
    for candidate in candidates:
        comparison = candidate.comparison
        # An unmatched candidate is itself among the data rows.
        end = comparison.end + (not candidate.is_match and not candidate.shape.is_declared_total)
        candidate.covers_table = comparison.start <= first_index and end > last_index
    return candidates, data


def list_text_indexes(row: BodyRow) -> tuple[int, ...]:
    return tuple(index for index, kind in enumerate(row.kinds) if kind is TEXT or kind is VALUE)


def _has_numbers(row: BodyRow) -> bool:
    return not row.cells or (row.has_number and not row.is_malformed)


def _describe_row(
    row: BodyRow, adjacent_cells: Sequence[str], inherited_cells: Sequence[str]
) -> RowShape | None:
    if not adjacent_cells:
        shape = describe_shape(row, ())
        return shape if shape and shape.is_declared_total else None
    if adjacent_cells is inherited_cells:
        return describe_shape(row, adjacent_cells)
    # Compare a filled cell with the group's name, and an empty one with the adjacent row.
    cells = zip(row.cells, adjacent_cells, inherited_cells, strict=False)
    return describe_shape(row, [inherited if cell else other for cell, other, inherited in cells])


def _compare_with_ranges(
    body: Body, data: DataRows, starts: _RangeStarts, row: BodyRow, shape: RowShape
) -> Candidate:
    signature = (list_text_indexes(row), not row.cells[0], shape.label)
    end = len(data.rows)
    range_starts = {*starts.level_starts, *starts.section_starts}
    range_starts.add(starts.signature_ends.get(signature, 0))
    if shape.is_irregular or shape.is_declared_total:
        # A group of one row may have no subtotal.
        range_starts |= _find_group_starts(data, row, starts.level_starts[0])
        if starts.level_starts[0] == 0 and _can_start_with_grand_total(data):
            range_starts.add(1)
    comparisons = [
        compare_sums(body, data, row, shape, start)
        for start in sorted(range_starts, reverse=True)
        if start < end or start == 0
    ]
    # A sum is taken to be of the nearest range that fits, and a count alone to be of the table.
    best = max(
        comparisons,
        key=lambda each: (
            each.sum_count + each.independent_sum_count,
            len(each.matched_indexes),
            not (each.sum_count or each.start),
        ),
    )
    is_all_zero = all(not amount.value for amount in row.get_amounts(body.decimal_mark).values())
    has_evidence = bool(best.sum_count) or (is_all_zero and bool(best.matched_indexes))
    if shape.is_declared_total:
        has_evidence |= best.matches_row_count and best.start == 0
    if not has_evidence:
        best = _select_intended_range(body, data, row, comparisons)
    if has_evidence or shape.is_declared_total:
        explain_other_numbers(body, data, row, shape, best)
    if not shape.is_declared_total:
        if best.expected_values and best.score < _MIN_PARTIAL_MATCH_SCORE:
            has_evidence = False
        if best.matched_indexes == {0} and best.score < 2:  # Row numbers: 1 + 2 = 3.
            has_evidence = False
    elif not best.sum_count and best.expected_values:
        has_evidence = False
    return Candidate(row, shape, signature, best, is_match=has_evidence)


def _select_intended_range(
    body: Body, data: DataRows, row: BodyRow, comparisons: Sequence[Comparison]
) -> Comparison:
    """Return the range whose sum is nearest to the row's last number."""
    amounts = row.get_amounts(body.decimal_mark)
    index = max(amounts)
    if row.is_malformed or len(comparisons) == 1:
        return comparisons[-1]
    return min(
        reversed(comparisons),
        key=lambda each: abs(data.sum_column(index, each.start) - amounts[index].value),
    )


def _can_start_with_grand_total(data: DataRows) -> bool:
    shape = describe_shape(data.rows[0], data.rows[1].cells) if len(data.rows) > 1 else None
    return shape is not None and shape.is_irregular


def _find_group_starts(data: DataRows, row: BodyRow, limit: int) -> set[int]:
    """Return where the run of rows starts that share the first column's value, back to `limit`."""
    rows = data.rows
    index = len(rows) - 1
    if index < 0 or not rows[index].cells:
        return set()
    name = rows[index].cells[0]
    if name and name not in " ".join(row.cells) and row.cells[0]:
        return set()
    limit = max(limit, index - _MAX_GROUP_SEARCH_ROWS)
    while index > limit and rows[index - 1].cells and rows[index - 1].cells[0] == name:
        index -= 1
    # If the name is printed once, the group starts one row above the empty cells.
    return {index if name else max(index - 1, 0)}
