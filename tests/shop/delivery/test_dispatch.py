import pytest

from shop.core.actor import SYSTEM
from shop.core.errors import ConcurrentUpdateError, DomainError, InvalidArgumentError
from shop.delivery.couriers import archive_courier
from shop.delivery.dispatch import dispatch_orders, reassign_shipments, set_tracking_number
from shop.delivery.listings import build_pick_list, find_order_id_by_barcode, list_orders_by_id, list_orders_to_unpack
from shop.delivery.outcomes import record_delivery
from shop.delivery.packing import pack_orders, report_missing_item, unpack_order
from shop.inventory.adjustments import lock_stock_level, set_stock_level
from shop.inventory.counts import set_counts
from shop.inventory.listing import list_missing_stock_levels
from shop.inventory.missed import mark_found, mark_missing
from shop.inventory.on_sale import get_product_on_sale
from shop.inventory.reservations import build_reservation_statements
from shop.ops.consistency import run_consistency_checks
from shop.orders.transitions import cancel_order, lock_order
from tests.support.factories import add_order, add_product, get_stock
from tests.support.jobs import run_jobs
from tests.support.parcels import (
    add_confirmed_order,
    add_dispatched_order,
    create_courier,
    get_balance,
    get_shipment,
    run_in_transaction,
    run_on_locked_parcel,
)
from tests.support.sql import execute_sql, query_value


async def test_forty_parcels_leave_in_one_handover_and_only_once(context, db, courier):
    await add_product(context, "tea", stock=50)
    order_ids = dict.fromkeys([await add_confirmed_order(context, "tea") for _ in range(40)], 2)

    first = await run_in_transaction(context, dispatch_orders, courier, order_ids)
    second = await run_in_transaction(context, dispatch_orders, courier, order_ids)

    assert (first.done, first.rejected) == (sorted(order_ids), {})
    assert (second.done, second.handover_id, len(second.rejected)) == ([], None, 40)
    assert await query_value(db, "SELECT count(*) FROM handovers") == 1
    assert await get_stock(db, "tea") == (10, 0)


async def test_an_order_cancelled_after_packing_stays_behind_and_waits_to_be_unpacked(context, db, courier):
    active, cancelled = await add_confirmed_order(context), await add_confirmed_order(context)
    await run_in_transaction(context, pack_orders, {active: 2, cancelled: 2})
    async with db.begin():
        await cancel_order(db, context.settings, SYSTEM, await lock_order(db, cancelled), "changed_mind")

    result = await run_in_transaction(context, dispatch_orders, courier, {active: 2, cancelled: 2})

    assert result.done == [active]
    assert "Cancelled" in str(result.rejected[cancelled])
    assert [order.id for order in await list_orders_to_unpack(db)] == [cancelled]
    await run_in_transaction(context, unpack_order, cancelled)
    assert await list_orders_to_unpack(db) == []


async def test_an_order_edited_after_packing_must_be_packed_again(context, db, courier):
    order = await add_confirmed_order(context)
    await run_in_transaction(context, pack_orders, {order: None})
    await execute_sql(db, "UPDATE orders SET address = 'Yunusobod 4'")

    assert "edited after packing" in str(
        (await run_in_transaction(context, dispatch_orders, courier, {order: None})).rejected[order]
    )

    await run_in_transaction(context, pack_orders, {order: None})
    assert (await run_in_transaction(context, dispatch_orders, courier, {order: None})).done == [order]


async def test_an_order_changed_since_the_list_was_shown_is_not_dispatched(context, courier):
    order = await add_confirmed_order(context)
    assert "changed just now" in str(
        (await run_in_transaction(context, dispatch_orders, courier, {order: 1})).rejected[order]
    )


async def test_a_missing_item_unconfirms_the_order(context, db, courier):
    order = await add_confirmed_order(context, "watch", "strap")

    await run_in_transaction(context, report_missing_item, order, "strap")
    await run_jobs(context)

    assert await query_value(db, "SELECT status FROM orders") == "received"
    assert await query_value(db, "SELECT count(*) FROM call_tasks WHERE closed_at IS NULL") == 1
    assert await query_value(db, "SELECT data->>'sku' FROM events WHERE code = 'order.reopened'") == "strap"


@pytest.fixture
async def missing_strap(context, db, courier):
    """(order id, variant id). Five units are on hand, and the order reserves one."""
    order = await add_confirmed_order(context, "watch", "strap")
    strap = await query_value(db, "SELECT id FROM variants WHERE sku = 'strap'")
    await set_stock(db, strap, 5)
    await run_in_transaction(context, report_missing_item, order, "strap")
    return order, strap


