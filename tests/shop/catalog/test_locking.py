import asyncio

import pytest

from shop.catalog.locking import acquire_catalog_lock
from shop.core.errors import DomainError, ServiceUnavailableError
from tests.support.sql import execute_sql, query_value
from tests.support.waiting import wait_for_lock_waiter


async def test_a_lock_timeout_is_reported_as_a_running_import(context):
    async with context.pool.begin() as holder, context.pool.begin() as waiter:
        await acquire_catalog_lock(holder)
        await execute_sql(waiter, "SET LOCAL lock_timeout = '1ms'")
        with pytest.raises(DomainError, match="An import is running"):
            await acquire_catalog_lock(waiter)


async def test_a_lost_connection_is_reported_as_an_outage(context, db):
    async with context.pool.begin() as holder, context.pool.acquire() as waiter:
        await acquire_catalog_lock(holder)
        waiter_pid = await query_value(waiter, "SELECT pg_backend_pid()")
        attempt = asyncio.create_task(acquire_catalog_lock(waiter))
        await wait_for_lock_waiter(db)
        await execute_sql(db, "SELECT pg_terminate_backend($1)", waiter_pid)
        with pytest.raises(ServiceUnavailableError):
            await attempt
