from datetime import date
from decimal import Decimal

from tests.support.factories.pdfs import build_pdf, build_table

COLUMNS = [{"name": "day", "type": "date"}, "item", {"name": "amount", "type": "decimal"}]
ROWS = [
    ["Day", "Item", "Amount"],
    ["2026-01-05", "Steel pans with lids for the north depot", "10.50"],
    ["2026-01-06", "Lids", "4.25"],
    ["Total", "", "14.75"],
]


async def test_encrypted_pdf_loads_its_data_rows(loader_harness):
    await loader_harness.apply_feed(format="pdf", file_password="invented", columns=COLUMNS)
    table = build_table(ROWS, borders="none", widths=[80, 130, 80])

    await loader_harness.load_message({"statement.pdf": build_pdf(table, password="invented")})

    assert loader_harness.fetch_rows("day, item, amount") == [
        (date(2026, 1, 5), "Steel pans with lids for the north depot", Decimal("10.5")),
        (date(2026, 1, 6), "Lids", Decimal("4.25")),
    ]
