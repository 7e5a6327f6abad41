import gzip

import pytest

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.conversion.converter import convert_tables
from mailtable_tables.reader import read_tables


@pytest.mark.parametrize("row_count", [2, 200_000])
@pytest.mark.parametrize(
    "encode", [str.encode, lambda text: gzip.compress(text.encode("utf-16"), 1)]
)
@pytest.mark.parametrize("terminator", ["", "\r\n"])
def test_table_reports_final_line_terminator(row_count, encode, terminator):
    data = encode("sku,price" + "\r\nA1,20" * row_count + terminator)
    [table] = read_tables(data, "prices.csv", ReadOptions())
    list(convert_tables([table], [Column(name="sku")], ReadOptions()))
    assert table.has_final_terminator is bool(terminator)


def test_final_terminator_is_none_for_json():
    [table] = read_tables(b'[{"sku": "A1"}]', "prices.json", ReadOptions())
    assert table.has_final_terminator is None
