"""From an empty installation to loaded rows in Chromium, against Dovecot and Postgres."""

import re
from decimal import Decimal

from playwright.async_api import expect

from mailtable.runtime.runner import ALL_SERVICES
from tests.support.factories.mail import build_mail
from tests.support.harnesses.browser import assert_accessible, assert_fits_viewport
from tests.support.harnesses.console import PASSWORD
from tests.support.harnesses.replica import run_replica
from tests.support.servers.dovecot import PASSWORD as IMAP_PASSWORD
from tests.support.wait import wait_until_in_thread

ORDERS = "Order ID,Price,Internal note\n1,9.50,a\n2,12.25,b\n"
MARKUP = "<img src=x onerror=alert(1)>"


async def test_feed_setup_and_repair_as_admin_editor_and_viewer(deployment, page, capsys):
    deployment.account.deliver(build_mail({"orders-1.csv": ORDERS}, subject="Daily orders 1"))
    async with run_replica(deployment, *ALL_SERVICES) as replica:
        link = await wait_until_in_thread(
            lambda: re.search(r"first admin at (\S+)", capsys.readouterr().out)
        )
        await wait_until_in_thread(lambda: replica.get_status_code("/sign-in") == 200)
        links = await set_up_as_admin(page, deployment, link[1])
        await choose_password(page, links["editor"])
        await add_inbox(page, deployment)
        await create_feed(page, deployment)
        await fix_subject_pattern(page, deployment)
        held_delivery_url = await add_new_column(page, deployment)
        await choose_password(page, links["viewer"])
        await check_viewer_restrictions(page, held_delivery_url)


async def click_element(page, name, role="button"):
    await page.get_by_role(role, name=name, exact=True).last.click()


async def fill_fields(page, **fields):
    for label, value in fields.items():
        field = page.get_by_label(label.replace("_", " "), exact=True)
        await field.filter(visible=True).last.fill(str(value))


async def expect_text(page, text):
    await expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()


async def refresh_live_region(page):
    await page.get_by_role("heading", level=1).click()  # Focus inside the region pauses it.
    region = await page.query_selector("#live")
    await page.evaluate("htmx.ajax('GET', location.href, { source: '#live', select: '#live' })")
    assert not await region.evaluate("region => region.isConnected")


async def set_up_as_admin(page, deployment, link):
    await page.goto(link, wait_until="load")
    await assert_fits_viewport(page)
    await assert_accessible(page)
    await page.get_by_label("Name").focus()
    await page.keyboard.type("root")
    await page.keyboard.press("Tab")
    await page.keyboard.type(f"{PASSWORD}\n")
    await click_element(page, "Add destination", "link")
    await page.wait_for_url("**/new")
    await fill_fields(page, Name="warehouse", URL="oracle://db")
    await click_element(page, "Save destination")
    await expect_text(page, "the supported destinations are Postgres")
    await fill_fields(page, URL=deployment.warehouse.url)
    await click_element(page, "Save destination")
    await page.wait_for_url("**/destinations")
    await click_element(page, "Test connection")
    await expect_text(page, "Connected to")
    await page.keyboard.press("Escape")
    links = {}
    for role in ("editor", "viewer"):
        await page.goto(link.partition("/setup")[0] + "/users")
        await click_element(page, "Add user")
        await fill_fields(page, Name=role)
        await page.get_by_role("radio", name=role).check()
        await click_element(page, "Add")
        links[role] = await page.locator("#result pre").inner_text()
    return links


async def choose_password(page, link):
    await page.goto(link)
    await assert_fits_viewport(page)
    await assert_accessible(page)
    await fill_fields(page, Password=PASSWORD)
    await page.keyboard.press("Enter")
    await expect(page).to_have_title("Overview · mailtable")


async def add_inbox(page, deployment):
    await click_element(page, "Add inbox", "link")
    await page.wait_for_url("**/new")
    await fill_fields(page, Name="reports", Server="127.0.0.1", Port=deployment.account.server.port)
    await fill_fields(page, Username=deployment.account.username, Password=IMAP_PASSWORD)
    await page.get_by_label("Start with").select_option("Everything in the folder")
    await click_element(page, "Save inbox")
    await expect_text(page, "Healthy")
    assert IMAP_PASSWORD not in await page.content()


