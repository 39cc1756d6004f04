"""limits.unconfirmed_value_per_address, and how an address is stored."""

import asyncio
from datetime import timedelta
from random import Random

import pytest

from shop.calls.outcomes import merge_orders_during_call
from shop.calls.undo import undo_last_call
from shop.core.errors import DomainError
from shop.core.signing import Signer
from shop.limits.quotas import delete_expired_quotas
from shop.ops.erasure import erase_customer
from shop.ops.retention import anonymize_expired_orders
from shop.order_queries.order_expiry import cancel_unconfirmed_orders
from shop.orders.clients import identify_client
from shop.orders.editing.reopening import reopen_order
from shop.orders.models import RequestedItem
from shop.orders.transitions import read_order
from tests.support.callers import add_order_from
from tests.support.calls import add_operator, apply_edit, record_call
from tests.support.factories import PHONE, add_product, configure_shop, generate_phone
from tests.support.parcels import run_in_transaction
from tests.support.sql import execute_sql, query_rows
from tests.support.waiting import wait_for_lock_waiters

IP = "198.51.100.7"
CLAUDE_IP = "160.79.104.10"
OPENAI_IP = "203.0.113.10"
PRICE = 100_000
LIMIT_UNITS = 4


@pytest.fixture(autouse=True)
async def operator(context, db):
    for code in ("watch", "kettle"):
        await add_product(context, code, price=PRICE, stock=1000)
    await configure_shop(
        context,
        limits__unconfirmed_value_per_address=LIMIT_UNITS * PRICE,
        limits__orders_per_ip_per_hour=1000,
        limits__orders_per_network_per_day=1000,
        ai__openai_ranges=f"{OPENAI_IP}/32",
    )
    return await add_operator(db)


async def try_order(context, quantity=1, code="watch", ip=IP, **options):
    """Return the order's id, or None if it is rate limited."""
    try:
        return await add_order_from(context, ip, (code, None, quantity), **options)
    except DomainError as error:
        if error.code != "rate_limited":
            raise
        return None


async def count_free_units(context, db):
    """Order single units until one is rejected, and cancel them again."""
    order_ids, operator = [], await add_operator(db, generate_phone())
    while order_id := await try_order(context):
        order_ids.append(order_id)
    for order_id in order_ids:
        await record_call(context, operator, order_id, "cancelled", reason="other")
    return len(order_ids)


async def test_default_limit_allows_one_order_at_the_legal_maximum(context, chat, configure_server):
    default_limit = type(context.settings.limits)().unconfirmed_value_per_address
    await configure_server(limits__unconfirmed_value_per_address=default_limit, delivery__fee=0)
    await add_product(context, "television", price=25_000_000)
    assert (await chat.order("television", ip=IP)).code is None
    assert (await chat.order(phone=generate_phone(), ip=IP)).code == "rate_limited"
    assert (await chat.order(phone=generate_phone(), ip="198.51.100.8")).code is None


async def test_single_order_over_the_limit_gets_an_error_with_the_limit(context):
    with pytest.raises(DomainError, match=r"At most 400\s000"):
        await add_order_from(context, IP, ("watch", None, LIMIT_UNITS + 1))


async def test_reviewer_order_is_neither_counted_nor_limited(context):
    assert await try_order(context, LIMIT_UNITS + 1, phone=context.settings.reviewer.phone)
    assert await try_order(context, LIMIT_UNITS)
    assert await try_order(context, phone=context.settings.reviewer.phone)


async def test_an_ai_host_has_a_larger_shared_limit_and_a_subject_has_its_own(context):
    await add_product(context, "television", price=24 * LIMIT_UNITS * PRICE)
    assert await try_order(context, code="television", ip=CLAUDE_IP)
    assert await try_order(context, LIMIT_UNITS, ip="153.61.208.1")
    assert not await try_order(context, ip=CLAUDE_IP, subject="ignored")
    assert await try_order(context, LIMIT_UNITS, ip=OPENAI_IP, subject="first")
    assert not await try_order(context, ip=OPENAI_IP, subject="first")
    assert await try_order(context, ip=OPENAI_IP, subject="second")


async def test_the_value_follows_merge_undo_and_expiry(context, db, operator, move_clock):
    target = await try_order(context, phone=PHONE)
    source = await try_order(context, 2, "kettle", phone=PHONE)
    async with db.begin():
        await merge_orders_during_call(db, context.settings, operator, target, {source: None})
    assert await count_free_units(context, db) == 1
    async with db.begin():
        await undo_last_call(db, context.settings, operator, target)
    assert await count_free_units(context, db) == 1
    await record_call(context, operator, source, "confirmed")
    assert await try_order(context)  # caches an upper bound without `source`
    async with db.begin():
        await undo_last_call(db, context.settings, operator, source)
    assert await count_free_units(context, db) == 0
    move_clock(timedelta(days=7))
    await cancel_unconfirmed_orders(context)
    assert await count_free_units(context, db) == LIMIT_UNITS


