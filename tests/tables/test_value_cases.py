"""Invented supplier files in `values/`, each with its right result."""

import json
from pathlib import Path

import pytest

from mailtable_contracts.read_options import Column
from tests.support.factories.files import build_columns, get_read_error, read_file

CASE_DIRECTORY = Path(__file__).parent / "values"
EXPECTED = json.loads((CASE_DIRECTORY / "expected.json").read_bytes())
OPTIONS_BY_FLAG = {"--null-words": {"null_words": "\\N"}, "--text": {"as_text": True}, None: {}}


def read_case(name, columns=(), **options):
    return read_file((CASE_DIRECTORY / name).read_bytes(), columns, name=name, **options)


def get_case_error(name, columns=(), **options):
    return get_read_error((CASE_DIRECTORY / name).read_bytes(), columns, name=name, **options)


def read_column(name, source, column_type, *, options=None, **keys):
    column = Column(name="value", source=source, type=column_type, **keys)
    return [value for (value,) in read_case(name, [column], **options or {}).rows]


@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.endswith(".eml")])
def test_file_gives_expected_rows(name):
    case = EXPECTED[name]
    options = OPTIONS_BY_FLAG[case.get("options", [None])[0]]
    if case["rows"] == "refuse":
        assert "formula with no saved result" in get_case_error(name, **options).message
    else:
        assert list(map(list, read_case(name, **options).rows)) == case["rows"]


def test_late_backslash_escape_is_detected():
    rows = read_case("backslash-late.csv").rows
    assert (len(rows), rows[-1]) == (260, (260, "Storm", 'Also called "The Gale", restored'))


def test_stray_quotes_that_merge_rows_are_refused_with_both_readings():
    message = get_case_error("amz_orders2.txt").message
    assert "`quoting: none`, the file loads 4 rows" in message
    assert "`quoting: double`, the file loads 3 rows" in message
    assert read_case("amz_orders2.txt", quoting="none").rows[2][1:3] == ('Spatula 10"', "SPA-10")


@pytest.mark.parametrize("zone", [None, "%Z", "PST"])
def test_file_timezone_resolves_abbreviations(zone):
    values = read_column(
        "amz_tx_summer.csv",
        "date/time",
        "timestamp",
        date_format=zone and f"%b %d, %Y %I:%M:%S %p {zone}",
        options={"file_timezone": "America/Los_Angeles", "header_row": 5},
    )
    assert [value[:19] for value in values] == [
        "2027-03-01T08:05:33",
        "2027-03-02T23:15:00",
        "2027-03-15T15:00:01",
    ]


def test_credit_is_positive_and_debit_negative():
    assert read_column("bank_drcr.csv", "Amount", "decimal") == [None, "12345.00", "-250.00"]


def test_unix_time_is_timestamp():
    values = read_column("epoch.csv", "created", "timestamp")
    assert values == ["2027-01-07T00:00:00+00:00", "2027-01-07T23:59:59+00:00"]


def test_nine_digit_fraction_of_zeros_matches_date_format():
    date_format = "%d-%b-%y %I.%M.%S.%f %p"
    values = read_column("oracle.csv", "CREATION_DATE", "datetime", date_format=date_format)
    assert values == ["2027-01-05T10:11:12", "2027-01-16T15:11:12"]


def test_percentages_load_as_fractions():
    values = read_column("dv360.csv", "Click Rate (CTR)", "decimal", percent=True)
    assert values == ["0.0012", "0.0006", "0.0000"]


def test_mixed_currencies_are_refused():
    header = read_case("currency-formats.xlsx").columns[1].header
    for name, source in (("currency-formats.xlsx", header), ("sfdc.csv", "Amount")):
        columns = [Column(name="amount", source=source, type="decimal")]
        assert get_case_error(name, columns).code == "mixed_formats"
    values = read_column("sfdc.csv", "Amount", "decimal", extract="^[A-Z]{3} (.+)")
    assert values == ["12000.00", "4500.00", "800.00"]


def test_inferred_integer_column_refuses_leading_zeros():
    message = get_case_error("zip_next.csv", read_case("zip_sample.csv").columns).message
    assert "'02134' has leading zeros" in message
    assert "`type: text` on column zip and `type: text` on column plant" in message
    assert read_case("zip_next.csv", build_columns(zip="integer")).rows == [(2134,)]
