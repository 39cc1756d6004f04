"""Random sequences of call actions by two operators, on three phones' orders with little stock."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta
from random import Random

import pytest

from shop.calls.leases import release_phone_leases
from shop.calls.outcomes import merge_orders_during_call
from shop.calls.undo import find_undo_record, undo_last_call
from shop.core import clock
from shop.core.errors import DomainError
from shop.ops.consistency import run_consistency_checks
from shop.orders.editing.reopening import reopen_order
from shop.orders.models import RequestedItem
from tests.support.calls import add_operator, apply_edit, record_call
from tests.support.factories import add_order, add_product, configure_shop
from tests.support.jobs import run_jobs
from tests.support.sql import query_rows

PRODUCT_CODES = ("cup", "pot", "pan", "jug")
PHONES = ("+998901110001", "+998901110002", "+998901110003")
ACTIONS = ("place", "confirmed", "no_answer", "busy", "callback", "cancelled", "merge", "edit", "reopen", "undo")


async def run_action(context, db, rng, acting_operator, action):
    status = "cancelled" if action == "reopen" else "received"
    orders = await query_rows(db, "SELECT id, phone FROM orders WHERE status = $1 ORDER BY placed_at", status)
    if action == "place" or not orders:
        await add_order(context, rng.choice(PRODUCT_CODES), phone=rng.choice(PHONES))
        return "place"
    order_id, phone = rng.choice(orders)
    match action:
        case "merge":
            source_versions = {other.id: None for other in orders if other.phone == phone and other.id != order_id}
            async with db.begin():
                await merge_orders_during_call(db, context.settings, acting_operator, order_id, source_versions)
        case "edit":
            items = [RequestedItem(code, code, rng.randint(0, 2)) for code in rng.sample(PRODUCT_CODES, 2)]
            await apply_edit(context, acting_operator, order_id, items=items, discount="5%", past_limit="A gift")
        case "reopen":
            async with db.begin():
                await reopen_order(db, context.settings, acting_operator, order_id, override_reason="Rang again")
        case "undo":
            undo_record = await find_undo_record(db, acting_operator)
            async with db.begin():
                await undo_last_call(
                    db, context.settings, acting_operator, undo_record.order_id if undo_record else order_id
                )
        case _:
            options = {"reason": rng.choice(("fake", "other")), "at": clock.get_now() + timedelta(hours=1)}
            await record_call(context, acting_operator, order_id, action, **options)
    return action


@pytest.mark.parametrize("seed", [1, 2])
async def test_random_call_actions_preserve_consistency(context, db, operator, seed):
    await configure_shop(context, calls__retry_minutes=[20])
    for code in PRODUCT_CODES:
        await add_product(context, code, stock=6)
    rng, operators, success_counts = Random(seed), [operator, await add_operator(db, "bobur")], Counter()
    for iteration in range(1, 201):
        acting_operator, action = rng.choice(operators), rng.choices(ACTIONS, (6, 1, 2, 1, 1, 3, 3, 1, 1, 4))[0]
        with suppress(DomainError):
            success_counts[await run_action(context, db, rng, acting_operator, action)] += 1
        await release_phone_leases(db, acting_operator)
        if iteration % 20 == 0:
            assert await run_consistency_checks(context.pool) == [], iteration
            await run_jobs(context)
    assert success_counts.keys() == set(ACTIONS)
