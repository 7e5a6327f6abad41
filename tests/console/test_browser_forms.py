"""The grid and the forms in Chromium, against Dovecot and Postgres."""

import asyncio
from datetime import date
from decimal import Decimal
from pathlib import Path

from playwright.async_api import expect

from mailtable.runtime.runner import ALL_SERVICES
from mailtable_console.auth.users import create_demo_link
from mailtable_console.mapping.samples import UploadCache
from mailtable_console.pages import mapping
from mailtable_core.operations.definitions.crud import get_definition, list_definitions
from tests.console.test_browser_flow import click_element, expect_text, fill_fields
from tests.support.factories.files import build_workbook
from tests.support.factories.mail import build_mail
from tests.support.harnesses.browser import assert_accessible, assert_fits_viewport
from tests.support.harnesses.replica import run_replica
from tests.support.servers.dovecot import PASSWORD as IMAP_PASSWORD
from tests.support.wait import wait_until_in_thread

LAYOUTS = Path(__file__).parents[1] / "tables" / "layouts"


async def test_reports_are_mapped_and_forms_keep_their_input(deployment, ctx, page, monkeypatch):
    monkeypatch.setattr(mapping, "_MIN_LARGE_TABLE_ROWS", 8)
    prices = (LAYOUTS / "prices.xlsx").read_bytes()
    deployment.account.deliver(build_mail({"prices.xlsx": prices}))
    async with run_replica(deployment, *ALL_SERVICES) as replica:
        await wait_until_in_thread(lambda: replica.get_status_code("/sign-in") == 200)
        url = f"http://{replica.listen}"
        await page.goto(await create_demo_link(replica.ctx))
        await confirm_dry_run(page, url, deployment, ctx)
        await collect_older_mail(page, url)
        await page.goto(f"{url}/feeds/-/new")
        await map_report_by_keyboard(page, monkeypatch)
        await map_crosstab(page)
        await save_despite_interruptions(page, replica)
        await click_element(page, "Load it now")
        await expect(page.get_by_role("cell", name="Loaded", exact=True)).to_be_visible()
        rows = deployment.warehouse.fetch_rows("prices", "sku, period, price, category, valid_from")
        assert len(rows) == 12
        assert ("P-2", date(2027, 2, 1), Decimal("20.5"), "Cookware", date(2027, 1, 1)) in rows
        assert (await get_definition(ctx, "feeds", "prices")).spec["key"] == ["sku", "period"]
        await map_held_delivery(page, url, deployment)
        await add_graph_inbox(page, url, ctx)


def get_cell(page, row_number, letter):
    return page.locator(f'#source-sheet [data-row="{row_number}"] td').nth(ord(letter) - ord("A"))


async def confirm_dry_run(page, url, deployment, ctx):
    account = deployment.account
    document = f"""
        destinations:
          warehouse: {{url: "{deployment.warehouse.url}"}}
        inboxes:
          reports: {{host: 127.0.0.1, port: {account.server.port}, username: "{account.username}",
                    password: "{IMAP_PASSWORD}", start_from: 2999-01-01}}
    """
    await page.goto(f"{url}/maintenance")
    await click_element(page, "Apply a file")
    file = {"name": "all.yaml", "mimeType": "text/yaml", "buffer": document.encode()}
    await page.get_by_label("A YAML file").set_input_files(file)
    await click_element(page, "Apply")
    await expect_text(page, "nothing was changed")
    assert not await list_definitions(ctx, "inboxes")
    await click_element(page, "Apply 2 changes")
    await expect(page.locator("#result h2")).to_have_text("Applied")


async def collect_older_mail(page, url):
    await page.goto(f"{url}/inboxes/reports")
    await expect_text(page, "Healthy")  # The first poll has passed the mail.
    await page.goto(f"{url}/inboxes/reports/edit")
    await page.get_by_label("Start with").select_option("Everything in the folder")
    await click_element(page, "Save inbox")
    await expect_text(page, "The older mail is being collected")


async def map_report_by_keyboard(page, monkeypatch):
    await page.get_by_label("Sample file").set_input_files(LAYOUTS / "ssrs.xlsx")
    await expect_text(page, "Totals reconcile")
    await expect(page.locator("#result-sheet td.metadata")).to_have_text(["2027-01-07"] * 4)
    # The next update must send the file again.
    monkeypatch.setattr(UploadCache, "evict_uploads", lambda cache, now: cache._entries.clear())
    await page.locator("#source-sheet [tabindex]").focus()
    for key in ["ArrowRight"] * 2 + ["ArrowDown"] * 8 + ["Enter"]:
        await page.keyboard.press(key)
    await expect(page.get_by_role("menuitem", name="Treat “Lids” as empty")).to_be_focused()
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("Enter")
    await expect_text(page, "Skip rows where Product is “Lids”")
    await expect_text(page, "2 rows would load")
    await expect(get_cell(page, 8, "C")).to_be_focused()
    await click_element(page, "Remove the rule: Skip rows where Product is “Lids”")
    await expect_text(page, "4 rows would load")


