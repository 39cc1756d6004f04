"""Regenerates the pictures in docs/images from a fresh demo shop.

uv run python -m tests.screenshots [--format png] [--folder DIR] [NAME ...]
"""

import argparse
import asyncio
import tempfile
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import httpx
from PIL import Image
from playwright.async_api import async_playwright, expect

from admin.cli.sample import build_demo_config
from admin.console.request import SESSION_COOKIE
from admin.embedded import start_embedded_servers
from shop.context import open_context
from shop.core.config import Config
from shop.staff.sessions import start_session
from tests.support.chat_host import ChatHost, RawMcpClient
from tests.support.chromium import ARGUMENTS, find_chromium
from tests.support.processes import start_service
from tests.support.sql import query_value

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "docs" / "images"
PHONE_WIDTH, GAP, SCALE = 360, 24, 2
DECODE_IMAGES_SCRIPT = """Promise.allSettled([...document.images].map(
    (image) => Object.assign(image, {loading: "eager"}).decode()))"""


@dataclass(frozen=True)
class Screenshot:
    """A console page, saved as NAME-THEME.webp."""

    path: str
    role: str = "owner"
    width: int = 1360
    height: int = 860
    click: tuple[str, ...] = ()  # Playwright selectors; the first match of each is clicked, in turn
    themes: tuple[str, ...] = ("light",)


BOTH_THEMES = ("light", "dark")
CONSOLE_SCREENSHOTS = {
    "home": Screenshot("/admin", themes=BOTH_THEMES),
    "call": Screenshot("/admin/calls", "operator", height=740, click=("form[action$='/next'] button",)),
    "queue": Screenshot("/admin/calls", "operator", height=640),
    "orders": Screenshot("/admin/orders", "operator", height=640),
    "order": Screenshot("/admin/orders?status=with_courier", "operator", click=("tbody a",)),
    "preview": Screenshot("/admin/preview"),
    "settings": Screenshot("/admin/settings/delivery"),
    "reports": Screenshot("/admin/reports", height=1000),
    "report-channels": Screenshot("/admin/reports/channels"),
    "dispatch": Screenshot("/admin/dispatch", "dispatcher", height=700, click=("[data-select-all]",)),
    "cash": Screenshot("/admin/cash", "dispatcher", click=("tbody a",)),
    "courier": Screenshot("/admin/courier", "courier", width=PHONE_WIDTH, height=720),
    "products": Screenshot("/admin/products"),
    "ai-channel": Screenshot("/admin/ai"),
    "sms": Screenshot("/admin/integrations/sms", height=1000),
}


async def wait_for_images(page):
    await page.wait_for_load_state("networkidle")
    for frame in page.frames:
        await frame.evaluate(DECODE_IMAGES_SCRIPT)


async def capture_chat(browser, url, theme):
    """Capture the search, product and review screens side by side on a transparent background."""
    viewport = {"width": PHONE_WIDTH, "height": 600}
    page = await browser.new_page(viewport=viewport, device_scale_factor=SCALE, reduced_motion="reduce")
    screens = []

    async def capture_screen(selector):
        await expect(host.view.locator(selector).first).to_be_visible()
        await expect(host.view.locator("main")).to_have_attribute("aria-busy", "false")
        await page.mouse.move(0, 599)
        await wait_for_images(page)
        screenshot = await page.locator("iframe").screenshot(
            omit_background=True, style="body { background: none !important }"
        )
        screens.append(Image.open(BytesIO(screenshot)))

    async with httpx.AsyncClient(base_url=url) as http:
        host = await ChatHost(page, RawMcpClient(http)).start()
        await host.simulate_tool_call("search_products", {"language": "en"}, theme=theme)
        await capture_screen(".card-link")
        for query, is_captured in (("kettle", False), ("running shoes", True)):
            await host.view.get_by_role("searchbox").fill(query)
            await host.get_button("Search", exact=True).click()
            await host.view.locator(".card-link").first.click()
            await host.view.locator(".tile:not(.sold-out)").first.click()
            if is_captured:
                await capture_screen(".tile.checked")
            await host.get_button("Add to basket").click()
            await host.get_button("In the basket" if is_captured else "Back", exact=True).click()
        await host.get_button("Check out").click()
        for label, text in (("Your name", "Dilnoza Karimova"), ("Phone", "901234567"), ("Address", "Chilonzor 9, 14")):
            await host.view.get_by_label(label).fill(text)
        await host.view.get_by_label("Region").select_option("UZ-TK")
        await host.get_button("Review the order").click()
        await capture_screen(".review-screen")
    await page.close()

    step = (PHONE_WIDTH + GAP) * SCALE
    row = Image.new("RGBA", (step * len(screens) - GAP * SCALE, max(screen.height for screen in screens)))
    for index, screen in enumerate(screens):
        row.paste(screen, (index * step, 0))
    return row


async def create_session(config, role):
    """Return a session token for the first demo member with `role`."""
    async with open_context(config) as context, context.pool.acquire() as db:
        return await start_session(db, await query_value(db, "SELECT min(id) FROM staff WHERE role = $1", role))


async def capture_console_page(browser, url, session, screenshot, theme):
    page = await browser.new_page(
        base_url=url,
        viewport={"width": screenshot.width, "height": screenshot.height},
        device_scale_factor=1.5,
        color_scheme=theme,
        locale="en",
        reduced_motion="reduce",
    )
    await page.context.add_cookies([{"name": SESSION_COOKIE, "value": session, "url": url}])
    response = await page.goto(screenshot.path)
    assert response.ok, f"{screenshot.path} answers {response.status} to the {screenshot.role}"
    for selector in screenshot.click:
        await page.locator(selector).first.click()
        await page.wait_for_load_state()
    await page.mouse.move(0, 0)
    await wait_for_images(page)
    image = Image.open(BytesIO(await page.screenshot()))
    await page.close()
    return image


async def capture_themes(browser, url, config, name):
    if name == "chat":
        return {theme: await capture_chat(browser, url, theme) for theme in BOTH_THEMES}
    screenshot = CONSOLE_SCREENSHOTS[name]
    session = await create_session(config, screenshot.role)
    return {theme: await capture_console_page(browser, url, session, screenshot, theme) for theme in screenshot.themes}


async def regenerate_screenshots(names, directory, file_format, data_directory):
    base_config = Config(data_dir=data_directory, database_url="", redis_url="")
    async with start_service(base_config, "demo", "--port", 0) as demo, async_playwright() as playwright:
        with start_embedded_servers(build_demo_config(base_config)) as config:
            browser = await playwright.chromium.launch(executable_path=find_chromium(), args=ARGUMENTS)
            for name in names:
                for theme, image in (await capture_themes(browser, demo.url, config, name)).items():
                    path = directory / f"{name}-{theme}.{file_format}"
                    image.save(path, quality=80, method=6)
                    print(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=["chat", *CONSOLE_SCREENSHOTS])
    parser.add_argument("--format", choices=["webp", "png"], default="webp")
    parser.add_argument("--folder", type=Path, default=OUTPUT_DIRECTORY)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(regenerate_screenshots(options.names, options.folder, options.format, Path(scratch)))
