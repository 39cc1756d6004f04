import re
from io import BytesIO

import pytest
from openpyxl import load_workbook
from playwright.async_api import expect

from shop.core import clock
from shop.delivery.dispatch import set_tracking_number
from shop.delivery.outcomes import record_delivery, record_refusal
from shop.delivery.packing import report_missing_item
from shop.inventory.missed import mark_found
from shop.orders.transitions import read_order
from tests.support.console import extract_form_values
from tests.support.factories import PHONE, add_order, add_product, get_stock
from tests.support.parcels import (
    add_confirmed_order,
    add_dispatched_order,
    create_courier,
    run_in_transaction,
    run_on_locked_parcel,
)
from tests.support.sql import query_value


@pytest.fixture(autouse=True)
async def products(context):
    await add_product(context)


async def post_status_change(client, db, order_id, target_status, **fields):
    order = await read_order(db, order_id)
    version_fields = {"version": order.version, "status": order.status}
    return await client.post(f"/admin/orders/{order_id}/status", data={**version_fields, "to": target_status, **fields})


async def test_an_order_is_searchable_and_its_timeline_lists_status_changes_with_actors(context, db, console):
    order_id, operator = await add_order(context, phone=PHONE), await console("operator", "Aziza")
    assert f'href="/admin/orders/{order_id}"' in (await operator.get("/admin/orders?q=4567&channel=ai")).text
    assert "No orders match" in (await operator.get("/admin/orders?channel=web")).text
    assert (await operator.get(f"/admin/orders?q={order_id}")).url.path == f"/admin/orders/{order_id}"

    await post_status_change(operator, db, order_id, "confirmed")
    await post_status_change(operator, db, order_id, "cancelled", reason="too_slow")
    await add_order(context, phone=PHONE)
    assert "give a reason" in (await post_status_change(operator, db, order_id, "received")).text
    await post_status_change(operator, db, order_id, "received", past_limit="Wants two")
    page = (await operator.post(f"/admin/orders/{order_id}/notes", data={"note": "<i>Rang twice</i>"})).text
    timeline = page[page.index('class="timeline"') :]
    for expected_text in ("Tapped in the chat", "Cancelled: Delivery takes too long", "Reopened", "Wants two", "Aziza"):
        assert expected_text in timeline
    assert "&lt;i&gt;Rang twice" in timeline


async def test_search_finds_an_order_by_tracking_number(context, console):
    order_id = await add_dispatched_order(context, await create_courier(context))
    await run_on_locked_parcel(context, order_id, set_tracking_number, "NP417UZ")
    response = await (await console("operator")).get("/admin/orders?q=np417uz")
    assert response.url.path == f"/admin/orders/{order_id}"


async def test_bulk_cancelling_skips_and_names_a_dispatched_order(context, db, console):
    waiting, dispatched = (await add_order(context), await add_dispatched_order(context, await create_courier(context)))
    response = await (await console("operator")).post(
        "/admin/orders/cancel",
        data={"ids": [waiting, dispatched], "reason": "fake"},
        headers={"referer": "/admin/orders"},
    )
    assert f"1 of 2. Order {dispatched} is now" in response.text
    assert await get_stock(db, "watch") == (9, 0)


async def test_the_call_screen_shows_risk_warnings_and_lease_conflicts(context, console):
    await add_product(context, "kettle")
    refused_id = await add_dispatched_order(context, await create_courier(context), "kettle", phone=PHONE)
    await run_on_locked_parcel(context, refused_id, record_refusal, "changed_mind")
    order_id, operator = (await add_confirmed_order(context, phone=PHONE, via="text"), await console("operator"))
    await run_in_transaction(context, report_missing_item, order_id, "watch")
    screen = (await operator.post(f"/admin/calls/{order_id}/take")).text
    for warning in ("Watch is missing from the shelf", "refused at the door: 1", "never tapped to confirm"):
        assert warning in screen
    refused_page = (await operator.get(f"/admin/orders/{refused_id}")).text
    assert "Refused: Changed their mind" in refused_page
    assert "Not checked in" in refused_page

    colleague = await console("operator")
    assert "is calling this shopper now" in (await colleague.get(f"/admin/calls/{order_id}")).text
    await colleague.post(f"/admin/calls/{order_id}/take", data={"over": 1})
    renewal = await operator.post(f"/admin/calls/{order_id}/hold", data={"version": 3})
    assert renewal.json() == {"warning": f"{colleague.member.name} is calling this shopper now."}


async def test_the_call_screen_shows_whether_an_item_is_missing_now(context, db, console):
    reopened, waiting, operator = (
        await add_confirmed_order(context),
        await add_order(context),
        await console("operator"),
    )
    await run_in_transaction(context, report_missing_item, reopened, "watch")
    assert "Watch is missing" in (await operator.post(f"/admin/calls/{waiting}/take")).text

    await run_in_transaction(context, mark_found, await query_value(db, "SELECT id FROM variants WHERE sku = 'watch'"))
    screen = (await operator.post(f"/admin/calls/{reopened}/take")).text
    assert "Watch is missing" not in screen
    assert "has turned up" in screen


