"""Fans events out to the gateways. Once one is configured, this runs in batches for every order."""

from shop.context import AppContext
from shop.db.connection import Transaction
from shop.events.rows import JobRow
from shop.notifications.alerts import queue_order_alerts
from shop.notifications.sms import schedule_messages
from shop.notifications.webhook_deliveries import schedule_deliveries

ROUTE_JOB = "notifications.route"


async def route_events(context: AppContext, db: Transaction, jobs: list[JobRow]) -> None:
    events = [job.payload for job in jobs]
    await schedule_deliveries(db, [event["event_id"] for event in events])
    # A gateway whose credential cannot be decrypted reads as off, but its messages are still queued.
    if context.settings.sms.is_enabled or "sms.password" in context.unreadable_settings:
        await schedule_messages(db, context.settings.sms, jobs)
    telegram = context.settings.telegram
    if (telegram.is_enabled or "telegram.token" in context.unreadable_settings) and "orders" in telegram.alerts:
        await queue_order_alerts(db, [event["order_id"] for event in events if event["code"] == "order.placed"])
