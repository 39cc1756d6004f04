import html
import re

import pytest

from shop.delivery.outcomes import record_delivery, record_refusal
from shop.spreadsheets.reading import read_first_sheet_rows
from shop.spreadsheets.writing import encode_sheet
from tests.support.console import extract_form_values
from tests.support.factories import generate_phone, get_stock
from tests.support.parcels import (
    add_confirmed_order,
    add_dispatched_order,
    create_courier,
    get_balance,
    get_shipment,
    run_on_locked_parcel,
)
from tests.support.sql import execute_sql, query_value
from tests.support.waiting import wait_for_value, wait_until


def extract_hidden_fields(response):
    form = {}
    for name, value in re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', response.text):
        form.setdefault(name, []).append(html.unescape(value))
    return form


async def post_form(client, page, path, **form):
    return await client.post(path, data=form, headers={"referer": page})


async def test_the_queue_is_filtered_by_day_and_region(context, db, courier, console):
    now, far, later = [await add_confirmed_order(context, region=code) for code in ("UZ-TK", "UZ-SA", "UZ-TK")]
    await execute_sql(db, "UPDATE orders SET delivery_day = '2099-01-05' WHERE id = $1", later)
    dispatcher = await console("dispatcher")

    async def list_order_ids(query):
        matches = re.findall(r'name="version-(\d+)"', (await dispatcher.get(f"/admin/dispatch?{query}")).text)
        return [int(number) for number in matches]

    assert await list_order_ids("") == [now, far]
    assert await list_order_ids("region=UZ-SA") == [far]
    assert await list_order_ids("day=05.01.2099") == [later]
    assert await list_order_ids("view=all&region=UZ-TK") == [now, later]


async def test_a_bulk_action_names_what_it_left_out(context, db, courier, console):
    out, closed = await add_dispatched_order(context, courier), await add_dispatched_order(context, courier)
    await run_on_locked_parcel(context, closed, record_refusal, "fake")

    form = {"ids": [out, closed], "outcome": "delivered", "paid_by": "cash"}
    response = await post_form(await console("dispatcher"), "/admin/parcels", "/admin/parcels/outcome", **form)

    assert f"Recorded: 1. Left out: 1. Order {closed} is now “Refused at the door”" in response.text
    assert await get_balance(db, courier) == 110_000


async def test_a_courier_reaches_only_their_own_parcels_and_only_while_they_are_out(context, db, courier, console):
    courier_client, unlinked = await console("courier"), await console("courier")
    own = await add_dispatched_order(
        context, await create_courier(context, "Sardor", staff_id=courier_client.member.id), name="Malika"
    )
    other = await add_dispatched_order(context, courier, name="Gulnora")
    delivered = {"outcome": "delivered", "paid_by": "cash"}

    for path in ("/admin/courier", f"/admin/courier/{own}", f"/admin/courier/{other}"):
        assert re.findall("Malika|Gulnora", (await courier_client.get(path)).text) == ["Malika"]
        assert not re.findall("Malika|Gulnora", (await unlinked.get(path)).text)
    for path in ("dispatch", f"parcels/{own}", f"dispatch/slips?ids={other}", "parcels/handovers/1", "cash"):
        assert (await courier_client.get(f"/admin/{path}")).status_code == 403
    assert (await courier_client.post(f"/admin/courier/{other}", data=delivered)).is_client_error
    assert (await unlinked.post(f"/admin/courier/{own}", data=delivered)).is_client_error
    assert (await courier_client.post(f"/admin/courier/{own}", data={"outcome": "lost"})).is_client_error
    assert [(await get_shipment(db, order)).state for order in (own, other)] == ["out", "out"]

    await courier_client.post(f"/admin/courier/{own}", data=delivered)
    assert (await get_shipment(db, own)).state == "delivered"
    assert "Malika" not in (await courier_client.get(f"/admin/courier/{own}")).text


