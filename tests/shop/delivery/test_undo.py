from datetime import timedelta

import pytest

from shop.calls.tasks import find_open_task
from shop.core.errors import DomainError
from shop.delivery.cash.corrections import correct_payment
from shop.delivery.cash.settlement import settle_account
from shop.delivery.couriers import archive_courier
from shop.delivery.outcomes import record_delivery, record_failed_attempt, record_loss, record_refusal
from shop.delivery.parcels import lock_parcel
from shop.delivery.returns import receive_returned_goods, record_refund
from shop.delivery.undo import COURIER_UNDO_WINDOW, undo_outcome, undo_own_outcome
from shop.ops.erasure import erase_customer
from shop.order_queries.customer_history import read_customer_history
from shop.orders.public_status import read_public_status
from shop.reports.aggregation import open_report_snapshot
from shop.reports.metrics import ALL_TIME, get_total_metrics
from tests.support.calls import add_operator
from tests.support.factories import PHONE, get_stock
from tests.support.jobs import run_jobs
from tests.support.parcels import (
    add_dispatched_order,
    get_balance,
    get_shipment,
    run_in_transaction,
    run_on_locked_parcel,
)


@pytest.mark.parametrize(
    "steps",
    [
        [(record_delivery,)],
        [(record_delivery, "transfer", {"watch": 1})],
        [(record_delivery,), (correct_payment, 1000, "transfer", "Recounted")],
        [(record_refusal, "fake")],
        [(record_loss,)],
    ],
)
async def test_an_undone_outcome_leaves_everything_as_it_was(context, db, courier, steps):
    order = await add_dispatched_order(context, courier, "watch", "strap")

    async def read_state():
        async with open_report_snapshot(context.pool) as reports:
            metrics = await get_total_metrics(reports, ALL_TIME)
        shipment = dict(await get_shipment(db, order), version=None)
        return metrics, shipment, await read_public_status(db, order), await get_stock(db, "watch")

    before = await read_state()
    for step in steps:
        await run_on_locked_parcel(context, order, *step)
    await run_on_locked_parcel(context, order, undo_outcome)

    assert (await read_state(), await get_balance(db, courier)) == (before, 0)
    with pytest.raises(DomainError, match="With the courier"):
        await run_on_locked_parcel(context, order, undo_outcome)
    await run_on_locked_parcel(context, order, record_delivery)
    assert await get_balance(db, courier) == 135_000


async def test_an_outcome_with_a_dependent_change_cannot_be_undone(context, courier):
    restocked, settled, refunded, lost = [await add_dispatched_order(context, courier) for _ in range(4)]
    erased = await add_dispatched_order(context, courier, phone=PHONE)

    async def assert_undo_rejected(order, message_pattern):
        with pytest.raises(DomainError, match=message_pattern):
            await run_on_locked_parcel(context, order, undo_outcome)

    await run_on_locked_parcel(context, restocked, record_refusal, "fake")
    await run_on_locked_parcel(context, restocked, receive_returned_goods)
    await assert_undo_rejected(restocked, "checked in")
    await run_on_locked_parcel(context, refunded, record_delivery)
    await run_on_locked_parcel(context, refunded, record_refund, 5_000)
    await assert_undo_rejected(refunded, "refund")
    await run_on_locked_parcel(context, erased, record_loss)
    await run_in_transaction(context, erase_customer, PHONE)
    await assert_undo_rejected(erased, "erased")
    await run_on_locked_parcel(context, settled, record_delivery)
    await run_in_transaction(context, settle_account, courier, handed_in=225_000)
    await assert_undo_rejected(settled, "settled")
    await run_on_locked_parcel(context, lost, record_loss)
    await run_in_transaction(context, archive_courier, courier)
    await assert_undo_rejected(lost, "archived")


async def test_the_call_about_a_failed_attempt_comes_back(context, db, courier):
    order = await add_dispatched_order(context, courier)
    for step in [(record_failed_attempt, "not_home"), (record_delivery,), (undo_outcome,)]:
        await run_on_locked_parcel(context, order, *step)
        await run_jobs(context)
    assert (await find_open_task(db, order)).kind == "redeliver"


async def test_an_undone_refusal_is_not_counted_in_customer_history(context, db, courier):
    order = await add_dispatched_order(context, courier, phone=PHONE)
    for step in [(record_refusal, "fake"), (undo_outcome,), (record_loss,)]:
        await run_on_locked_parcel(context, order, *step)
    assert (await read_customer_history(db, PHONE)).outcome_counts == {"returned": 1}


async def test_a_courier_undoes_only_their_own_outcome_and_only_at_once(context, db, courier, move_clock):
    order, bekzod = await add_dispatched_order(context, courier), await add_operator(db, "bekzod")

    async def run_as_courier(use_case):
        async with db.begin():
            await use_case(db, bekzod, await lock_parcel(db, order))

    await run_as_courier(record_delivery)
    await run_as_courier(undo_own_outcome)
    await run_on_locked_parcel(context, order, record_delivery)
    with pytest.raises(DomainError, match="Ask the dispatcher"):
        await run_as_courier(undo_own_outcome)

    await run_on_locked_parcel(context, order, undo_outcome)
    await run_as_courier(record_delivery)
    move_clock(COURIER_UNDO_WINDOW + timedelta(seconds=1))
    with pytest.raises(DomainError, match="Ask the dispatcher"):
        await run_as_courier(undo_own_outcome)
