"""Delivery of one event to one webhook. The body holds no personal data; receivers fetch that from the API."""

from datetime import timedelta

import msgspec

from shop.context import AppContext
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.core.errors import InvalidArgumentError
from shop.db.connection import Connection, Transaction
from shop.db.paging import MAX_BIGINT
from shop.db.statements import Statement, build_update
from shop.events.outbox import build_job_statement
from shop.events.rows import JobRow
from shop.gateways.errors import GatewayError, GatewayOutcomeUnknownError, GatewayRateLimitedError, GatewayRejectedError
from shop.gateways.standard_webhooks import WebhookGoneError, post_signed_message
from shop.i18n import LazyText
from shop.jobs import JobFailedError, RetryLaterError
from shop.notifications.credentials import RETRY_INTERVAL
from shop.notifications.rows import WebhookDeliveryRow, WebhookRow
from shop.notifications.webhooks import (
    WebhookCredentials,
    decrypt_credentials,
    read_webhook,
    require_credentials,
    set_webhook_enabled,
)

DELIVER_WEBHOOK_JOB = "webhooks.deliver"
MAX_ATTEMPTS = 90  # with the outbox's backoff, about three days
MAX_FAILURE_DURATION = timedelta(days=3)
TIMEOUT_COOLDOWN = timedelta(minutes=1)  # or an unresponsive receiver would occupy every worker


async def schedule_deliveries(db: Connection, event_ids: list[int]) -> None:
    now = clock.get_now()
    await db.execute(
        t"""WITH deliveries AS (
                INSERT INTO webhook_deliveries (webhook_id, at, body)
                SELECT w.id, {now}, jsonb_build_object('type', code, 'timestamp', e.at, 'data', jsonb_build_object(
                    'order_id', o.id::text, 'channel', channel, 'total_to_pay', total_to_pay,
                    'status', CASE WHEN code LIKE 'order.%' THEN coalesce(data->>'to', status) ELSE status END))
                FROM webhooks w JOIN events e ON types ? code JOIN orders o ON o.id = order_id
                WHERE disabled_at IS NULL AND e.id = ANY({event_ids})
                ORDER BY e.id RETURNING id, webhook_id, body->'data'->'order_id' AS order_id)
            INSERT INTO outbox (handler, payload, created_at, due_at)
            SELECT {DELIVER_WEBHOOK_JOB},
                jsonb_build_object('delivery_id', id, 'webhook_id', webhook_id, 'order_id', order_id), {now}, {now}
            FROM deliveries"""
    )


async def run_delivery_job(context: AppContext, job: JobRow) -> None:
    async with context.pool.acquire() as db:
        delivery = await db.fetch_optional(
            WebhookDeliveryRow, t"SELECT * FROM webhook_deliveries WHERE id = {job.payload['delivery_id']}"
        )
        if delivery is None or delivery.state == "delivered":
            return
        webhook, now = await read_webhook(db, delivery.webhook_id), clock.get_now()
        if webhook.disabled_at:
            await db.execute_atomically(build_update("webhook_deliveries", delivery.id, state="failed"))
            return
    if webhook.resting_until and webhook.resting_until > now:
        raise RetryLaterError(webhook.resting_until)
    if (credentials := decrypt_credentials(context.cipher, webhook)) is None:
        raise RetryLaterError(now + RETRY_INTERVAL)
    try:
        await _run_delivery_attempt(
            context, webhook, credentials, delivery, is_last_attempt=job.attempts + 1 >= MAX_ATTEMPTS
        )
    except GatewayError as error:
        await _record_webhook_failure(context, webhook, error)
        raise JobFailedError(
            error.format_reason(context.settings), is_final=isinstance(error, GatewayRejectedError)
        ) from None


async def send_test_delivery(context: AppContext, webhook: WebhookRow) -> None:
    credentials = require_credentials(context.cipher, webhook)
    body = {"type": "test", "timestamp": clock.get_now(), "data": {}}
    async with context.pool.acquire() as db:
        delivery = await db.fetch_one(
            WebhookDeliveryRow,
            t"""INSERT INTO webhook_deliveries (webhook_id, at, body)
                VALUES ({webhook.id}, {clock.get_now()}, {body}) RETURNING *""",
        )
    await _run_delivery_attempt(context, webhook, credentials, delivery, is_last_attempt=True)


