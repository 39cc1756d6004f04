"""Advisory locks, for work that has no row to lock."""

from shop.db.connection import Transaction


async def acquire_advisory_lock(db: Transaction, name: str) -> None:
    """Block until the exclusive lock `name` is held. It is released when the transaction ends."""
    await db.execute(t"SELECT pg_advisory_xact_lock(hashtextextended({f'naqd {name}'}, 0))")
