"""Connection pools."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, NoReturn, Self

import asyncpg
import msgspec

from shop.core.errors import OutageCause, ServiceUnavailableError
from shop.db.connection import Connection, Transaction
from shop.db.outages import POSTGRES_OUTAGES, build_database_outage, log_outage
from shop.db.session_locks import SessionLocks

CONNECT_TIMEOUT_SECONDS = 3
ACQUIRE_TIMEOUT_SECONDS = 5
_MAX_QUERIES_PER_SESSION = 10_000  # a new session replans for tables that have grown
_SESSION_SETTINGS = {
    "application_name": "naqd",
    "lock_timeout": "5s",
    "idle_in_transaction_session_timeout": "10min",
    "jit": "off",
    "timezone": "UTC",
    # PostgreSQL ends the session of a lost host, and releases its locks, after 7 s.
    "tcp_keepalives_idle": "4",
    "tcp_keepalives_interval": "1",
    "tcp_keepalives_count": "3",
}
# Generic plans without sequential scans: a plan cached while a table was small would keep scanning it.
_INDEX_PLAN_SETTINGS = {"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off"}
# Keepalives are not sent while a reply is unacknowledged.
_UNPOOLED_SETTINGS = {"tcp_user_timeout": "7s"}
_CONNECT_ERRORS = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError)


class ConnectionPool:
    """Connects lazily, and so recovers from an outage without a restart."""

    def __init__(self, url: str, pool: asyncpg.Pool[asyncpg.Record]) -> None:
        self.url = url
        self._pool = pool
        self.session_locks = SessionLocks(self._connect_unpooled)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        url: str,
        *,
        size: int = 8,
        statement_timeout: float | None = None,
        force_index_plans: bool = False,
    ) -> AsyncIterator[Self]:
        """`force_index_plans` is for pools whose queries all read a few rows by key."""
        raw_pool = await asyncpg.create_pool(
            url,
            min_size=0,
            max_size=size,
            timeout=CONNECT_TIMEOUT_SECONDS,
            command_timeout=statement_timeout,
            statement_cache_size=500,
            max_queries=_MAX_QUERIES_PER_SESSION,
            server_settings=_SESSION_SETTINGS | _INDEX_PLAN_SETTINGS if force_index_plans else _SESSION_SETTINGS,
            init=_register_jsonb_codec,
            reset=_skip_reset,
        )
        pool = cls(url, raw_pool)
        try:
            yield pool
        finally:
            pool.session_locks.close()
            raw_pool.terminate()

    @asynccontextmanager
    async def acquire(self) -> AsyncIterator[Connection]:
        """An outage that escapes the block is logged here, whichever channel reports it."""
        try:
            async with asyncio.timeout(ACQUIRE_TIMEOUT_SECONDS) as wait:  # the pool's own timeout costs a task
                raw = await self._pool.acquire()
        except _CONNECT_ERRORS as error:
            if wait.expired():
                _raise_outage(ServiceUnavailableError(OutageCause.POOL_EXHAUSTED), error)
            _raise_outage(build_database_outage(error), error)
        try:
            yield Connection(raw)
        except ServiceUnavailableError as error:
            log_outage(error.cause)
            raise
        except POSTGRES_OUTAGES as error:  # from COPY on `Connection.raw`
            _raise_outage(build_database_outage(error), error)
        finally:
            await self._pool.release(raw, timeout=ACQUIRE_TIMEOUT_SECONDS)

    async def check_new_connection(self) -> None:
        """Raise `ServiceUnavailableError` unless PostgreSQL accepts one more connection."""
        connection = await self._connect_unpooled()
        with suppress(*_CONNECT_ERRORS):
            await connection.close(timeout=CONNECT_TIMEOUT_SECONDS)

    async def _connect_unpooled(self) -> asyncpg.Connection[Any]:
        try:
            return await asyncpg.connect(
                self.url, timeout=CONNECT_TIMEOUT_SECONDS, server_settings=_SESSION_SETTINGS | _UNPOOLED_SETTINGS
            )
        except _CONNECT_ERRORS as error:
            _raise_outage(build_database_outage(error), error)

    @asynccontextmanager
    async def begin(self) -> AsyncIterator[Transaction]:
        async with self.acquire() as db, db.begin() as transaction:
            yield transaction


def _raise_outage(outage: ServiceUnavailableError, error: Exception) -> NoReturn:
    """Log `outage`, then raise it with `error` as its cause."""
    log_outage(outage.cause)
    raise outage from error


async def _register_jsonb_codec(connection: Any) -> None:
    await connection.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        format="binary",  # a version byte, then the JSON
        encoder=lambda value: b"\x01" + msgspec.json.encode(value),
        decoder=lambda data: msgspec.json.decode(data[1:]),
    )


async def _skip_reset(connection: Any) -> None:
    """Replace asyncpg's reset, a round trip per use. No pooled connection is left with session settings or locks."""
