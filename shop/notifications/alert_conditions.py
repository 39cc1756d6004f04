"""The conditions that raise Telegram alerts, checked once a minute. Each alert is rate-limited per topic."""

import asyncio
from collections.abc import AsyncIterator, Callable
from datetime import datetime, timedelta

from shop.calls.queue import get_queue_counts
from shop.context import AppContext
from shop.core import clock
from shop.core.disk import find_low_disk
from shop.core.money import format_money
from shop.db.connection import Row, Transaction
from shop.events.backlog import count_persistent_failures
from shop.events.schedule import claim_scheduled_run, list_failing_periodic_jobs
from shop.i18n import LazyText
from shop.limits.quotas import Quota
from shop.notifications import alerts
from shop.notifications.alerts import MAX_LISTED_COUNT, render_link, render_list, render_text
from shop.notifications.sms_log import get_daily_sms_quota
from shop.orders.clients import get_daily_ai_quota, get_host_quota
from shop.orders.models import format_item_label
from shop.settings.gateways import AlertKind

QUOTA_WARNING_RATIO = 0.8
_HOUR = timedelta(hours=1)
_MAX_LABEL_LENGTH = 60


class _LowStockVariant(Row):
    variant_id: int
    units: int
    names: dict[str, str]
    options: str
    total_count: int


class _DailyTotals(Row):
    placed_count: int
    ai_count: int
    confirmed_count: int
    cancelled_count: int
    delivered_count: int
    refused_count: int
    paid_amount: int


async def check_alert_conditions(context: AppContext) -> None:
    if not context.settings.telegram.is_enabled:
        return
    async with context.pool.begin() as db:
        await _check_disk_space(context, db)
        for kind, check in _CHECKS.items():
            if context.settings.telegram.is_alert_enabled(kind):
                async for html in check(context, db):
                    await alerts.queue_alert(db, html)
        await alerts.ensure_send_job(db)


async def _check_disk_space(context: AppContext, db: Transaction) -> None:
    """Not an optional alert kind: a full disk stops all orders."""
    if disk := await asyncio.to_thread(find_low_disk, context.config):
        topic, interval = ("disk.critical", _HOUR) if disk.is_critical else ("disk.low", 24 * _HOUR)
        if await _claim_alert(db, topic, clock.get_now() - interval):
            await alerts.queue_alert(db, render_text(context, disk.build_warning()))


async def _check_call_wait(context: AppContext, db: Transaction) -> AsyncIterator[str]:
    """Only calling hours count as waiting time."""
    calls, now = context.settings.calls, clock.get_now()
    if calls.get_next_calling_time(now) > now or (queue := await get_queue_counts(db)).uncalled_since is None:
        return
    minutes = calls.count_calling_minutes(queue.uncalled_since, now)
    if minutes > context.settings.telegram.call_wait_minutes and await _claim_alert(db, "calls", now - _HOUR):
        message = LazyText(
            "Calls waiting: {count}. The longest has waited {minutes} min.", count=queue.due_count, minutes=minutes
        )
        yield render_link(context, "/calls", message)


async def _check_quotas(context: AppContext, db: Transaction) -> AsyncIterator[str]:
    limits, today = context.settings.limits, clock.get_today()
    quotas: list[tuple[Quota, LazyText, str]] = [
        (get_daily_ai_quota(limits, today), LazyText("AI orders in a day"), "/ai"),
        (get_host_quota("claude", limits), LazyText("Orders from {host} in an hour", host="Claude"), "/ai"),
        (get_host_quota("openai", limits), LazyText("Orders from {host} in an hour", host="ChatGPT"), "/ai"),
        (get_daily_sms_quota(context.settings.sms), LazyText("SMS in a day"), "/integrations/sms"),
    ]
    for index, (quota, name, path) in enumerate(quotas):
        usage = await quota.get_usage(db)
        if not usage or usage < quota.limit * QUOTA_WARNING_RATIO:
            continue
        is_full = usage >= quota.limit
        since = clock.get_now() - _HOUR if quota.window else clock.combine_local_datetime(today)
        if await _claim_alert(db, f"cap.{index}.{'full' if is_full else 'nearly'}", since):
            heading = LazyText("A limit is used up") if is_full else LazyText("A limit is nearly used up")
            line = f"{render_text(context, name)}: {usage} / {quota.limit}"
            yield render_list(context, render_link(context, path, heading), [line], 1)


