"""Turning a crosstab's columns into rows."""

import re
from collections.abc import Iterator, Mapping

import polars as pl

from mailtable_contracts.transform_options import Unpivot
from mailtable_tables.errors import InvalidFileError, quote_value
from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX
from mailtable_tables.frames.parts import BlockPart
from mailtable_tables.transforms.fill_down import Cells, build_text_frame

_ISO_DATE = r"^\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?$"
# Without a label such as Total, this many rows must add up before a column counts as a total.
_MIN_SUMMED_ROWS = 3
_TOTAL_SAMPLE_ROWS = 10
_TOTAL_HEADER = re.compile(r"(?i)\b(?:totals?|sum|summe|gesamt|ytd)\b")


def unpivot_columns(
    columns: Mapping[str, Cells], cells_by_header: Mapping[str, Cells], options: Unpivot
) -> list[BlockPart]:
    """Repeat each row of `columns` for each header, and add the name and value columns."""
    values = Cells.concat(list(cells_by_header.values()))
    header_count = len(cells_by_header)
    row_count = len(values.text) // header_count
    output_indexes = pl.int_range(len(values.text), dtype=pl.UInt32, eager=True)
    row_indexes = output_indexes // header_count
    header_indexes = output_indexes - row_indexes * header_count
    headers = pl.Series(values=list(cells_by_header))
    # A workbook's date in a header is ISO 8601 text by now, so `date_format` must not apply.
    is_date = headers.str.contains(_ISO_DATE)
    names = Cells(headers, is_date if is_date.any() else None)
    row_ids = {name: columns[name] for name in (TABLE_INDEX, ROW_NUMBER)}
    value_columns = {name: cells.gather(row_indexes) for name, cells in row_ids.items()}
    if options.value_column in columns:
        value_indexes = header_indexes * row_count + row_indexes
        value_columns[options.value_column] = values.gather(value_indexes)
    parts = [BlockPart(build_text_frame(value_columns))]
    if options.name_column in columns:
        # Each table has its own copy of the names, because each must prove its own date format.
        table_indexes = columns[TABLE_INDEX].text
        first_indexes = table_indexes.ne_missing(table_indexes.shift()).arg_true()
        name_count = len(first_indexes) * header_count
        source_indexes = first_indexes.gather(output_indexes.head(name_count) // header_count)
        name_columns = {name: cells.gather(source_indexes) for name, cells in row_ids.items()}
        name_columns[options.name_column] = names.gather(header_indexes.head(name_count))
        name_indexes = header_indexes
        if len(first_indexes) > 1:
            offsets = table_indexes.rle_id() * header_count
            name_indexes = offsets.gather(row_indexes) + header_indexes
        parts.append(BlockPart(build_text_frame(name_columns), name_indexes))
    generated_names = (options.name_column, options.value_column)
    identifiers = {name: cells for name, cells in columns.items() if name not in generated_names}
    return [*parts, BlockPart(build_text_frame(identifiers), row_indexes)]


def find_total_columns(
    cells_by_header: Mapping[str, Cells], table_indexes: pl.Series
) -> Iterator[tuple[int, InvalidFileError]]:
    """Yield a table index and an error for each table with a column that sums up the others.

    Unpivoting such a column would double every sum.
    """
    if len(cells_by_header) < 2:
        return
    is_sampled = table_indexes.shift(_TOTAL_SAMPLE_ROWS).ne_missing(table_indexes)
    row_indexes = is_sampled.arg_true()
    text = pl.concat([cells.text.gather(row_indexes) for cells in cells_by_header.values()])
    digits = text.rechunk().str.replace_all("[^0-9.,-]", "")
    # With a decimal point, and with a decimal comma.
    readings = [digits.str.replace_many({",": ""})]
    if not digits.equals(readings[0]):
        readings.append(digits.str.replace_many({".": "", ",": "."}))
    row_count = len(row_indexes)
    for reading in readings:
        values = reading.cast(pl.Float64, strict=False).fill_null(0)
        numbers = pl.DataFrame(
            {str(i): values.slice(i * row_count, row_count) for i in range(len(cells_by_header))}
        )
        yield from _find_sums(numbers, list(cells_by_header), table_indexes.gather(row_indexes))


def is_total_header(header: str) -> bool:
    return _TOTAL_HEADER.search(header) is not None


def _find_sums(
    numbers: pl.DataFrame, headers: list[str], table_indexes: pl.Series
) -> Iterator[tuple[int, InvalidFileError]]:
    row_sum = pl.sum_horizontal(numbers.columns)
    has_several_terms = pl.sum_horizontal(pl.col(numbers.columns) != 0) > 2
    for index, header in enumerate(headers):
        is_labeled = is_total_header(header)
        if not (is_labeled or (index in (0, len(headers) - 1) and len(headers) > 2)):
            continue
        total = pl.col(str(index))
        # Allow for a total of rounded values.
        adds_up = (row_sum - 2 * total).abs() <= total.abs() * 0.001
        is_proven = (
            (total != 0).any() if is_labeled else has_several_terms.sum() >= _MIN_SUMMED_ROWS
        )
        by_table = numbers.group_by(table_indexes).agg(is_total=adds_up.all() & is_proven)
        message = (
            f"Column {quote_value(header)} is the sum of the other unpivoted columns, so loading "
            "it would double every sum. Add it to ignore_columns, or set keep_totals in unpivot."
        )
        for table_index in by_table.filter("is_total").to_series():
            yield table_index, InvalidFileError("total_column", message)
