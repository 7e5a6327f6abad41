from datetime import UTC, date, datetime

import pytest

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.conversion.converter import convert_tables
from mailtable_tables.formats import base
from mailtable_tables.frames import blocks
from mailtable_tables.reader import read_tables
from tests.support.factories.files import build_columns, build_workbook, get_read_error, read_file


def build_csv(*cells, delimiter=";"):
    return f"n{delimiter}v\n" + "".join(f'x{delimiter}"{cell}"\n' for cell in cells)


def parse_values(kind, *cells, **options):
    return [row[0] for row in read_file(build_csv(*cells), build_columns(v=kind), **options).rows]


@pytest.mark.parametrize(
    ("kind", "cell", "value"),
    [
        ("integer", " +12 ", 12),
        ("integer", "12.0", 12),
        ("integer", "1,234,567", 1234567),
        ("integer", "1.2E+03", 1200),
        ("integer", "-9223372036854775808", -(2**63)),
        ("decimal", "12345678901234567890.123456789012345", "12345678901234567890.123456789012345"),
        ("decimal", "($1,234.50)", "-1234.50"),
        ("decimal", "1 234,567 €", "1234.567"),
        ("decimal", "1'234.50-", "-1234.50"),
        ("decimal", "12,34,567.80", "1234567.80"),
        ("decimal", "−.5", "-0.5"),
        ("decimal", "0,125", "0.125"),
        ("decimal", "007.250", "7.250"),
        ("decimal", "1.5e-12", "0.0000000000015"),
        ("decimal", " ", None),
        ("float", "1,5E300", 1.5e300),
        ("boolean", "Yes", True),
        ("boolean", "0", False),
        ("date", "20260403", "2026-04-03"),
        ("date", "Friday, April 3rd, 2026", "2026-04-03"),
        ("date", "03-APR-2026", "2026-04-03"),
        ("date", "04/04/2026", "2026-04-04"),
        ("date", "2026-04-03T00:00:00.000", "2026-04-03"),
        ("date", "0001-01-01", "0001-01-01"),
        ("time", "12:05 AM", "00:05:00"),
        ("time", "23:59:59.25", "23:59:59.250000"),
        ("timestamp", "2026-04-03", "2026-04-03T00:00:00"),
        ("timestamp", "4/25/2026 1:30 PM", "2026-04-25T13:30:00"),
        ("timestamp", "2026-04-03T01:00:00.123456000+05:30", "2026-04-02T19:30:00.123456+00:00"),
        ("timestamp", "Fri, 03 Apr 2026 10:00:00 -0030", "2026-04-03T10:30:00+00:00"),
        ("timestamp", "9999-12-31 23:59:59", "9999-12-31T23:59:59"),
        ("text", " NA ", " NA "),
    ],
)
def test_values_are_parsed_exactly(kind, cell, value):
    assert parse_values(kind, cell) == [value]


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("integer", ["1.5", "9223372036854775808", "1.23457E+15", "1_0", "12 34", "NA", "#N/A"]),
        ("decimal", ["1,23,4", "1.2.3", "12%", "--1", "(-1)", "1e9999", "NaN", "1$2", "1-2", "-"]),
        ("float", ["inf", "1e999", "1e-999"]),
        ("boolean", ["2", "maybe"]),
        ("date", ["2026-02-30", "26-04-03", "3/4/26", "46085", "2026-04-03 10:00", "0000-01-01"]),
        ("time", ["24:00", "10:00:60", "13:00 PM", "10:00+01:00", "10:00:00.1234567"]),
        ("timestamp", ["2026-04-03 10:00:60", "2026-04-03 24:00:00", "2026-04-03 10:00 EST"]),
        ("timestamp", ["2026-04-03 10:00:00.1234567", "9999-12-31T23:00:00-05:00"]),
    ],
)
def test_lossy_or_ambiguous_values_are_rejected(kind, cells):
    for cell in cells:
        error = get_read_error(build_csv(cell), build_columns(v=kind))
        assert (error.row, error.column) == (2, "v") and cell in error.message


