"""The advisory lock that serializes catalog writers, so that a writer's reads stay valid until it commits."""

from asyncpg import LockNotAvailableError

from shop.core.errors import DomainError, ServiceUnavailableError
from shop.db.connection import Transaction
from shop.db.locks import acquire_advisory_lock
from shop.i18n import LazyText


async def acquire_catalog_lock(db: Transaction, *, disable_lock_timeout: bool = False) -> None:
    """Hold the lock until the transaction ends. Order placement never acquires it."""
    if disable_lock_timeout:
        await db.execute(t"SET LOCAL lock_timeout = 0")
        await acquire_advisory_lock(db, "catalog")
        await db.execute(t"SET LOCAL lock_timeout TO DEFAULT")
        return
    try:
        await acquire_advisory_lock(db, "catalog")
    except ServiceUnavailableError as error:
        if not isinstance(error.__cause__, LockNotAvailableError):
            raise
        raise DomainError("unavailable", LazyText("An import is running. Try again when it has finished.")) from None
