"""Bulk counts that take effect atomically without locking every stock level.

A count is appended to `pending_counts` and is effective once committed: readers select from the view
`effective_stock_levels`, and reservations are checked against it. It is then applied to `stock_levels`
by `apply_pending_counts`, or earlier by `lock_levels`, which must precede any other change of `on_hand`.
"""

from collections.abc import Iterable, Mapping

from shop.core import clock
from shop.core.actor import Actor
from shop.db.connection import Row, Transaction
from shop.db.pool import ConnectionPool
from shop.events.outbox import build_job_statement

COUNT_BATCH_SIZE = 500  # more counts than this are applied by a job, after the commit
FINISH_COUNTS = "inventory.finish_counts"

_NEXT_BATCH_SQL = t"SELECT variant_id FROM pending_counts ORDER BY variant_id LIMIT {COUNT_BATCH_SIZE:literal}"


class _AvailabilityRow(Row):
    variant_id: int
    available: int | None


async def create_stock_levels(db: Transaction, actor: Actor, on_hand: Mapping[int, int | None]) -> None:
    """Create the levels of new variants from `on_hand`, by variant id. None is untracked."""
    await db.raw.copy_records_to_table("stock_levels", columns=["variant_id", "on_hand"], records=on_hand.items())
    now = clock.get_now()
    await db.raw.copy_records_to_table(
        "stock_movements",
        columns=["at", "variant_id", "on_hand_change", "reserved_change", "reason", "actor_kind", "actor_id"],
        records=[(now, id_, units, 0, "opening", actor.kind, actor.id) for id_, units in on_hand.items() if units],
    )


async def set_counts(db: Transaction, actor: Actor, on_hand: Mapping[int, int | None]) -> None:
    """Record counts by variant id; None stops tracking. Call it last in a transaction: it may lock levels."""
    if not on_hand:
        return
    await db.raw.copy_records_to_table(
        "pending_counts",
        columns=["variant_id", "on_hand", "actor_kind", "actor_id"],
        records=((variant_id, units, actor.kind, actor.id) for variant_id, units in on_hand.items()),
    )
    if len(on_hand) <= COUNT_BATCH_SIZE:
        await lock_levels(db, on_hand)
    else:
        # Invalidates cached plans that were made for an empty table.
        await db.execute(t"ANALYZE (SKIP_LOCKED) pending_counts")
        await db.execute_atomically(build_job_statement(FINISH_COUNTS))


async def lock_levels(db: Transaction, variant_ids: Iterable[int]) -> dict[int, int | None]:
    """Lock the levels in id order, apply their pending counts, and return `available` by variant id.

    Pass all the variants of a transaction in one call, to keep the lock order.
    """
    ids = list(variant_ids)
    rows = await db.fetch_all(
        _AvailabilityRow,
        t"""SELECT variant_id, available FROM stock_levels WHERE variant_id = ANY({ids})
            ORDER BY variant_id FOR NO KEY UPDATE""",
    )
    # A separate statement, so that its snapshot includes the changes of the previous lock holder.
    # A count equal to `on_hand` leaves `missed` set: a periodic sync repeats its figure without a recount.
    rows += await db.fetch_all(
        _AvailabilityRow,
        t"""WITH deleted AS (DELETE FROM pending_counts WHERE variant_id = ANY({ids}) RETURNING *),
            latest AS MATERIALIZED (
                SELECT DISTINCT ON (variant_id) *,
                    (SELECT on_hand FROM stock_levels WHERE variant_id = deleted.variant_id) AS previous_on_hand
                FROM deleted ORDER BY variant_id, id DESC),
            updated AS (
                UPDATE stock_levels level SET on_hand = latest.on_hand, missed = false FROM latest
                WHERE level.variant_id = ANY({ids}) AND level.variant_id = latest.variant_id
                    AND previous_on_hand IS DISTINCT FROM latest.on_hand
                RETURNING latest.*, available),
            recorded AS (
                INSERT INTO stock_movements
                    (at, variant_id, on_hand_change, reserved_change, reason, actor_kind, actor_id)
                SELECT {clock.get_now()}, variant_id, coalesce(on_hand, 0) - coalesce(previous_on_hand, 0), 0,
                    CASE WHEN on_hand IS NULL THEN 'untracked' ELSE 'import' END, actor_kind, actor_id FROM updated)
            SELECT variant_id, available FROM updated""",
    )
    return {row.variant_id: row.available for row in rows}


async def apply_pending_counts(pool: ConnectionPool) -> None:
    """Apply all pending counts, one batch per transaction."""
    async with pool.acquire() as db:
        while variant_ids := await db.fetch_column(int, _NEXT_BATCH_SQL):
            async with db.begin() as transaction:
                await lock_levels(transaction, variant_ids)
