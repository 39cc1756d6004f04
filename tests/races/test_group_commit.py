"""Confirmations that share a commit have the same outcomes as separate ones."""

import asyncio
from collections import Counter

import pytest

from shop.core.errors import DomainError, ServiceUnavailableError
from shop.db.connection import Connection
from shop.db.group_commit import GroupCommit
from shop.ops.consistency import run_consistency_checks
from shop.orders.checkout.confirmation import confirm_checkout_optimistically
from shop.orders.clients import identify_client
from tests.support.factories import (
    PHONE,
    add_checkout,
    add_product,
    build_order_request,
    configure_shop,
    generate_phone,
)
from tests.support.jobs import run_jobs
from tests.support.sql import execute_sql, query_row, query_value


async def start_confirmations(context, requests, group_commits=None, ip=None):
    checkouts = [await add_checkout(context, request) for request in requests]

    async def confirm_order(index, checkout):
        client = identify_client(context, ip or f"198.51.{index}.1")
        group_commit = group_commits[index % len(group_commits)] if group_commits else context.group_commit
        try:
            return bool(await confirm_checkout_optimistically(group_commit, context.settings, checkout, client))
        except ServiceUnavailableError:
            return "unavailable"
        except DomainError:
            return False

    return [asyncio.create_task(confirm_order(*arguments)) for arguments in enumerate(checkouts)]


async def test_concurrent_confirmations_share_one_transaction(context, db):
    await add_product(context, stock=20)
    assert all(
        await asyncio.gather(
            *await start_confirmations(context, [build_order_request(phone=generate_phone()) for _ in range(20)])
        )
    )
    assert tuple(await query_row(db, "SELECT count(*), count(DISTINCT xmin::text) FROM orders")) == (20, 1)


@pytest.mark.parametrize("resource", ["stock", "quota", "phone"])
async def test_rejected_member_does_not_fail_its_group(context, resource):
    await add_product(context, stock=5 if resource == "stock" else 100)
    await configure_shop(context, limits__ai_orders_per_day=5 if resource == "quota" else 100)
    phones = [PHONE if resource == "phone" and index > 3 else generate_phone() for index in range(20)]
    outcomes = await asyncio.gather(
        *await start_confirmations(context, [build_order_request(phone=phone) for phone in phones])
    )
    assert Counter(outcomes) == {True: 5, False: 15}
    await run_jobs(context)
    assert await run_consistency_checks(context.pool) == []


@pytest.mark.parametrize("confirmation_count", [5, 8])
async def test_members_of_a_group_count_toward_one_unconfirmed_value(context, db, confirmation_count):
    await add_product(context, stock=100)
    await configure_shop(context, limits__unconfirmed_value_per_address=500_000)
    requests = [build_order_request(phone=generate_phone()) for _ in range(confirmation_count)]
    assert sum(await asyncio.gather(*await start_confirmations(context, requests, ip="198.51.100.1"))) == 5
    assert await query_value(db, "SELECT count(DISTINCT xmin::text) FROM orders") == (
        1 if confirmation_count == 5 else 5
    )


async def test_locked_product_blocks_only_its_own_orders(context, db):
    products = [await add_product(context, code) for code in ("locked", "free")]
    async with db.begin():
        await execute_sql(db, "SELECT FROM stock_levels ORDER BY variant_id LIMIT 1 FOR UPDATE")
        blocked_task, free_task = await start_confirmations(
            context, [build_order_request(code, phone=generate_phone()) for code in products]
        )
        assert (await free_task, blocked_task.done()) == (True, False)
    assert await blocked_task is True


async def test_groups_of_two_processes_do_not_deadlock(context, db):
    codes = [await add_product(context, f"p{index}") for index in range(10)]
    interleaved_codes = [code for pair in zip(codes, reversed(codes), strict=True) for code in pair]
    group_commits = [context.group_commit, GroupCommit(context.pool)]
    outcomes = await asyncio.gather(
        *await start_confirmations(
            context, [build_order_request(code, phone=generate_phone()) for code in interleaved_codes], group_commits
        )
    )
    assert outcomes == [True] * 20


async def test_outage_fails_every_member_and_the_next_group_succeeds(context, monkeypatch):
    async def raise_outage(*_):
        raise ServiceUnavailableError

    await add_product(context)
    with monkeypatch.context() as patch:
        patch.setattr(Connection, "execute_many", raise_outage)
        outcomes = await asyncio.gather(
            *await start_confirmations(context, [build_order_request(phone=generate_phone()) for _ in range(3)])
        )
    assert outcomes == ["unavailable"] * 3
    assert await asyncio.gather(*await start_confirmations(context, [build_order_request()])) == [True]
