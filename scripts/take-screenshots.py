"""Write the screenshots in docs/images, from a console with sample data.

python scripts/take-screenshots.py [NAME...]
"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import async_playwright

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.factories.state import get_seeded_ids  # noqa: E402
from tests.support.harnesses.sample_console import HELD_FEED, serve_sample_console  # noqa: E402
from tests.support.servers.chromium import launch_chromium  # noqa: E402

OTHER_FEEDS = ["hooli-campaigns", "initech-invoices", "umbrella-prices"]


async def show_overview(page, ctx):
    await page.goto(ctx.settings.console_url)


async def show_held_delivery(page, ctx):
    await page.goto(f"{ctx.settings.console_url}/deliveries/{get_seeded_ids(HELD_FEED)[1]}")


async def show_mapping_grid(page, ctx):
    await page.set_viewport_size({"width": 1520, "height": 760})
    await page.goto(f"{ctx.settings.console_url}/feeds/-/new")
    sample_path = ROOT / "tests" / "tables" / "layouts" / "prices.xlsx"
    await page.get_by_label("Sample file").set_input_files(sample_path)
    await page.get_by_role("button", name="Treat “POA” as empty").click()
    await page.get_by_text("“POA” is empty").wait_for()
    await page.locator("#mapping").evaluate("element => element.scrollIntoView()")
    await page.locator("#source-sheet [data-row='8'] td").first.click()
    await page.get_by_role("menuitem").first.wait_for()


# Each function leaves the page as docs/images/NAME.png shows it.
SCREENSHOTS = {
    "overview": show_overview,
    "held-delivery": show_held_delivery,
    "mapping-grid": show_mapping_grid,
}


async def take_screenshots(names):
    with TemporaryDirectory() as home:
        async with (
            serve_sample_console(home, 30, OTHER_FEEDS) as (ctx, link),
            async_playwright() as playwright,
        ):
            browser = await launch_chromium(playwright)
            page = await browser.new_page(viewport={"width": 1280, "height": 860}, locale="en-GB")
            await page.goto(link)
            viewport = page.viewport_size
            for name in names:
                await page.set_viewport_size(viewport)
                await SCREENSHOTS[name](page, ctx)
                await page.evaluate("document.fonts.ready")
                await page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png")


if __name__ == "__main__":
    asyncio.run(take_screenshots(sys.argv[1:] or SCREENSHOTS))