@pytest.mark.parametrize(
    ("kind", "ambiguous_cell", "unambiguous_cell", "value", "setting"),
    [
        ("decimal", "1,234", "0,5", "1.234", {"decimal_mark": ","}),
        ("decimal", "1,234", "0.5", "1234", {"decimal_mark": "."}),
        ("integer", "1.234", "1.000.000", 1234, {"decimal_mark": ","}),
        ("date", "03/04/2026", "25/04/2026", "2026-04-03", {"date_order": "day_first"}),
        ("date", "03/04/2026", "04/25/2026", "2026-03-04", {"date_format": "%m/%d/%Y"}),
    ],
)
def test_ambiguity_is_resolved_by_column_or_feed(
    kind, ambiguous_cell, unambiguous_cell, value, setting
):
    assert (
        get_read_error(build_csv(ambiguous_cell), build_columns(v=kind)).code == "ambiguous_value"
    )
    assert read_file(build_csv(ambiguous_cell)).rows == [("x", ambiguous_cell)]
    assert (
        parse_values(kind, ambiguous_cell, unambiguous_cell)[0]
        == parse_values(kind, ambiguous_cell, **setting)[0]
        == value
    )
    inferred = read_file(build_csv(ambiguous_cell, unambiguous_cell)).columns
    assert read_file(build_csv(ambiguous_cell), inferred).rows == [("x", value)]


def test_comma_delimiter_implies_decimal_point():
    feed = build_columns(n="decimal", v="decimal")
    assert read_file("n,v\n1,1.234\n", feed).rows == [("1", "1.234")]
    assert get_read_error("n,v\n1,1.234\n", build_columns(v="integer")).code == "bad_value"
    assert read_file('n,v\n"1,5",1.234\n', feed).rows == [("1.5", "1234")]
    assert get_read_error('n,v\n1,"1,234"\n', feed).code == "ambiguous_value"


def test_inconsistent_column_format_fails_file():
    assert (
        get_read_error(build_csv("25/04/2026", "04/25/2026"), build_columns(v="date")).code
        == "mixed_formats"
    )
    assert (
        get_read_error(build_csv("$1.50", "€1.50"), build_columns(v="decimal")).code
        == "mixed_formats"
    )
    swapped = build_csv("04/03/2026", "04/25/2026")
    assert (
        get_read_error(swapped, build_columns(v="date"), date_order="day_first").code
        == "changed_format"
    )
    assert (
        get_read_error(swapped, build_columns(v="date"), date_format="%d/%m/%Y").code
        == "changed_format"
    )


def test_typed_workbook_cells_ignore_feed_formats():
    rows = [
        ["n", "d"],
        [1.234, date(2026, 4, 3)],
        ["1.234", "04.03.26"],
        [1e-12, None],
        [41800000.01, None],
    ]
    result = read_file(
        build_workbook(s=rows),
        build_columns(n="decimal", d="date"),
        decimal_mark=",",
        date_format="%d.%m.%y",
    )
    assert result.rows == [
        ("1.234", "2026-04-03"),
        ("1234", "2026-03-04"),
        ("0.000000000001", None),
        ("41800000.01", None),
    ]


def test_local_times_convert_to_utc_except_in_dst_transitions():
    zone = {"file_timezone": "Europe/Berlin"}
    assert parse_values("timestamp", "2026-07-01 12:00:00", **zone) == ["2026-07-01T10:00:00+00:00"]
    assert parse_values("timestamp", "2026-10-25 02:30Z", **zone) == ["2026-10-25T02:30:00+00:00"]
    for cell in ("2026-03-29 02:30:00", "2026-10-25 02:30:00"):
        assert (
            "Europe/Berlin"
            in get_read_error(build_csv(cell), build_columns(v="timestamp"), **zone).message
        )


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "", "-20"], "integer"),
        (["1,234,567", "12"], "integer"),
        (["1", "2.50"], "decimal"),
        (["$5", "$6"], "decimal"),
        (["1.5e-30", "2"], "float"),
        (["TRUE", "false"], "boolean"),
        (["3 Apr 2026"], "date"),
        (["2026-04-03", "2026-04-03 10:00"], "datetime"),
        (["4:14:00"], "time"),
        *(
            (["1", "2", odd], "text")
            for odd in ("007", "NA", "1234567890123456789", "+4915112345678", "12E3")
        ),
        (["192.168.100.200"], "text"),
        (["NO", "NO"], "text"),
        (["03/04/26"], "text"),
        ([str(n) for n in range(5000)] + ["x"], "text"),
    ],
)
def test_inference_uses_all_rows_and_is_lossless(cells, kind):
    assert read_file(build_csv(*cells)).columns[1].type == kind


