import pytest
from playwright.async_api import expect

from tests.support.factories import add_product
from tests.support.node_tools import find_accessibility_violations
from tests.support.sql import query_value
from tests.support.waiting import wait_until


@pytest.fixture
async def watch(context):
    await add_product(context, name={"en": "Watch", "ru": "Часы"})


async def test_the_preview_runs_the_real_view_and_displays_the_model_context(watch, console_page, db):
    page = await console_page()
    view = page.frame_locator("#view iframe")
    await page.goto("/admin/preview")

    await view.get_by_role("button", name="Select Watch").click()
    await expect(page.locator("#snapshot")).to_contain_text('selected: [{"product_id":"watch"')
    await expect(page.locator("#answer")).to_contain_text("product_id watch")
    await page.get_by_role("group", name="Theme").last.get_by_role("button", name="Dark").click()
    await expect(view.locator("#app")).to_have_attribute("data-theme", "dark")
    assert await find_accessibility_violations(page) == []

    await page.get_by_role("button", name="Let the assistant start an order").click()
    await view.get_by_role("button", name="I confirm").click()
    await expect(view.get_by_role("heading", name="Test order")).to_be_visible()
    await page.locator("[data-switch=language]").get_by_role("button", name="Русский").click()
    await expect(view.locator(".card .name")).to_have_text("Часы")
    assert await query_value(db, "SELECT count(*) FROM test_orders") == 1


async def test_the_gallery_shows_every_screen_and_orders_nothing(watch, console_page, db):
    page = await console_page()
    await page.goto("/admin/preview/gallery")
    screen_aliases = {"selection": "search", "empty": "search", "cancelled": "problem"}

    for container in await page.locator("[data-screen]").all():
        name = await container.get_attribute("data-screen")
        view = container.frame_locator("iframe").locator("#app")
        await expect(view).to_have_attribute("data-screen", screen_aliases.get(name, name))

    await expect(page.locator("iframe")).to_have_count(11)
    offscreen_frame = page.locator("iframe").last

    async def is_frame_resized():
        view = offscreen_frame.content_frame.locator("#app")
        height = await view.evaluate("(app) => Math.ceil(app.getBoundingClientRect().height)")
        return await offscreen_frame.evaluate("(frame) => getComputedStyle(frame).height") == f"{height}px"

    await wait_until(is_frame_resized)
    assert await query_value(db, "SELECT (SELECT count(*) FROM orders) + (SELECT count(*) FROM test_orders)") == 0


async def test_the_gallery_reports_an_empty_catalog(console_page):
    page = await console_page()

    await page.goto("/admin/preview/gallery")

    await expect(page.locator("#preview-error")).to_have_text("Add a product that is in stock to see this.")
