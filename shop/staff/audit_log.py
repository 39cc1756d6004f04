"""The audit log: events that are not part of an order's timeline."""

from shop.db.connection import Connection
from shop.db.paging import MAX_BIGINT
from shop.events.rows import EventRow


async def list_audit_events(
    db: Connection, *, member_id: int | None, code_prefixes: tuple[str, ...], before: int | None, limit: int
) -> list[EventRow]:
    """List newest first. With `member_id` and no `code_prefixes`, that member's order events are included."""
    patterns = [f"{prefix}%" for prefix in code_prefixes]
    by_member = t"AND actor_kind = 'staff' AND actor_id = {member_id}" if member_id else t""
    by_code = t"AND code LIKE ANY({patterns})" if patterns else t""
    without_orders = t"AND order_id IS NULL" if patterns or not member_id else t""
    return await db.fetch_all(
        EventRow,
        t"""SELECT * FROM events WHERE id < {before or MAX_BIGINT} {by_member:sql} {by_code:sql} {without_orders:sql}
            ORDER BY id DESC LIMIT {limit}""",
    )
