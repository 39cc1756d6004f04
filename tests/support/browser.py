"""Chromium fixtures. A script error or a Content Security Policy violation fails the test."""

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.support.chromium import ARGUMENTS, find_chromium
from tests.support.node_tools import configure_playwright_node
from tests.support.waiting import WAIT_TIMEOUT_SECONDS

REPORT_VIOLATIONS_SCRIPT = """
addEventListener("securitypolicyviolation", (event) =>
  console.error(`CSP violation: ${event.violatedDirective} blocked ${event.blockedURI}`));
"""
# Buttons render before deferred scripts run. Playwright delays a click while pointer events are disabled.
# Top frame only: the preview's sandbox calls document.write, which removes the DOMContentLoaded listener.
DEFER_CLICKS_SCRIPT = """
if (window === top && location.pathname.startsWith("/admin")) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("html { pointer-events: none }");
  document.adoptedStyleSheets = [sheet];
  addEventListener("DOMContentLoaded", () => (document.adoptedStyleSheets = []));
}
"""

expect.set_options(timeout=WAIT_TIMEOUT_SECONDS * 1000)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    configure_playwright_node()
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=find_chromium(), args=ARGUMENTS)
        yield chromium
        await chromium.close()


@pytest.fixture
def page_errors():
    """Script errors and CSP violations. A test that expects one asserts on this list and clears it."""
    return []


@pytest_asyncio.fixture(loop_scope="session")
async def new_page(browser, page_errors):
    """`await new_page(**context_options)` opens a page in a new browser context, with separate cookies."""
    contexts = []

    def record_violation(message):
        if message.text.startswith("CSP violation"):
            page_errors.append(message.text)

    async def open_page(**options):
        context = await browser.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(WAIT_TIMEOUT_SECONDS * 1000)
        context.on("weberror", lambda error: page_errors.append(str(error.error)))
        context.on("console", record_violation)
        await context.add_init_script(REPORT_VIOLATIONS_SCRIPT + DEFER_CLICKS_SCRIPT)
        return await context.new_page()

    yield open_page
    for context in contexts:
        await context.close()
    assert not page_errors


@pytest_asyncio.fixture(loop_scope="session")
async def page(new_page):
    return await new_page()