async def set_stock(db, variant_id, units, reason="correction"):
    if reason == "import":
        await set_counts(db, SYSTEM, {variant_id: units})
    else:
        await set_stock_level(db, SYSTEM, await lock_stock_level(db, variant_id), units, reason, field="units")


async def get_available_straps(db):
    return (await get_product_on_sale(db, "strap")).variants[0].available


@pytest.mark.parametrize("reason", ["correction", "import"])
async def test_a_missing_item_is_not_sold_again_when_its_reservation_is_released(context, db, missing_strap, reason):
    order, strap = missing_strap
    assert await get_available_straps(db) == 0
    async with db.begin():
        await cancel_order(db, context.settings, SYSTEM, await lock_order(db, order), "out_of_stock")

    with pytest.raises(DomainError) as exc_info:
        await add_order(context, "strap")
    assert exc_info.value.code == "out_of_stock"
    with pytest.raises(ConcurrentUpdateError):  # as an order quoted a moment earlier would
        await db.execute_atomically(
            *build_reservation_statements(SYSTEM, order, current_units={}, target_units={strap: 1})
        )
    assert [level.sku for level in await list_missing_stock_levels(db)] == ["strap"]

    await set_stock(db, strap, 0, reason)
    assert await list_missing_stock_levels(db) == []
    assert await run_consistency_checks(context.pool) == []


@pytest.mark.parametrize(
    ("units", "reason", "expected_available"),
    [(3, "correction", 2), (3, "written_off", 2), (3, "import", 2), (None, "correction", None), (9, "receipt", 0)],
)
async def test_a_count_puts_a_missing_item_back_on_sale(db, missing_strap, units, reason, expected_available):
    await set_stock(db, missing_strap[1], units, reason)

    assert await get_available_straps(db) == expected_available


async def test_an_untracked_item_is_sold_out_too_until_it_is_found(context, db, missing_strap):
    order, strap = missing_strap
    await set_stock(db, strap, None)
    await mark_missing(db, SYSTEM, strap, order)
    assert await get_available_straps(db) == 0

    await mark_found(db, SYSTEM, strap)
    assert await get_available_straps(db) is None


async def test_the_pick_list_adds_up_each_variant(context, db, courier):
    order_ids = [await add_confirmed_order(context, ("watch", None, 2), "strap"), await add_confirmed_order(context)]
    items = build_pick_list(await list_orders_by_id(db, order_ids))
    assert [(item.sku, item.units, len(item.order_ids)) for item in items] == [("strap", 1, 1), ("watch", 3, 2)]


async def test_a_parcel_that_is_reassigned_is_paid_to_the_courier_who_delivers_it(context, db, courier):
    order, other = await add_dispatched_order(context, courier), await create_courier(context, "Sardor")

    assert (await run_in_transaction(context, reassign_shipments, other, [order])).done == [order]
    assert (await run_in_transaction(context, reassign_shipments, other, [order])).done == []
    await run_on_locked_parcel(context, order, record_delivery)

    assert (await get_balance(db, courier), await get_balance(db, other)) == (0, 130_000)
    assert await get_stock(db, "watch") == (9, 0)


async def test_a_tracking_number_finds_its_one_parcel(context, db, courier):
    first, second = await add_dispatched_order(context, courier), await add_dispatched_order(context, courier)
    await run_on_locked_parcel(context, first, set_tracking_number, " uz 0042 ")
    with pytest.raises(InvalidArgumentError, match=str(first)):
        await run_on_locked_parcel(context, second, set_tracking_number, "UZ0042")
    assert (await get_shipment(db, first)).tracking_number == "UZ0042"
    assert [await find_order_id_by_barcode(db, barcode) for barcode in ("uz0042", f"#{second}", "")] == [
        first,
        second,
        None,
    ]


async def test_only_an_idle_courier_is_archived_and_then_gets_no_parcels(context, courier):
    await add_dispatched_order(context, courier)
    with pytest.raises(DomainError, match="still has parcels"):
        await run_in_transaction(context, archive_courier, courier)
    await run_in_transaction(context, archive_courier, idle := await create_courier(context, "Sardor"))
    with pytest.raises(InvalidArgumentError, match="archived"):
        await run_in_transaction(context, dispatch_orders, idle, {await add_confirmed_order(context): None})
