"""Aggregates, checksums, row rules and row counts."""

import pytest

from benchmarks.report_generator import generate_file
from benchmarks.row_roles import evaluate_file
from mailtable_tables import limits
from mailtable_tables.frames import blocks
from mailtable_tables.layout import parsing
from tests.support.factories.files import build_columns, get_read_error, read_file

HEADER = "item,units,amount\n"
DATA = "Pans,12,100.50\nLids,5,25.25\nPots,9,70.10\nJugs,3,15.35\n"
TOTAL = "Total,29,211.20\n"
COLUMNS = build_columns(item="text", units="integer", amount="decimal")


def test_generated_files_are_not_misread():
    files = [generate_file(seed) for seed in (*range(100), 2161, 3288, 3416, 740029, 740280)]
    outcomes = {(file.kind, evaluate_file(file)[0]) for file in files}
    assert outcomes == {("plain", "right"), ("report", "right"), ("damaged", "held")}


@pytest.mark.parametrize("label", ["Yhteensä", "Σύνολο", "", "***"])
def test_total_is_found_below_or_above_with_any_label(label):
    total = TOTAL.replace("Total", label)
    for text in (HEADER + DATA + total, HEADER + total + DATA):
        result = read_file(text)
        assert (result.total, result.row_counts["aggregate"], result.reconciled) == (4, 1, True)


@pytest.mark.parametrize(
    "rows",
    [
        "Ann,1\nBo,2\nCy,3\n",
        "Ann,100\nBo,200\nCy,300\n",
        "Ann,120.50\nBo,30.25\nCy,150.75\nDi,18.10\n",
        "Ann,57.31\nBo,57.31\n",
        "Ann,12.34\nColgate Total,5.10\nTotal Energies,99.12\n",
    ],
)
def test_coincidence_loads(rows):
    result = read_file("name,amount\n" + rows)
    assert result.row_counts == {"header": 1, "data": rows.count("\n")}


def test_row_below_a_bad_value_is_not_taken_for_a_total():
    content = "id,item,units\n80,Pans,2\n81,Lids,3\n82,Pots,a dozen\n83,Jugs,5\n"
    assert read_file(content).row_counts == {"header": 1, "data": 4}


def test_equal_keys_of_two_rows_are_not_taken_for_a_total():
    content = "day,sku,serial,quantity\n3,S0,1,many\n3,S1,6,88558\n"
    assert read_file(content).row_counts == {"header": 1, "data": 2}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"footer": "Total"},
        {"footer_rows": 1},
        {"skip_rows": [{"column": "item", "regex": "^Total"}]},
        {"header_row": 1, "first_row": 2},
    ],
)
@pytest.mark.parametrize(
    "data", [DATA.partition("\n")[2], DATA.replace("25.25", "26.25")], ids=["lost", "edited"]
)
def test_no_option_disables_checksum(data, options):
    assert read_file(HEADER + DATA + TOTAL, COLUMNS, **options).reconciled
    assert get_read_error(HEADER + data + TOTAL, COLUMNS, **options).code == "totals_mismatch"


def test_mismatch_shows_both_values_and_keys_that_load_file():
    text = HEADER + DATA + "Total,29,300.00\n"
    message = get_read_error(text).message
    assert "has 300.00 in column amount where they give 211.2" in message
    assert "non_additive_columns" in message
    assert read_file(text, non_additive_columns=["amount"]).total == 4
    assert read_file(text, keep_rows=[{"column": "item", "regex": "^Total$"}]).total == 5
    unchecked = read_file(text, check_totals=False)
    assert (unchecked.total, unchecked.reconciled) == (4, False)


def test_rounding_and_non_additive_columns_reconcile():
    text = (
        "ad,clicks,cost,cpc,ctr,reach\n"
        "Brand,120,49.20,0.41,9.7%,900\nShoes,45,49.50,1.10,4.5%,700\nHats,130,50.70,0.39,6.1%,800\n"
        "Total,295,149.41,0.51,6.8%,1500\n"
    )
    assert read_file(text).reconciled


@pytest.mark.parametrize(
    ("text", "data_count"),
    [
        (HEADER + DATA + TOTAL + "Keskiarvo,7.25,52.80\n", 4),
        (HEADER + DATA + "Average,7.25,52.80\nMax,12,100.50\n", 4),
        (
            "ccy,item,n\nEUR,a,10.5\nUSD,b,20.2\nEUR,c,5.1\nUSD,d,1.1\nEUR,Total,15.6\nUSD,Total,21.3\n",
            4,
        ),
        (
            "memo,amount,balance\na,10.50,110.50\nb,-5.25,105.25\nc,20,125.25\nTotal,25.25,125.25\n",
            3,
        ),
    ],
    ids=["average", "statistics", "by currency", "running balance"],
)
def test_other_summaries_are_not_data(text, data_count):
    assert read_file(text).total == data_count


