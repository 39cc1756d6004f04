"""One day in a browser, from the chat to a settled courier. Every figure is worked out here by hand.

shopper  goods              to pay    the call              the door
Aziza    watch              230 000   confirmed             paid in cash
Bobur    watch, 2 straps    330 000   no answer, confirmed  gave back a strap, paid 280 000 in cash
Dilnoza  2 watches          430 000   confirmed             refused
Farrux   strap               80 000   confirmed             paid by transfer
Gulnora  watch              230 000   too expensive
Jasur    strap               80 000   ordered late, and is not called
"""

import re
from datetime import time
from io import BytesIO

from openpyxl import load_workbook
from playwright.async_api import expect

from shop.core import clock
from shop.ops.consistency import run_consistency_checks
from tests.support.calls import TEST_START_TIME
from tests.support.factories import add_product, generate_phone, get_stock
from tests.support.jobs import run_jobs
from tests.support.node_tools import find_accessibility_violations
from tests.support.parcels import create_courier

PHONE_VIEWPORT = {"width": 360, "height": 740}
TWO_STRAPS, TWO_WATCHES = {"product_id": "strap", "quantity": 2}, {"product_id": "watch", "quantity": 2}
MORNING_ORDERS = {
    "Aziza": ("UZ-TK", "watch"),
    "Bobur": ("UZ-TK", "watch", TWO_STRAPS),
    "Dilnoza": ("UZ-SA", TWO_WATCHES),
    "Farrux": ("UZ-SA", "strap"),
    "Gulnora": ("UZ-TK", "watch"),
}


async def click_buttons(page, *names):
    """Click the buttons in `names` in order and wait for the navigation that the last one triggers."""
    async with page.expect_navigation():
        for name in names:
            await page.get_by_role("button", name=name, exact=True).filter(visible=True).last.click()


async def read_texts(locator):
    return [" ".join(text.split()) for text in await locator.all_inner_texts()]


async def list_linked_orders(page, link):
    await page.goto(await link.get_attribute("href"))
    return set(re.findall(r'href="/admin/orders/(\d{8})"', await page.content()))