async def map_crosstab(page):
    await fill_fields(page, Name="prices", Sender="acme.example")
    await click_element(page, "Use prices.xlsx as the sample")
    await expect_text(page, "12 rows would load")
    async with page.expect_response("**/feeds/-/sample") as first_update:
        await click_element(page, "Treat “POA” as empty")
    assert "Checking all rows" in await (await first_update.value).text()
    await expect(page.get_by_label("Type of value")).to_have_value("decimal")
    await fill_fields(page, Name_of_value="price")
    await get_cell(page, 6, "F").click()
    await expect(page.locator("#result-sheet tr.selected")).to_have_count(3)
    await expect(page.get_by_role("menuitem", name="Stop unpivoting")).to_be_visible()
    await expect_text(page, "Unpivot into period and price")
    await assert_accessible(page)
    await page.keyboard.press("Escape")
    await assert_fits_viewport(page)


async def save_despite_interruptions(page, replica):
    await click_element(page, "Continue")
    await page.get_by_role("radio", name="Upsert").check()
    for name in ("sku", "period"):
        await page.get_by_role("group", name="Key columns").get_by_label(name).check()
    await page.go_back()
    await expect(page.get_by_label("Name of value")).to_have_value("price")
    await click_element(page, "Continue")
    await fill_fields(page, Schema="absent")
    await page.context.clear_cookies()
    await click_element(page, "Save feed")
    await expect_text(page, "Your sign-in has expired")
    await page.request.get(await create_demo_link(replica.ctx))  # As if in another tab.
    await click_element(page, "Save feed")
    await expect_text(page, "has no schema absent")
    await fill_fields(page, Schema="")
    await click_element(page, "Save feed")
    await page.wait_for_url("**/feeds/prices?*")


async def map_held_delivery(page, url, deployment):
    rows = [
        ["Globex price list"],
        ["Valid from", "2027-04-01"],
        ["Category", "SKU", "Description", "2027-04-01"],
        ["Tools", "T-1", "Whisk", 4],
        [None, "T-2", "Spatula", "tbc"],
    ]
    deployment.account.deliver(build_mail({"april.xlsx": build_workbook(Prices=rows)}))
    await page.goto(url)
    await click_element(page, "april.xlsx for prices is held", "link")
    await click_element(page, "Map this file", "link")
    await expect(get_cell(page, 5, "D")).to_have_text("tbc")
    await assert_fits_viewport(page)
    await assert_accessible(page)
    # The form is submitted while the edit is pending, and must include it.
    await page.route("**/feeds/-/sample", (requests := asyncio.Queue()).put_nowait, times=1)
    await click_element(page, "Treat “tbc” as empty")
    await click_element(page, "Preview the impact")
    await (await requests.get()).continue_()
    await expect_text(page, "2 rows would load")
    await expect(page.locator("#result")).to_contain_text("tbc")
    assert len(deployment.warehouse.fetch_rows("prices", "sku")) == 12
    await page.locator("#result .button.primary").click()
    await page.wait_for_url("**/deliveries/*")
    await expect(page.locator("#heading-state")).to_have_text("Loaded")
    assert len(deployment.warehouse.fetch_rows("prices", "sku")) == 14
    await click_element(page, "Reload")
    await expect(page.locator("main .button.primary")).to_contain_text("Reload")
    await assert_fits_viewport(page)
    await assert_accessible(page)


async def add_graph_inbox(page, url, ctx):
    await page.goto(f"{url}/inboxes/-/new")
    await page.get_by_role("checkbox", name="Enabled").uncheck()  # So that nothing connects.
    await fill_fields(page, Name="graph", Server="imap.lab.example", Password="unused")
    await page.get_by_label("Protocol").select_option("Microsoft Graph")
    fields = {"username": "data@lab.example", "tenant": "lab", "client_id": "app"}
    await fill_fields(page, Username=fields["username"], Tenant="lab", Client_ID="app")
    await fill_fields(page, Client_secret="oauth-secret")
    await click_element(page, "Save inbox")
    await page.wait_for_url("**/inboxes/graph")
    spec = (await get_definition(ctx, "inboxes", "graph")).spec
    assert spec.items() >= (fields | {"type": "graph", "enabled": False}).items()
    assert not spec.keys() & {"host", "password"}
