"""Totals and notes as real systems print them. The reports are invented and model-labelled."""

import json
import re

import pytest

from tests.support.factories.files import build_workbook, get_read_error, read_file

STORES = (
    "Store,Units,Sales\n"
    "Leeds,31,1200.50\nYork,22,800.25\nHull,9,410.10\nBath,18,977.75\nEly,12,505.05\n"
)
PIVOT = "Label,Sales\nEast,730.75\nApples,310.51\nPears,420.24\nWest,512.43\nFigs,400.1\n"
PIVOT += "Plums,112.33\n"
ROYALTIES = "Day,SKU,Units,Share\n2026-11-01,pro,14,97.86\n2026-11-02,max,2,27.98\n"
ROYALTY_ROW = "2026-11-03,lite,31,21.70\n"
ROYALTY_TRAILER = "Total_Rows,3\nTotal_Amount,147.54\nTotal_Units,47\n"

# The text, and the numbers of its data rows.
LOADED_REPORTS = {
    "unlabelled totals by currency": (
        "Vendor;Amount;Currency\nA1;1.200,50;EUR\nA1;310,25;USD\nA2;99,90;EUR\nA3;45,16;USD\n"
        ";1.300,40;EUR\n;355,41;USD\n",
        [2, 3, 4, 5],
    ),
    "cube": (
        "region,product,sales\nEast,Apples,310.50\nEast,Pears,420.25\nEast,All,730.75\n"
        "West,Apples,400.10\nWest,Pears,112.30\nWest,All,512.40\n"
        "All,Apples,710.60\nAll,Pears,532.55\nAll,All,1243.15\n",
        [2, 3, 5, 6],
    ),
    "compact pivot table": (PIVOT + "Grand Total,1243.18\n", [3, 4, 6, 7]),
    "quarters and half-year": (
        "Period,Sales\nJan,101.10\nFeb,120.25\nMar,99.40\nQ1,320.75\n"
        "Apr,130.10\nMay,140.45\nJun,90.15\nQ2,360.70\nH1,681.45\n",
        [2, 3, 4, 6, 7, 8],
    ),
    "German totals of subsets": (
        STORES + "Gesamt: Filialen,92,3893.65\nGesamt: Konto,99,4100.00\n",
        [2, 3, 4, 5, 6],
    ),
    "ratio of distinct count": (
        "Ad,Reach,Views,Frequency\n,18211,41077,2.255615\nWinter,9120,20110,2.205044\n"
        "Spring,7044,13950,1.980409\nAutumn,3310,7017,2.119940\n",
        [3, 4, 5],
    ),
    "label in extra field": (
        "Channel,Sessions,Rate\n,9921,0.6123,Grand total\n"
        "Search,5120,0.6531\nDirect,3011,0.5512\nEmail,1790,0.5987\n",
        [3, 4, 5],
    ),
    "counts below subtotals": (
        "Stage,Kind,Name,Amount\nWon,,Acme,12000.5\n,,Globex,4100\nSubtotal,Sum,,16100.5\n"
        ",Count,2,\nLost,,Initech,900.25\n,,Hooli,7300\nSubtotal,Sum,,8200.25\n,Count,2,\n"
        "Total,Sum,,24300.75\n,Count,4,\n",
        [2, 3, 6, 7],
    ),
    "trailer of several lines": (ROYALTIES + ROYALTY_ROW + ROYALTY_TRAILER, [2, 3, 4]),
    "notes below rule line": (ROYALTIES + "----------\n共2笔记录\n", [2, 3]),
    "numbered footnote": (ROYALTIES + "1. Acquis de croissance en %.,,,\n", [2, 3]),
    "titles above second column": (",Loans\n,In pesos\n,\nDay,Stock\n2026-11-01,4.5\n", [5]),
    "null key": ("Source,Visits\nweb,512\napp,201\nmail,1390\n,79\n", [2, 3, 4, 5]),
    "remainder of top list": (STORES + "Other,104,4421.90\n", [2, 3, 4, 5, 6, 7]),
    "large last row": (STORES + "London,950,40421.90\n", [2, 3, 4, 5, 6, 7]),
    "large first row": (STORES.replace("\n", "\nLondon,104,4421.90\n", 1), [2, 3, 4, 5, 6, 7]),
}
HELD_REPORTS = {
    "wrong total with unknown label": (STORES + "Company,104,4421.90\n", [2, 3, 4, 5, 6]),
    "total wrong in one column": (STORES + "Company,92,3993.65\n", [2, 3, 4, 5, 6]),
    "wrong total on top": (STORES.replace("\n", "\nAll,104,4421.90\n", 1), [3, 4, 5, 6, 7]),
    "month below days": (
        "Day,Cost\n2026-11-01,12.50\n2026-11-02,8.25\n2026-11-03,4.10\nNovember,31.20\n",
        [2, 3, 4],
    ),
    "figures after total": (
        STORES + "Total,92,3893.65\nPrior year,88,3511.20\nChange,4,382.45\n",
        [2, 3, 4, 5, 6],
    ),
    "closing balance": (
        "Date,Text,Debit,Credit\n2026-11-14,Rent,450.00,\n2026-11-15,Salary,,2100.55\n"
        "2026-11-20,Food,88.12,\n2026-11-30,Closing balance,538.12,2100.55\n",
        [2, 3, 4],
    ),
    "invoice": (
        "Concepto;Cantidad;Importe\nTornillos;10;12,50\nTuercas;40;13,20\nArandelas;100;11,00\n"
        "Base imponible;;36,70\nIVA 21%;;7,71\nA pagar;;44,41\n",
        [2, 3, 4],
    ),
    "durations": ("Agent,Talk time\nAnn,01:10:05\nBo,02:20:10\nTotal,03:30:15\n", [2, 3]),
}


