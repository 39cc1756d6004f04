from datetime import timedelta

import pytest

from shop.calls.leases import acquire_phone_lease
from shop.calls.outcomes import merge_orders_during_call
from shop.core.actor import SYSTEM
from shop.core.errors import DomainError
from shop.customers.blocklist import block_phone, unblock_phone
from shop.delivery.cash.corrections import correct_payment
from shop.delivery.dispatch import dispatch_orders
from shop.delivery.outcomes import record_delivery
from shop.delivery.packing import pack_orders
from shop.ops import retention
from shop.ops.consistency import run_consistency_checks
from shop.ops.erasure import erase_customer, export_customer
from shop.orders.clients import ClientIdentity
from shop.orders.editing.notes import build_note_statements
from shop.orders.models import RequestedItem
from shop.orders.placement.pipeline import PlacementContext, place_order
from shop.orders.transitions import cancel_order, lock_order
from tests.support.calls import add_operator, apply_edit, record_call
from tests.support.factories import (
    PHONE,
    add_checkout,
    add_order,
    add_product,
    build_order_request,
    configure_shop,
)
from tests.support.jobs import run_jobs
from tests.support.parcels import (
    add_confirmed_order,
    create_courier,
    run_in_transaction,
    run_on_locked_parcel,
)
from tests.support.sql import execute_sql, query_rows, query_value

# Every personal value in these tests contains one of these markers.
PERSONAL_MARKERS = ("zulfiya", PHONE[4:], "937654321")
TOTALS_SQL = """SELECT status, region, count(*), sum(total_to_pay), (SELECT sum(amount) FROM cash_entries),
                (SELECT sum(price * quantity) FROM order_lines)
            FROM orders GROUP BY 1, 2 ORDER BY 1, 2"""


async def find_columns_with_markers(db):
    columns = await query_rows(
        db, "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'"
    )
    probes = [
        f"""SELECT '{table}.{column}' WHERE EXISTS (SELECT FROM "{table}" WHERE "{column}"::text ~* $1)"""
        for table, column in columns
    ]
    return {
        column_name for (column_name,) in await query_rows(db, " UNION ALL ".join(probes), "|".join(PERSONAL_MARKERS))
    }


@pytest.fixture
async def operator(context, db):
    """An operator, after one shopper's merged order has been delivered and settled."""
    await add_product(context, stock=50)
    await add_product(context, "kettle")
    operator, person = (
        await add_operator(db),
        {"phone": PHONE, "name": "Zulfiya", "address": "Zulfiya street 1"},
    )
    order_id, merged = await add_order(context, **person), await add_order(context, "kettle", **person)
    details = dict.fromkeys(("district", "landmark"), "By Zulfiya's") | {"second_phone": "937654321"}
    await apply_edit(
        context,
        operator,
        order_id,
        items=[RequestedItem("watch", "watch", 6)],
        past_limit="Zulfiya weds",
        **details,
    )
    await execute_sql(db, "UPDATE orders SET note = 'Ask for Zulfiya'")
    async with db.begin():
        await db.execute_atomically(*build_note_statements(operator, merged, "Zulfiya works late"))
        await merge_orders_during_call(db, context.settings, operator, order_id, {merged: None})
    await record_call(context, operator, order_id, "confirmed")
    await run_in_transaction(context, pack_orders, {order_id: None})
    await run_in_transaction(context, dispatch_orders, await create_courier(context), {order_id: None})
    await run_on_locked_parcel(context, order_id, record_delivery, "cash")
    await run_on_locked_parcel(context, order_id, correct_payment, 730_000, "transfer", "Zulfiya paid by card")
    await run_jobs(context)
    return operator


async def test_erasure_clears_every_column_and_preserves_totals(context, db, operator):
    await add_checkout(context, build_order_request(phone=PHONE, name="Zulfiya"))
    with pytest.raises(DomainError, match="already ordered"):
        await place_order(
            db,
            context.settings,
            build_order_request(),
            PlacementContext(SYSTEM, "ai", "app", ClientIdentity("1.2.3.4", "1.2.3")),
        )
    await apply_edit(context, operator, await add_order(context, name="Her sister"), second_phone=PHONE)
    await block_phone(db, operator, PHONE, "Zulfiya asked")
    await acquire_phone_lease(db, operator, PHONE)
    tables = {column.partition(".")[0] for column in await find_columns_with_markers(db)}
    assert tables >= {
        "orders",
        "order_notes",
        "customers",
        "checkouts",
        "call_claims",
        "tallies",
        "cash_entries",
    }
    exported = str(await export_customer(db, operator, PHONE))
    for expected in ("Zulfiya street 1", "Zulfiya weds", "Zulfiya works late", "Zulfiya asked", "paid by card"):
        assert expected in exported

    totals = await query_rows(db, TOTALS_SQL)
    assert await run_in_transaction(context, erase_customer, PHONE) == 2
    await run_jobs(context)
    assert await find_columns_with_markers(db) == set()
    assert await query_rows(db, TOTALS_SQL) == totals
    assert await query_value(db, "SELECT customer_name FROM orders WHERE anonymised_at IS NULL") == "Her sister"
    assert await run_consistency_checks(context.pool) == []


async def test_retention_anonymises_only_orders_closed_long_enough_ago(context, db, operator, move_clock, monkeypatch):
    monkeypatch.setattr(retention, "BATCH_SIZE", 1)
    open_order_id, recently_closed_id = await add_order(context), await add_order(context)
    move_clock(timedelta(days=31))
    await record_call(context, operator, recently_closed_id, "cancelled", reason="other")
    await retention.anonymize_expired_orders(context)
    assert await find_columns_with_markers(db)

    await configure_shop(context, privacy__retention_days=30)
    totals = await query_rows(db, TOTALS_SQL)
    await retention.anonymize_expired_orders(context)
    assert await find_columns_with_markers(db) == set()
    assert await query_rows(db, TOTALS_SQL) == totals
    assert {retained_id for (retained_id,) in await query_rows(db, "SELECT id FROM orders WHERE phone <> ''")} == {
        open_order_id,
        recently_closed_id,
    }


async def test_retention_deletes_a_customer_once_unblocked(context, db, operator, move_clock):
    await configure_shop(context, privacy__retention_days=30)
    await block_phone(db, operator, PHONE)
    move_clock(timedelta(days=31))
    await retention.anonymize_expired_orders(context)
    assert await find_columns_with_markers(db) == {"customers.phone"}

    await unblock_phone(db, operator, PHONE)
    await retention.anonymize_expired_orders(context)
    assert await find_columns_with_markers(db) == set()


async def test_erasure_leaves_no_digest_of_a_packed_parcels_slip(context, db, operator):
    order_id = await add_confirmed_order(context, phone="+998911112233")
    await run_in_transaction(context, pack_orders, {order_id: None})
    async with db.begin():
        await cancel_order(db, context.settings, operator, await lock_order(db, order_id), "other")
    await run_in_transaction(context, erase_customer, "+998911112233")
    assert await query_value(db, "SELECT contents FROM packings") == ""
