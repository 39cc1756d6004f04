import asyncio
from datetime import timedelta

import pytest

from shop.core import clock
from shop.core.errors import ConcurrentUpdateError, DomainError, InvalidArgumentError, ServiceUnavailableError
from shop.db.pool import ConnectionPool
from shop.db.statements import Statement, build_insert
from shop.i18n import LazyText
from shop.limits.quotas import HOUR, Quota, delete_expired_quotas
from tests.support.sql import execute_sql, query_value
from tests.support.waiting import wait_until

QUOTA_ERROR = DomainError("full", LazyText("Out of stock"))
TERMINATE_BACKENDS_SQL = """SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity
             WHERE datname = current_database() AND pid <> pg_backend_pid()"""


async def test_a_failed_guard_rolls_back_preceding_writes(db):
    with pytest.raises(ConcurrentUpdateError):
        await db.execute_atomically(
            build_insert("shop_secrets", name="a", value="b"),
            Statement(t"SELECT WHERE false", error_if_no_rows=ConcurrentUpdateError()),
        )
    assert await query_value(db, "SELECT count(*) FROM shop_secrets WHERE name = 'a'") == 0


@pytest.mark.parametrize(("kind", "value"), [("text", "a\0"), ("text", "\ud800"), ("int4", 2**40), ("jsonb", ["\0"])])
async def test_an_unstorable_value_raises_invalid_argument(db, kind, value):
    with pytest.raises(InvalidArgumentError):
        await db.execute(t"SELECT {value}::{kind:identifier}")


async def test_a_lost_connection_raises_unavailable_and_the_pool_recovers(context, db):
    async def lose_connection():
        async with context.pool.begin() as transaction:
            await query_value(db, TERMINATE_BACKENDS_SQL)
            await transaction.execute(t"SELECT 1")

    with pytest.raises(ServiceUnavailableError):
        await lose_connection()
    async with context.pool.acquire() as connection:
        assert await query_value(connection, "SELECT 1") == 1


async def test_a_statement_timeout_raises_unavailable(config):
    async with ConnectionPool.open(config.database_url, statement_timeout=0.2) as pool:
        with pytest.raises(ServiceUnavailableError):
            async with pool.begin() as db:
                await db.execute(t"SELECT pg_sleep(60)")


async def test_the_feed_picks_up_a_change_made_while_disconnected(context, db):
    async with context.change_feed.run_in_background():
        await execute_sql(db, """INSERT INTO settings VALUES ('shop.name', '"First"')""")
        await wait_until(lambda: context.settings.shop.name == "First")
        await query_value(db, TERMINATE_BACKENDS_SQL)
        await execute_sql(db, """UPDATE settings SET value = '"Second"'""")
        await wait_until(lambda: context.settings.shop.name == "Second")


async def test_a_quota_uses_a_sliding_window(db):
    quota, start = Quota("key", 2, HOUR), clock.get_now()

    async def try_consume(minutes):
        with clock.freeze_time(start + timedelta(minutes=minutes)):
            await delete_expired_quotas(db)
            outcome = await asyncio.gather(
                db.execute_atomically(*quota.build_consume_statements(QUOTA_ERROR)), return_exceptions=True
            )
        return outcome == [None]

    expected = {0: True, 50: True, 59: False, 61: True, 100: False, 111: True, 500: True, 501: True, 502: False}
    assert {minutes: await try_consume(minutes) for minutes in expected} == expected
    assert await query_value(db, "SELECT count(*) FROM tally_marks") == 2


async def test_a_zero_quota_rejects_every_request(db):
    with pytest.raises(DomainError):
        await db.execute_atomically(*Quota("key", 0).build_consume_statements(QUOTA_ERROR))
