"""A count below the reserved quantity is stored unchanged, and blocks sales until it is covered."""

import asyncpg
import pytest

from shop.calls.outcomes import merge_orders_during_call
from shop.calls.undo import undo_last_call
from shop.core.errors import DomainError
from shop.delivery.dispatch import dispatch_orders
from shop.delivery.outcomes import record_loss, record_refusal
from shop.delivery.packing import report_missing_item
from shop.delivery.returns import receive_returned_goods
from shop.delivery.undo import undo_outcome
from shop.inventory.shortages import count_shortages, list_reservations
from shop.ops.consistency import run_consistency_checks
from shop.orders.models import RequestedItem
from tests.support.calls import add_operator, apply_edit, record_call
from tests.support.factories import PHONE, add_order, add_product, get_stock
from tests.support.importing import export_catalog, import_text
from tests.support.jobs import run_jobs
from tests.support.parcels import (
    add_confirmed_order,
    add_dispatched_order,
    create_courier,
    run_in_transaction,
    run_on_locked_parcel,
)
from tests.support.sql import execute_sql
from tests.support.stock import cancel_order_by_id, get_variant_id, set_stock


@pytest.fixture(autouse=True)
async def product_with_consistency_check(context):
    await add_product(context, stock=5)
    yield
    assert await run_consistency_checks(context.pool) == []


async def assert_sold_out(context):
    assert (await export_catalog(context))["watch"]["available"] == 0
    with pytest.raises(DomainError, match="sold out"):
        await add_order(context)


@pytest.mark.parametrize("source", ["import", "correction", "written_off"])
async def test_a_cancellation_does_not_release_units_that_a_count_removed(context, db, source):
    order_id = await add_order(context, ("watch", None, 3))
    if source == "import":
        await import_text(context, "sku,stock\nwatch,0")
    else:
        await set_stock(context, "watch", 0, source)
    assert (await get_stock(db, "watch"), await count_shortages(db)) == ((0, 3), 1)
    await assert_sold_out(context)
    assert await run_consistency_checks(context.pool) == []

    await cancel_order_by_id(context, order_id)
    assert (await get_stock(db, "watch"), await count_shortages(db)) == ((0, 0), 0)
    await assert_sold_out(context)


async def test_receipts_and_returns_cover_a_shortage_before_anything_is_sold(context, db):
    courier_id = await create_courier(context)
    refused_id, lost_id = [await add_dispatched_order(context, courier_id) for _ in range(2)]
    await add_order(context, ("watch", None, 3))
    await set_stock(context, "watch", 0)
    await run_on_locked_parcel(context, lost_id, record_loss)
    await run_on_locked_parcel(context, lost_id, undo_outcome)
    await run_on_locked_parcel(context, refused_id, record_refusal, "other")
    await run_on_locked_parcel(context, refused_id, receive_returned_goods)
    assert await get_stock(db, "watch") == (1, 3)
    await set_stock(context, "watch", 3, "receipt")
    await assert_sold_out(context)

    await set_stock(context, "watch", 4, "receipt")
    await add_order(context)
    assert await get_stock(db, "watch") == (4, 4)


async def test_an_edit_may_reduce_but_not_increase_a_short_line(context, db):
    operator, order_id = await add_operator(db), await add_order(context, ("watch", None, 3))
    await add_product(context, "strap")
    await set_stock(context, "watch", 1)
    with pytest.raises(DomainError, match="left of Watch"):
        await apply_edit(context, operator, order_id, items=[RequestedItem("watch", "watch", 4)])
    await apply_edit(
        context, operator, order_id, items=[RequestedItem("watch", "watch", 2), RequestedItem("strap", "strap", 1)]
    )
    assert await get_stock(db, "watch") == (1, 2)


async def test_a_merge_and_its_undo_transfer_a_short_reservation(context, db):
    operator, variant_id = await add_operator(db), await get_variant_id(db, "watch")
    await add_product(context, "strap")
    target_id = await add_order(context, "strap", phone=PHONE)
    source_id = await add_order(context, ("watch", None, 3), phone=PHONE)
    await run_jobs(context)
    await set_stock(context, "watch", 1)

    async def get_units_by_order():
        reservations = (await list_reservations(db, [variant_id]))[variant_id]
        return {reservation.order_id: reservation.units for reservation in reservations}

    async with db.begin() as transaction:
        await merge_orders_during_call(transaction, context.settings, operator, target_id, {source_id: None})
    assert await get_units_by_order() == {target_id: 3}
    async with db.begin() as transaction:
        await undo_last_call(transaction, context.settings, operator, target_id)
    assert await get_units_by_order() == {source_id: 3}
    assert await get_stock(db, "watch") == (1, 3)


async def test_undoing_a_cancellation_cannot_recreate_a_shortage(context, db):
    operator, order_id = await add_operator(db), await add_order(context)
    await run_jobs(context)
    await set_stock(context, "watch", 0)
    await record_call(context, operator, order_id, "cancelled", reason="fake")
    with pytest.raises(DomainError, match="sold out"):
        async with db.begin() as transaction:
            await undo_last_call(transaction, context.settings, operator, order_id)
    assert await get_stock(db, "watch") == (0, 0)


async def test_dispatch_takes_only_the_units_on_hand(context, db):
    order_ids = [await add_confirmed_order(context, ("watch", None, 2)) for _ in range(2)]
    await set_stock(context, "watch", 3)
    result = await run_in_transaction(context, dispatch_orders, await create_courier(context), dict.fromkeys(order_ids))
    assert result.done == [min(order_ids)]
    assert "needs 2 of watch, with 1 on hand" in result.rejected[max(order_ids)].translate("en")
    assert await get_stock(db, "watch") == (1, 2)


async def test_a_count_equal_to_the_reservations_clears_the_missed_flag(context, db):
    order_id = await add_confirmed_order(context)
    await run_in_transaction(context, report_missing_item, order_id, "watch")
    await set_stock(context, "watch", 1)
    await cancel_order_by_id(context, order_id)
    assert (await export_catalog(context))["watch"]["available"] == 1


@pytest.mark.parametrize(
    ("assignment", "constraint"),
    [("reserved = reserved + 1", "stock_not_oversold"), ("on_hand = -1", "stock_not_negative")],
)
async def test_the_database_rejects_invalid_levels_during_a_shortage(context, db, assignment, constraint):
    await add_order(context)
    await set_stock(context, "watch", 0)
    with pytest.raises(asyncpg.CheckViolationError, match=constraint):
        await execute_sql(db, f"UPDATE stock_levels SET {assignment}")
