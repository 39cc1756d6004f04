"""The job that records a refusal when the shopper declines a parcel in transit by phone."""

from typing import Literal

from shop.context import AppContext
from shop.core.actor import Actor
from shop.db.connection import Transaction
from shop.delivery.outcomes import record_refusal
from shop.delivery.parcels import lock_batch, lock_parcel
from shop.events.rows import EventRow, JobRow
from shop.jobs import JobDefinition, TransactionalJob
from shop.orders.delivery_reasons import REFUSAL_REASONS


class _DeclineEventRow(EventRow):
    order_id: int
    actor_kind: Literal["shopper", "staff", "api", "system"]


async def recall_declined_parcels(context: AppContext, db: Transaction, jobs: list[JobRow]) -> None:
    """Skip a parcel that got another outcome between the call and this job."""
    event_ids = [job.payload["event_id"] for job in jobs]
    events = await db.fetch_all(_DeclineEventRow, t"SELECT * FROM events WHERE id = ANY({event_ids})")
    await lock_batch(db, [event.order_id for event in events])
    for event in events:
        parcel = await lock_parcel(db, event.order_id)
        if parcel.shipment.state == "out":
            reason = event.data.get("reason", "other")
            operator = Actor(event.actor_kind, event.actor_id)
            await record_refusal(db, operator, parcel, reason if reason in REFUSAL_REASONS else "other")


JOBS: list[JobDefinition] = [TransactionalJob("delivery.recall", recall_declined_parcels)]
