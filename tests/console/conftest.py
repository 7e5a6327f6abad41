"""Fixtures for an in-process console and a Chromium page."""

import pytest

from mailtable_core.context import open_context
from mailtable_core.settings import Settings
from tests.support.harnesses.console import open_console
from tests.support.servers.chromium import launch_chromium


@pytest.fixture
async def console(request, tmp_path):
    """A console with empty state and no other service. Its parameter: settings, or "postgres"."""
    env = {"MAILTABLE_HOME": str(tmp_path / "home"), "MAILTABLE_ALLOW_LOOPBACK": "true"}
    if (changes := getattr(request, "param", {})) == "postgres":
        changes = {
            "MAILTABLE_DATABASE_URL": request.getfixturevalue("postgres").create_database().url
        }
    settings = Settings.from_env(env | changes)
    async with open_context(settings) as ctx, open_console(ctx) as console:
        yield console


@pytest.fixture
async def page():
    """A page in Chromium. A script error or content security policy violation fails the test."""
    from playwright.async_api import async_playwright, expect

    expect.set_options(timeout=60_000)
    async with async_playwright() as playwright:
        browser = await launch_chromium(playwright)
        page = await browser.new_page(reduced_motion="reduce")
        page.set_default_timeout(60_000)
        errors = []
        page.on("pageerror", errors.append)
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        yield page
        await browser.close()
        assert not errors
