"""Audit stock, cash, call tasks and the outbox against each other, in one snapshot of a running shop."""

from shop.calls.consistency import CHECKS as CALL_CHECKS
from shop.db.connection import Connection
from shop.db.consistency import ConsistencyCheck
from shop.db.pool import ConnectionPool
from shop.delivery.consistency import CHECKS as DELIVERY_CHECKS
from shop.inventory.consistency import CHECKS as INVENTORY_CHECKS
from shop.orders.consistency import CHECKS as ORDER_CHECKS
from shop.reports.consistency import CHECKS as REPORT_CHECKS

MAX_FINDING_COUNT = 20  # per check

CHECKS: list[ConsistencyCheck] = [*CALL_CHECKS, *DELIVERY_CHECKS, *INVENTORY_CHECKS, *ORDER_CHECKS, *REPORT_CHECKS]


async def run_consistency_checks(pool: ConnectionPool) -> list[str]:
    """Return one message per inconsistency."""
    async with pool.begin() as db:
        await db.execute(t"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        await db.execute(t"SET LOCAL work_mem = '64MB'")
        return [f"{check.area}: {message}" for check in CHECKS for message in await run_check(db, check)]


async def run_check(db: Connection, check: ConsistencyCheck) -> list[str]:
    # Without MATERIALIZED the planner expects to reach the LIMIT early, and is slow when no row matches.
    rows = await db.fetch_all(
        dict,
        t"WITH findings AS MATERIALIZED ({check.sql:sql}) SELECT * FROM findings LIMIT {MAX_FINDING_COUNT:literal}",
    )
    return [check.message_format.format(**row) for row in rows]
