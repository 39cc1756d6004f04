"""An order's timeline: its events and staff notes in chronological order."""

from datetime import datetime
from typing import Any

from shop.db.connection import Connection, Row
from shop.orders.merge_tree import build_merge_tree_ids_sql


class TimelineEntry(Row):
    at: datetime
    code: str  # an event code, or note.<kind>
    actor_kind: str
    actor_id: int | None
    actor_name: str | None
    data: dict[str, Any]  # for a note: `text` and `order_id`


async def read_timeline(db: Connection, order_id: int) -> list[TimelineEntry]:
    """Return the entries oldest first, including the notes of the orders merged into `order_id`."""
    return await db.fetch_all(
        TimelineEntry,
        t"""SELECT at, code, actor_kind, actor_id, data,
                (SELECT name FROM staff WHERE id = actor_id AND actor_kind = 'staff') AS actor_name
            FROM (SELECT at, code, actor_kind, actor_id, data, 0 AS source, id FROM events WHERE order_id = {order_id}
                  UNION ALL
                  SELECT at, 'note.' || kind, CASE WHEN staff_id IS NULL THEN 'system' ELSE 'staff' END, staff_id,
                      jsonb_build_object('text', text, 'order_id', order_id), 1, id
                  FROM order_notes WHERE order_id = ANY({build_merge_tree_ids_sql(order_id):sql})) entries
            ORDER BY at, source, id""",
    )
