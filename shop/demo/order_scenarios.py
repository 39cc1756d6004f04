"""Scenarios for order placement and confirmation calls."""

from contextlib import suppress
from datetime import timedelta

from asyncpg import InFailedSQLTransactionError

from shop.calls.outcomes import CallOutcome, get_max_call_attempts, record_call_outcome
from shop.calls.tasks import find_open_task, sync_call_tasks
from shop.core import clock
from shop.core.actor import SHOPPER, SYSTEM
from shop.core.errors import DomainError
from shop.customers.blocklist import block_phone
from shop.demo.people import Shopper
from shop.demo.simulation import Scenario, Simulation
from shop.orders.models import OrderRequest, RequestedItem
from shop.orders.placement.pipeline import PlacementContext, place_order
from shop.orders.statuses import Channel, ConfirmedVia
from shop.orders.tracking import cancel_order_by_shopper

# No calls are simulated in this final period, so that the call queue is not empty.
CALL_BACKLOG_DURATION = timedelta(minutes=45)

_SOURCE_WEIGHTS: dict[tuple[Channel, ConfirmedVia], int] = {
    ("ai", "app"): 44,
    ("ai", "link"): 18,
    ("web", "api"): 24,
    ("phone", "staff"): 14,
}
_CONFIRMATION_RATES = {"app": 0.84, "link": 0.76, "api": 0.7, "staff": 0.96}
_CANCEL_REASON_WEIGHTS = {
    "changed_mind": 9,
    "too_expensive": 6,
    "no_answer": 6,
    "by_shopper": 3,
    "too_slow": 3,
    "wrong_number": 2,
    "duplicate": 2,
    "fake": 1,
}


async def simulate_sale(simulation: Simulation, shopper: Shopper, items: tuple[RequestedItem, ...]) -> Scenario:
    is_open = simulation.settings.calls.get_next_calling_time(clock.get_now()) == clock.get_now()
    channel, confirmed_via = simulation.choose_weighted(
        {source: weight for source, weight in _SOURCE_WEIGHTS.items() if is_open or source[0] != "phone"}
    )
    operator = simulation.rng.choice(simulation.team.operators)
    actor = {"ai": SHOPPER, "web": SYSTEM, "phone": operator}[channel]
    order_id = await _try_place_order(simulation, shopper, items, PlacementContext(actor, channel, confirmed_via))
    if order_id is None:
        return
    reason = (
        ""
        if simulation.is_sampled(_CONFIRMATION_RATES[confirmed_via])
        else simulation.choose_weighted(_CANCEL_REASON_WEIGHTS)
    )
    unanswered_count = (
        get_max_call_attempts(simulation.settings)
        if reason == "no_answer"
        else simulation.choose_weighted({0: 16, 1: 3, 2: 1})
    )
    final_outcome = CallOutcome("cancelled", reason) if reason else CallOutcome("confirmed")

    timestamp = simulation.sample_working_time(2, 40 if simulation.is_sampled(0.85) else 200)
    for outcome in [*[CallOutcome("no_answer")] * unanswered_count, final_outcome]:
        if timestamp > simulation.end - CALL_BACKLOG_DURATION:
            return
        yield timestamp
        if reason == "by_shopper":
            await cancel_order_by_shopper(simulation.db, simulation.settings, order_id)
            await sync_call_tasks(simulation.db, [order_id])
            return
        await record_call_outcome(simulation.db, simulation.settings, operator, order_id, outcome)
        if (task := await find_open_task(simulation.db, order_id)) is None:
            break
        timestamp = task.due_at + timedelta(minutes=simulation.rng.uniform(1, 10))
    if reason == "fake":
        await block_phone(simulation.db, operator, shopper.recipient.phone, "Soxta buyurtma")


async def simulate_promised_callback(
    simulation: Simulation, shopper: Shopper, items: tuple[RequestedItem, ...]
) -> Scenario:
    """Schedule a callback for an hour after the order, and leave it overdue."""
    promised_at = clock.get_now() + timedelta(hours=1)
    if order_id := await _try_place_order(simulation, shopper, items, PlacementContext(SHOPPER, "ai", "app")):
        yield clock.get_now() + timedelta(minutes=6)
        operator, outcome = simulation.rng.choice(simulation.team.operators), CallOutcome("callback", at=promised_at)
        await record_call_outcome(simulation.db, simulation.settings, operator, order_id, outcome)


async def _try_place_order(
    simulation: Simulation, shopper: Shopper, items: tuple[RequestedItem, ...], placement: PlacementContext
) -> int | None:
    # Skip a rejected order, and an order id collision, which `place_order` cannot retry inside a transaction.
    with suppress(DomainError, InFailedSQLTransactionError):
        async with simulation.db.begin():
            request = OrderRequest(items, shopper.recipient, shopper.language)
            order_id = (await place_order(simulation.db, simulation.settings, request, placement)).order_id
            await sync_call_tasks(simulation.db, [order_id])
            return order_id
    return None
