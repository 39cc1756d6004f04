"""Cache invalidation across processes: triggers send NOTIFY on commit, and subscribers refresh the changed keys."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Literal

import asyncpg

from shop.core.errors import ServiceUnavailableError
from shop.core.tasks import run_supervised
from shop.db.pool import CONNECT_TIMEOUT_SECONDS

# Payloads: a setting's key; a product id (also for its variants and media); a variant id; none; none.
Topic = Literal["settings", "catalog", "stock", "outbox", "synonyms"]
RefreshCallback = Callable[[set[str] | None], Awaitable[None]]

RETRY_SECONDS = 0.5
HEARTBEAT_SECONDS = 0.5
MAX_LAG_SECONDS = 1.5
BUSY_NOTIFICATION_COUNT = 20  # in two consecutive heartbeats: sustained ordering, not one bulk edit
COALESCE_SECONDS = 0.03

log = logging.getLogger(__name__)


@dataclass
class _Subscription:
    refresh: RefreshCallback
    pause: float
    keys: set[str] | None = None
    is_pending: asyncio.Event = field(default_factory=asyncio.Event)

    def add_changed_key(self, key: str | None) -> None:
        if key is None:
            self.keys = None
        elif self.keys is not None:
            self.keys.add(key)
        self.is_pending.set()

    async def run(self) -> None:
        while await self.is_pending.wait():
            self.is_pending.clear()
            keys, self.keys = self.keys, set()
            try:
                await self.refresh(keys)
            except Exception as error:
                if not isinstance(error, ServiceUnavailableError):
                    log.exception("A cache could not be refreshed")
                self.add_changed_key(None)
                await asyncio.sleep(RETRY_SECONDS)
            await asyncio.sleep(self.pause)


class ChangeFeed:
    def __init__(self, database_url: str) -> None:
        self._url = database_url
        self._subscriptions: list[tuple[Topic, _Subscription]] = []
        self._heartbeat_at = -MAX_LAG_SECONDS
        self._notification_count = self._previous_notification_count = 0
        self.is_busy = False

    @property
    def is_current(self) -> bool:
        """Whether every change older than `MAX_LAG_SECONDS` has been received."""
        return monotonic() - self._heartbeat_at < MAX_LAG_SECONDS

    def subscribe(self, topic: Topic, refresh: RefreshCallback, *, pause: float = 0.05) -> None:
        """Call `refresh` with the changed keys, at most once per `pause` seconds. Must precede `run_in_background`.

        `refresh` receives None, meaning all keys, at start and whenever a notification may have been lost.
        """
        self._subscriptions.append((topic, _Subscription(refresh, pause)))

    def run_in_background(self) -> AbstractAsyncContextManager[object]:
        return run_supervised(self._listen, *(subscription.run for _, subscription in self._subscriptions))

    async def _listen(self) -> None:
        while True:
            try:
                await self._listen_until_disconnect()
            except OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError:
                await asyncio.sleep(RETRY_SECONDS)

    async def _listen_until_disconnect(self) -> None:
        connection = await asyncpg.connect(
            self._url, timeout=CONNECT_TIMEOUT_SECONDS, command_timeout=CONNECT_TIMEOUT_SECONDS
        )
        try:
            for topic, subscription in self._subscriptions:
                await connection.add_listener(f"naqd_{topic}", self._build_listener(subscription))
                subscription.add_changed_key(None)
            while True:
                await self._send_heartbeat(connection)
        finally:
            connection.terminate()

    async def _send_heartbeat(self, connection: asyncpg.Connection[Any]) -> None:
        self.is_busy = min(self._notification_count, self._previous_notification_count) > BUSY_NOTIFICATION_COUNT
        self._notification_count, self._previous_notification_count = 0, self._notification_count
        await connection.execute("SELECT")
        self._heartbeat_at = monotonic()
        if not self.is_busy:
            await asyncio.sleep(HEARTBEAT_SECONDS)
        # PostgreSQL delivers notifications only between statements, so pg_sleep coalesces them into one wake-up.
        while self.is_busy and monotonic() - self._heartbeat_at < HEARTBEAT_SECONDS:
            await connection.execute("SELECT pg_sleep($1)", COALESCE_SECONDS)

    def _build_listener(self, subscription: _Subscription) -> Callable[[object, int, str, object], None]:
        def on_notification(_connection: object, _pid: int, _channel: str, key: object) -> None:
            self._notification_count += 1
            subscription.add_changed_key(str(key))

        return on_notification