async def replay_deliveries(db: Transaction, webhook: WebhookRow, delivery_id: int | None = None) -> int:
    """Enqueue `delivery_id` (None: all failed deliveries) again, with the same webhook-id. Return the count."""
    if webhook.disabled_at:
        raise InvalidArgumentError(LazyText("Turn the webhook on first."))
    replayed_ids = await db.fetch_column(
        int,
        t"""UPDATE webhook_deliveries SET state = 'waiting' WHERE webhook_id = {webhook.id}
            AND (id = {delivery_id} OR ({delivery_id} IS NULL AND state = 'failed')) RETURNING id""",
    )
    delete_jobs = Statement(
        t"""DELETE FROM outbox
            WHERE handler = {DELIVER_WEBHOOK_JOB} AND (payload->>'delivery_id')::bigint = ANY({replayed_ids})"""
    )
    await db.execute_atomically(delete_jobs, build_update("webhooks", webhook.id, resting_until=None))
    for replayed_id in sorted(replayed_ids):
        await db.execute_atomically(
            build_job_statement(DELIVER_WEBHOOK_JOB, delivery_id=replayed_id, webhook_id=webhook.id)
        )
    return len(replayed_ids)


async def list_deliveries(
    db: Connection, webhook_id: int, before_id: int | None, limit: int
) -> list[WebhookDeliveryRow]:
    return await db.fetch_all(
        WebhookDeliveryRow,
        t"""SELECT * FROM webhook_deliveries WHERE webhook_id = {webhook_id} AND id < {before_id or MAX_BIGINT}
            ORDER BY id DESC LIMIT {limit}""",
    )


def format_message_id(delivery: WebhookDeliveryRow) -> str:
    return f"msg_{delivery.message_id.hex}"


async def _run_delivery_attempt(
    context: AppContext,
    webhook: WebhookRow,
    credentials: WebhookCredentials,
    delivery: WebhookDeliveryRow,
    *,
    is_last_attempt: bool,
) -> None:
    async def record_attempt(state: str, error: str, *statements: Statement) -> None:
        columns = {"attempts": delivery.attempts + 1, "tried_at": clock.get_now()}
        async with context.pool.acquire() as db:
            await db.execute_atomically(
                build_update("webhook_deliveries", delivery.id, state=state, error=error, **columns), *statements
            )

    body, networks = msgspec.json.encode(delivery.body), context.config.webhook_networks
    try:
        await post_signed_message(
            credentials.url, credentials.signing_secrets, format_message_id(delivery), body, networks
        )
    except GatewayError as error:
        await record_attempt(
            "failed" if is_last_attempt or isinstance(error, GatewayRejectedError) else "waiting",
            error.format_reason(context.settings),
        )
        raise
    reset_statements = [build_update("webhooks", webhook.id, failing_since=None, resting_until=None)]
    await record_attempt("delivered", "", *(reset_statements if webhook.failing_since else []))


async def _record_webhook_failure(context: AppContext, webhook: WebhookRow, error: GatewayError) -> None:
    """Pause an overloaded or unresponsive webhook. Disable one that is gone, or has failed for MAX_FAILURE_DURATION."""
    now = clock.get_now()
    failing_since = webhook.failing_since or now
    # Also set on a disabled webhook, where it distinguishes automatic from manual disabling.
    changes: dict[str, object] = {"failing_since": failing_since}
    async with context.pool.begin() as db:
        if isinstance(error, WebhookGoneError) or now - failing_since > MAX_FAILURE_DURATION:
            await set_webhook_enabled(db, SYSTEM, webhook, is_enabled=False)
        elif isinstance(error, GatewayRateLimitedError | GatewayOutcomeUnknownError):
            changes["resting_until"] = now + (
                error.retry_delay if isinstance(error, GatewayRateLimitedError) else TIMEOUT_COOLDOWN
            )
        await db.execute_atomically(build_update("webhooks", webhook.id, **changes))
