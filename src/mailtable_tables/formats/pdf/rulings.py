"""Grids that the ruling lines of a page form."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mailtable_tables import limits
from mailtable_tables.formats.pdf.geometry import PageContent, Ruling

# In points. Lines that are closer than this are one line, or touch.
TOLERANCE = 3.0


class RulingIndex:
    """Parallel rulings, with doubled and interrupted lines joined."""

    def __init__(self, rulings: Iterable[Ruling]) -> None:
        groups: dict[float, list[Ruling]] = defaultdict(list)
        position = float("-inf")
        for ruling in sorted(rulings):
            if ruling.position - position > TOLERANCE:
                position = ruling.position
            groups[position].append(ruling)
        self.by_position = dict(map(_join_collinear, groups.values()))
        self.positions = list(self.by_position)
        self.rulings = [ruling for group in self.by_position.values() for ruling in group]

    def has_ruling(self, position: float, point: float) -> bool:
        rulings = self.by_position.get(position, ())
        return any(ruling.start <= point <= ruling.end for ruling in rulings)

    def list_positions(self, start: float, end: float) -> list[float]:
        positions = self.positions
        return positions[bisect_left(positions, start) : bisect_right(positions, end)]


@dataclass(frozen=True, kw_only=True)
class RuledGrid:
    # The boundaries of the columns and of the rows. The outer ones need not be drawn.
    xs: list[float]
    ys: list[float]
    horizontal: RulingIndex
    vertical: RulingIndex


def find_grids(page: PageContent, horizontal: RulingIndex) -> list[RuledGrid]:
    """Return a grid for each set of connected rulings that has several columns, smallest first."""
    vertical = RulingIndex(page.vertical_rulings)
    crossing_count = len(horizontal.rulings) * len(vertical.rulings)
    limits.enforce_limit(crossing_count, limits.MAX_PDF_RULING_PAIRS, "pairs of lines on a page")
    crossings: dict[tuple[bool, Ruling], list[tuple[bool, Ruling]]] = defaultdict(list)
    for down in vertical.rulings:
        for y in horizontal.list_positions(down.start - TOLERANCE, down.end + TOLERANCE):
            for across in horizontal.by_position[y]:
                if across.start - TOLERANCE <= down.position <= across.end + TOLERANCE:
                    crossings[True, down].append((False, across))
                    crossings[False, across].append((True, down))
    grids = []
    while crossings:
        pending = [next(iter(crossings))]
        downs: list[Ruling] = []
        acrosses: list[Ruling] = []
        while pending:
            is_vertical, ruling = node = pending.pop()
            if node in crossings:
                pending += crossings.pop(node)
                (downs if is_vertical else acrosses).append(ruling)
        xs, ys = _list_boundaries(downs, acrosses), _list_boundaries(acrosses, downs)
        if len(xs) > 2 and len(ys) > 1:
            grids.append(RuledGrid(xs=xs, ys=ys, horizontal=horizontal, vertical=vertical))
    return sorted(grids, key=lambda grid: (grid.xs[-1] - grid.xs[0]) * (grid.ys[-1] - grid.ys[0]))


def _join_collinear(rulings: Sequence[Ruling]) -> tuple[float, list[Ruling]]:
    position = (rulings[0].position + rulings[-1].position) / 2
    joined: list[Ruling] = []
    for _, start, end in sorted(rulings, key=lambda ruling: ruling.start):
        if joined and start - joined[-1].end <= TOLERANCE:
            joined[-1] = joined[-1]._replace(end=max(end, joined[-1].end))
        else:
            joined.append(Ruling(position, start, end))
    return position, joined


def _list_boundaries(parallel: Sequence[Ruling], crossing: Sequence[Ruling]) -> list[float]:
    positions = sorted({ruling.position for ruling in parallel})
    start, end = min(each.start for each in crossing), max(each.end for each in crossing)
    before = [start] if positions[0] - start > 2 * TOLERANCE else []
    after = [end] if end - positions[-1] > 2 * TOLERANCE else []
    return [*before, *positions, *after]
