"""Scenarios for dispatch, delivery, returns and settlements."""

from datetime import timedelta

from shop.calls.tasks import sync_call_tasks
from shop.core import clock
from shop.delivery.cash.settlement import read_account_statement, settle_account
from shop.delivery.dispatch import dispatch_orders, set_tracking_number
from shop.delivery.outcomes import record_delivery, record_failed_attempt, record_loss, record_refusal
from shop.delivery.parcels import lock_parcel
from shop.delivery.returns import receive_returned_goods, record_customer_return
from shop.demo.people import SampleCourier
from shop.demo.simulation import Scenario, Simulation
from shop.geo.regions import TASHKENT_CITY, TASHKENT_REGION

HOUR, DAY = 60, 24 * 60  # in minutes
PACKING_DURATION = timedelta(hours=12)

_REFUSAL_WEIGHTS = {
    "changed_mind": 8,
    "not_as_expected": 7,
    "unreachable": 5,
    "no_money": 3,
    "too_slow": 2,
    "damaged": 1,
}


async def simulate_dispatch(simulation: Simulation) -> Scenario:
    """Dispatch daily: Tashkent city and region with the shop's own couriers, other regions with the carrier."""
    db, team = simulation.db, simulation.team
    while True:
        yield simulation.sample_working_time(HOUR, 2 * HOUR)
        order_ids_by_courier: dict[SampleCourier, list[int]] = {}
        query = t"""SELECT id, region FROM orders
            WHERE status = 'confirmed' AND placed_at < {clock.get_now() - PACKING_DURATION} ORDER BY placed_at"""
        for order_id, region in (await db.fetch_dict(int, str, query)).items():
            is_local = region in (TASHKENT_CITY, TASHKENT_REGION)
            courier = simulation.rng.choice(team.own_couriers) if is_local else team.carrier
            order_ids_by_courier.setdefault(courier, []).append(order_id)
        for courier, order_ids in order_ids_by_courier.items():
            await dispatch_orders(db, team.dispatcher, courier.id, dict.fromkeys(order_ids))
            for order_id in order_ids:
                simulation.scheduler.add(_simulate_shipment(simulation, courier, order_id), clock.get_now())
        yield clock.combine_local_datetime(clock.get_today() + timedelta(days=1))


async def simulate_settlements(simulation: Simulation, courier: SampleCourier) -> Scenario:
    """Stop before `simulation.end`, so that the latest parcels stay unsettled."""
    days = 2 if courier.is_own else 7
    while (timestamp := simulation.sample_working_time(days * DAY, days * DAY + HOUR)) < simulation.end - timedelta(
        days=days / 2
    ):
        yield timestamp
        statement = await read_account_statement(simulation.db, courier.id)
        if statement.parcels:
            shortfall = 50_000 if statement.expected > 500_000 and simulation.is_sampled(0.25) else 0
            await settle_account(
                simulation.db, simulation.team.dispatcher, courier.id, handed_in=statement.expected - shortfall
            )


async def _simulate_shipment(simulation: Simulation, courier: SampleCourier, order_id: int) -> Scenario:
    db, actor = simulation.db, courier.actor
    if not courier.is_own:
        tracking_number = f"NP{simulation.rng.randrange(10**9):09}UZ"
        await set_tracking_number(db, actor, await lock_parcel(db, order_id), tracking_number)
    yield (
        simulation.sample_working_time(HOUR, 16 * HOUR)
        if courier.is_own
        else simulation.sample_working_time(DAY, 4 * DAY)
    )
    if simulation.is_sampled(0.12):
        reason = simulation.choose_weighted({"no_answer": 3, "not_home": 2, "wrong_address": 1})
        await record_failed_attempt(db, actor, await lock_parcel(db, order_id), reason)
        await sync_call_tasks(db, [order_id])
        yield simulation.sample_working_time(DAY, DAY + 3 * HOUR)

    parcel = await lock_parcel(db, order_id)
    outcome = simulation.choose_weighted(
        {"paid": 88, "refused": 12} if courier.is_own else {"paid": 77, "refused": 21, "lost": 2}
    )
    if outcome == "refused":
        await record_refusal(db, actor, parcel, simulation.choose_weighted(_REFUSAL_WEIGHTS))
    elif outcome == "lost":
        await record_loss(db, actor, parcel)
    else:
        lines = parcel.lines[:1] if simulation.is_sampled(0.3) else parcel.lines
        kept = {line.sku: line.dispatched for line in lines}
        await record_delivery(db, actor, parcel, "transfer" if simulation.is_sampled(0.15) else "cash", kept)
    await sync_call_tasks(db, [order_id])

    if outcome == "paid" and simulation.is_sampled(0.03):
        yield simulation.sample_working_time(DAY, 5 * DAY)
        parcel = await lock_parcel(db, order_id)
        refund = parcel.shipment.collected - parcel.order.delivery_fee
        await record_customer_return(db, simulation.team.dispatcher, parcel, reason="not_as_expected", refund=refund)
    if await db.fetch_value(bool, t"SELECT coming_back FROM shipments WHERE order_id = {order_id}"):
        yield (
            simulation.sample_working_time(DAY, 2 * DAY)
            if courier.is_own
            else simulation.sample_working_time(3 * DAY, 6 * DAY)
        )
        parcel = await lock_parcel(db, order_id)
        damaged_units = {parcel.lines[0].sku: 1} if parcel.shipment.reason == "damaged" else None
        await receive_returned_goods(db, simulation.team.dispatcher, parcel, damaged_units)
