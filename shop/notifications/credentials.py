"""Postpones messages whose credentials this process cannot decrypt, as after a restore without the key."""

import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta

from shop.context import AppContext
from shop.core import clock
from shop.db.connection import Connection
from shop.events.rows import JobRow
from shop.events.schedule import claim_scheduled_run, delete_run_state, read_run_state
from shop.jobs import RetryLaterError
from shop.notifications.webhooks import find_unreadable_webhooks

type JobHandler = Callable[[AppContext, JobRow], Awaitable[None]]

CHECK_INTERVAL = timedelta(minutes=1)
RETRY_INTERVAL = timedelta(minutes=5)
_KEY_FAILURE_RUN_NAME = "credentials.unreadable"

log = logging.getLogger(__name__)


def require_credential(setting_key: str, handler: JobHandler) -> JobHandler:
    """Wrap `handler` so that its jobs are postponed, with no attempt counted, while the setting is unreadable."""

    async def run_handler(context: AppContext, job: JobRow) -> None:
        if setting_key in context.unreadable_settings:
            await context.reload_settings()
        if setting_key in context.unreadable_settings:
            raise RetryLaterError(clock.get_now() + RETRY_INTERVAL)
        await handler(context, job)

    return run_handler


async def check_credentials(context: AppContext) -> None:
    """Record that this worker lacks a key, which a web process on another host could not detect."""
    if context.unreadable_settings:
        await context.reload_settings()  # the key file may have been copied in
    async with context.pool.acquire() as db:
        if context.unreadable_settings or await find_unreadable_webhooks(db, context.cipher):
            log.warning("Cannot decrypt the stored gateway credentials; their messages are postponed")
            await claim_scheduled_run(db, _KEY_FAILURE_RUN_NAME, unless_since=clock.get_now())
        else:
            await clear_worker_key_failure(db)


async def has_worker_key_failure(db: Connection) -> bool:
    return await read_run_state(db, _KEY_FAILURE_RUN_NAME) is not None


async def clear_worker_key_failure(db: Connection) -> None:
    await delete_run_state(db, _KEY_FAILURE_RUN_NAME)
