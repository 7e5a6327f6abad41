"""Every page in Chromium: accessibility, small screens, refreshing, and changing a role."""

import re

from playwright.async_api import expect

from mailtable_console.auth.api_tokens import create_token, list_tokens
from mailtable_console.auth.users import add_user
from mailtable_core.operations.definitions.crud import patch_definition
from tests.support.factories.state import get_seeded_ids
from tests.support.harnesses.browser import PHONE_VIEWPORT, assert_accessible, assert_fits_viewport
from tests.support.harnesses.sample_console import HELD_FEED, NEAR_MISS_ID, serve_sample_console

LONG_NAME = "initech-" + "x" * 50
PATHS = f"""
    / /feeds /feeds/-/new /feeds/{HELD_FEED} /feeds/{LONG_NAME}/logs /feeds/{HELD_FEED}/due-times
    /feeds/{HELD_FEED}/definition /scorecards /deliveries /deliveries/{get_seeded_ids(HELD_FEED)[1]}
    /messages /messages/{NEAR_MISS_ID} /reminders /reminders/notifications /inboxes /inboxes/reports
    /inboxes/-/new /destinations /destinations/-/new /maintenance /users /tokens /audit-log /account
    /sign-in /feeds/unknown /feeds/{HELD_FEED}/edit /inboxes/reports/edit
    /destinations/warehouse/edit
""".split()


async def test_pages_are_accessible_fit_a_phone_and_stay_current(page, tmp_path):
    async with serve_sample_console(tmp_path, 2, [LONG_NAME]) as (ctx, link):
        await add_user(ctx, "ops@lab.example", "admin")
        await create_token(ctx, "nightly-export", "editor", created_by="ops@lab.example")
        await page.clock.install()
        await page.goto(link)
        for index, path in enumerate(PATHS):
            await page.emulate_media(color_scheme="dark" if index % 3 == 2 else "light")
            await page.goto(ctx.settings.console_url + path)
            await assert_fits_viewport(page)
            await assert_accessible(page)
        await check_refresh(page, ctx)
        await check_phone_navigation(page)
        await check_role_change(page, ctx)


async def check_refresh(page, ctx):
    await page.goto(f"{ctx.settings.console_url}/feeds/{HELD_FEED}")
    badge, paused = page.locator("#heading-state"), page.get_by_text("Updates are paused")
    await patch_definition(ctx, "feeds", HELD_FEED, {"active": False})
    await page.get_by_text("Last delivery").select_text()
    await page.clock.run_for(5000)
    await expect(paused).to_be_visible()
    await expect(badge).to_have_text("Warning")

    await page.evaluate("getSelection().empty()")
    await page.clock.run_for(5000)
    await expect(badge).to_have_text("Inactive")
    await expect(paused).to_be_hidden()


async def check_phone_navigation(page):
    await page.set_viewport_size(PHONE_VIEWPORT)
    await page.get_by_role("button", name="Menu").click()
    await expect(page.get_by_role("link", name="Audit log")).to_be_in_viewport(ratio=1)
    await page.get_by_role("link", name="Deliveries", exact=True).click()
    row = page.get_by_role("row").filter(has_text="Held")
    await expect(row.get_by_role("link", name=HELD_FEED)).to_be_visible()
    await expect(row.locator("time")).to_be_visible()
    await expect(row.locator("time")).to_have_text(re.compile(r"\d:\d\d.* [A-Z]{3}"))


async def check_role_change(page, ctx):
    await page.goto(f"{ctx.settings.console_url}/users")
    await page.get_by_role("row", name="ops@").get_by_role("button", name="Change role").click()
    await page.get_by_role("radio", name="Revokes 1 API token: nightly-export").check()
    await assert_fits_viewport(page)
    await assert_accessible(page)
    assert len(await list_tokens(ctx)) == 1

    await page.get_by_role("dialog").get_by_role("button", name="Change role").click()
    await expect(page.get_by_text("The role of ops@lab.example is now viewer.")).to_be_visible()
    assert await list_tokens(ctx) == []
