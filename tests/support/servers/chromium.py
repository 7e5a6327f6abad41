"""Chromium's headless shell, which needs about a third of the CPU time of the full browser."""


async def launch_chromium(playwright):
    return await playwright.chromium.launch(
        executable_path="/usr/bin/chromium-headless-shell", args=["--disable-gpu"]
    )