async def _check_low_stock(context: AppContext, db: Transaction) -> AsyncIterator[str]:
    """Report each variant once when it becomes low, and once more when it sells out."""
    variants = await db.fetch_all(
        _LowStockVariant,
        t"""WITH low AS (
               SELECT variant_id, available AS units, names, options
               FROM stock_levels JOIN variants v ON v.id = variant_id JOIN products p ON p.id = product_id
               WHERE available <= {context.settings.stock.low_at}::bigint
                   AND v.status = 'active' AND p.status = 'active'),
           restocked AS (
               DELETE FROM low_stock_notices notice
               WHERE NOT EXISTS (SELECT FROM low WHERE low.variant_id = notice.variant_id)),
           unreported AS (
               INSERT INTO low_stock_notices SELECT variant_id, units = 0 FROM low
               LEFT JOIN low_stock_notices notice USING (variant_id)
               WHERE notice.sold_out IS NULL OR (units = 0 AND NOT notice.sold_out)
               ON CONFLICT (variant_id) DO UPDATE SET sold_out = excluded.sold_out RETURNING variant_id)
           SELECT *, count(*) OVER () AS total_count FROM low JOIN unreported USING (variant_id)
           ORDER BY units, variant_id LIMIT {MAX_LISTED_COUNT}""",
    )
    lines = []
    for variant in variants:
        label = format_item_label(variant.names, variant.options, context.settings.shop.language)[:_MAX_LABEL_LENGTH]
        lines.append(f"{render_link(context, f'/stock/{variant.variant_id}', label)}: {variant.units}")
    if variants:
        yield render_list(
            context, render_link(context, "/stock", LazyText("Low stock")), lines, variants[0].total_count
        )


async def _check_failing_jobs(context: AppContext, db: Transaction) -> AsyncIterator[str]:
    """A failed job is reported for a day. The Telegram job is excluded: its alert could only arrive after recovery."""
    now = clock.get_now()
    failing_count = await count_persistent_failures(db, now - 24 * _HOUR, excluded_handler=alerts.SEND_ALERTS_JOB)
    failing_count += len(await list_failing_periodic_jobs(db))
    if failing_count and await _claim_alert(db, "jobs", now - 6 * _HOUR):
        yield render_link(
            context, "/integrations/jobs", LazyText("Jobs that keep failing: {count}", count=failing_count)
        )
    has_rejections = await db.has_rows(t"SELECT FROM refused_templates WHERE at > {now - _HOUR} LIMIT 1")
    if has_rejections and await _claim_alert(db, "templates", now - 24 * _HOUR):
        yield render_link(context, "/integrations/sms", LazyText("Eskiz refuses some of your SMS."))


async def _render_daily_summary(context: AppContext, db: Transaction) -> AsyncIterator[str]:
    midnight = clock.combine_local_datetime(clock.get_today())
    due_at = clock.combine_local_datetime(clock.get_today(), context.settings.telegram.summary_at)
    if clock.get_now() < due_at or not await _claim_alert(db, "summary", midnight):
        return
    totals = await db.fetch_one(
        _DailyTotals,
        t"""SELECT * FROM (
                SELECT count(*) AS placed_count, count(*) FILTER (WHERE channel = 'ai') AS ai_count,
                    count(confirmed_at) AS confirmed_count,
                    count(*) FILTER (WHERE status = 'cancelled') AS cancelled_count
                FROM orders WHERE placed_at >= {midnight} AND merged_into IS NULL) orders, (
                SELECT count(*) FILTER (WHERE state IN ('delivered', 'partial')) AS delivered_count,
                    count(*) FILTER (WHERE state = 'refused') AS refused_count,
                    coalesce(sum(collected - refunded), 0)::bigint AS paid_amount
                FROM shipments WHERE closed_at >= {midnight}) parcels""",
    )
    lines = [
        LazyText("New orders: {count}, from AI chats: {by_ai}", count=totals.placed_count, by_ai=totals.ai_count),
        LazyText(
            "Of them confirmed: {confirmed}, cancelled: {cancelled}",
            confirmed=totals.confirmed_count,
            cancelled=totals.cancelled_count,
        ),
        LazyText(
            "Parcels delivered: {delivered}, refused: {refused}",
            delivered=totals.delivered_count,
            refused=totals.refused_count,
        ),
        LazyText("Shoppers paid: {amount}", amount=format_money(totals.paid_amount)),
        LazyText("Calls still waiting: {count}", count=(await get_queue_counts(db)).due_count),
    ]
    heading = render_link(context, "", LazyText("Summary of {day}", day=clock.format_date(clock.get_today())))
    yield render_list(context, heading, [render_text(context, line) for line in lines], len(lines))


async def _claim_alert(db: Transaction, topic: str, since: datetime) -> bool:
    """Record an alert on `topic` and return True, unless one was recorded at or after `since`."""
    return await claim_scheduled_run(db, f"alert.{topic}", unless_since=since)


_CHECKS: dict[AlertKind, Callable[[AppContext, Transaction], AsyncIterator[str]]] = {
    "calls": _check_call_wait,
    "caps": _check_quotas,
    "stock": _check_low_stock,
    "jobs": _check_failing_jobs,
    "summary": _render_daily_summary,
}
