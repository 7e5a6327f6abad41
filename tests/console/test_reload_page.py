"""Reloading from the console and through the API."""

import html
import json
import re

from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services, run_once
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.repair.reloads import wait_for_job
from tests.support.factories.mail import build_mail
from tests.support.harnesses.console import open_console
from tests.support.harnesses.deployment import build_feed_spec


async def test_reload_page_confirms_dry_run_and_api_reports_refusal(deployment, ctx, parser):
    deployment.account.deliver(
        *(build_mail({"o.csv": f"sku,price\n{row}\n"}) for row in ("A,1", "B,many"))
    )
    text_columns = [{"name": "sku"}, {"name": "price"}]
    await apply_file(
        ctx, deployment.write_definitions({"orders": build_feed_spec(columns=text_columns)})
    )
    await run_once(ctx, PIPELINE_SERVICES)
    await apply_file(ctx, deployment.write_definitions({"orders": build_feed_spec()}))

    async with open_console(ctx) as console, run_missing_services(ctx, *PIPELINE_SERVICES):
        editor = await console.create_session_client("editor")

        async def submit_form(form):
            """Return the finished job's page, and the values of its button."""
            path = (await editor.post("/reloads", data=form)).headers["HX-Redirect"]
            await wait_for_job(ctx, path.rpartition("/")[2])
            page = (await editor.get(path)).raise_for_status().text
            values = re.search(r"hx-post=\"/reloads\"[^>]*hx-vals='([^']*)'", page)
            return page, values and json.loads(html.unescape(values[1]))

        refused = await editor.post("/api/v1/reloads", json={"feed": "orders"})
        assert refused.is_client_error
        assert "would lose data" in refused.text
        page, form = await submit_form({"feed": "orders", "since": "2020-01-01"})
        assert "would now be held" in page
        page, form = await submit_form(form)
        assert "change column price to decimal" in page
        assert deployment.warehouse.fetch_rows("orders", "price") == [("1",), ("many",)]
        page, form = await submit_form(form)
        assert ("The table was reloaded" in page, form) == (True, None)
        assert deployment.warehouse.fetch_rows("orders", "price") == [(1,)]

        body = {"feed": "orders", "dry_run": True}
        job = (await editor.post("/api/v1/reloads", json=body)).json()
        assert job["result"]["status_counts"] == {"loaded": 1, "held": 1}
        assert (await editor.get(f"/api/v1/reloads/{job['id']}")).json() == job
