import asyncio

from admin.server import health
from tests.support.sql import execute_sql, query_value
from tests.support.waiting import wait_until


async def test_a_query_to_an_unresponsive_database_times_out(context, monkeypatch):
    async def block_query(_db):
        await released.wait()

    released = asyncio.Event()
    monkeypatch.setattr(health, "QUERY_TIMEOUT_SECONDS", 0.05)

    assert await health.query_with_timeout(context, block_query) is None
    released.set()


async def test_a_read_only_database_is_not_ready(chat, db):
    assert (await chat.http.get("/readyz")).json() == {"status": "ready"}
    name = await query_value(db, "SELECT current_database()")
    await execute_sql(db, f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    await execute_sql(
        db,
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1 AND pid <> pg_backend_pid()",
        name,
    )

    async def is_read_only():
        return (await chat.http.get("/readyz")).json().get("reason") == "PostgreSQL is read-only"

    await wait_until(is_read_only)
