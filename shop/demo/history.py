"""Simulates a month of the sample shop's trade through the production use cases."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from random import Random

from shop.core import clock
from shop.core.text import normalize_text
from shop.db.connection import Row, Transaction
from shop.db.statements import build_insert
from shop.demo.delivery_scenarios import simulate_dispatch, simulate_settlements
from shop.demo.order_scenarios import CALL_BACKLOG_DURATION, simulate_promised_callback, simulate_sale
from shop.demo.people import UNASSIGNED_MOBILE_PREFIX, Shopper, create_team, generate_shopper
from shop.demo.simulation import Scenario, Simulation
from shop.inventory.adjustments import lock_stock_level, set_stock_level
from shop.orders.models import RequestedItem
from shop.settings.model import Settings

HISTORY_DURATION = timedelta(days=31)

_SEED = 7
_MIN_ON_HAND = 12  # variants with less are not ordered, so that they stay low or sold out
_ORDERS_A_DAY = (12, 24)  # on the first and the last day
_HOUR_WEIGHTS = dict(enumerate((2, 1, 0, 0, 0, 0, 1, 2, 4, 6, 8, 8, 9, 9, 8, 7, 7, 8, 9, 10, 10, 9, 6, 4)))
_SEARCH_MISS_COUNTS = {"velosiped": 14, "ноутбук": 11, "playstation 5": 7, "tikuv mashinasi": 5, "гитара": 3}
_REJECTION_COUNTS = {"invalid_phone": 9, "out_of_stock": 6, "variant_required": 5, "duplicate_order": 3}


class _VariantRow(Row):
    variant_id: int
    code: str
    sku: str
    price: int
    on_hand: int


async def simulate_history(db: Transaction, settings: Settings, end: datetime) -> None:
    """The clock must be frozen at `end - HISTORY_DURATION`. Available stock is restored at the end."""
    phones = settings.phones.model_copy(update={"extra_prefixes": (UNASSIGNED_MOBILE_PREFIX,)})
    simulation = Simulation(
        db, settings.model_copy(update={"phones": phones}), await create_team(db), end, Random(_SEED)
    )
    variants = await db.fetch_all(
        _VariantRow,
        t"""SELECT variant_id, code, sku, price, on_hand FROM stock_levels JOIN variants v ON v.id = variant_id
            JOIN products p ON p.id = product_id WHERE on_hand >= {_MIN_ON_HAND} ORDER BY sku""",
    )
    shoppers, baskets = _generate_shoppers(simulation), _generate_baskets(simulation, variants)
    for timestamp in _generate_order_times(simulation):
        simulation.scheduler.add(simulate_sale(simulation, next(shoppers), next(baskets)), timestamp)
    # The first task in the call queue is for a repeat customer with a second open order.
    repeat_customer = generate_shopper(simulation.rng, 0)
    for age in (timedelta(days=26), timedelta(days=17), timedelta(days=9), CALL_BACKLOG_DURATION / 2):
        simulation.scheduler.add(simulate_sale(simulation, repeat_customer, next(baskets)), end - age)
    timestamp = end - timedelta(hours=1)
    for shopper in (next(shoppers), repeat_customer):
        timestamp = _find_working_hour_before(simulation, timestamp - timedelta(minutes=15))
        simulation.scheduler.add(simulate_promised_callback(simulation, shopper, next(baskets)), timestamp)
    couriers = (*simulation.team.own_couriers, simulation.team.carrier)
    for scenario in (
        simulate_dispatch(simulation),
        _simulate_restocking(simulation, variants),
        *(simulate_settlements(simulation, courier) for courier in couriers),
    ):
        simulation.scheduler.add(scenario, clock.get_now())
    await simulation.scheduler.run_until(end)
    await _insert_failure_counts(simulation)
    await _delete_transient_rows(db)


def _generate_order_times(simulation: Simulation) -> Iterator[datetime]:
    (first_rate, last_rate), rng = _ORDERS_A_DAY, simulation.rng
    for days in range(1, HISTORY_DURATION.days + 1):
        midnight = clock.combine_local_datetime(clock.get_today() + timedelta(days=days))
        for _ in range(
            round((first_rate + (last_rate - first_rate) * days / HISTORY_DURATION.days) * rng.uniform(0.7, 1.3))
        ):
            yield midnight + timedelta(hours=simulation.choose_weighted(_HOUR_WEIGHTS) + rng.random())
    yield from (simulation.end - CALL_BACKLOG_DURATION * fraction for fraction in (0.9, 0.7, 0.45, 0.3, 0.1))


def _generate_shoppers(simulation: Simulation) -> Iterator[Shopper]:
    """Repeat only early shoppers, so that two orders of one phone never share a call task."""
    previous_shoppers: list[Shopper] = []
    for number in count(1):
        if len(previous_shoppers) > 100 and simulation.is_sampled(0.15):
            yield previous_shoppers.pop(simulation.rng.randrange(30))
        else:
            previous_shoppers.append(generate_shopper(simulation.rng, number))
            yield previous_shoppers[-1]


def _generate_baskets(simulation: Simulation, variants: list[_VariantRow]) -> Iterator[tuple[RequestedItem, ...]]:
    """Weight variants by a Zipf-like rank, and expensive ones lower."""
    ranked = simulation.rng.sample(variants, len(variants))
    weights = [1 / (rank + 4) / (1 + variant.price / 1_000_000) for rank, variant in enumerate(ranked)]
    while True:
        selected = simulation.rng.choices(ranked, weights, k=simulation.choose_weighted({1: 14, 2: 5, 3: 1}))
        yield tuple(
            RequestedItem(variant.code, variant.sku, simulation.choose_weighted({1: 7, 2: 1})) for variant in selected
        )


def _find_working_hour_before(simulation: Simulation, timestamp: datetime) -> datetime:
    calls = simulation.settings.calls
    while any(
        calls.get_next_calling_time(boundary) != boundary for boundary in (timestamp, timestamp + timedelta(hours=1))
    ):
        timestamp -= timedelta(minutes=25)
    return timestamp


async def _simulate_restocking(simulation: Simulation, variants: list[_VariantRow]) -> Scenario:
    """Restore the opening availability every ten days, the last time at `simulation.end`."""
    opening_stock = {variant.variant_id: variant.on_hand for variant in variants}
    for days_left in (20, 10, 0):
        yield simulation.end - timedelta(days=days_left)
        query = t"SELECT variant_id, available FROM stock_levels WHERE available IS NOT NULL"
        for variant_id, available in (await simulation.db.fetch_dict(int, int, query)).items():
            if variant_id in opening_stock and available < opening_stock[variant_id]:
                level = await lock_stock_level(simulation.db, variant_id)
                on_hand = opening_stock[variant_id] + level.reserved
                await set_stock_level(
                    simulation.db, simulation.team.dispatcher, level, on_hand, "receipt", field="units"
                )


async def _insert_failure_counts(simulation: Simulation) -> None:
    """Insert sample searches without results, and counts of rejected chat orders."""
    for days, (query, times) in enumerate(_SEARCH_MISS_COUNTS.items()):
        last_at = simulation.end - timedelta(days=days, hours=2)
        await simulation.db.execute_atomically(
            build_insert("search_misses", key=normalize_text(query), query=query, times=times, last_at=last_at)
        )
    for days, (code, times) in enumerate(_REJECTION_COUNTS.items()):
        day = clock.get_local_date(simulation.end) - timedelta(days=days)
        await simulation.db.execute_atomically(build_insert("refusal_counts", day=day, code=code, count=times))


async def _delete_transient_rows(db: Transaction) -> None:
    """Prevent notifications about simulated orders, and leave no operator with a claimed or undoable call."""
    await db.execute(t"DELETE FROM outbox WHERE payload ? 'order_id'")
    await db.execute(t"DELETE FROM call_claims")
    await db.execute(t"DELETE FROM last_calls")
