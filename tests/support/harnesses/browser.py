"""Checks of the page that Chromium shows."""

from axe_playwright_python.base import AXE_SCRIPT

PHONE_VIEWPORT = {"width": 320, "height": 640}

_LIST_VIOLATIONS = """async () => {
  // The slow rule `region` reports only moderate findings.
  const rules = { region: { enabled: false } };
  const options = { resultTypes: ["violations"], preload: false, selectors: false, rules };
  const { violations } = await axe.run(document.querySelector("dialog[open]") ?? document, options);
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""
# A file's rows are the only content that may scroll sideways.
_LIST_CLIPPED = """() => [...document.body.querySelectorAll("*")]
  .filter((element) => !element.closest(".visually-hidden, .cells, .columns, [data-scrolls], svg"))
  .filter((element) => {
    const { left, right, width } = element.getBoundingClientRect();
    const overflows = !element.matches("input, select, textarea, .clipped *")
      && getComputedStyle(element).overflowX !== "visible"
      && element.scrollWidth > element.clientWidth + 1
      && !element.querySelector(".cells, .columns, [data-scrolls]");
    return width && element.checkVisibility() && (left < 0 || right > innerWidth + 1 || overflows);
  })
  .map((element) => element.outerHTML.slice(0, 150))"""


async def assert_accessible(page):
    """axe-core reports no serious or critical finding in the open dialog, or else the page."""
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(AXE_SCRIPT)
    assert await page.evaluate(_LIST_VIOLATIONS) == [], page.url


async def assert_fits_viewport(page):
    """No element is cut off, or has to be scrolled to sideways, at the width of a small phone."""
    original_viewport = page.viewport_size
    await page.set_viewport_size(PHONE_VIEWPORT)
    assert await page.evaluate(_LIST_CLIPPED) == [], page.url
    await page.set_viewport_size(original_viewport)
