"""XML with a repeating element. Each one is a row that also has its ancestors' fields."""

from collections.abc import Sequence
from functools import partial

from mailtable_tables.errors import CandidateFix, InvalidFileError, format_count
from mailtable_tables.formats.base import InputFile, ReadContext, Sheet
from mailtable_tables.formats.xml.document import get_local_name, iter_snapshots
from mailtable_tables.formats.xml.headers import (
    derive_column_names,
    match_paths,
    select_table_paths,
)
from mailtable_tables.formats.xml.record_paths import (
    ElementPath,
    infer_record_path,
    sample_paths,
)
from mailtable_tables.formats.xml.record_store import RecordStore
from mailtable_tables.table import Table

_MAX_LISTED_PATHS = 10


def read_sheets(file: InputFile, context: ReadContext) -> list[Sheet]:
    return [Sheet("", partial(_load_table, file, context))]


def _load_table(file: InputFile, context: ReadContext) -> Table | None:
    record_path = _resolve_record_path(file, context)
    store = RecordStore(file, record_path)
    paths = _list_field_paths(store)
    if not store.record_count:
        return _build_empty_table(file, context, store, paths)
    headers_by_path = match_paths(paths, context.columns)
    if headers_by_path:  # An empty element may be a parent in other files, so it is no new column.
        paths = [path for path in paths if path in headers_by_path or store.has_values[path]]
    table_paths = select_table_paths(paths, list(headers_by_path)) if headers_by_path else paths
    if not table_paths:
        return None
    header = [headers_by_path.get(path, path) for path in table_paths]
    # XML Schema numbers have a decimal point.
    table = Table(header, partial(store.iter_chunks, table_paths), is_comma_separated=True)
    if context.is_inferring:
        table.detected_options["records"] = "/".join(record_path)
        names = derive_column_names(table_paths, record_path[-1])
        table.column_keys = {path: {"name": name} for path, name in zip(header, names, strict=True)}
    unread_elements = [path.rpartition("/")[0] for path in paths if path not in table_paths]
    repeated_paths = [path for path in store.repeated_paths if path in table_paths]
    for template, listed_paths in (
        ("Skipped unread fields in these XML elements: {}.", unread_elements),
        ("Skipped these large elements outside `records`: {}.", sorted(store.skipped_paths)),
        ("Where these XML fields repeat, the cell is a JSON array: {}.", repeated_paths),
    ):
        if listed_paths:
            table.add_note(template.format(_format_paths(listed_paths)))
    for path, count in store.childless_counts.items():
        table.add_note(f"Skipped {format_count(count, 'element')} at {path} without a record.")
    return table


def _resolve_record_path(file: InputFile, context: ReadContext) -> ElementPath:
    """Return the path from the root. `records` may omit the first steps if that is unambiguous."""
    if not context.options.records:
        if context.is_inferring:
            return infer_record_path(sample_paths(file))
        # Detection would give a file with one record other columns than a file with several.
        raise _build_records_error(file, "The feed has format=xml, but does not set `records`.")
    names = tuple(context.options.records.split("/"))
    root = next(each.document[0] for each in iter_snapshots(file) if len(each.document))
    if get_local_name(root.tag) == names[0]:
        return names
    matches = [path for path in sample_paths(file) if path[-len(names) :] == names]
    if len(matches) != 1:
        problem = "matches elements at several paths" if matches else "matches no XML element"
        raise _build_records_error(file, f"records={context.options.records} {problem}.")
    return matches[0]


def _list_field_paths(store: RecordStore) -> list[str]:
    """Return the record's fields, and then its ancestors'."""
    skipped_prefixes = tuple(f"{path}/" for path in store.skipped_paths)
    # An element that is empty where it has no children must not become a column of its own.
    parents = {path[:i] for path in store.has_values for i, char in enumerate(path) if char == "/"}
    paths = [
        path
        for path, has_values in store.has_values.items()
        if (has_values or path not in parents) and not f"{path}/".startswith(skipped_prefixes)
    ]
    return sorted(paths, key=lambda path: path.startswith("/"))


def _build_empty_table(
    file: InputFile, context: ReadContext, store: RecordStore, paths: Sequence[str]
) -> Table:
    """Return a table without rows, unless the records seem to be at another path."""
    headers = list(dict.fromkeys(column.header for column in context.columns))
    record_columns = [column for column in context.columns if not column.header.startswith("/")]
    has_columns_elsewhere = len(match_paths(paths, record_columns)) * 2 > len(record_columns)
    if not headers or store.repeated_paths or store.skipped_paths or has_columns_elsewhere:
        message = f"records={context.options.records} matches no XML element."
        raise _build_records_error(file, message)
    return Table(headers, lambda: iter(()))


def _build_records_error(file: InputFile, problem: str) -> InvalidFileError:
    path = "/".join(infer_record_path(sample_paths(file)))
    message = f"{problem} Set `records` to the path of the repeating element, probably {path}."
    return InvalidFileError("no_records", message, candidates=(CandidateFix({"records": path}),))


def _format_paths(paths: Sequence[str]) -> str:
    unique_paths = list(dict.fromkeys(paths))
    listing = ", ".join(unique_paths[:_MAX_LISTED_PATHS])
    omitted_count = len(unique_paths) - _MAX_LISTED_PATHS
    return f"{listing} and {omitted_count:,} more" if omitted_count > 0 else listing
