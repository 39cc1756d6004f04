"""Helpers that call the operator use cases directly."""

from datetime import date, time

from shop.calls.outcomes import CallOutcome, record_call_outcome
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.delivery.dispatch import dispatch_orders
from shop.delivery.outcomes import record_failed_attempt
from shop.orders.editing.edit import EditRequest, edit_order
from shop.staff.members import insert_member
from tests.support.parcels import create_courier, run_in_transaction, run_on_locked_parcel

TEST_START_TIME = clock.combine_local_datetime(date(2027, 2, 3), time(10))


async def add_operator(db, name="aziza"):
    return (await insert_member(db, SYSTEM, name, "operator", "none")).actor


async def record_call(context, operator, order_id, kind, **outcome_fields):
    async with context.pool.begin() as db:
        await record_call_outcome(db, context.settings, operator, order_id, CallOutcome(kind, **outcome_fields))


async def apply_edit(
    context, operator, order_id, *, expected_version=None, items=None, discount=None, past_limit="", **details
):
    async with context.pool.begin() as db:
        edit_request = EditRequest(details, items, discount, past_limit)
        return await edit_order(db, context.settings, operator, order_id, edit_request, expected_version)


async def simulate_failed_delivery(context, operator, order_id):
    """Confirm and dispatch `order_id`, then record a failed delivery attempt."""
    await record_call(context, operator, order_id, "confirmed")
    await run_in_transaction(
        context, dispatch_orders, await create_courier(context, f"Courier {order_id}"), {order_id: None}
    )
    await run_on_locked_parcel(context, order_id, record_failed_attempt, "not_home")
