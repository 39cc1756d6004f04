"""The `missed` flag: a variant that a picker could not find is sold out until it is found or recounted."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from shop.core.actor import Actor
from shop.db.connection import Connection, Transaction
from shop.inventory.counts import lock_levels
from shop.inventory.movements import build_movement_statements


async def mark_missing(db: Transaction, actor: Actor, variant_id: int, order_id: int) -> None:
    await lock_levels(db, [variant_id])  # otherwise an earlier pending count would clear the flag
    await db.execute(t"UPDATE stock_levels SET missed = true WHERE variant_id = {variant_id}")
    await db.execute_atomically(*build_movement_statements(actor, variant_id, "missed", order_id=order_id))


async def mark_found(db: Transaction, actor: Actor, variant_id: int) -> None:
    """Clear `missed` and leave `on_hand` unchanged."""
    if await db.execute(t"UPDATE stock_levels SET missed = false WHERE variant_id = {variant_id} AND missed"):
        await db.execute_atomically(*build_movement_statements(actor, variant_id, "found"))


async def filter_missing_variants(db: Connection, variant_ids: Iterable[int]) -> list[int]:
    return await db.fetch_column(
        int, t"SELECT variant_id FROM effective_stock_levels WHERE variant_id = ANY({list(variant_ids)}) AND missed"
    )


@asynccontextmanager
async def suspend_missing_flag(db: Transaction, variant_ids: Iterable[int]) -> AsyncIterator[None]:
    """Clear `missed` within the block, since undoing a cancellation is not a new sale. The levels must be locked."""
    missing_ids = await filter_missing_variants(db, variant_ids)
    if not missing_ids:
        yield
        return
    await db.execute(t"UPDATE stock_levels SET missed = false WHERE variant_id = ANY({missing_ids})")
    yield
    await db.execute(t"UPDATE stock_levels SET missed = true WHERE variant_id = ANY({missing_ids})")
