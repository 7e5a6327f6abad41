"""A table that is settled from its first and last rows gets the roles of a full examination."""

import random

import pytest

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames import blocks
from mailtable_tables.layout import examination, grid, table_ends
from tests.support.factories.files import build_workbook, get_read_error, read_file

RANDOM = random.Random(1)
RECORDS = [(f"Item {n}", RANDOM.randint(1, 40), RANDOM.randint(100, 9999)) for n in range(60)]


def format_sum(label, records):
    units, cents = (sum(record[index] for record in records) for index in (1, 2))
    return f"{label},{units},{cents / 100:.2f}\n"


def format_rows(records):
    return "".join(format_sum(record[0], [record]) for record in records)


def read_outcome(body):
    try:
        result = read_file("item,units,amount\n" + body)
    except InvalidFileError as error:
        return error.code
    return result.row_counts, result.reconciled


DATA, TOTAL = format_rows(RECORDS), format_sum("Total", RECORDS)
WITH_SUBTOTAL = format_rows(RECORDS[:30]) + format_sum("", RECORDS[:30]) + format_rows(RECORDS[30:])


@pytest.mark.parametrize(
    ("body", "is_settled"),
    [
        pytest.param(DATA + TOTAL, True, id="total"),
        pytest.param(DATA + TOTAL + "\nSource: ERP\n", True, id="total and note"),
        pytest.param(DATA + "\n*** END ***\n", True, id="note"),
        pytest.param(DATA + format_sum("Yhteensä", RECORDS), False, id="unknown label"),
        pytest.param(format_rows(RECORDS[1:]) + TOTAL, False, id="missing row"),
        pytest.param(WITH_SUBTOTAL + TOTAL, False, id="subtotal"),
        pytest.param(WITH_SUBTOTAL + "\n*** END ***\n", False, id="subtotal and note"),
        pytest.param(
            WITH_SUBTOTAL + format_sum("Total", RECORDS + RECORDS[:30]),
            False,
            id="total that includes a subtotal",
        ),
    ],
)
def test_result_equals_that_of_full_examination(monkeypatch, body, is_settled):
    analyze_table_ends, assignments = table_ends.analyze_table_ends, {}

    def record_assignments(*arguments):
        assignments.update(result := analyze_table_ends(*arguments))
        return result

    monkeypatch.setattr(table_ends, "analyze_table_ends", record_assignments)
    outcome = read_outcome(body)
    assert bool(assignments) == is_settled

    monkeypatch.setattr(table_ends, "analyze_table_ends", lambda *arguments: {})
    assert outcome == read_outcome(body)


@pytest.mark.parametrize("missing_count", [0, 1])
def test_total_of_several_blocks_covers_all_of_them(monkeypatch, missing_count):
    monkeypatch.setattr(blocks, "CELLS_PER_BLOCK", 300)
    monkeypatch.setattr(grid, "_CELLS_PER_CHUNK", 300)
    records = [(f"A{n}", 10 + n % 7, 300 + n * 37 % 200) for n in range(390)]
    total = ["Total", *(sum(record[index] for record in records) for index in (1, 2))]
    content = build_workbook(Sales=[["item", "units", "cents"], *records[missing_count:], total])
    if missing_count:
        assert get_read_error(content, name="sales.xlsx").code == "totals_mismatch"
    else:
        monkeypatch.delattr(examination, "analyze_table")
        preview = read_file(content, name="sales.xlsx")
        assert (preview.total, preview.reconciled) == (390, True)


def test_one_wrong_sum_beside_a_right_one_holds_file():
    assert read_outcome(DATA + TOTAL.replace(",", ",1", 1)) == "totals_mismatch"