async def test_a_wrong_outcome_is_undone_by_its_courier_or_the_dispatcher(context, db, courier, console):
    courier_client, dispatcher = await console("courier"), await console("dispatcher")
    order = await add_dispatched_order(
        context, await create_courier(context, "Sardor", staff_id=courier_client.member.id)
    )

    for client, page, path in (
        (courier_client, "/admin/courier", f"/admin/courier/{order}/undo"),
        (dispatcher, f"/admin/parcels/{order}", f"/admin/parcels/{order}/undo"),
    ):
        await courier_client.post(f"/admin/courier/{order}", data={"outcome": "delivered", "paid_by": "cash"})
        assert path in (await client.get(page)).text
        await client.post(path, data={"version": (await get_shipment(db, order)).version})
        assert (await get_shipment(db, order)).state == "out"
    assert "Undid “Delivered”" in (await dispatcher.get(f"/admin/orders/{order}")).text


@pytest.mark.parametrize(("language", "status"), [("uz", "Yetkazildi"), ("ru", "Вручено"), ("en", "Delivered")])
async def test_the_manifest_filled_in_by_the_carrier_is_a_status_sheet(context, db, courier, console, language, status):
    order = await add_dispatched_order(context, courier, address="=1+1 <b>uy</b>")
    dispatcher = await console("dispatcher")
    dispatcher.headers["accept-language"] = language
    (_, header), (_, row) = read_first_sheet_rows((await dispatcher.get("/admin/parcels/handovers/1/manifest")).content)
    assert (row[0], row[7], row[11]) == (str(order), "=1+1 <b>uy</b>", "130000")
    filled = encode_sheet("xlsx", header, [[row[0], "BTS-1", *row[2:12], status, 130_000]])

    preview = await dispatcher.post(
        "/admin/parcels/import", data={"courier_id": courier}, files={"sheet": ("reply.xlsx", filled)}
    )
    assert 'value="delivered" selected' in preview.text
    assert (await get_shipment(db, order)).state == "out"
    form = extract_hidden_fields(preview) | {f"outcome-{order}": "delivered"}
    await dispatcher.post("/admin/parcels/import/apply", data=form)

    shipment = await get_shipment(db, order)
    assert (shipment.state, shipment.tracking_number) == ("delivered", "BTS-1")


async def test_only_the_owner_corrects_money_and_a_settlement_sent_twice_counts_once(context, db, courier, console):
    order = await add_dispatched_order(context, courier)
    await run_on_locked_parcel(context, order, record_delivery)
    dispatcher, owner, page = await console("dispatcher"), await console("owner"), f"/admin/cash/{courier}"
    form = {"version": 1, "ids": order}

    assert "whole soums" in (await post_form(dispatcher, page, page, handed_in="plenty", **form)).text
    assert "15\xa0000" in (await post_form(dispatcher, page, page, handed_in="100.000 so'm", **form)).text
    assert "Someone else changed" in (await post_form(dispatcher, page, page, handed_in="100000", **form)).text
    assert await get_balance(db, courier) == 15_000

    reversal = {"entry_id": await query_value(db, "SELECT max(id) FROM cash_entries"), "note": "<i>Miscounted</i>"}
    assert (await dispatcher.post("/admin/cash/reverse", data=reversal)).status_code == 403
    assert "&lt;i&gt;Miscounted" in (await post_form(owner, f"{page}/ledger", "/admin/cash/reverse", **reversal)).text
    assert "was reversed" in (await owner.get("/admin/cash/settlements/1")).text
    assert await get_balance(db, courier) == 115_000


async def test_a_return_after_payment_is_recorded_and_checked_in_from_the_parcels_page(context, db, courier, console):
    order = await add_dispatched_order(context, courier, ("watch", None, 3))
    await run_on_locked_parcel(context, order, record_delivery)
    owner, page = await console("owner"), f"/admin/parcels/{order}"

    async def submit_action(path, **form):
        version = extract_hidden_fields(await owner.get(page))["version"][0]
        return await post_form(owner, page, f"{page}/{path}", version=version, **form)

    await submit_action("take-back", reason="damaged", refund="150 000", refunded_by="shop", **{"units-watch": 2})
    await submit_action("refund", refund="50 000", refunded_by="courier")
    await submit_action("payment", amount="330 000", paid_by="transfer", note="Paid by card")
    assert "2 × Watch" in (await owner.get("/admin/returns")).text
    await submit_action("check-in", **{"units-watch": 1})

    shipment = await get_shipment(db, order)
    assert (shipment.refunded, shipment.paid_by, shipment.written_off) == (200_000, "transfer", 1)
    assert (await get_stock(db, "watch"), await get_balance(db, courier)) == ((8, 0), -65_000)