def list_data_row_numbers(text, **options):
    return [role.row for role in read_file(text, **options).row_roles if role.role == "data"]


@pytest.mark.parametrize("name", LOADED_REPORTS)
def test_report_loads_only_data_rows(name):
    text, row_numbers = LOADED_REPORTS[name]
    assert list_data_row_numbers(text) == row_numbers


@pytest.mark.parametrize("name", HELD_REPORTS)
def test_ambiguous_total_is_held_and_proposed_rules_load_data_rows(name):
    text, row_numbers = HELD_REPORTS[name]
    error = get_read_error(text)
    rules = json.loads(re.search(r"With `skip_rows: ([^`]+)`,", error.message)[1])
    assert error.code == "totals_row"
    assert list_data_row_numbers(text, skip_rows=rules) == row_numbers


def test_total_that_is_half_of_sum_is_held():
    assert "half of their sum" in get_read_error(PIVOT + "Yhteensä,1243.18\n").message


def test_undetected_subtotals_do_not_get_advice_that_loads_them():
    text = "Label,Sales\nEast,30\nApples,10\nWest,70\nPears,20\nFigs,70\nTotal,100\n"
    message = get_read_error(text).message
    assert "exactly twice the total" in message
    assert "check_totals" not in message


def test_count_in_trailer_does_not_excuse_wrong_sum():
    assert get_read_error(ROYALTIES + ROYALTY_TRAILER).code == "totals_mismatch"


def test_header_record_gets_advice():
    text = "H|20261130|ACME\nD|A1|2026-11-14|450.10\nD|A2|2026-11-15|120.55\n"
    text += "D|A3|2026-11-16|31.07\nT|3|601.72\n"
    assert "`header_row: none` and `first_row: 2`, the file loads 3" in get_read_error(text).message


def test_short_and_wrong_total_gets_advice():
    message = get_read_error(STORES + "Total,104\n").message
    assert "`check_totals: false`, the file loads 5 rows" in message


def build_store_workbook(last_amount):
    header = ["sku", "sales"]
    return build_workbook(
        Leeds=[header, ["A", 100.25], ["B", 60.1]],
        York=[header, ["A", 90.05], ["B", 40.1]],
        Overview=[header, ["A", 190.3], ["B", last_amount]],
    )


@pytest.mark.parametrize("sheet", ["all", {"exclude": ["Summary"]}])
def test_summary_sheet_is_held_under_any_name(sheet):
    message = get_read_error(build_store_workbook(100.2), name="a.xlsx", sheet=sheet).message
    assert '"Overview"]}`, the file loads 4 rows' in message


def test_sheet_that_is_no_summary_loads():
    assert read_file(build_store_workbook(55.5), name="a.xlsx", sheet="all").total == 6
