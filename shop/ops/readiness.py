"""The readiness probe, which tests whether an order can be written."""

import asyncio
from time import monotonic

from shop.context import AppContext
from shop.core.disk import is_data_disk_full
from shop.core.errors import OutageCause, ServiceUnavailableError
from shop.db.outages import log_outage

FULL_PROBE_INTERVAL_SECONDS = 1
# An order may extend each table and index that it touches, so the probe allocates 1 MB of new pages: 22 rows
# fill a page at this fillfactor. The commit truncates the table, so the next probe allocates them again.
_ALLOCATE_PAGES_SQL = t"""DO $$ BEGIN
    SET LOCAL lock_timeout = '1s';
    SET LOCAL client_min_messages = warning;
    LOCK TABLE orders IN ROW EXCLUSIVE MODE;
    CREATE TEMPORARY TABLE IF NOT EXISTS readiness_probe (n int) WITH (fillfactor = 10) ON COMMIT DELETE ROWS;
    INSERT INTO readiness_probe SELECT generate_series(1, 128 * 22); END $$"""


class ReadinessProbe:
    """Every call checks the order pool. The costly checks run once per interval, however often it is called."""

    def __init__(self) -> None:
        self._full_probe: asyncio.Task[OutageCause | None] | None = None
        self._started_at = 0.0

    async def find_outage(self, context: AppContext, timeout_seconds: float) -> OutageCause | None:
        """Return None if an order can be written."""
        is_expired = monotonic() - self._started_at >= FULL_PROBE_INTERVAL_SECONDS
        if self._full_probe is None or (self._full_probe.done() and is_expired):
            self._full_probe, self._started_at = asyncio.create_task(_check_writes(context)), monotonic()
        probes = [self._full_probe, asyncio.create_task(_check_pool(context))]
        # Not cancelled on timeout: cancelling a query waits for the unresponsive server.
        await asyncio.wait(probes, timeout=timeout_seconds)
        causes = [probe.result() if probe.done() else OutageCause.TIMEOUT for probe in probes]
        cause = next(filter(None, causes), None)
        if cause is OutageCause.UNREACHABLE and is_data_disk_full(context.config):
            cause = OutageCause.DISK_FULL  # PostgreSQL exits when it cannot write its log
        if cause:
            log_outage(cause)
        return cause


async def _check_pool(context: AppContext) -> OutageCause | None:
    try:
        async with context.priority_pool.acquire() as db:
            await db.execute(t"SELECT")
    except ServiceUnavailableError as error:
        return error.cause
    return None


async def _check_writes(context: AppContext) -> OutageCause | None:
    try:
        # The pools grow on demand, so an idle pooled connection does not prove that concurrent orders get one.
        await context.priority_pool.check_new_connection()
        async with context.priority_pool.begin() as db:
            await db.execute(_ALLOCATE_PAGES_SQL)
    except ServiceUnavailableError as error:
        return error.cause
    return None
