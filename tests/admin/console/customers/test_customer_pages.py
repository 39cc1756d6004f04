import re

from shop.order_queries.blocklist_entries import find_blocklist_entry
from shop.order_queries.listing import ORDER_PAGE_SIZE
from tests.support.calls import record_call
from tests.support.factories import PHONE, add_order, add_product


async def test_a_phone_is_blocked_in_any_input_format_and_unblocked(context, db, console):
    operator = await console("operator")
    response = await operator.post("/admin/customers/block", data={"phone": "123", "reason": "Pranks"})
    assert response.status_code == 422
    assert 'value="Pranks"' in response.text
    page = await operator.post("/admin/customers/block", data={"phone": "8 90 123-45-67", "reason": "Pranks"})
    assert "This phone is on the blocklist" in page.text
    assert "Pranks" in (await operator.get("/admin/customers/blocked")).text
    await operator.post("/admin/customers/unblock", data={"phone": PHONE})
    assert await find_blocklist_entry(db, PHONE) is None


async def test_the_owner_finds_exports_and_erases_a_customer(context, console):
    await add_product(context)
    order_id, owner, phone_field = await add_order(context, phone=PHONE), await console("owner"), {"phone": PHONE}
    assert "Dilnoza Karimova" in (await owner.get("/admin/customers?q=дилноза")).text
    assert "Chilonzor 5" in (await owner.get("/admin/customers/phone", params=phone_field)).text
    exported = (await owner.post("/admin/customers/export", data=phone_field)).json()
    assert [(order["id"], order["address"]) for order in exported["orders"]] == [(order_id, "Chilonzor 5")]
    assert "still open" in (await owner.post("/admin/customers/erase", data=phone_field)).text

    await record_call(context, owner.member.actor, order_id, "cancelled", reason="other")
    await owner.post("/admin/customers/erase", data=phone_field)
    for path in ("customers", "orders", f"orders/{order_id}", f"orders/{order_id}/edit", "audit"):
        page = await owner.get(f"/admin/{path}")
        assert page.status_code == 200
        assert "Dilnoza" not in page.text


async def test_a_customer_is_listed_once_however_many_pages_their_orders_span(context, console):
    await add_product(context, stock=100)
    await add_product(context, "kettle")
    await add_order(context, name="Oldest")
    await add_order(context, phone=PHONE, name="Regular")
    for _ in range(ORDER_PAGE_SIZE - 1):
        await add_order(context)
    await add_order(context, "kettle", phone=PHONE, name="Regular")
    operator = await console("operator")
    first = (await operator.get("/admin/customers")).text
    second = (await operator.get(re.search(r'href="(/admin/customers\?after=[^"]+)"', first)[1])).text
    assert [("Regular" in page, "Oldest" in page) for page in (first, second)] == [(True, False), (False, True)]
