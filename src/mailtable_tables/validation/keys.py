"""Detection of duplicate keys within a file."""

from collections.abc import Sequence

import polars as pl

from mailtable_contracts.read_options import Column
from mailtable_tables.errors import InvalidFileError, quote_value
from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX
from mailtable_tables.source_table import SourceTable

_FILE_INDEX = "file index"
_FIRST_ROW = "first row"


def validate_unique_keys(
    sources: Sequence[SourceTable],
    keys: pl.DataFrame,
    columns: Sequence[Column],
    key_names: Sequence[str],
) -> None:
    """Fail each file that repeats a key. `keys` has TABLE_INDEX, ROW_NUMBER and `key_names`."""
    key_columns = [column for column in columns if column.name in key_names]
    index_by_file_id = {source.file.file_id: index for index, source in enumerate(sources)}
    file_indexes = [index_by_file_id[source.file.file_id] for source in sources]
    keys = keys.with_columns(
        pl.Series(_FILE_INDEX, file_indexes).gather(keys[TABLE_INDEX]),
        # 1.5 and 1.50 are the same key.
        *(
            pl.col(column.name).str.replace(r"(\.\d*[1-9])0*$|\.0*$", "$1")
            for column in key_columns
            if column.type == "decimal"
        ),
    )
    names = [column.name for column in key_columns]
    file_key = pl.struct(_FILE_INDEX, *names)
    if keys.select(file_key.hash().n_unique()).item() == keys.height:
        return
    duplicates = (
        keys.with_columns(pl.col(ROW_NUMBER).first().over(_FILE_INDEX, *names).alias(_FIRST_ROW))
        .filter(~file_key.is_first_distinct())
        .unique(_FILE_INDEX, keep="first")
        .select(TABLE_INDEX, ROW_NUMBER, _FIRST_ROW, *names)
    )
    for table_index, row, first_row, *values in duplicates.iter_rows():
        key = ", ".join(map(quote_value, values))
        message = f"Row {row} repeats the key {key} of row {first_row}. Ask for a corrected file."
        sources[table_index].fail_file(InvalidFileError("repeated_key", message, row, key_names[0]))