async def test_a_courier_is_added_with_a_free_courier_account_and_a_name_of_their_own(db, courier, console):
    dispatcher, courier_client = await console("dispatcher"), await console("courier")
    form = {"name": "Sardor", "kind": "own", "phone": "90 111 22 33", "delivery_fee": "12 000"}

    async def add_courier(**changes):
        return (await dispatcher.post("/admin/couriers/new", data=form | changes)).text

    assert "already a courier named" in await add_courier(name="bekzod")
    assert "with the courier role that" in await add_courier(staff_id=dispatcher.member.id)
    assert "12\xa0000" in await add_courier(staff_id=courier_client.member.id)
    assert (
        await query_value(db, "SELECT phone FROM couriers WHERE staff_id = $1", courier_client.member.id)
        == "+998901112233"
    )


@pytest.mark.parametrize(
    ("titles", "warning"),
    [("Order,Tracking,Where it is", "No statuses were read"), ("Order,Tracking,Status", "No amounts were read")],
)
async def test_a_preview_says_what_it_could_not_read(context, courier, console, titles, warning):
    sheet = f"{titles},Money\n{await add_dispatched_order(context, courier)},A1,Delivered,5000"
    preview = await (await console("dispatcher")).post(
        "/admin/parcels/import", data={"courier_id": courier}, files={"sheet": ("day.csv", sheet.encode())}
    )
    assert warning in preview.text


async def test_each_column_of_the_orders_to_dispatch_has_a_header(context, courier, console):
    await add_confirmed_order(context)
    queue = (await (await console("dispatcher")).get("/admin/dispatch")).text
    assert len(re.findall(r"<th\b", queue)) == len(re.findall(r"<td\b", queue))


async def test_other_orders_with_a_missing_item_are_marked_for_the_picker(context, courier, console):
    first, second = await add_confirmed_order(context), await add_confirmed_order(context)
    unaffected, dispatcher = await add_confirmed_order(context, "strap"), await console("dispatcher")
    queue = await dispatcher.post(f"/admin/dispatch/{first}/missing", data={"sku": "watch"})
    pick_list = await dispatcher.get(f"/admin/dispatch/pick-list?ids={second},{unaffected}")
    assert [page.text.count("Not found on the shelf") for page in (queue, pick_list)] == [1, 1]


async def test_a_missing_item_is_sold_out_until_it_is_counted_or_is_found(context, courier, console, chat):
    order, dispatcher = await add_confirmed_order(context), await console("dispatcher")
    queue = await dispatcher.post(f"/admin/dispatch/{order}/missing", data={"sku": "watch"})
    count_url = re.search(r'/admin/stock/\d+\?[^"]+', queue.text)[0]
    ledger = await dispatcher.get(count_url)
    assert extract_form_values(ledger)["kind"] == ["correction"]
    assert "It is sold out until it turns up or is counted" in ledger.text
    product = re.search(r"/admin/products/\d+", ledger.text)[0]
    assert "Not found on the shelf" in (await (await console("owner")).get(product)).text

    async def get_in_stock():
        return (await chat.call("search_products", query="watch"))["items"][0]["in_stock"]

    await wait_for_value(get_in_stock, lambda is_in_stock: not is_in_stock)
    assert (await chat.order("watch", phone=generate_phone())).code == "out_of_stock"
    await dispatcher.post(re.search(r"/admin/stock/\d+/found", queue.text)[0])
    await wait_until(get_in_stock)
    assert "Found on the shelf" in (await dispatcher.get(count_url)).text
