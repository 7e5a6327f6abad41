"""A fix is tried on the file first, and changes only what it says. Against Dovecot and Postgres."""

import html
import json
import re
from decimal import Decimal

import pytest

from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services, run_once
from mailtable_core.errors import PermanentError
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.definitions.crud import get_definition, put_definition
from mailtable_core.operations.deliveries import list_deliveries
from mailtable_core.operations.repair.column_fixes import ColumnChoices, build_column_keys
from mailtable_core.operations.repair.feed_fixes import FeedFix, preview_feed_fix
from mailtable_core.operations.repair.suggested_fixes import list_suggested_fixes
from mailtable_tables.report import MAX_REJECTED_ROWS
from tests.support.factories.mail import build_mail
from tests.support.harnesses.console import open_console
from tests.support.harnesses.deployment import build_feed_spec

FILES = {
    "usual": "sku,price\nA,1\n",
    "extra": "sku,price,note\nB,2,once\n",
    "extra-again": "sku,price,note\nC,3,twice\n",
    "short": "sku\nD\n",
    "renamed": "sku,Unit cost\nE,5\n",
    "null-word": "sku,price\nF,N/A\n",
    "units": "sku,price,units\n" + "".join(f"G{n},7,{n}\n" for n in range(20)) + "H,8,many\n",
}


def find_button_values(page, label):
    """Return the form values that the first button with `label` posts."""
    return json.loads(re.search(rf"hx-vals='([^']*)'>(?:<svg.*?</svg>)?{label}<", page)[1])


async def test_fixes_are_checked_first_and_affect_only_what_they_name(deployment, ctx, parser):
    deployment.account.deliver(*(build_mail({f"{name}.csv": FILES[name]}) for name in FILES))
    await apply_file(ctx, deployment.write_definitions({}))
    await put_definition(ctx, "feeds", "orders", build_feed_spec())
    await run_once(ctx, PIPELINE_SERVICES)
    urls = {item.filename[:-4]: f"/deliveries/{item.id}" for item in await list_deliveries(ctx)}

    async with open_console(ctx) as console, run_missing_services(ctx, "loader"):
        editor = await console.create_session_client("editor")

        async def post_form(path, form=None):
            return (await editor.post(path, data=form)).raise_for_status().text

        async def fix_columns(name, **body):
            return await editor.post(f"/api/v1{urls[name]}/fix-columns", json=body)

        async def confirm_fix(dialog):
            await post_form("/feeds/orders/fixes", find_button_values(dialog, "Save and retry"))

        # This file only.
        assert "<dd>note</dd>" in await post_form(urls["extra"] + "/this-file/preview")
        await post_form(urls["extra"] + "/this-file")
        await fix_columns("short", fix="this_file")
        assert "still%20held" in (await editor.post("/deliveries/retry")).headers["set-cookie"]

        # A type that the values do not fit, and the impact of ignoring a column.
        refused = await fix_columns("units", fix="add", types={"units": "integer"})
        assert (refused.status_code, "'many'" in refused.json()["detail"]) == (400, True)
        choices = {"column.unit_cost": "ignore", "column.price": "ignore"}
        dialog = await post_form(urls["renamed"] + "/columns/preview", choices)
        assert "No later file loads price" in dialog
        assert (await get_definition(ctx, "feeds", "orders")).version == 1

        # This header is that column.
        assert '<option value="is:price" selected>' in (await editor.get(urls["renamed"])).text
        choices["column.unit_cost"] = "is:price"
        dialog = await post_form(urls["renamed"] + "/columns/preview", choices)
        await confirm_fix(dialog)
        with pytest.raises(Exception, match="409"):
            await confirm_fix(dialog)

        # The keys that the reason names, and then the offer to skip bad rows.
        page = (await editor.get(urls["null-word"])).text
        assert "With <b>Null words</b>: <code>N/A</code>, the file loads" in page
        await confirm_fix(
            await post_form("/feeds/orders/fixes/preview", find_button_values(page, "Try this fix"))
        )
        await post_form("/feeds/orders/fixes", {"keys": '{"on_bad_rows": "skip"}'})
        refused = await fix_columns("units", fix="add", types={"units": "integer"})
        assert "do not fit these types: units (integer)" in html.unescape(refused.text)

    assert sorted(deployment.warehouse.fetch_rows("orders", "sku, price")) == [
        ("A", Decimal(1)),
        ("B", Decimal(2)),
        ("D", None),
        ("E", Decimal(5)),
        ("F", None),
    ]
    assert len(deployment.warehouse.fetch_rows("orders", "*")[0]) == 3  # With the delivery id.
    spec = (await get_definition(ctx, "feeds", "orders")).spec
    assert (spec["columns"][1]["source"], spec["null_words"]) == (["price", "Unit cost"], ["N/A"])
    assert "ignore_columns" not in spec


