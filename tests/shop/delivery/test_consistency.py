from contextlib import suppress

from shop.delivery.cash.corrections import adjust_account, reverse_entry
from shop.delivery.cash.settlement import settle_account
from shop.delivery.outcomes import record_delivery, record_refusal
from shop.delivery.returns import receive_returned_goods
from shop.ops.consistency import CHECKS, run_check, run_consistency_checks
from tests.support.parcels import add_dispatched_order, create_courier, run_in_transaction, run_on_locked_parcel
from tests.support.processes import run_naqd
from tests.support.sql import execute_sql, query_value

# A corrupting statement: a substring of the message that it must produce.
CORRUPTIONS = {
    "UPDATE cash_entries SET amount = amount - 1000 WHERE kind = 'collected'": "its ledger entries",
    "UPDATE cash_entries SET account = 'shop' WHERE kind = 'collected'": "Bekzod owes",
    "DELETE FROM cash_entries WHERE kind = 'fee'": "the entry before it",
    "DELETE FROM cash_entries WHERE kind = 'handed_in'": "Settlement",
    "DELETE FROM cash_entries WHERE kind = 'charged'  AND reverses IS NOT NULL": "Bekzod owes",
    "UPDATE cash_entries SET kind = 'credited' WHERE reverses IS NOT NULL": "not the opposite",
    "UPDATE couriers SET balance = 0": "Bekzod owes 0",
    "UPDATE settlements SET handed_in = expected": "Settlement",
    "UPDATE shipments SET settlement_id = NULL": "0 are marked",
    "UPDATE shipments SET held = 0": "its ledger entries",
    "UPDATE shipments SET cash_due = 1 WHERE state = 'out'": "told to collect",
    "UPDATE orders SET status = 'delivered' WHERE status = 'with_courier'": "its shipment is out",
    "DELETE FROM shipments WHERE state = 'out'": "its shipment is missing",
    "UPDATE order_lines SET delivered = 0": "does not agree with its shipment",
    "UPDATE stock_movements SET reason = 'receipt' WHERE reason = 'returned'": "back, but the ledger",
}


class RollbackError(Exception):
    pass


async def test_check_reports_every_kind_of_corruption(context, config, db, stocked):
    courier = await create_courier(context, delivery_fee=15_000)
    delivered, refused, _ = [await add_dispatched_order(context, courier) for _ in range(3)]
    await run_on_locked_parcel(context, delivered, record_delivery)
    await run_on_locked_parcel(context, refused, record_refusal, "fake")
    await run_on_locked_parcel(context, refused, receive_returned_goods)
    await run_in_transaction(context, settle_account, courier, handed_in=100_000)
    await run_in_transaction(context, adjust_account, courier, "charged", 500, "Late")
    await run_in_transaction(
        context, reverse_entry, await query_value(db, "SELECT max(id) FROM cash_entries"), "Not late"
    )
    assert await run_consistency_checks(context.pool) == []
    await execute_sql(db, "ALTER TABLE cash_entries DISABLE TRIGGER USER")

    for sql, expected_message in CORRUPTIONS.items():
        with suppress(RollbackError):
            async with db.begin():
                await execute_sql(db, sql)
                messages = [message for check in CHECKS for message in await run_check(db, check)]
                assert expected_message in " ".join(messages), sql
                raise RollbackError

    await execute_sql(db, next(iter(CORRUPTIONS)))
    exit_code, stdout, stderr = await run_naqd(config, "check")
    assert exit_code == 1
    assert f"cash: Order {delivered} shows 130000 paid" in stdout + stderr
