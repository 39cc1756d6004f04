from datetime import timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shop.core import clock
from shop.core.errors import ConcurrentUpdateError, DomainError, InvalidArgumentError
from shop.delivery.outcomes import (
    calculate_partial_delivery_total,
    postpone_delivery,
    record_delivery,
    record_failed_attempt,
    record_loss,
    record_refusal,
)
from shop.delivery.parcels import lock_parcel
from shop.delivery.returns import receive_returned_goods, record_customer_return, record_refund
from tests.support.factories import add_product, get_stock
from tests.support.parcels import add_dispatched_order, create_courier, get_balance, get_shipment, run_on_locked_parcel
from tests.support.sql import query_value

TWO_WATCHES = ("watch", None, 2)


async def test_cash_taken_at_the_door_is_owed_by_the_courier_less_their_fee(context, db, courier):
    order = await add_dispatched_order(context, courier)
    assert await get_balance(db, courier) == 0

    await run_on_locked_parcel(context, order, record_delivery)

    shipment = await get_shipment(db, order)
    assert (shipment.status, shipment.collected, shipment.settlement_id) == ("delivered", 130_000, None)
    assert await get_balance(db, courier) == 115_000


async def test_a_transfer_is_not_added_to_the_courier_balance(context, db, courier):
    await run_on_locked_parcel(context, await add_dispatched_order(context, courier), record_delivery, "transfer")
    assert await get_balance(db, courier) == -15_000


async def test_a_partial_delivery_is_paid_for_what_was_kept_and_the_rest_comes_back(context, db, courier):
    order = await add_dispatched_order(context, courier, TWO_WATCHES, "strap")

    await run_on_locked_parcel(context, order, record_delivery, kept={"watch": 1})

    shipment = await get_shipment(db, order)
    assert (shipment.status, shipment.state, shipment.collected) == ("delivered", "partial", 130_000)
    assert await get_stock(db, "watch") == (8, 0)
    await run_on_locked_parcel(context, order, receive_returned_goods)
    assert (await get_stock(db, "watch"), await get_stock(db, "strap")) == ((9, 0), (10, 0))


@pytest.mark.parametrize("kept", [{}, {"watch": 3}, {"watch": -1}, {"watch": 1, "other": 1}])
async def test_impossible_counts_change_nothing(context, db, courier, kept):
    order = await add_dispatched_order(context, courier, TWO_WATCHES)
    with pytest.raises(InvalidArgumentError):
        await run_on_locked_parcel(context, order, record_delivery, kept=kept)
    assert (await get_shipment(db, order)).state == "out"


@given(st.integers(1, 10**8), st.integers(0, 10**5), st.data())
def test_keeping_more_never_costs_less_and_keeping_all_costs_the_total(items, fee, data):
    discount = data.draw(st.integers(0, items))
    smaller_value, larger_value = sorted(data.draw(st.tuples(st.integers(1, items), st.integers(1, items))))
    order = SimpleNamespace(items_total=items, delivery_fee=fee, discount=discount)
    assert (
        fee
        <= calculate_partial_delivery_total(order, smaller_value)
        <= calculate_partial_delivery_total(order, larger_value)
        <= calculate_partial_delivery_total(order, items)
    )
    assert calculate_partial_delivery_total(order, items) == items + fee - discount


async def test_refused_goods_are_sellable_only_when_checked_in_and_damaged_ones_never(context, db, courier):
    order = await add_dispatched_order(context, courier, TWO_WATCHES)

    await run_on_locked_parcel(context, order, record_refusal, "damaged")

    assert (await get_stock(db, "watch"), await get_balance(db, courier)) == ((8, 0), -5_000)
    await run_on_locked_parcel(context, order, receive_returned_goods, {"watch": 1})
    with pytest.raises(DomainError, match="waiting to be checked in"):
        await run_on_locked_parcel(context, order, receive_returned_goods)
    shipment = await get_shipment(db, order)
    assert (shipment.status, shipment.collected, shipment.written_off) == ("returned", 0, 1)
    assert await get_stock(db, "watch") == (9, 0)