async def create_feed(page, deployment):
    await click_element(page, "New feed", "link")
    await page.wait_for_url("**/new?*")
    await fill_fields(page, Name="acme-orders", Sender="elsewhere.example")
    await expect_text(page, "None of the latest 1 message would match")
    await fill_fields(page, Sender="acme.example", Subject="Daily orders")
    await expect_text(page, "1 of the latest 1 message would match")
    await click_element(page, "Continue")
    await expect_text(page, "choose a sample")
    sample = {"name": "mine.csv", "mimeType": "text/csv", "buffer": b"Colour,Size\nred,1\n"}
    await page.get_by_label("Sample file").set_input_files(sample)
    await expect(page.get_by_label("Type of Size")).to_have_value("integer")
    await click_element(page, "Use orders-1.csv as the sample")
    await expect(page.get_by_label("Type of Price")).to_have_value("decimal")
    await page.get_by_label("Load Internal note").uncheck()
    await fill_fields(page, Name_of_Price="amount")
    result_titles = page.locator("#result-sheet th")
    await expect(result_titles).to_have_text(["order_id integer", "amount decimal"])
    await click_element(page, "Add a metadata column")
    await page.keyboard.press("Tab")
    await page.keyboard.type("sent_by")
    await expect(page.locator("#result-sheet")).to_contain_text("reports@acme.example")
    await click_element(page, "Continue")
    await page.get_by_label("Cadence").select_option("At an interval")
    await fill_fields(page, Longest_time_between_files="daily")
    await click_element(page, "Save feed")
    await expect_text(page, "write a duration with a unit")
    await fill_fields(page, Longest_time_between_files="1d")
    await click_element(page, "Save feed")
    await page.wait_for_url("**/feeds/acme-orders?*")
    await click_element(page, "Load it now")
    await expect(page.get_by_role("cell", name="Loaded", exact=True)).to_be_visible()
    assert deployment.warehouse.fetch_rows("acme_orders", "order_id, amount, sent_by") == [
        (1, Decimal("9.50"), "reports@acme.example"),
        (2, Decimal("12.25"), "reports@acme.example"),
    ]


async def fix_subject_pattern(page, deployment):
    await click_element(page, "Edit", "link")
    await page.wait_for_url("**/edit")
    await fill_fields(page, Subject="Weekly orders")
    await click_element(page, "Save feed")
    await expect_text(page, "would stop matching")
    await assert_fits_viewport(page)
    await assert_accessible(page)
    await page.get_by_label("Save anyway").check()
    await click_element(page, "Save feed")
    await page.wait_for_url("**/feeds/acme-orders?*")
    await click_element(page, "Test feed now")
    await expect_text(page, "other feeds may receive mail too")
    await click_element(page, "Test feed now")
    await expect_text(page, "Messages were seen but none matched this feed's filters")
    await expect_text(page, "if Subject also accepted glob “Daily orders *”")
    await assert_fits_viewport(page)
    await assert_accessible(page)
    await click_element(page, "Try this fix")
    await expect_text(page, "contains “Weekly orders”; glob “Daily orders *”")
    await click_element(page, "Save the change")
    await expect(page.locator("#result")).to_be_empty()


async def add_new_column(page, deployment):
    deployment.account.deliver(
        build_mail(
            {"wider.csv": "Order ID,Price,Internal note,Units\n3,1,c,7\n"}, subject="Daily orders 2"
        ),
        build_mail({f"{MARKUP}.csv": ORDERS + "4,twelve,d\n"}, subject=f"Daily orders {MARKUP}"),
    )
    await click_element(page, "Overview", "link")
    held_link = page.get_by_role("link", name=f"{MARKUP}.csv for acme-orders is held")
    held_delivery_url = await held_link.evaluate("link => link.href")
    await expect_text(page, "twelve")
    await click_element(page, "wider.csv for acme-orders is held", "link")
    await page.wait_for_url("**/deliveries/*")
    choice = page.get_by_label("New header Units")
    await choice.select_option("date")
    await click_element(page, "Change the feed")
    await expect_text(page, "With this change, the file would not load")
    await click_element(page, "Close")
    await choice.select_option("integer")
    await refresh_live_region(page)
    await click_element(page, "Change the feed")
    await expect_text(page, "wider.csv would load 1 row")
    await expect_text(page, "recent messages: 1 held file would load")
    await assert_fits_viewport(page)
    await assert_accessible(page)
    await click_element(page, "Save and retry")
    await expect_text(page, "The file is loaded")
    assert (3, 7) in deployment.warehouse.fetch_rows("acme_orders", "order_id, units")
    return held_delivery_url


async def check_viewer_restrictions(page, held_delivery_url):
    await expect_text(page, "Bad value in row 4")
    assert "twelve" not in await page.content()
    await page.goto(held_delivery_url)
    await expect_text(page, "only editors see it")
    assert "twelve" not in await page.content()
    await expect(page.locator("main").get_by_role("button")).to_have_count(0)
    await click_element(page, "View message", "link")
    await expect(page.get_by_role("heading", level=1)).to_have_text(f"Daily orders {MARKUP}")
    await page.wait_for_load_state()
    await expect(page.get_by_text("Download original")).to_have_count(0)
    await click_element(page, "Sign out")
    await expect(page).to_have_title("Sign in · mailtable")
