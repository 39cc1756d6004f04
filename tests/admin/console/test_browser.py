"""The console's shared JavaScript, tested on the owner's pages."""

from playwright.async_api import expect

from shop.core.actor import SYSTEM
from shop.staff import members
from tests.support.console import add_staff
from tests.support.factories import add_order, add_product
from tests.support.node_tools import find_accessibility_violations


async def dispatch_keydown(page, key, code, **modifiers):
    await page.dispatch_event("body", "keydown", {"key": key, "code": code, **modifiers})


async def test_shortcuts_work_on_a_russian_layout_and_not_in_inputs(console_page, context):
    first = await add_staff(context, name="Aziz")
    page = await console_page()
    await page.goto("/admin/staff")
    await dispatch_keydown(page, ",", "Slash", shiftKey=True)
    await expect(page.get_by_role("dialog")).to_contain_text("Add a person")
    await page.keyboard.press("Escape")

    await dispatch_keydown(page, ".", "Slash")
    await page.keyboard.type("nj")
    await expect(page.get_by_role("searchbox")).to_have_value("nj")
    await page.keyboard.press("Escape")

    for key, code in ("о", "KeyJ"), ("о", "KeyJ"), ("л", "KeyK"):
        await dispatch_keydown(page, key, code)
    await page.keyboard.press("Enter")
    await expect(page).to_have_url(f"/admin/staff/{first.id}")


async def test_a_destructive_button_requires_confirmation(console_page, context, db):
    member = await add_staff(context)
    page = await console_page()
    await page.goto(f"/admin/staff/{member.id}")
    button = page.get_by_role("main").get_by_role("button", name="Disable the account")
    await button.click()
    await page.keyboard.press("Escape")
    assert (await members.get_member(db, member.id)).disabled_at is None
    await button.click()
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("Disabled, and signed out")).to_be_visible()


async def test_a_live_region_refreshes_and_reports_an_expired_session(console_page, context, db):
    await add_product(context)
    page = await console_page("operator")
    await page.clock.install()
    await page.goto("/admin/test-orders")
    number = await add_order(context, phone=context.settings.reviewer.phone)
    await page.clock.fast_forward(11_000)
    await expect(page.get_by_role("table")).to_contain_text(str(number))
    await members.disable_member(db, SYSTEM, page.member.id)
    await page.evaluate("naqd.refresh()")
    await expect(page.get_by_text("You are signed out")).to_be_visible()


async def test_on_a_phone_the_menu_opens_and_the_owners_pages_fit_and_are_accessible(console_page):
    page = await console_page(viewport={"width": 360, "height": 700}, locale="ru")
    for path in ("ai", "audit", "setup", "staff/new", "settings/delivery"):
        await page.goto(f"/admin/{path}")
        assert await page.evaluate("document.documentElement.scrollWidth") == 360, path
        assert await find_accessibility_violations(page) == [], path
    await page.get_by_role("button", name="Меню").click()
    await page.get_by_role("link", name="Сотрудники").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Сотрудники")
