"""The time from a click in the mapping grid to its repaint, in Chromium, on a large sample.

python -m benchmarks.mapping_grid [--rows N] [--runs N]
"""

import argparse
import asyncio
import io
from contextlib import suppress
from datetime import date, timedelta
from statistics import median
from tempfile import TemporaryDirectory

import psutil
import xlsxwriter
from playwright.async_api import async_playwright

from tests.support.harnesses.sample_console import serve_sample_console
from tests.support.servers.chromium import launch_chromium

GOAL_MS = 300
# Each is the selected cell's row and column index, the menu item, and the rule that it adds.
EDITS = [
    (3, 1, "Skip rows where Region", "Skip rows where Region"),
    (3, 1, "Fill down", "Fill down region"),
    (1, 1, "Load as data", "No header"),
]
# Returns the times until the first repaint, and until the whole file's result is painted.
_TIME_CLICK = """async (button) => {
  const mapping = document.querySelector("#mapping");
  const start = performance.now();
  const timeRepaint = async (isUpdated, options) => {
    await new Promise((resolve) => {
      new MutationObserver(() => isUpdated() && resolve()).observe(mapping, options);
    });
    await new Promise(requestAnimationFrame);
    await new Promise(setTimeout);
    return performance.now() - start;
  };
  button.click();
  return Promise.all([
    timeRepaint(() => true, { childList: true }),
    timeRepaint(() => !("stale" in mapping.dataset), { attributeFilter: ["data-stale"] }),
  ]);
}"""


def build_samples(row_count):
    rows = [["Day", "Region", "SKU", "Units", "Price", "Note"]]
    for index in range(row_count):
        day = date(2026, 1, 1) + timedelta(index % 365)
        rows.append([day, f"R{index % 7}", f"S-{index}", index % 50, index % 9000 / 100, "stock"])
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    return {"sample.csv": text.encode(), "sample.xlsx": buffer.getvalue()}


def read_cpu_ms():
    """Return the CPU time of the console with its parser, and that of Chromium."""
    server_ms = browser_ms = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            cpu_ms = 1000 * sum(process.cpu_times()[:2])
            server_ms += cpu_ms * process.name().startswith("python")
            browser_ms += cpu_ms * process.name().startswith("chrom")
    return server_ms, browser_ms


async def measure_edit(page, edit):
    """Apply `edit` and remove its rule. Return the elapsed and CPU times of applying it."""
    row_number, column_index, label, rule = edit
    await page.locator(f'#source-sheet [data-row="{row_number}"] td').nth(column_index).click()
    item = await page.get_by_role("menuitem", name=label).element_handle()
    cpu_before = read_cpu_ms()
    elapsed_ms = await item.evaluate(_TIME_CLICK)
    cpu_ms = [after - before for after, before in zip(read_cpu_ms(), cpu_before, strict=True)]
    await page.get_by_role("button", name=f"Remove the rule: {rule}").evaluate(_TIME_CLICK)
    return *elapsed_ms, *cpu_ms


async def measure_grid(row_count, run_count):
    with TemporaryDirectory() as home:
        async with serve_sample_console(home, 1) as (ctx, link), async_playwright() as playwright:
            browser = await launch_chromium(playwright)
            page = await browser.new_page()
            page.set_default_timeout(120_000)
            await page.goto(link)
            await page.goto(f"{ctx.settings.console_url}/feeds/-/new")
            print(f"{row_count:,} rows of 6 columns, median of {run_count}. Goal: {GOAL_MS} ms.")
            for filename, content in build_samples(row_count).items():
                file = {"name": filename, "mimeType": "application/octet-stream", "buffer": content}
                await page.get_by_label("Sample file").set_input_files(file)
                await page.get_by_role("heading", name=filename).wait_for()
                await page.get_by_text(f"{row_count:,} rows would load").wait_for()
                for edit in EDITS:
                    times = [await measure_edit(page, edit) for _ in range(run_count)]
                    medians = map(median, zip(*times, strict=True))
                    summary = (
                        "first rows {:4.0f} ms, all rows {:5.0f} ms; "
                        "CPU: server {:4.0f} ms, browser {:4.0f} ms"
                    )
                    print(f"{filename:12} {edit[2]:24} {summary.format(*medians)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    asyncio.run(measure_grid(options.rows, options.runs))


if __name__ == "__main__":
    main()
