from io import BytesIO

import zxingcpp
from PIL import Image
from playwright.async_api import expect

from tests.support.factories import get_stock
from tests.support.parcels import add_confirmed_order, add_dispatched_order, create_courier, get_balance, get_shipment


async def click_button(page, name):
    await page.get_by_role("button", name=name, exact=True).filter(visible=True).last.click()


async def scan_barcode(page, number):
    await page.get_by_label("Scan a slip to select it").fill(str(number))
    await page.keyboard.press("Enter")


async def test_a_scanned_parcel_is_partly_delivered_and_its_cash_counted(context, db, courier, console_page):
    dispatcher_page = await console_page("dispatcher")
    courier_page = await console_page("courier", viewport={"width": 360, "height": 740})
    sardor = await create_courier(context, "Sardor", staff_id=courier_page.member.id, delivery_fee=10_000)
    order, unselected_order = (
        await add_confirmed_order(context, ("watch", None, 2), "strap"),
        await add_confirmed_order(context),
    )

    await dispatcher_page.goto("/admin/dispatch")
    await scan_barcode(dispatcher_page, 11112222)
    await scan_barcode(dispatcher_page, order)
    await expect(dispatcher_page.get_by_text("11112222: not in this list")).to_be_visible()
    await click_button(dispatcher_page, "Pack and print slips")
    await dispatcher_page.wait_for_url("**/slips*")
    await dispatcher_page.emulate_media(media="print")
    (code,) = zxingcpp.read_barcodes(Image.open(BytesIO(await dispatcher_page.locator(".slip").screenshot())))
    assert (code.format, code.text) == (zxingcpp.BarcodeFormat.Code128, str(order))
    await dispatcher_page.emulate_media(media="screen")
    await dispatcher_page.get_by_role("link", name="Back").click()
    await dispatcher_page.get_by_label("Courier", exact=True).select_option(label="Sardor")
    await click_button(dispatcher_page, "Hand over")
    await dispatcher_page.wait_for_url("**/handovers/*")
    assert await get_shipment(db, unselected_order) is None

    await courier_page.goto("/admin/courier")
    await courier_page.get_by_role("link", name="Outcome").click()
    await click_button(courier_page, "Partly delivered")
    await courier_page.get_by_label("Watch").fill("1")
    await click_button(courier_page, "Work out the amount")
    await expect(courier_page.locator("#partial-quote")).to_contain_text("150 000")
    await click_button(courier_page, "In cash")
    await expect(courier_page.get_by_text("Bring the goods back")).to_be_visible()

    await dispatcher_page.goto("/admin/returns")
    await scan_barcode(dispatcher_page, order)
    await click_button(dispatcher_page, "Check in")
    await expect(dispatcher_page.get_by_text("Nothing is coming back")).to_be_visible()
    await dispatcher_page.goto(f"/admin/cash/{sardor}")
    await dispatcher_page.get_by_label("Handed in").fill("1 400 000")
    await dispatcher_page.keyboard.press("Enter")
    await expect(dispatcher_page.get_by_role("dialog")).to_contain_text("1 260 000 more than expected")
    await dispatcher_page.keyboard.press("Escape")
    await dispatcher_page.get_by_label("Handed in").fill("135 000")
    await expect(dispatcher_page.locator("[data-sum=remainder]")).to_have_text("5 000")
    await click_button(dispatcher_page, "Settle")
    await expect(dispatcher_page.get_by_role("dialog")).to_contain_text("5 000 less than expected")
    await click_button(dispatcher_page, "Settle")
    await expect(dispatcher_page.get_by_role("row", name="Shortfall")).to_contain_text("5 000")
    assert (await get_balance(db, sardor), await get_stock(db, "watch")) == (5_000, (9, 1))


async def test_a_rejected_refund_preserves_input_and_back_keeps_the_lists_filter(context, db, courier, console_page):
    order = await add_dispatched_order(context, courier)
    dispatcher_page = await console_page("dispatcher")
    await dispatcher_page.goto(f"/admin/parcels?courier={courier}")
    await dispatcher_page.get_by_role("link", name=str(order)).click()
    await click_button(dispatcher_page, "Delivered")
    await click_button(dispatcher_page, "In cash")

    await click_button(dispatcher_page, "Return after payment")
    dialog = dispatcher_page.get_by_role("dialog")
    await dialog.get_by_label("Reason").select_option(label="Too expensive")
    await dialog.get_by_label("Money given back").fill("99 000 000")
    await click_button(dispatcher_page, "Record the return")
    await expect(dialog.get_by_role("alert")).to_contain_text("Enter an amount")
    await expect(dialog.get_by_label("Money given back")).to_have_value("99 000 000")
    await dialog.get_by_label("Money given back").fill("99 000")
    await click_button(dispatcher_page, "Record the return")
    await expect(dispatcher_page.get_by_text("Returned after payment").first).to_be_visible()
    assert (await get_shipment(db, order)).refunded == 99_000

    await dispatcher_page.get_by_role("link", name="Back", exact=True).click()
    await expect(dispatcher_page).to_have_url(f"/admin/parcels?courier={courier}")
