"""Cross-process locks that last exactly as long as their holder.

They are advisory locks on one dedicated session. PostgreSQL releases them when the process dies, and keeps
them however long a live process is busy, so there is no lease to expire.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from string.templatelib import Template
from typing import Any

import asyncpg

from shop.core.errors import OutageCause, ServiceUnavailableError
from shop.db.outages import build_database_outage, log_outage
from shop.db.sql import render_sql

PING_INTERVAL_SECONDS = 1
# With the ping interval, shorter than the 7 s after which PostgreSQL drops a silent host's session.
QUERY_TIMEOUT_SECONDS = 5
_CONNECTION_ERRORS = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)
# The keys of this database's held advisory locks.
HELD_LOCK_KEYS_SQL = t"""SELECT classid::bigint << 32 | objid::bigint FROM pg_locks
    WHERE locktype = 'advisory' AND granted
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""


def build_lock_key_sql(name: Template) -> Template:
    """Return the advisory lock key for the SQL expression `name`."""
    return t"hashtextextended('naqd session ' || {name:sql}, 0)"


class SessionLocks:
    def __init__(self, connect: Callable[[], Awaitable[asyncpg.Connection[Any]]]) -> None:
        self._connect = connect
        self._connection: asyncpg.Connection[Any] | None = None
        self._query_lock = asyncio.Lock()
        self._names: set[str] = set()  # advisory locks are re-entrant within a session

    @asynccontextmanager
    async def try_lock(self, name: str) -> AsyncIterator[bool]:
        """Yield whether `name` was free. If the lock is lost, cancel the block and raise `ServiceUnavailableError`."""
        if name in self._names:
            yield False
            return
        self._names.add(name)
        key = build_lock_key_sql(t"{name}")
        try:
            connection = await self._get_connection()
            if not await self._query(connection, t"SELECT pg_try_advisory_lock({key:sql})"):
                yield False
                return
            try:
                async with self._cancel_on_disconnect(connection):
                    yield True
            finally:
                with suppress(ServiceUnavailableError):  # a closed session holds no locks
                    await self._query(connection, t"SELECT pg_advisory_unlock({key:sql})")
        finally:
            self._names.remove(name)

    def close(self) -> None:
        if self._connection:
            self._connection.terminate()

    async def _get_connection(self) -> asyncpg.Connection[Any]:
        async with self._query_lock:
            if self._connection is None or self._connection.is_closed():
                self._connection = await self._connect()
            return self._connection

    async def _query(self, connection: asyncpg.Connection[Any], query: Template) -> Any:
        arguments: list[object] = []
        sql = render_sql(query, arguments)
        async with self._query_lock:
            try:
                return await connection.fetchval(sql, *arguments, timeout=QUERY_TIMEOUT_SECONDS)
            except _CONNECTION_ERRORS as error:
                connection.terminate()
                raise build_database_outage(error) from error
            except asyncio.CancelledError:
                connection.terminate()  # the state of the lock is unknown
                raise

    @asynccontextmanager
    async def _cancel_on_disconnect(self, connection: asyncpg.Connection[Any]) -> AsyncIterator[None]:
        disconnected, finished = asyncio.Event(), asyncio.Event()

        def on_disconnect(_connection: object) -> None:
            disconnected.set()

        async def monitor_connection() -> None:
            with suppress(ServiceUnavailableError):
                while not (disconnected.is_set() or finished.is_set()):
                    with suppress(TimeoutError):
                        await asyncio.wait_for(disconnected.wait(), PING_INTERVAL_SECONDS)
                    if not finished.is_set():
                        await self._query(connection, t"SELECT 1")
            if not finished.is_set():
                scope.reschedule(0)

        connection.add_termination_listener(on_disconnect)
        try:
            async with asyncio.timeout(None) as scope:
                # Signalled, not cancelled: cancelling a ping would disturb the session of the other locks.
                monitor = asyncio.create_task(monitor_connection())
                try:
                    yield
                finally:
                    finished.set()
                    disconnected.set()
        except TimeoutError:
            if not scope.expired():
                raise
            log_outage(OutageCause.UNREACHABLE)
            raise ServiceUnavailableError(OutageCause.UNREACHABLE) from None
        finally:
            connection.remove_termination_listener(on_disconnect)
            await asyncio.wait([monitor])
