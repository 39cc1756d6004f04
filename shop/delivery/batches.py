"""Applies one action to many orders, with a savepoint per order so that a rejected one does not abort the rest."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

from shop.core.errors import DomainError
from shop.db.connection import Transaction
from shop.delivery.parcels import lock_batch
from shop.i18n import LazyText


@dataclass
class BatchResult:
    done: list[int] = field(default_factory=list)  # order ids
    rejected: dict[int, LazyText] = field(default_factory=dict)  # order id: error message


async def apply_to_orders(
    db: Transaction, order_ids: Iterable[int], action: Callable[[int], Awaitable[object]]
) -> BatchResult:
    result = BatchResult()
    for order_id in await lock_batch(db, order_ids):
        try:
            async with db.begin():
                await action(order_id)
        except DomainError as error:
            result.rejected[order_id] = error.message
        else:
            result.done.append(order_id)
    return result
