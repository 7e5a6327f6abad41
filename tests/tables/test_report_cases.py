"""Invented reports in the layouts of common systems. The expected results are model-labelled."""

from decimal import Decimal
from pathlib import Path

import pytest

from mailtable_contracts.read_options import Column
from tests.support.factories.files import build_columns, get_read_error, read_file

REPORTS = Path(__file__).parent / "reports"
BANK_COLUMNS = build_columns(
    rec="text", account="text", day="date", amount="decimal", drcr="text", memo="text"
)
BANK_OPTIONS = {"header_row": "none", "first_row": 2}
CONTROL_TOTALS = {"row": {"regex": "^TRL"}, "row_count": 2, "sum": {"amount": 3}}


def read_report(name, columns=(), **options):
    return read_file((REPORTS / name).read_bytes(), columns, name=name, **options)


def get_report_error(name, columns=(), **options):
    return get_read_error((REPORTS / name).read_bytes(), columns, name=name, **options)


# The file, its row count, a header with that column's sum, and whether the file reconciles.
SUMS = [
    ("gads.csv", 4, "Cost", "149.40", True),
    ("ar.csv", 4, "Balance", "1000.00", True),
    ("bank_t.csv", 3, "MarketValue", "543250.00", True),
    ("bank_ht2.csv", 3, "MarketValue", "543250.00", True),
    ("dv360.csv", 3, "Impressions", "15250", True),
    ("dv360_shorter_footer.csv", 3, "Impressions", "15250", True),
    ("sap.txt", 3, "Amount in LC", "13095.67", True),
    # Its total covers only the second page.
    ("sap_pages.txt", 6, "Amount in LC", "26191.34", False),
    ("sap_tab.xls", 3, "Amount in LC", "13095.67", True),
    ("vendor.csv", 3, "Ordered Revenue", "31444.01", False),
    ("ssrs.xlsx", 4, "Actual Revenue", "211.50", True),
    ("subtotal_col1.csv", 4, "Revenue", "211.50", True),
    ("subtotal_col2.csv", 4, "Revenue", "211.50", True),
    ("total-after-number.csv", 4, "Amount", "43.00", True),
    ("total-russian.csv", 4, "Долг", "133.00", True),
    ("subtotal-second-column.xlsx", 6, "Rides", "204", False),
]


@pytest.mark.parametrize("has_feed", [False, True], ids=["inferred", "feed"])
@pytest.mark.parametrize(("name", "row_count", "header", "total", "is_reconciled"), SUMS)
def test_report_loads_without_layout_options(
    name, row_count, header, total, is_reconciled, has_feed
):
    result = read_report(name)
    if has_feed:
        result = read_report(name, result.columns)

    index = [column.header for column in result.columns].index(header)
    assert sum(Decimal(row[index]) for row in result.rows) == Decimal(total)
    assert (result.total, result.row_counts["data"]) == (row_count, row_count)
    assert (result.reconciled, result.new, result.missing) == (is_reconciled, [], [])


@pytest.mark.parametrize(
    ("name", "row_counts"),
    [
        ("sfdc.csv", {"header": 1, "data": 3, "note": 5}),
        ("footer-in-na-table.xlsx", {"header": 1, "data": 4, "note": 3}),
        ("header-merged-down.xlsx", {"header": 3, "data": 2}),
        ("sap_pages.txt", {"title": 2, "header": 2, "data": 6, "aggregate": 1, "note": 7}),
        ("ssrs.xlsx", {"title": 2, "header": 2, "data": 4, "aggregate": 3, "note": 1}),
    ],
)
def test_each_row_has_role(name, row_counts):
    assert read_report(name).row_counts == row_counts


@pytest.mark.parametrize(
    ("name", "options", "row_count"),
    [
        ("gads.csv", {"footer": "--"}, 4),
        ("gads.csv", {"skip_rows": [{"column": "day", "regex": "^--$"}]}, 4),
        ("ar.csv", {"footer": "Total"}, 4),
        ("bank_t.csv", {"footer": "T"}, 3),
        ("bank_t.csv", {"footer": "T|"}, 3),
        ("dv360.csv", {"footer": "Report Time:"}, 3),
        ("dv360.csv", {"footer_rows": 8}, 3),
        ("dv360_shorter_footer.csv", {"footer_rows": 8}, 3),
        ("sap.txt", {"header_row": 3, "first_row": 5, "footer": "---"}, 3),
        ("sap_pages.txt", {"header_row": 3, "first_row": 5, "footer": "---"}, 6),
        ("sfdc.csv", {"footer_rows": 5}, 3),
        ("ssrs.xlsx", {"header_row": 5, "first_row": 7}, 4),
        ("ssrs.xlsx", {"header_row": [5, 6]}, 4),
        ("subtotal_col1.csv", {"footer_rows": 1}, 4),
        ("subtotal_col1.csv", {"footer_rows": 0}, 4),
        ("subtotal_col2.csv", {"footer": "Total"}, 4),
    ],
)
def test_layout_option_neither_drops_data_nor_loads_totals(name, options, row_count):
    result = read_report(name, **options)
    assert result.total == row_count
    assert sum(result.row_counts.values()) == sum(read_report(name).row_counts.values())


def test_two_row_header_joins_names():
    headers = [column.header for column in read_report("ssrs.xlsx").columns]
    assert headers[:4] == ["Region", "Product", "Actual Units", "Actual Revenue"]
    columns = [Column(name="product"), Column(name="units", source="Budget Units", type="integer")]
    assert read_report("ssrs.xlsx", columns).rows[0] == ("Pans", 12)


def test_second_table_without_gap_is_held():
    error = get_report_error("second-table-no-gap.csv")
    assert (error.code, error.row) == ("second_table", 3)


@pytest.mark.parametrize(
    ("name", "options", "code"),
    [
        ("bank_truncated.csv", {"footer": "TRL"}, "missing_footer"),
        ("bank_truncated.csv", {"control_totals": CONTROL_TOTALS}, "missing_totals"),
        ("bank_badcount.csv", {"footer": "TRL"}, "totals_mismatch"),
        ("bank_badcount.csv", {"control_totals": CONTROL_TOTALS}, "totals_mismatch"),
    ],
)
def test_missing_or_wrong_trailer_is_held(name, options, code):
    assert get_report_error(name, BANK_COLUMNS, **BANK_OPTIONS, **options).code == code


def test_merged_group_name_applies_to_each_row():
    regions = [row[0] for row in read_report("merged.xlsx").rows]
    assert len(regions) == 5
    assert all(regions)
