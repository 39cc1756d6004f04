"""Deletion of failed message jobs and of expired log rows."""

from datetime import timedelta

from shop.context import AppContext
from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError
from shop.db.connection import Transaction
from shop.events.record import build_event_statements
from shop.events.rows import JobRow
from shop.i18n import LazyText
from shop.notifications import alerts, sms, webhook_deliveries

RETENTION_PERIOD = timedelta(days=30)
# Only these jobs may be discarded: the others keep the shop's own tables consistent.
MESSAGE_JOB_NAMES = (sms.SEND_SMS_JOB, alerts.SEND_ALERTS_JOB, webhook_deliveries.DELIVER_WEBHOOK_JOB)


async def discard_job(db: Transaction, actor: Actor, job_id: int) -> None:
    job = await db.fetch_optional(
        JobRow,
        t"""DELETE FROM outbox WHERE id = {job_id} AND failed_at IS NOT NULL AND handler = ANY({MESSAGE_JOB_NAMES})
            RETURNING *""",
    )
    if job is None:
        raise DomainError("conflict", LazyText("Only a message that was given up can be discarded."))
    if job.handler == alerts.SEND_ALERTS_JOB:  # pending alerts would get a new job within a minute
        await db.execute(t"DELETE FROM alerts")
    elif job.handler == sms.SEND_SMS_JOB:
        await sms.drop_message(db, job)
    await db.execute_atomically(*build_event_statements("jobs.discarded", actor, handler=job.handler))


async def prune_notifications(context: AppContext) -> None:
    cutoff = clock.get_now() - RETENTION_PERIOD
    async with context.pool.acquire() as db:
        await db.execute(t"DELETE FROM sms_messages WHERE at < {cutoff}")
        await db.execute(t"DELETE FROM refused_templates WHERE at < {cutoff}")
        await db.execute(t"DELETE FROM webhook_deliveries WHERE at < {cutoff}")
        await db.execute(t"DELETE FROM idempotency_keys WHERE at < {cutoff}")
        await db.execute(t"DELETE FROM outbox WHERE failed_at < {cutoff} AND handler = ANY({MESSAGE_JOB_NAMES})")
        if "telegram.token" not in context.unreadable_settings:
            await alerts.delete_stale_alerts(db, context)
