"""The mapping between the paths of XML fields and a feed's columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from mailtable_contracts.read_options import Column
from mailtable_tables.column_names import derive_sql_names, normalize_header
from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.formats.xml.fields import TEXT_PATH

_MAX_LISTED_PATHS = 10


def match_paths(paths: Sequence[str], columns: Sequence[Column]) -> dict[str, str]:
    """Return the column header by path. A header is a whole path, or the end of only one."""
    all_headers = {header for column in columns for header in column.headers}
    headers_by_path = {path: path for path in paths if path in all_headers}
    paths_by_suffix = defaultdict(list)
    for path in paths:
        steps = _split_path(path)
        for index in range(0 if path in all_headers else len(steps)):
            paths_by_suffix[steps[index:]].append(path)
    for column in columns:
        if not headers_by_path.keys().isdisjoint(column.headers):
            continue
        for header in column.headers:
            steps = _split_path(header)
            matches = paths_by_suffix.get(steps, [])
            matches = (
                [path for path in matches if _split_path(path) == steps]
                or [path for path in matches if not path.startswith("/")]
                or matches
            )
            if len(matches) > 1:
                raise _build_ambiguous_path_error(column, header, matches)
            if matches:
                headers_by_path.setdefault(matches[0], header)
                break
    return headers_by_path


def select_table_paths(paths: Sequence[str], read_paths: Sequence[str]) -> list[str]:
    """Return `read_paths`, and the fields that are new columns if the feed does not read them.

    Those are the record's own, and those of each element inside it from which the feed reads one.
    """
    parents = {"", *(path.rpartition("/")[0] for path in read_paths if not path.startswith("/"))}
    return [path for path in paths if path in read_paths or path.rpartition("/")[0] in parents]


def derive_column_names(paths: Sequence[str], record_name: str) -> list[str]:
    """Return an SQL name for each path, from its fewest last steps that are unique."""
    step_lists = [tuple(path.replace(TEXT_PATH, record_name).split("/")) for path in paths]
    step_lists = [tuple(step.lstrip("@") for step in steps) for steps in step_lists]
    suffix_counts = Counter(steps[index:] for steps in step_lists for index in range(len(steps)))
    names = []
    for steps in step_lists:
        suffixes = (steps[index:] for index in reversed(range(len(steps))))
        names.append(" ".join(next((s for s in suffixes if suffix_counts[s] == 1), steps)))
    return derive_sql_names(names)


def _split_path(path: str) -> tuple[str, ...]:
    return tuple(normalize_header(step) for step in re.split(r"[/.@]+", path) if step)


def _build_ambiguous_path_error(
    column: Column, header: str, paths: Sequence[str]
) -> InvalidFileError:
    listed_paths = paths[:_MAX_LISTED_PATHS]
    message = (
        f"Column {column.name}: {header!r} matches several XML fields. "
        f"Set its source to one of: {', '.join(listed_paths)}."
    )
    candidates = tuple(CandidateFix({"source": path}, column.name) for path in listed_paths)
    return InvalidFileError("missing_column", message, column=column.name, candidates=candidates)
