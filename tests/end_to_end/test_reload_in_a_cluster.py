"""Reload and undo by command, against running services with state in Postgres."""

import pytest

from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.wait import wait_until


@pytest.mark.parametrize("deployment", ["kafka"], indirect=True)
def test_reload_and_undo_reach_running_loader(deployment, warehouse):
    deployment.account.deliver(
        *(build_mail({"o.csv": f"sku,price\nA,{price}\n"}) for price in (1, 2))
    )
    deployment.apply({"orders": build_feed_spec(columns=[{"name": "sku"}, {"name": "price"}])})
    deployment.start()
    wait_until(lambda: len(warehouse.fetch_rows("orders")) == 2, 90)
    wait_until(lambda: len(deployment.read_events("delivery-loaded")) == 2)
    deployment.apply({"orders": build_feed_spec(mode="upsert", key="sku")})

    deployment.run("reload", "--feed", "orders", "--yes")
    assert warehouse.fetch_rows("orders", "sku, price") == [("A", 2)]
    deployment.run("undo", deployment.run_json("deliveries")[0]["id"])

    assert warehouse.fetch_rows("orders", "sku, price") == [("A", 1)]
    wait_until(lambda: deployment.read_events("delivery-withdrawn"))
    assert len({event["id"] for event in deployment.read_events("delivery-loaded")}) == 4