async def test_reports_and_balances_match_a_full_working_day(context, db, chat, console_page, move_clock):
    def set_time(hour, minute, second=0):
        move_clock(clock.combine_local_datetime(clock.get_local_date(TEST_START_TIME), time(hour, minute, second)))

    async def place_order(name, region, *items):
        recipient = {"customer_name": name, "phone": generate_phone(), "region": region, "address": "Navoiy 1"}
        number = (await chat.order(*items, **recipient))["order_id"]
        await run_jobs(context)
        return number

    set_time(10, 0)
    await add_product(context, "watch", price=200_000, stock=6)
    await add_product(context, "strap", price=50_000, stock=20)
    order_ids = {name: await place_order(name, *arguments) for name, arguments in MORNING_ORDERS.items()}

    operator = await console_page("operator", "Malika")
    await operator.goto("/admin/calls")
    await click_buttons(operator, "Next call")
    for minute, buttons in (
        (3, ["Confirm"]),
        (8, ["No answer"]),
        (12, ["Confirm"]),
        (20, ["Confirm"]),
        (25, ["Cancel it", "Too expensive"]),
    ):
        set_time(10, minute, 25)
        await click_buttons(operator, *buttons)
    set_time(10, 40)
    await operator.goto("/admin/calls")
    await click_buttons(operator, "Next call")
    await expect(operator.get_by_role("heading", level=1)).to_have_text("Bobur")
    await click_buttons(operator, "Confirm")

    set_time(11, 0)
    dispatcher, courier = await console_page("dispatcher"), await console_page("courier", viewport=PHONE_VIEWPORT)
    sardor = await create_courier(context, "Sardor", staff_id=courier.member.id, delivery_fee=15_000, return_fee=5_000)
    await dispatcher.goto("/admin/dispatch")
    await dispatcher.get_by_label("Select all").check()
    await click_buttons(dispatcher, "Pack and print slips")
    await expect(dispatcher.locator(".slip")).to_have_count(4)
    await dispatcher.get_by_role("link", name="Back").click()
    await dispatcher.get_by_label("Courier", exact=True).select_option(label="Sardor")
    await click_buttons(dispatcher, "Hand over")
    assert await read_texts(dispatcher.locator("tfoot")) == ["Parcels: 4 1 070 000 UZS"]

    set_time(12, 0)
    for name, buttons in (
        ("Aziza", ["Delivered", "In cash"]),
        ("Dilnoza", ["Refused at the door", "Changed their mind"]),
        ("Farrux", ["Delivered", "By transfer"]),
    ):
        await courier.goto(f"/admin/courier/{order_ids[name]}")
        await click_buttons(courier, *buttons)
    await courier.get_by_role("link", name="Outcome").click()
    await courier.get_by_role("button", name="Partly delivered").click()
    await courier.get_by_label("Strap").fill("1")
    await click_buttons(courier, "Work out the amount")
    await click_buttons(courier, "In cash")
    # 230 000 + 280 000 in cash, less three deliveries at 15 000 and a refusal at 5 000.
    await expect(courier.locator(".stat", has_text="To hand in")).to_contain_text("460 000")

    set_time(12, 10)
    order_ids["Jasur"] = await place_order("Jasur", "UZ-TK", "strap")
    set_time(12, 55, 20)
    owner = await console_page("owner", viewport=PHONE_VIEWPORT)
    await owner.goto("/admin")
    assert await read_texts(owner.locator("[data-figure]")) == [
        "Today's orders 6 1 380 000 UZS",
        "Delivered today 3 590 000 UZS",
        f"Oldest uncalled order 45 min № {order_ids['Jasur']}",
        "Cash with couriers 460 000 UZS To hand in",
        *("1 To confirm", "0 To dispatch", "0 On the road"),
        "Orders placed 6 1 380 000 UZS",
        "Confirmation rate 80% 4 of 5",
        "Buy-out rate 75% 3 of 4",
        "Revenue 590 000 UZS Settled: 0 UZS",
    ]
    assert await read_texts(owner.locator("#low-stock .listed a")) == ["Watch watch 2"]
    assert await find_accessibility_violations(owner) == []
    delivered = {order_ids[name] for name in ("Aziza", "Bobur", "Farrux")}
    assert await list_linked_orders(owner, owner.locator("[data-figure=delivered_today]")) == delivered

    await dispatcher.goto("/admin/returns")
    await dispatcher.get_by_label("Select all").check()
    await click_buttons(dispatcher, "Check in")
    await dispatcher.goto(f"/admin/cash/{sardor}")
    assert await read_texts(dispatcher.locator("[data-sum]")) == ["510 000", "−50 000", "460 000", "80 000", "—"]
    await dispatcher.get_by_label("Handed in").fill("450 000")
    await click_buttons(dispatcher, "Settle", "Settle")
    await owner.goto("/admin")
    assert await read_texts(owner.locator("#cash .listed a")) == ["Sardor 10 000 UZS Shortfall: 10 000"]
    assert (await get_stock(db, "watch"), await get_stock(db, "strap")) == ((4, 0), (18, 1))

    async def read_report(name, selector="tbody tr"):
        await owner.goto(f"/admin/reports/{name}?from=2027-02-03&to=2027-02-03")
        rows = await owner.locator(selector).all_inner_texts()
        return [row.replace("\N{NO-BREAK SPACE}", "").split() for row in rows]

    async def assert_report_rows(name, *rows, selector="tbody tr"):
        assert [" ".join(row) for row in await read_report(name, selector)] == list(rows), name

    await assert_report_rows(
        "overview",
        *("Orders placed 6 100%", "Orders confirmed 4 67%", "Orders dispatched 4 67%"),
        *("Orders delivered 3 50%", "Cash settled 3 50%"),
        selector=".funnel a",
    )
    assert await find_accessibility_violations(owner) == []
    assert await list_linked_orders(owner, owner.locator(".funnel [data-figure=settled]")) == delivered
    await assert_report_rows("overview", "03.02.2027 6 4 4 3 3 1 1 590000 590000")
    # The five who were called waited 4, 9, 13, 21 and 26 minutes.
    await assert_report_rows("first-call", "13 min", "26 min", "60%", "5", selector=".stat strong")
    assert [row[-2] for row in await read_report("first-call", ".bars a")] == ["1", "2", "2", "0", "0", "0", "0"]
    await assert_report_rows("channels", "AI chat 6 4 80% 3 1 75% 590000 6 2.0 98333")
    await assert_report_rows("confirming", "Tapped in the chat 6 4 80% 3 1 75% 590000 6 2.0 98333")
    await assert_report_rows("operators", "Malika 5 4 80% 3 1 75% 590000 6", "No operator 1 0 — 0 0 — 0 0")
    await assert_report_rows(
        "products", "Watch · watch 4 3 75% 2 1 67% 5 2 400000", "Strap · strap 3 2 100% 2 0 100% 4 2 100000"
    )
    await assert_report_rows("couriers", "Sardor 4 3 1 75% 590000 590000 50000")
    await assert_report_rows("reasons", "Too expensive 1 100%", "Changed their mind 1 100%", selector=".bars a")
    assert await list_linked_orders(owner, owner.locator(".bars a").last) == {order_ids["Dilnoza"]}

    await owner.goto("/admin/reports/regions")
    assert await find_accessibility_violations(owner) == []
    async with owner.expect_download() as download:
        await owner.get_by_role("link", name="Export to XLSX").click()
    workbook = load_workbook(BytesIO((await (await download.value).path()).read_bytes()))
    assert list(workbook.active.values)[1:] == [
        ("Tashkent City", 4, 2, 66.7, 2, 0, 100, 510_000, 30_000),
        ("Samarkand Region", 2, 2, 100, 1, 1, 50, 80_000, 20_000),
        ("All orders", 6, 4, 80, 3, 1, 75, 590_000, 50_000),
    ]
    assert await run_consistency_checks(context.pool) == []
