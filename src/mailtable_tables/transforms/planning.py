"""Resolution of a feed's reshaping options against one table."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.column_names import derive_sql_names
from mailtable_tables.header_matching import build_ignored_columns, match_header
from mailtable_tables.table import Table
from mailtable_tables.transforms.reshaping import Reshaping

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_PERIOD_HEADER = re.compile(
    r"\d{4}-\d\d(?:-\d\d)?|(?:\d\d?[./]){1,2}\d{4}"
    rf"|(?:\d\d?[- ])?(?:{_MONTH})(?:[- ](?:\d\d){{1,2}})?",
    re.IGNORECASE,
)


def list_header_columns(columns: Sequence[Column], options: ReadOptions) -> list[Column]:
    """Return the `columns` that are read from below a header of their own."""
    reshaping = Reshaping(group_column=options.group_column, unpivot=options.unpivot)
    generated_names = reshaping.generated_columns
    return [c for c in columns if not c.expression and c.name not in generated_names]


def plan_reshaping(table: Table, spec: PipelineSpec) -> Reshaping:
    options = spec.options
    reshaping = Reshaping()
    if options.group_column or not spec.columns:
        reshaping = _plan_group_labels(table, options.group_column)
    if options.unpivot and (indexes := _find_unpivoted_indexes(table, spec)):
        return replace(reshaping, unpivot=options.unpivot, unpivoted_indexes=indexes)
    return reshaping


def _plan_group_labels(table: Table, group_column: str | None) -> Reshaping:
    from mailtable_tables.layout.roles.headings import find_label_index, has_group_labels

    label_index = find_label_index(table)
    if not group_column and has_group_labels(table, label_index):
        [group_column] = derive_sql_names(["group_name"], derive_sql_names(table.header))
        table.detected_options["group_column"] = group_column
    return Reshaping(group_column=group_column, label_index=label_index if group_column else 0)


def find_period_headers(headers: Sequence[str]) -> list[str]:
    """Return the `headers` that are dates or months, which change from one file to the next."""
    return [header for header in headers if _PERIOD_HEADER.fullmatch(header)]


def _find_unpivoted_indexes(table: Table, spec: PipelineSpec) -> tuple[int, ...]:
    if spec.columns:
        ignored_columns = build_ignored_columns(spec.rules.ignored_headers if spec.rules else ())
        columns = [*list_header_columns(spec.columns, spec.options), *ignored_columns]
        headers = set(match_header(table, columns).new_headers)
    else:
        headers = set(find_period_headers(table.header))
    # A column without a header has no name to load, so it stays a new column.
    return tuple(
        index
        for index, header in enumerate(table.header)
        if header in headers and not re.fullmatch(r"column \d+", header)
    )