def test_null_words_and_trim_text_options():
    assert read_file(build_csv("1", "n/a"), null_words="n/a").rows == [("x", 1), ("x", None)]
    assert parse_values("text", " a ", trim_text=True) == ["a"]


def convert_files(files, feed):
    tables = [read_tables(f.encode(), "f.csv", ReadOptions(), feed)[0] for f in files]
    results = [[] for _ in files]
    for batch in convert_tables(tables, feed, ReadOptions()):
        for index, *row in [*batch.rows.rows(), *batch.rejected.rows()]:
            results[index].append(row)
        for index, error in batch.table_errors.items():
            results[index] = [error.code]
    return [sorted(result, key=str) for result in results]


def test_batching_and_buffer_size_do_not_change_results(monkeypatch):
    feed = build_columns(n="text", v="decimal")
    files = [
        build_csv("1,234", "0,5"),
        build_csv("1,234", "0.5", "bad"),
        build_csv("1,234"),
        'Title\nv,n\n1.234,a\n\n2,5" b\nshort\n3,c\n',
        build_csv(*["1.234"] * 700, "0,5"),
        build_csv("0.5", *["1"] * 700, "0,5"),
        "n;v\n" + '"two\r\nlines";1\r\n' * 300 + "Total;300\r\n",
        "n;v\n",
    ]
    alone = [convert_files([each], feed)[0] for each in files]
    assert alone[0][0] == [2, "x", "1.234"] and alone[2] == ["ambiguous_value"]
    assert [2, "x", "1234"] in alone[4] and alone[5] == ["mixed_formats"] and len(alone[6]) == 300
    assert convert_files(files, feed) == alone
    monkeypatch.setattr(blocks, "CELLS_PER_BLOCK", 300)
    monkeypatch.setattr(base, "READ_BUFFER_BYTES", 501)
    assert convert_files(files, feed) == alone


def test_proof_of_decimal_point_applies_only_to_its_own_table():
    proven, ambiguous = build_csv("0.5", *["1.234"] * 20), build_csv(*["1.234"] * 20)
    feed = build_columns(v="decimal")
    assert [3, "1.234"] in convert_files([proven, proven], feed)[1]
    assert convert_files([proven, ambiguous, proven], feed)[1] == ["ambiguous_value"]
    comma_feed = [Column(name="v", type="decimal", decimal_mark=",")]
    assert convert_files([proven], comma_feed) == [["changed_format"]]


def test_date_that_first_occurs_late_is_parsed():
    values = parse_values("date", *["2026-03-01"] * 4100, "", "2026-03-02")
    assert values[-3:] == ["2026-03-01", None, "2026-03-02"]


def test_each_table_resolves_date_order_independently():
    cells = ["20260403", "25-04-2026", "03-04-2026", "soon", ""]
    results = convert_files([build_csv(cell) for cell in cells], build_columns(v="date"))
    assert results[:2] == [[[2, date(2026, 4, 3)]], [[2, date(2026, 4, 25)]]]
    assert results[2] == ["ambiguous_value"] and "soon" in results[3][0]
    assert results[4] == [[2, None]]
    assert "date_order" in get_read_error(build_csv("03-04-2026"), build_columns(v="date")).message
    column = Column(name="v", type="timestamp", date_format="%Y%m%d_%H%M")
    expected = datetime(2026, 4, 3, 9, 30, tzinfo=UTC)
    assert convert_files([build_csv("20260403_0930")], [column]) == [[[2, expected]]]


def test_serial_date_error_names_cause():
    assert (
        "serial number"
        in get_read_error("day,n\n46106,1\n", build_columns(day="date", n="integer")).message
    )
