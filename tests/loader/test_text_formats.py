"""XML and fixed-width attachments, through the loader."""

from pathlib import Path

import pytest

REPORTS = Path(__file__).parents[1] / "tables/reports"
AMOUNT = {"name": "price", "type": "decimal"}


@pytest.mark.parametrize(
    ("filename", "keys", "expected"),
    [
        (
            "dmarc.xml.gz",
            {
                "format": "xml",
                "records": "feedback/record",
                "columns": [{"name": "sku", "source": "source_ip"}, AMOUNT | {"source": "count"}],
            },
            [("192.0.2.1", 2), ("192.0.2.2", 5)],
        ),
        (
            "netsuite.xls",
            {
                "on_new_column": "ignore",
                "columns": [{"name": "sku", "source": "Name"}, AMOUNT | {"source": "Amount"}],
            },
            [("Globex", 1200.5), ("Initech", 0.5)],
        ),
        (
            "bank_fixed.txt",
            {
                "format": "fixed_width",
                "skip_rows": {"regex": "^H"},
                "control_totals": {"row": {"regex": "^T"}, "row_count": "2-8"},
                "columns": [
                    {"name": "sku", "position": "34-"},
                    AMOUNT | {"position": "20-32", "implied_decimals": 2},
                ],
            },
            [("FEE", 250), ("PAYROLL", 99000), ("WIRE IN GLOBEX", 12345)],
        ),
    ],
    ids=["xml", "spreadsheet", "fixed width"],
)
async def test_report_loads_once(loader_harness, filename, keys, expected):
    await loader_harness.apply_feed(**keys)
    files = {filename: (REPORTS / filename).read_bytes()}

    deliveries = [await loader_harness.load_message(files) for _ in range(2)]

    assert [delivery.status for delivery in deliveries] == ["loaded", "duplicate"]
    assert sorted((sku, float(price)) for sku, price in loader_harness.fetch_rows()) == expected
