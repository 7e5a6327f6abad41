from io import BytesIO

import pytest
import xlsxwriter
import xlwt

from tests.support.factories.files import build_columns, get_read_error, read_file


def build_xlsx(cells, merged_rows=None):
    """`cells` are pairs of a value and a format code, for column v below the header."""
    with xlsxwriter.Workbook(file := BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["n", *"abcdef"[: len(cells)]])
        sheet.write(0, 1, "v")
        if merged_rows:
            sheet.merge_range(merged_rows[0], 1, merged_rows[1], 1, None)
        for row_index, (value, code) in enumerate(cells, 1):
            sheet.write(row_index, 1, value, book.add_format({"num_format": code}))
    return file.getvalue()


def build_xls(cells, merged_rows=None):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Größen €", cell_overwrite_ok=True)
    for row_index, label in enumerate(["n", *"abcdef"[: len(cells)]]):
        sheet.write(row_index, 0, label)
    sheet.write(0, 1, "v")
    if merged_rows:
        sheet.merge(*merged_rows, 1, 1)
    for row_index, (value, code) in enumerate(cells, 1):
        value = xlwt.Formula(value[1:]) if str(value).startswith("=") else value
        sheet.write(row_index, 1, value, xlwt.easyxf(num_format_str=code))
    book.save(file := BytesIO())
    return file.getvalue()


pytestmark = pytest.mark.parametrize("build", [build_xlsx, build_xls])


def read_values(content, column_type):
    return [value for _, value in read_file(content, build_columns(n="text", v=column_type)).rows]


@pytest.mark.parametrize(
    ("value", "code", "text", "number"),
    [
        (1.1 * 1.1, "General", "1.21", "1.21"),
        (1067, "00000", "01067", "1067"),
        (0.125, "0.00%", "12.50%", "0.125"),
        (0.12345, "0%", "12.345%", "0.12345"),
        (12, '0"%"', "12", "12"),
        (3.40043431112223e17, "0", "340043431112223000", "340043431112223000"),
        (1234567890123456, "0", "1234567890123456", "1234567890123456"),
        (1.234, "[$€-407] #,##0.00", "1.234", "1.234"),
    ],
)
def test_text_column_gets_display_and_decimal_column_gets_value(build, value, code, text, number):
    content = build([(value, code)])
    assert (read_values(content, "text"), read_values(content, "decimal")) == ([text], [number])


def test_hyphenated_padding_is_displayed(build):
    assert read_values(build([(10671234, "00000\\-0000")]), "text") == ["01067-1234"]


def test_mixed_currency_formats_are_refused(build):
    content = build([(5, '"$"#,##0.00'), (6, "#,##0.00 [$€-407]")])
    assert get_read_error(content, build_columns(v="decimal")).code == "mixed_formats"
    assert read_values(content, "text") == ["5 $", "6 €"]


def test_vertical_merge_applies_to_each_row(build):
    content = build([("West", "General"), (None, "General"), (None, "General")], (1, 2))
    assert read_values(content, "text") == ["West", "West", None]


@pytest.mark.parametrize("column_type", ["text", "decimal"])
def test_uncalculated_formula_is_refused(build, column_type):
    content = build([(4, "General"), ("=B2*2", "General")])
    error = get_read_error(content, build_columns(n="text", v=column_type))
    assert error.row == 3 and "no saved result" in error.message
