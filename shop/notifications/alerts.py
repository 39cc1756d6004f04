"""Telegram alerts for staff. They accumulate in `alerts`, and a single job sends them merged into one message."""

from collections.abc import Sequence
from datetime import timedelta
from html import escape

from shop.context import AppContext
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.core.errors import InvalidArgumentError
from shop.core.money import format_money
from shop.db.connection import Connection, Row, Transaction
from shop.db.locks import acquire_advisory_lock
from shop.db.statements import build_insert
from shop.events import outbox
from shop.events.rows import JobRow
from shop.gateways import telegram
from shop.gateways.errors import GatewayError, GatewayRateLimitedError, GatewayRejectedError
from shop.geo.regions import REGIONS
from shop.i18n import LazyText, get_translator
from shop.jobs import JobFailedError, RetryLaterError
from shop.settings.updates import change_settings

SEND_ALERTS_JOB = "telegram.send"
# A literal, so that a generic plan can use the partial index outbox_telegram.
_IS_SEND_JOB_SQL = t"handler = {SEND_ALERTS_JOB:literal}"
SEND_INTERVAL = timedelta(seconds=10)  # between messages; Telegram allows a group about 20 a minute
ALERT_TTL = timedelta(hours=12)
FAILED_JOB_TTL = timedelta(hours=1)
MAX_LISTED_COUNT = 10
_MAX_HTML_ALERTS_LENGTH = telegram.MAX_MESSAGE_LENGTH // 2  # the rest is reserved for new orders


class _Alert(Row):
    id: int
    order_id: int | None
    html: str


class _NewOrder(Row):
    id: int
    total_to_pay: int
    region: str


def render_link(context: AppContext, path: str, label: LazyText | str) -> str:
    return f'<a href="{escape(context.build_url("/admin" + path))}">{render_text(context, label)}</a>'


def render_text(context: AppContext, text: LazyText | str) -> str:
    return escape(text.translate(context.settings.shop.language) if isinstance(text, LazyText) else text, quote=False)


def render_list(context: AppContext, heading: str, lines: Sequence[str], total_count: int) -> str:
    footer = (
        [render_text(context, LazyText("and {count} more", count=total_count - len(lines)))]
        if total_count > len(lines)
        else []
    )
    return "\n".join([f"<b>{heading}</b>", *lines, *footer])


async def queue_order_alerts(db: Transaction, order_ids: list[int]) -> None:
    if order_ids and await db.execute(
        t"""INSERT INTO alerts (at, order_id)
            SELECT {clock.get_now()}, id FROM orders WHERE id = ANY({order_ids}) AND channel = 'ai'"""
    ):
        await ensure_send_job(db)


async def queue_alert(db: Connection, html: str) -> None:
    await db.execute_atomically(build_insert("alerts", at=clock.get_now(), html=html))


async def ensure_send_job(db: Transaction, *, skip_backoff: bool = False) -> None:
    """Ensure that one send job exists if alerts are pending. A failed job is replaced after FAILED_JOB_TTL."""
    await acquire_advisory_lock(db, SEND_ALERTS_JOB)
    if skip_backoff:
        await db.execute(t"DELETE FROM outbox WHERE {_IS_SEND_JOB_SQL:sql} AND attempts > 0")
    cutoff = clock.get_now() - FAILED_JOB_TTL
    await db.execute(t"DELETE FROM outbox WHERE {_IS_SEND_JOB_SQL:sql} AND failed_at < {cutoff}")
    if await db.fetch_value(
        bool, t"SELECT EXISTS (TABLE alerts) AND NOT EXISTS (SELECT FROM outbox WHERE {_IS_SEND_JOB_SQL:sql})"
    ):
        await db.execute_atomically(outbox.build_job_statement(SEND_ALERTS_JOB))


