"""The runbook's way of backing up and restoring state."""

import sqlite3
from contextlib import closing

from mailtable.runtime.runner import PIPELINE_SERVICES, run_once
from mailtable_core.operations.deliveries import list_deliveries
from tests.support.factories.mail import build_mail


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


async def test_restoring_older_state_does_not_duplicate_rows(deployment, warehouse, tmp_path):
    async def load_mail(sku):
        deployment.account.deliver(build_mail({"orders.csv": f"sku,price\n{sku},1\n"}))
        async with deployment.open_context() as ctx:
            assert await run_once(ctx, PIPELINE_SERVICES) == []
            return [delivery.status for delivery in await list_deliveries(ctx)]

    state, backup = tmp_path / "home/state.db", tmp_path / "backup.db"
    deployment.apply()
    await load_mail("A")
    copy_database(state, backup)
    await load_mail("B")

    copy_database(backup, state)

    assert await load_mail("C") == ["loaded"] * 3
    assert warehouse.fetch_rows("orders", "sku") == [("A",), ("B",), ("C",)]
