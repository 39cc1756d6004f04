from datetime import datetime

from shop.db.connection import Connection, Row

_ENTRIES_SQL = t"""SELECT phone, blocked_at AS at, name AS by, block_reason AS reason
    FROM customers LEFT JOIN staff ON id = blocked_by WHERE blocked_at IS NOT NULL"""


class BlocklistEntry(Row):
    phone: str
    at: datetime
    by: str | None  # the staff member's name
    reason: str


async def find_blocklist_entry(db: Connection, phone: str) -> BlocklistEntry | None:
    return await db.fetch_optional(BlocklistEntry, t"{_ENTRIES_SQL:sql} AND phone = {phone}")


async def list_blocklist_entries(
    db: Connection, limit: int, after: tuple[datetime, str] | None = None
) -> list[BlocklistEntry]:
    """Newest first. `after` is the (blocked_at, phone) of the previous page's last entry."""
    blocked_at, phone = after or (None, "")
    return await db.fetch_all(
        BlocklistEntry,
        t"""{_ENTRIES_SQL:sql} AND (blocked_at, phone) < (coalesce({blocked_at}, 'infinity'::timestamptz), {phone})
            ORDER BY blocked_at DESC, phone DESC LIMIT {limit}""",
    )