async def test_invalid_input_in_a_form_or_a_url_is_never_a_server_error(context, console):
    order_id, owner = await add_order(context), await console("owner")
    invalid_values = ["", "\x00", "-1", "9" * 30, "²", "2027-02-30", "callback 9" + "9" * 30, "'" * 2000]
    filters = ("q", "status", "operator", "product", "courier", "from", "to", "after", "phone")
    fields = ("variant", "quantity", "discount", "delivery_day", "second_phone", "region", "note", "do", "merge")
    post_paths = [f"calls/{order_id}", f"orders/{order_id}/edit", "orders/new", "orders/bill"]
    for value in invalid_values:
        for path in ("orders", "customers", "customers/phone", "orders/products", "orders/caller"):
            assert (await owner.get(f"/admin/{path}", params=dict.fromkeys(filters, value))).status_code < 500
        form = {"version": 1, "was.items": "x", "language": "uz", "key": "k", **dict.fromkeys(fields, value)}
        for path in post_paths:
            assert (await owner.post(f"/admin/{path}", data=form)).status_code < 500, (path, value)
        minimal_form = {"version": 1, "do": value}
        assert (await owner.post(f"/admin/calls/{order_id}", data=minimal_form)).status_code < 500, value
    for number in (12345678, 10**30):
        assert 400 <= (await owner.get(f"/admin/orders/{number}")).status_code < 500


def get_error_fields(page):
    return set(re.findall(r'class="error" id="(?:field-)?(\w+)-error"', page.text))


async def test_every_validation_error_shows_at_once_beside_its_field(context, db, console):
    order_id, operator = await add_order(context, address=""), await console("operator")
    empty = extract_form_values(await operator.get("/admin/orders/new"), "/admin/orders/new")
    page = await operator.post("/admin/orders/new", data=empty)
    assert get_error_fields(page) == {"phone", "customer_name", "region", "address", "items"}
    assert "notice bad" not in page.text.partition("<main")[2].partition("<form")[0]

    path = f"/admin/calls/{order_id}"
    initial_values = extract_form_values(await operator.post(f"{path}/take"), path)
    invalid_values = {"customer_name": "7", "second_phone": "123", "delivery_day": "31.02.2030", "discount": "50%"}
    page = await operator.post(path, data=initial_values | invalid_values | {"do": "confirmed"})
    assert (page.status_code, get_error_fields(page)) == (422, {*invalid_values, "address"})
    assert all(extract_form_values(page, path)[name] == [value] for name, value in invalid_values.items())
    assert (await read_order(db, order_id)).version == 1


async def test_days_are_day_first_in_an_american_browser_whether_typed_or_picked(context, console_page):
    page = await console_page("operator", locale="en-US")
    await page.goto("/admin/orders?from=2027-03-09")
    await expect(page.locator("#field-from")).to_have_value("09.03.2027")
    calendar = page.locator("#field-from + .calendar input")
    await calendar.click()
    await expect(calendar).to_have_value("2027-03-09")
    await calendar.fill("2027-04-01")
    await expect(page).to_have_url("/admin/orders?from=01.04.2027")
    await page.wait_for_load_state()
    await page.locator("#field-from").fill("1.3.27")
    await page.keyboard.press("Tab")
    await page.keyboard.type("2.4.27")
    await page.get_by_role("heading", level=1).click()
    await expect(page).to_have_url("/admin/orders?from=1.3.27&to=2.4.27")
    await expect(page.locator("#field-to")).to_have_value("02.04.2027")


async def test_only_the_owner_exports_and_a_dispatcher_only_reads(context, console):
    order_id, days = await add_order(context), {"from": f"{clock.get_today()}", "to": f"{clock.get_today()}"}
    operator, dispatcher, owner = [await console(role) for role in ("operator", "dispatcher", "owner")]
    for path in ("orders/export", "customers/export", "customers/erase"):
        assert (await operator.post(f"/admin/{path}", data={"phone": PHONE, **days})).status_code == 403
    assert "/status" not in (await dispatcher.get(f"/admin/orders/{order_id}")).text
    for path in (f"orders/{order_id}/status", f"orders/{order_id}/edit", "orders/cancel", "calls/next"):
        assert (await dispatcher.post(f"/admin/{path}")).status_code == 403
    sheet = load_workbook(BytesIO((await owner.post("/admin/orders/export", data=days)).content)).active
    assert sheet["A2"].value == str(order_id)
    lines = (await owner.post("/admin/orders/export", data=days | {"format": "csv"})).text.splitlines()
    assert lines[1].startswith(f"{order_id},")


async def test_an_exported_order_names_its_courier_and_what_was_paid(context, console):
    order_id = await add_dispatched_order(context, await create_courier(context, "Bekzod"))
    await run_on_locked_parcel(context, order_id, record_delivery, "cash")
    fields = {"from": f"{clock.get_today()}", "to": f"{clock.get_today()}", "format": "jsonl"}
    order = (await (await console("owner")).post("/admin/orders/export", data=fields)).json()
    assert (order["order_id"], order["courier"], order["paid"]) == (str(order_id), "Bekzod", 130_000)


async def test_a_new_order_is_prefilled_and_overrides_a_limit_with_a_reason(context, db, console_page):
    await add_order(context, phone=PHONE, name="Дилноза", region="UZ-SA", address="Registon 1", language="ru")
    page = await console_page("operator")
    await page.goto("/admin/orders/new")
    await expect(page.get_by_label("Phone", exact=True)).to_be_focused()
    await page.keyboard.type("8 90 123 45 67")
    await expect(page.get_by_label("Address")).to_have_value("Registon 1")
    await page.get_by_label("Add a product").fill("watch")
    await page.keyboard.press("Enter")
    await expect(page.locator("[data-amount=total_to_pay]")).to_have_text("130 000 UZS")
    await page.keyboard.press("Control+Enter")
    await page.get_by_label("Reason for going past the limit").fill("One for her sister")
    await page.get_by_role("button", name="Enter the order").click()
    await page.wait_for_url(re.compile(r"/orders/\d+$"))
    order = await read_order(db, int(page.url.rpartition("/")[2]))
    assert (order.status, order.channel, order.customer_name, order.language) == ("confirmed", "phone", "Дилноза", "ru")