@pytest.mark.parametrize("seed", range(2))
async def test_an_order_is_accepted_exactly_when_the_true_sum_allows(context, db, operator, move_clock, seed):
    random, quantities, statuses = Random(seed), {}, {}
    await configure_shop(context, limits__unconfirmed_value_per_address=8 * PRICE)
    for _ in range(60):
        quantity, order_id = random.randint(1, 3), random.choice([*quantities] or [None])
        step = random.choice(["confirmed", "cancelled", "edit", "edit"])
        if order_id is None or random.random() < 0.45:
            unconfirmed_units = sum(units for other_id, units in quantities.items() if statuses[other_id] == "received")
            order_id = await try_order(context, quantity)
            assert bool(order_id) == (unconfirmed_units + quantity <= 8)
            if order_id:
                quantities[order_id], statuses[order_id] = quantity, "received"
        elif statuses[order_id] != "received":
            async with db.begin():
                await reopen_order(db, context.settings, operator, order_id)
            statuses[order_id] = "received"
        elif step == "edit":
            await apply_edit(context, operator, order_id, items=[RequestedItem("watch", "watch", quantity)])
            quantities[order_id] = quantity
        else:
            await record_call(context, operator, order_id, step, reason="other")
            statuses[order_id] = step
        move_clock(timedelta(hours=2))
        await delete_expired_quotas(db)


async def test_an_edit_that_commits_during_a_placement_still_counts(context, db, operator):
    order_id = await try_order(context)
    await execute_sql(
        db,
        """SELECT pg_advisory_lock(1);
           DELETE FROM tallies WHERE key LIKE 'unconfirmed:%';
           CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql
               AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END';
           CREATE TRIGGER pause BEFORE INSERT ON tallies FOR EACH ROW
               WHEN (NEW.key LIKE 'unconfirmed:%') EXECUTE FUNCTION pause()""",
    )
    placement = asyncio.create_task(try_order(context, code="kettle"))
    await wait_for_lock_waiters(db, 1)  # it has read the sum, and has not yet cached it
    change = asyncio.create_task(apply_edit(context, operator, order_id, items=[RequestedItem("watch", "watch", 3)]))
    await wait_for_lock_waiters(db, 2)
    await execute_sql(db, "SELECT pg_advisory_unlock(1)")
    assert all(await asyncio.gather(placement, change))
    assert not await try_order(context)


async def test_no_table_stores_an_ip_address_in_plaintext(context, db, chat, console):
    placed = await chat.order(ip=IP)
    assert (await chat.order(ip=IP)).code == "duplicate_order"
    await chat.call("get_order_status", ip=IP, order_id=placed["order_id"], phone_last4="0000")
    anonymous_client = await console(None)
    csrf = (await anonymous_client.get("/admin/sign-in")).text.split('name="csrf" value="')[1].partition('"')[0]
    credentials = {"csrf": csrf, "name": "nobody", "password": "wrong"}
    await anonymous_client.post("/admin/sign-in", data=credentials, headers={"x-forwarded-for": IP})

    quota_kinds = {key.partition(":")[0] for (key,) in await query_rows(db, "SELECT key FROM tallies")}
    assert quota_kinds >= {"orders", "network", "refusals", "lookups", "sign-in", "unconfirmed"}
    for (table,) in await query_rows(db, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"):
        assert not await query_rows(db, f"SELECT FROM {table} t WHERE t::text LIKE '%198.51.100.%'"), table


async def test_the_hash_depends_on_the_shops_key(context):
    client = identify_client(context, IP)
    context.signer = Signer("another key")
    assert {client.address_hash, client.network_hash}.isdisjoint(
        {identify_client(context, IP).address_hash, identify_client(context, IP).network_hash}
    )


async def test_erasure_and_retention_remove_the_hash(context, db, operator, move_clock):
    erased, expired = await try_order(context, phone=PHONE), await try_order(context)
    for order_id in (erased, expired):
        await record_call(context, operator, order_id, "cancelled", reason="other")
    await run_in_transaction(context, erase_customer, PHONE)
    assert (await read_order(db, erased)).caller_key is None
    assert (await read_order(db, expired)).caller_key == identify_client(context, IP).key
    await configure_shop(context, privacy__retention_days=365)
    move_clock(timedelta(days=366))
    await anonymize_expired_orders(context)
    assert (await read_order(db, expired)).caller_key is None
