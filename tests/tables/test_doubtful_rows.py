"""Rows that no sum proves to be totals hold the file if its structure suggests that they are."""

import pytest

from tests.support.factories.files import build_columns, get_read_error, read_file

PRICES = {"Pans": "100.50", "Lids": "25.25", "Pots": "70.10", "Jugs": "15.35", "Cups": "44.10"}
ITEMS = "item,amount\nMugs,81.75\n" + "".join(f"{name},{price}\n" for name, price in PRICES.items())
REGIONS = "region,item,amount\n" + "".join(
    f"{region},{name},{price}\n" for name, price in PRICES.items() for region in ("North", "South")
)
INCOME = "account,amount\nSales,900.50\nServices,210.25\nTotal Income,1110.75\n"
COSTS = "Goods,100.10\nFreight,20.20\nTotal Costs,120.30\n"
EXPENSES = "Rent,300.10\nWages,420.40\nTotal Expenses,720.50\n"


@pytest.mark.parametrize(
    ("table", "last_row"),
    [
        (ITEMS, "Yhteensä,1290.40"),
        (ITEMS + "\n", "Yhteensä,90.40"),
        (ITEMS + "-----,---\n", "Yhteensä,90.40"),
        (REGIONS, "Yhteensä,,90.40"),
        (INCOME + EXPENSES, "Net Income,300.25"),
        (INCOME + EXPENSES, "Tulos,390.25"),
        ("account,amount\nRevenue,1000\nGoods,400\nRent,250\n", "Net Income,350"),
    ],
)
def test_doubtful_last_row_holds_file(table, last_row):
    error = get_read_error(f"{table}{last_row}\n")
    assert (error.code, error.row) == ("totals_row", table.count("\n") + 1)


@pytest.mark.parametrize(
    "content",
    [
        ITEMS + "Other,1290.40\n",
        REGIONS + "North,,90.40\n",
        "item,amount\na,1\nb,2\nc,4\nd,9\ne,20\nf,31\ng,900\n",
        "metric,value\nRevenue,1000\nStaff,41\nStores,7\nNet Income,350\n",
        "name,amount\nTotal Energies,99.12\nShell,12.34\nTotal Produce,5.10\nEni,7.77\n",
    ],
)
def test_plain_data_with_similar_last_row_loads(content):
    assert read_file(content).row_counts == {"header": 1, "data": content.count("\n") - 1}


def test_proposed_rules_load_only_the_accounts_of_an_income_statement():
    content = f"{INCOME}{COSTS}Gross Profit,990.45\n{EXPENSES}Net Income,269.95\n"
    rules = [{"column": "account", "regex": f"^{name}$"} for name in ("Gross Profit", "Net Income")]
    assert str(rules).replace("'", '"') in get_read_error(content).message
    accounts = [account for account, _ in read_file(content, skip_rows=rules).rows]
    assert accounts == ["Sales", "Services", "Goods", "Freight", "Rent", "Wages"]


STATEMENT = "date,payee,reference,amount\n" + "".join(
    f"2026-03-0{day},{name},,{price}\n" for day, (name, price) in enumerate(PRICES.items(), 1)
)


def test_summary_below_a_statement_holds_file():
    error = get_read_error(STATEMENT + "Credit,=,21.53,\nDebit,=,73.41,\nEnding Balance,=,43.11,\n")
    assert (error.code, error.row) == ("totals_row", 7)


def test_complete_record_that_mentions_a_balance_loads():
    assert read_file(STATEMENT + "2026-03-06,Balance transfer,,12.00\n").total == 6


@pytest.mark.parametrize("columns", [(), build_columns(time="text", power="text")])
def test_bracketed_units_belong_to_the_header(columns):
    content = "time,power\n[HH:mm],[Wh]\n" + "15:30,n/a\n" * 8 + "15:35,2.5\n"
    assert read_file(content, columns).row_counts == {"header": 2, "data": 9}


def test_unlabelled_total_of_a_long_table_with_a_sparse_column_is_skipped():
    amounts = [(1000 + index * 37 % 911, 13 * index if index < 40 else 0) for index in range(2500)]
    rows = "".join(f"Fund {a % 7},{a},{b or '-'}\n" for a, b in amounts)
    first_sum, second_sum = map(sum, zip(*amounts, strict=True))
    preview = read_file(f"fund,budget,change\n{rows},{first_sum},{second_sum}\n")
    assert preview.row_counts == {"header": 1, "data": 2500, "aggregate": 1}
