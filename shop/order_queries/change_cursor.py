"""Lists orders in the order of their last change, for API clients that replicate them.

Timestamps and event ids are assigned before a commit, so a cursor on them would skip a slow transaction.
Instead, a change clears `orders.change_position`, and readers assign new positions afterwards, serially, so
positions become visible in increasing order. Without readers, none of this work is done.

Positions track the clock where they can, so that a cursor from before a restore misses no change after it.
"""

from dataclasses import dataclass

from shop.core import clock
from shop.db.connection import Connection, Transaction


@dataclass(frozen=True, slots=True)
class ChangePage:
    order_ids: list[int]
    position: int  # the cursor for the next request
    has_more: bool


async def list_changes_after(db: Connection, position: int, limit: int) -> ChangePage:
    # Checked before the page is read, since a concurrent reader may assign the positions in between.
    has_unassigned = await _has_unassigned_positions(db)
    positions = await _read_positions_after(db, position, limit + 1)
    if has_unassigned and len(positions) <= limit:
        async with db.begin() as transaction:
            await _assign_positions(transaction, limit - len(positions))
        has_unassigned = await _has_unassigned_positions(db)
        positions = await _read_positions_after(db, position, limit + 1)
    order_ids = list(positions)[:limit]
    next_position = positions[order_ids[-1]] if order_ids else position
    return ChangePage(order_ids, next_position, has_more=has_unassigned or len(positions) > limit)


async def _assign_positions(db: Transaction, count: int) -> None:
    # The counter's row lock serializes readers. The counter is monotonic even if the clock is not.
    now_microseconds = int(clock.get_now().timestamp() * 1_000_000)
    start = await db.fetch_value(
        int,
        t"""INSERT INTO last_change_position AS counter (id, position) VALUES (1, {now_microseconds}::bigint + {count})
            ON CONFLICT (id) DO UPDATE SET position = greatest(counter.position, {now_microseconds}) + {count}
            RETURNING counter.position - {count}""",
    )
    # An order that a concurrent transaction has locked is skipped; a later reader assigns its position.
    await db.execute(
        t"""WITH changed AS (
                SELECT id, status_at FROM orders WHERE change_position IS NULL
                ORDER BY change_position, status_at LIMIT {count} FOR NO KEY UPDATE SKIP LOCKED)
            UPDATE orders SET change_position = {start} + ordinal
            FROM (SELECT id, row_number() OVER (ORDER BY status_at) AS ordinal FROM changed) numbered
            WHERE orders.id = numbered.id"""
    )


async def _read_positions_after(db: Connection, position: int, limit: int) -> dict[int, int]:
    query = t"""SELECT id, change_position FROM orders WHERE change_position > {position}
                ORDER BY change_position LIMIT {limit}"""
    return await db.fetch_dict(int, int, query)


async def _has_unassigned_positions(db: Connection) -> bool:
    return await db.has_rows(t"SELECT FROM orders WHERE change_position IS NULL ORDER BY change_position LIMIT 1")