def test_wrong_subtotal_is_held_although_grand_total_is_right():
    rows = (
        "North,Pans,100.50\nNorth,Lids,25.25\nNorth,,125.75\nSouth,Pans,70.10\nSouth,Lids,15.35\n"
    )
    rows += "South,,85.45\nWest,Pans,11.11\nWest,Lids,22.25\nWest,,43.36\n,,244.56\n"
    assert get_read_error("region,item,amount\n" + rows).row == 10


def test_wrong_total_in_date_column_is_mismatch():
    text = "day,memo,amount\n2027-01-01,a,10.50\n2027-01-02,b,5.25\nTransactions Total,,0.00\n"
    assert get_read_error(text).code == "totals_mismatch"


def test_shorter_footer_does_not_drop_data_row():
    assert read_file(HEADER + DATA + "Thank you\n", footer_rows=1).total == 4
    assert get_read_error(HEADER + DATA, footer_rows=1).row == 5


@pytest.mark.parametrize("data", [DATA, ""])
def test_missing_footer_is_held(data):
    assert read_file(HEADER + data + "EOF\n", footer="EOF").total == data.count("\n")
    assert get_read_error(HEADER + data, footer="EOF").code == "missing_footer"


def test_skip_rules_are_counted_by_number():
    rules = [{"column": "units", "empty": True}, {"regex": "^Lids,"}]
    result = read_file(HEADER + "Cups,,1.00\n" + DATA, COLUMNS, skip_rows=rules)
    counts = {"header": 1, "data": 3, "skipped by rule 1": 1, "skipped by rule 2": 1}
    assert result.row_counts == counts
    assert [(role.row, role.role) for role in result.row_roles][1:4] == [
        (2, "skipped by rule 1"),
        (3, "data"),
        (4, "skipped by rule 2"),
    ]


@pytest.mark.parametrize("total", [TOTAL, "Total,24,185.95\n"])
def test_total_may_include_or_omit_skipped_rows(total):
    result = read_file(HEADER + DATA + total, skip_rows=[{"column": "item", "regex": "Lids"}])
    assert (result.total, result.reconciled) == (3, True)


def test_skip_rule_applies_to_json_records():
    text = '[{"item": "Pans"}, {"item": "Total"}]'
    result = read_file(text, name="a.json", skip_rows=[{"column": "item", "regex": "^Total"}])
    assert result.row_counts == {"data": 1, "skipped by rule 1": 1}


def test_rule_with_unknown_column_is_error():
    error = get_read_error(HEADER + DATA, skip_rows=[{"column": "product", "empty": True}])
    assert "skip_rows names the column 'product'" in error.message


@pytest.mark.parametrize(
    ("trailer", "is_right"),
    [("Z,x,0004,211.20", True), ("Z,x,0005,211.20", False), ("Z,x,0004,211.21", False)],
)
def test_control_totals_are_exact(trailer, is_right):
    control = {"row": {"regex": "^Z,"}, "row_count": 3, "sum": {"amount": 4}}
    text = f"{HEADER}{DATA}{trailer}\n"
    if is_right:
        assert read_file(text, COLUMNS, control_totals=control).reconciled
    else:
        assert get_read_error(text, COLUMNS, control_totals=control).code == "totals_mismatch"


def build_long_report(label, group_length):
    lines, total = ["region,item,amount"], 0
    for group in range(20_000 // group_length):
        amounts = [(group * 7919 + n * 104_729) % 99_991 + 100 for n in range(group_length)]
        lines += [f"R{group},P-{n},{amount / 100:.2f}" for n, amount in enumerate(amounts)]
        lines.append(f"R{group},{label},{sum(amounts) / 100:.2f}")
        total += sum(amounts)
    return "\n".join([*lines, f",,{total / 100:.2f}\n"])


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (blocks, parsing):
        monkeypatch.setattr(module, "CELLS_PER_BLOCK", 20_000)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(("label", "group_length"), [("", 5000), ("Total", 500), ("Yhteensä", 100)])
def test_report_of_several_blocks_reconciles(label, group_length):
    text = build_long_report(label, group_length)
    columns = build_columns(region="text", item="text", amount="decimal")
    result = read_file(text, columns)
    assert result.row_counts == {
        "header": 1,
        "data": 20_000,
        "aggregate": 20_000 // group_length + 1,
    }
    assert result.reconciled


@pytest.mark.usefixtures("small_blocks")
def test_too_many_irregular_rows_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXAMINED_CELLS", 10_000)
    assert get_read_error(build_long_report("Total", 10), as_text=True).code == "too_large"