async def test_skipping_bad_rows_is_offered_only_if_its_preview_accepts_it(deployment, ctx, parser):
    def build_csv(good_count, bad_row, bad_count=1):
        return "sku,price\n" + "A,1\n" * good_count + bad_row * bad_count

    files = {
        "too-many.csv": build_csv(2 * MAX_REJECTED_ROWS, "B,x\n", MAX_REJECTED_ROWS + 1),
        "half.csv": build_csv(3, "B,x\n", 3),
        "over-half.csv": build_csv(3, "B,x\n", 4),
        "extra-field.csv": build_csv(20, "B,1,2\n") + "C,3\n",
    }
    deployment.account.deliver(*(build_mail({name: text}) for name, text in files.items()))
    feeds = {"orders": build_feed_spec(max_bad_share=0.5)}
    await apply_file(ctx, deployment.write_definitions(feeds))
    await run_once(ctx, PIPELINE_SERVICES)
    keys, offered, accepted = {"on_bad_rows": "skip"}, set(), set()

    async with run_missing_services(ctx, "loader"):
        for delivery in await list_deliveries(ctx):
            if keys in [each.fix.keys for each in await list_suggested_fixes(ctx, delivery.id)]:
                offered.add(delivery.filename)
            if delivery.rejected > MAX_REJECTED_ROWS:
                continue  # The pipeline holds such a file, and its preview takes seconds.
            preview = await preview_feed_fix(ctx, FeedFix("orders", keys, delivery.id), limit=1)
            if preview.refusal is None:
                accepted.add(delivery.filename)

    assert offered == accepted == {"half.csv", "extra-field.csv"}


async def test_undo_that_would_lose_data_needs_a_second_confirmation(deployment, ctx, parser):
    deployment.account.deliver(
        *(build_mail({"prices.csv": f"sku,price\n{rows}"}) for rows in ("A,1\n", "B,2\nC,3\n"))
    )
    await apply_file(ctx, deployment.write_definitions({"orders": build_feed_spec(mode="replace")}))
    await run_once(ctx, ["collector", "router", "loader"])
    stricter_spec = build_feed_spec(mode="replace", min_rows=2)
    await apply_file(ctx, deployment.write_definitions({"orders": stricter_spec}))
    url = f"/deliveries/{(await list_deliveries(ctx))[0].id}/undo"

    async with open_console(ctx) as console, run_missing_services(ctx, "loader"):
        editor = await console.create_session_client("editor")
        dialog = (await editor.post(url)).text
        assert len(deployment.warehouse.fetch_rows("orders", "sku")) == 2
        await editor.post(re.search(r'hx-post="([^"]*)"[^>]*>Allow data loss', dialog)[1])

    assert (await list_deliveries(ctx))[0].status == "withdrawn"


def test_column_choices_skip_known_headers_and_reject_conflicting_renames():
    clicks = {"name": "clicks", "source": ["Clicks", "Clk."]}
    spec = {"columns": [clicks, {"name": "day"}]}
    new_headers = {"clk": "Clk.", "cost": "Cost", "note": "Note"}
    choices = ColumnChoices(types={"cost": "decimal"}, ignored=["note"], optional=["day"])

    assert build_column_keys(spec, new_headers, ["day"], choices) == {
        "columns": [
            clicks,
            {"name": "day", "optional": True},
            {"name": "cost", "source": "Cost", "type": "decimal"},
        ],
        "ignore_columns": ["Note"],
    }
    for renames in ({"cost": "day", "note": "day"}, {"cost": "clicks"}):
        with pytest.raises(PermanentError, match=r"column (day|clicks)"):
            build_column_keys(spec, new_headers, ["day"], ColumnChoices(renames=renames))