async def send_alerts(context: AppContext, job: JobRow) -> None:
    async with context.pool.acquire() as db:
        await delete_stale_alerts(db, context)
        alert_ids, html = await _render_next_message(context, db)
    if not alert_ids:
        async with context.pool.begin() as db:
            await acquire_advisory_lock(db, SEND_ALERTS_JOB)
            await outbox.finish_job(db, job.id)
            await ensure_send_job(db)  # an alert queued since the read relied on this job
        return
    try:
        await _send_message(context, html)
    except GatewayRateLimitedError as error:
        raise RetryLaterError(clock.get_now() + error.retry_delay) from None
    except GatewayError as error:
        raise JobFailedError(
            error.format_reason(context.settings), is_final=isinstance(error, GatewayRejectedError)
        ) from None
    async with context.pool.begin() as db:
        await acquire_advisory_lock(db, SEND_ALERTS_JOB)
        await db.execute(t"DELETE FROM alerts WHERE id = ANY({alert_ids})")
        # No other job is created while the delayed successor exists, which merges a burst into one message.
        await db.execute(t"DELETE FROM outbox WHERE {_IS_SEND_JOB_SQL:sql}")
        await db.execute_atomically(outbox.build_job_statement(SEND_ALERTS_JOB, due_at=clock.get_now() + SEND_INTERVAL))


async def send_test_alert(context: AppContext) -> None:
    if not context.settings.telegram.is_enabled:
        raise InvalidArgumentError(LazyText("Save the bot token and the chat id first."))
    await _send_message(
        context,
        render_link(context, "", LazyText("Alerts from {shop} will come here.", shop=context.settings.shop.name)),
    )


async def list_bot_chats(context: AppContext) -> dict[int, str]:
    if not context.settings.telegram.token:
        raise InvalidArgumentError(LazyText("Fill this in."), "telegram.token")
    return await telegram.list_recent_chats(context.settings.telegram)


async def get_last_send_error(db: Connection) -> str | None:
    return await db.fetch_optional_value(
        str, t"SELECT last_error FROM outbox WHERE {_IS_SEND_JOB_SQL:sql} AND attempts > 0"
    )


async def delete_stale_alerts(db: Connection, context: AppContext) -> None:
    cutoff = clock.get_now() - ALERT_TTL
    await db.execute(t"DELETE FROM alerts WHERE at < {cutoff} OR NOT {context.settings.telegram.is_enabled}")


async def _render_next_message(context: AppContext, db: Connection) -> tuple[list[int], str]:
    """Return the ids of the alerts that fit in one message, and its HTML."""
    alert_ids, order_ids, paragraphs = [], [], list[str]()
    for alert in await db.fetch_all(_Alert, t"SELECT id, order_id, html FROM alerts ORDER BY id"):
        if alert.order_id:
            order_ids.append(alert.order_id)
        elif not paragraphs or sum(map(len, paragraphs)) + len(alert.html) <= _MAX_HTML_ALERTS_LENGTH:
            paragraphs.append(alert.html)
        else:
            continue
        alert_ids.append(alert.id)
    if order_ids:
        paragraphs.insert(0, await _render_new_orders(context, db, order_ids))
    return alert_ids, "\n\n".join(paragraphs)


async def _render_new_orders(context: AppContext, db: Connection, order_ids: list[int]) -> str:
    listed_ids = order_ids[:MAX_LISTED_COUNT]
    orders = await db.fetch_all(
        _NewOrder, t"SELECT id, total_to_pay, region FROM orders WHERE id = ANY({listed_ids}) ORDER BY placed_at"
    )
    lines = [
        f"{render_link(context, f'/orders/{order.id}', str(order.id))}"
        f" · {render_text(context, format_money(order.total_to_pay))} · {render_text(context, REGIONS[order.region])}"
        for order in orders
    ]
    _ = get_translator(context.settings.shop.language)
    heading = _.ngettext("{count} new AI order", "{count} new AI orders", len(order_ids))
    return render_list(context, render_link(context, "/calls", heading), lines, len(order_ids))


async def _send_message(context: AppContext, html: str) -> None:
    try:
        await telegram.send_message(context.settings.telegram, html)
    except telegram.ChatMigratedError as error:
        async with context.pool.begin() as db:
            settings = await change_settings(db, SYSTEM, {"telegram.chat_id": error.chat_id}, context.cipher)
        await telegram.send_message(settings.telegram, html)
