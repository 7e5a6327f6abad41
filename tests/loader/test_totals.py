"""A file's totals are a checksum, and its row counts are stored with the delivery."""

from mailtable_core.operations.deliveries import get_delivery
from mailtable_core.operations.repair.delivery_actions import release_delivery
from tests.support.harnesses.console import open_console
from tests.support.harnesses.loader import build_csv, get_outcome_codes


async def test_row_counts_are_stored_and_shown(loader_harness):
    await loader_harness.apply_feed(on_bad_rows="skip", max_bad_share="50%")
    file = "Prices\nsku,price\na,10.50\nb,5.25\nc,many\nTotal,15.75\n"
    delivery = await loader_harness.load_message(file)

    async with open_console(loader_harness.ctx) as console:
        client = await console.create_session_client("admin")
        detail = (await client.get(f"/api/v1/deliveries/{delivery.id}")).json()
        page = (await client.get(f"/deliveries/{delivery.id}")).text

    counts = {"title": 1, "header": 1, "data": 2, "aggregate": 1, "rejected": 1}
    assert (detail["row_counts"], detail["reconciled"]) == (counts, True)
    assert "1 aggregate" in page
    assert "Reconciled" in page


async def test_released_mismatch_loads_only_data_rows(loader_harness):
    await loader_harness.apply_feed()
    delivery = await loader_harness.load_message(build_csv("a,10.50", "b,5.25", "Total,99.00"))
    assert delivery.reason_code == "totals_mismatch"

    await release_delivery(loader_harness.ctx, delivery.id)

    assert loader_harness.fetch_skus() == ["a", "b"]
    assert not (await get_delivery(loader_harness.ctx, delivery.id)).reconciled


async def test_file_without_usual_totals_is_held_once(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,10.50", "b,5.25", "Total,15.75"))

    truncated = await loader_harness.load_message(build_csv("c,1.10", "d,7.20"))
    assert truncated.reason_code == "missing_usual_totals"

    await release_delivery(loader_harness.ctx, truncated.id)
    later = await loader_harness.load_message(build_csv("e,1.10", "f,7.20"))
    assert get_outcome_codes([later]) == ["loaded"]
