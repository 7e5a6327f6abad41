"""Estimating how many of a file's rows other deliveries already have, from their row sketches."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from mailtable_loader.models import FileKey
from mailtable_loader.parsing.row_sketch import ColumnSet, RowSketch

# A file is held when at least this share of its rows is repeated.
MIN_REPEATED_SHARE = 0.5
# With fewer comparable hashes, one repeated row could pass for half of the file.
MIN_COMPARABLE_HASHES = 4


class Overlap(NamedTuple):
    """The sampled rows that a file shares with the file `other`."""

    other: FileKey
    columns: ColumnSet
    hashes: frozenset[int]


class SketchIndex:
    def __init__(self, sketches: Mapping[FileKey, RowSketch]) -> None:
        self._sketches = sketches
        # Most files share no row, so only the hashes that occur twice are compared in pairs.
        seen_hashes = defaultdict[ColumnSet, set[int]](set)
        repeated = defaultdict[ColumnSet, set[int]](set)
        for sketch in sketches.values():
            for columns, hashes in sketch.samples.items():
                repeated[columns] |= seen_hashes[columns].intersection(hashes)
                seen_hashes[columns].update(hashes)
        self._shared_hashes = defaultdict[FileKey, dict[ColumnSet, frozenset[int]]](dict)
        for key, sketch in sketches.items():
            for columns, hashes in sketch.samples.items():
                if repeated[columns] and (shared := repeated[columns].intersection(hashes)):
                    self._shared_hashes[key][columns] = frozenset(shared)

    def list_overlapping_files(self) -> list[FileKey]:
        return list(self._shared_hashes)

    def find_overlaps(self, key: FileKey) -> list[Overlap]:
        if key not in self._shared_hashes:
            return []
        overlaps, own_hashes = [], self._shared_hashes[key]
        for other, other_hashes in self._shared_hashes.items():
            columns = self._sketches[key].find_common_columns(self._sketches[other])
            if other == key or columns not in own_hashes or columns not in other_hashes:
                continue
            if hashes := own_hashes[columns] & other_hashes[columns]:
                overlaps.append(Overlap(other, columns, hashes))
        return overlaps

    def estimate_repeated_share(self, key: FileKey, overlaps: Collection[Overlap]) -> float:
        """Return the share of the file's distinct rows that occur in any of `overlaps`."""
        shares = [0.0]
        for columns in {overlap.columns for overlap in overlaps}:
            comparable = [overlap for overlap in overlaps if overlap.columns == columns]
            # A much larger file's sample covers few hashes, so each limit is tried separately.
            limits = [
                self._sketches[overlap.other].get_hash_limit(columns) for overlap in comparable
            ]
            sample, repeated = self._sketches[key].samples[columns], set[int]()
            for index in sorted(range(len(limits)), key=limits.__getitem__, reverse=True):
                repeated |= comparable[index].hashes
                hashes = sample[: bisect_right(sample, limits[index])]
                if len(hashes) >= min(len(sample), MIN_COMPARABLE_HASHES):
                    shares.append(len(repeated.intersection(hashes)) / len(hashes))
        return max(shares)

    def is_mostly_repeated(self, key: FileKey, overlap: Overlap) -> bool:
        """Return whether the shared rows are half or more of either of the two files."""
        reverse = Overlap(key, overlap.columns, overlap.hashes)
        own_share = self.estimate_repeated_share(key, [overlap])
        other_share = self.estimate_repeated_share(overlap.other, [reverse])
        return max(own_share, other_share) >= MIN_REPEATED_SHARE
