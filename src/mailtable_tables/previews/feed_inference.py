"""Inference of the layout keys that a feed needs for a sample, which `mailtable infer` prints.

A preview never applies these by itself: they are proposals for a person to review.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_tables import limits
from mailtable_tables.column_names import derive_sql_names
from mailtable_tables.conversion.money_columns import convert_money_to_decimal
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.previews.result import Preview
from mailtable_tables.previews.runner import advise_on_error, preview_content
from mailtable_tables.previews.sample import open_sample, set_options
from mailtable_tables.report import FileReport
from mailtable_tables.source_table import SourceFile
from mailtable_tables.table import Table
from mailtable_tables.transforms.planning import find_period_headers
from mailtable_tables.transforms.unpivot import is_total_header

_SAMPLE_ROW_COUNT = 200
_MIN_PERIOD_HEADERS = 2
# The day of an export says nothing about which data is newer.
_EXPORT_LABEL = re.compile(r"(?i)generat|print|export|creat|download|\brun\b")


def infer_feed(content: bytes, filename: str, spec: PipelineSpec, as_text: bool = False) -> Preview:
    """Return a preview without rows, whose `options` are all the feed keys that it needs."""
    notes = []
    try:
        tables = _open_tables(content, filename, spec)
    except InvalidFileError as error:
        if error.code != "several_sheets":
            raise advise_on_error(error, content, filename, spec, as_text=as_text) from None
        spec = set_options(spec, **error.candidates[0].keys)
        tables = _open_tables(content, filename, spec)
        notes.append("Several sheets have the same columns. Check that `sheet` selects the data.")
    header = tables[0].header
    if not spec.options.unpivot and len(find_period_headers(header)) >= _MIN_PERIOD_HEADERS:
        name_column, value_column = derive_sql_names(["period", "value"], derive_sql_names(header))
        spec = set_options(spec, unpivot={"name_column": name_column, "value_column": value_column})
        notes.append("Headers that are dates change with each file, so `unpivot` makes them rows.")
    sample = preview_content(content, filename, spec, limit=_SAMPLE_ROW_COUNT, as_text=as_text)
    sample = replace(sample, columns=convert_money_to_decimal(sample.columns))
    keys: dict[str, Any] = {}
    if not spec.options.fill_down and _has_sparse_labels(
        sample, is_unpivoted=bool(spec.options.unpivot)
    ):
        keys["fill_down"] = [name := sample.columns[0].name]
        notes.append(f"Column {name} looks like group labels. If it is not, remove `fill_down`.")
    if spec.options.unpivot and (total_headers := list(filter(is_total_header, header))):
        # Repeated on each unpivoted row, a total would be summed several times.
        keys["ignore_columns"] = total_headers
        columns = [column for column in sample.columns if column.header not in total_headers]
        sample = replace(sample, columns=columns)
    if metadata := _infer_metadata(tables, [column.name for column in sample.columns]):
        keys["metadata"] = metadata
    return replace(sample, rows=[], options=sample.options | keys, notes=sample.notes + notes)


def run_inference_job(*args: Any) -> Iterator[Preview]:
    """`infer_feed` as a generator, which a Sandbox requires."""
    yield infer_feed(*args)


def _open_tables(content: bytes, filename: str, spec: PipelineSpec) -> list[Table]:
    file = SourceFile(file_id=filename, report=FileReport())
    _, sources = open_sample(spec, file, content, filename)
    return [source.table for source in sources]


def _has_sparse_labels(sample: Preview, *, is_unpivoted: bool) -> bool:
    """Return whether the first column names each group of rows once, in its first row."""
    if len(sample.columns) < 3 or sample.columns[0].type != "text" or not sample.rows:
        return False
    pairs = [row[:2] for row in sample.rows]
    if is_unpivoted:
        pairs = [pairs[0], *(lower for upper, lower in pairwise(pairs) if lower != upper)]
    labels = [label for label, _ in pairs if label is not None]
    return (
        pairs[0][0] is not None
        and all(key is not None for _, key in pairs)
        and 1 < len(labels) == len(set(labels)) <= len(pairs) / 2
    )


def _infer_metadata(tables: Sequence[Table], column_names: Sequence[str]) -> dict[str, Any]:
    sources: dict[str, Any] = {}
    if len({table.sheet for table in tables}) > 1:
        sources["sheet"] = "sheet"
    if len({table.member for table in tables}) > 1:
        sources["member"] = "member"
    dated_cells = {tuple(_iter_labeled_dates(table)) for table in tables}
    if len(dated_cells) == 1:
        for label, address in dated_cells.pop():
            sources[label] = {"from": "cell", "cell": address, "type": "date"}
    return dict(zip(derive_sql_names(list(sources), column_names), sources.values(), strict=True))


def _iter_labeled_dates(table: Table) -> Iterator[tuple[str, str]]:
    """Yield the label and address of each date in a row such as `Valid from, 2027-01-01`."""
    if table.layout is None or not table.layout.header_cells:
        return
    for row in islice(table.iter_grid_rows(), limits.HEADER_SEARCH_ROWS):
        cells = {index: cell.strip() for index, cell in enumerate(row.cells) if cell.strip()}
        if len(cells) > 2 or tuple(row.cells) == table.layout.header_cells:
            return
        if len(cells) < 2:
            continue
        (_, label), (column_index, value) = cells.items()
        is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", value)
        if is_date and column_index < 26 and not _EXPORT_LABEL.search(label):
            yield label, f"{chr(ord('A') + column_index)}{row.number}"
