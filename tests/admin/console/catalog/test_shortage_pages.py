from shop.inventory import counts
from tests.support.console import extract_form_values
from tests.support.factories import add_order, add_product, get_stock
from tests.support.jobs import run_jobs
from tests.support.parcels import add_confirmed_order, run_in_transaction
from tests.support.stock import cancel_order_by_id, get_variant_id

BANNER = "Variants with fewer on hand than orders have reserved: 1."
NOTICE = "Shortage of watch: 1 on hand, 3 reserved by orders."


async def submit_count(client, variant_id, units):
    path = f"/admin/stock/{variant_id}"
    values = extract_form_values(await client.get(path)) | {"kind": "correction", "units": units, "note": "Recount"}
    return await client.post(path, data=values)


async def test_a_shortage_is_shown_wherever_staff_handle_its_orders(context, db, console):
    await add_product(context, stock=5)
    await cancel_order_by_id(context, cancelled_id := await add_order(context))
    received_id, confirmed_id = await add_order(context), await add_confirmed_order(context, ("watch", None, 2))
    await run_jobs(context)
    dispatcher, operator = await console("dispatcher"), await console("operator")
    assert BANNER not in (await operator.get("/admin/orders")).text

    ledger = await submit_count(dispatcher, await get_variant_id(db, "watch"), 1)
    assert await get_stock(db, "watch") == (1, 3)
    listing = await dispatcher.get("/admin/stock?view=shortage")
    for page in (ledger.text.partition("Stock history")[0], listing.text):
        assert "Short by 2" in page
        linked = [f"/admin/orders/{order_id}" in page for order_id in (received_id, confirmed_id, cancelled_id)]
        assert linked == [True, True, False]
    assert BANNER in (await operator.get("/admin/orders")).text
    assert NOTICE in (await operator.get(f"/admin/calls/{received_id}")).text
    assert NOTICE in (await operator.get(f"/admin/orders/{confirmed_id}")).text
    assert NOTICE not in (await operator.get(f"/admin/orders/{cancelled_id}")).text
    for path in ("/admin/dispatch", f"/admin/dispatch/pick-list?ids={confirmed_id}"):
        assert "Stock shortage" in (await dispatcher.get(path)).text

    await cancel_order_by_id(context, confirmed_id)
    page = (await dispatcher.get("/admin/stock?view=shortage")).text
    assert "No shortages" in page
    assert BANNER not in page


async def test_a_count_can_be_corrected_while_an_imported_one_is_pending(context, db, console, monkeypatch):
    await add_product(context, stock=5)
    variant_id = await get_variant_id(db, "watch")
    monkeypatch.setattr(counts, "COUNT_BATCH_SIZE", 0)
    await run_in_transaction(context, counts.set_counts, {variant_id: 0})
    await submit_count(await console("dispatcher"), variant_id, 2)
    await counts.apply_pending_counts(context.pool)
    assert await get_stock(db, "watch") == (2, 0)
