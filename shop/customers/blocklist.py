"""Phones that may not order. Their orders get the same error as an exhausted quota."""

from shop.core import clock
from shop.core.actor import Actor
from shop.core.text import sanitize_text
from shop.customers.locking import lock_phone
from shop.db.connection import Transaction
from shop.db.statements import Statement
from shop.events.record import build_event_statements

MAX_REASON_LENGTH = 200


async def block_phone(db: Transaction, actor: Actor, phone: str, reason: str = "") -> None:
    reason = sanitize_text(reason, max_length=MAX_REASON_LENGTH, field="reason")
    staff_id = actor.id if actor.kind == "staff" else None
    await lock_phone(db, phone)
    query = t"""UPDATE customers SET blocked_at = {clock.get_now()}, blocked_by = {staff_id}, block_reason = {reason}
                WHERE phone = {phone}"""
    await db.execute_atomically(Statement(query), *build_event_statements("customer.blocked", actor))


async def unblock_phone(db: Transaction, actor: Actor, phone: str) -> None:
    if await db.execute(
        t"""UPDATE customers SET blocked_at = NULL, blocked_by = NULL, block_reason = ''
            WHERE phone = {phone} AND blocked_at IS NOT NULL"""
    ):
        await db.execute_atomically(*build_event_statements("customer.unblocked", actor))