async def test_a_lost_parcel_is_returned_and_written_off(context, db, courier):
    await add_product(context, "untracked", stock=None)
    order = await add_dispatched_order(context, courier, TWO_WATCHES, "untracked")

    await run_on_locked_parcel(context, order, record_loss)

    shipment = await get_shipment(db, order)
    assert (shipment.status, shipment.coming_back, shipment.written_off) == ("returned", False, 3)
    assert (await get_stock(db, "watch"), await get_stock(db, "untracked")) == ((8, 0), (None, 0))


async def test_a_second_outcome_is_refused_and_names_the_first(context, db, courier):
    order = await add_dispatched_order(context, courier)
    await run_on_locked_parcel(context, order, record_delivery)
    for record_outcome, *args in [
        (record_delivery,),
        (record_refusal, "fake"),
        (record_loss,),
        (record_failed_attempt, "not_home"),
    ]:
        with pytest.raises(DomainError, match="is now “Delivered”"):
            await run_on_locked_parcel(context, order, record_outcome, *args)
    assert await get_balance(db, courier) == 115_000


async def test_a_failed_attempt_sent_twice_counts_once_and_a_later_one_counts_again(context, db, courier):
    order = await add_dispatched_order(context, courier)
    for _ in range(2):
        await run_on_locked_parcel(context, order, record_failed_attempt, "not_home")
    assert (await get_shipment(db, order)).failed_attempts == 1

    with clock.freeze_time(clock.get_now() + timedelta(hours=3)):
        await run_on_locked_parcel(context, order, record_failed_attempt, "not_home")

    shipment = await get_shipment(db, order)
    assert (shipment.status, shipment.failed_attempts) == ("with_courier", 2)


async def test_postponing_moves_the_delivery_day_but_never_into_the_past(context, db, courier):
    order, day = await add_dispatched_order(context, courier), clock.get_today() + timedelta(days=2)
    await run_on_locked_parcel(context, order, postpone_delivery, day)
    with pytest.raises(InvalidArgumentError):
        await run_on_locked_parcel(context, order, postpone_delivery, day - timedelta(days=5))
    assert await query_value(db, "SELECT delivery_day FROM orders") == day


async def test_a_return_after_payment_records_its_refund_once(context, db, courier):
    order = await add_dispatched_order(context, courier, TWO_WATCHES)
    await run_on_locked_parcel(context, order, record_delivery)
    return_arguments = {"reason": "damaged", "refund": 100_000, "units": {"watch": 1}}
    version = (await get_shipment(db, order)).version

    await run_on_locked_parcel(context, order, record_customer_return, expected_version=version, **return_arguments)
    with pytest.raises(ConcurrentUpdateError):
        await run_on_locked_parcel(context, order, record_customer_return, expected_version=version, **return_arguments)

    shipment = await get_shipment(db, order)
    assert (shipment.status, shipment.refunded, await get_balance(db, courier)) == ("delivered", 100_000, 215_000)
    await run_on_locked_parcel(
        context, order, record_customer_return, reason="damaged", refund=100_000, refunded_by="courier"
    )
    assert ((await get_shipment(db, order)).status, await get_balance(db, courier)) == ("returned", 115_000)
    with pytest.raises(InvalidArgumentError, match="30 000"):
        await run_on_locked_parcel(context, order, record_refund, 30_001)
    await run_on_locked_parcel(context, order, receive_returned_goods)
    assert await get_stock(db, "watch") == (10, 0)


async def test_another_couriers_parcel_raises_the_same_error_as_an_unknown_order(context, db, courier):
    order, other = await add_dispatched_order(context, courier), await create_courier(context, "Sardor")
    for number in (order, 11111111):
        with pytest.raises(DomainError, match="not among this courier's parcels"):
            await lock_parcel(db, number, carried_by=other)
