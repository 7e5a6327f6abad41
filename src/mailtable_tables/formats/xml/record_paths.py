"""Detection of the repeating element, from the start of an XML file."""

from collections import Counter
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from mailtable_tables.formats.base import InputFile
from mailtable_tables.formats.xml.document import enforce_depth, get_local_name, iter_snapshots

ElementPath = tuple[str, ...]
_SAMPLE_BYTES = 1024**2
_RECORD_NAMES = ("record", "row", "item", "entry")


@dataclass
class PathStatistics:
    element_count: int = 0
    # The attributes and leaf elements, at any depth, of all elements at the path.
    field_count: int = 0
    is_repeated: bool = False
    has_fields: bool = False


def sample_paths(file: InputFile) -> dict[ElementPath, PathStatistics]:
    """Return the paths in the first _SAMPLE_BYTES, in document order."""
    statistics: dict[ElementPath, PathStatistics] = {}

    def visit_children(parent: Element, parent_path: ElementPath) -> int:
        enforce_depth(len(parent_path))
        name_counts = Counter(get_local_name(child.tag) for child in parent)
        total = 0
        for child in parent:
            path = (*parent_path, get_local_name(child.tag))
            entry = statistics.setdefault(path, PathStatistics())
            field_count = len(child.keys()) + (visit_children(child, path) if len(child) else 1)
            entry.element_count += 1
            entry.field_count += field_count
            entry.is_repeated |= name_counts[path[-1]] > 1
            entry.has_fields |= bool(len(child) or child.keys())
            total += field_count
        return total

    for snapshot in iter_snapshots(file):
        if snapshot.byte_count >= _SAMPLE_BYTES or not snapshot.open_elements:
            visit_children(snapshot.document, ())
            break
    return statistics


def infer_record_path(statistics: dict[ElementPath, PathStatistics]) -> ElementPath:
    """Return the repeated path with the most fields, or the likeliest path of a single record."""

    def rank_path(path: ElementPath) -> tuple[bool, int, int]:
        entry = statistics[path]
        return entry.has_fields, entry.field_count, -len(path)

    candidates = [
        path
        for path, entry in statistics.items()
        if entry.is_repeated or (entry.has_fields and path[-1].lower() in _RECORD_NAMES)
    ]
    if not candidates:
        # Descend through wrappers, which have only one child.
        child_counts = Counter(path[:-1] for path in statistics)
        paths = iter(statistics)
        path = next(paths)
        while child_counts[path] == 1 and statistics[child := next(paths)].has_fields:
            path = child
        return path
    best = max(candidates, key=rank_path)
    # Prefer an order's lines to the order, which they inherit as their ancestor.
    while statistics[best].is_repeated or len(best) == 1:
        nested = [
            path
            for path in candidates
            if path[: len(best)] == best != path
            and statistics[path].is_repeated
            and statistics[path].has_fields
            and statistics[path].field_count * 2 > statistics[best].field_count
        ]
        if not nested:
            break
        best = max(nested, key=rank_path)
    return best
