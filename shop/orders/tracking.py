"""A shopper's access to an order: by its id and the phone's last four digits, or by a signed link."""

from shop.core.actor import SHOPPER
from shop.core.errors import DomainError
from shop.core.signing import Signer
from shop.db.connection import Connection, Transaction
from shop.db.locks import acquire_advisory_lock
from shop.i18n import LazyText
from shop.limits.quotas import HOUR, Quota
from shop.orders.clients import ClientIdentity
from shop.orders.numbers import is_test_order_id
from shop.orders.public_status import PublicOrderStatus, read_public_status
from shop.orders.reviewer_orders import cancel_test_order
from shop.orders.transitions import cancel_order, lock_order
from shop.settings.model import Settings

MAX_FAILED_LOOKUPS_PER_ORDER = 5
FAILED_LOOKUPS_WINDOW = 6 * HOUR


def build_tracking_path(signer: Signer, order_id: int) -> str:
    return f"/track/{signer.sign('tracking', str(order_id))}"


def verify_tracking_secret(signer: Signer, secret: str) -> int | None:
    payload = signer.verify("tracking", secret)
    return int(payload) if payload else None


def build_order_not_found_error() -> DomainError:
    message = LazyText("No order has this number and these phone digits. Check both, or use the tracking link.")
    return DomainError("order_not_found", message)


async def lookup_order_status(
    db: Connection, order_id: int, phone_last4: str, client: ClientIdentity
) -> PublicOrderStatus:
    """An unknown `order_id` and a wrong `phone_last4` give the same error and consume the same quotas.

    `db` must not be in a transaction: a failed lookup commits its quota usage and then raises.
    """
    quotas = [Quota(f"lookups:order:{order_id}", MAX_FAILED_LOOKUPS_PER_ORDER, FAILED_LOOKUPS_WINDOW)]
    quotas += client.get_lookup_quotas()
    limit_error = DomainError(
        "rate_limited", LazyText("Too many wrong tries. Use the order's tracking link, or try again later.")
    )
    async with db.begin() as transaction:
        # Serialize lookups, or concurrent guesses would all be checked before the first was counted.
        await acquire_advisory_lock(transaction, f"lookups of {order_id}")
        phone = await _find_order_phone(transaction, order_id)
        status = await read_public_status(transaction, order_id) if phone and phone[-4:] == phone_last4 else None
        if status:
            await transaction.execute_atomically(*(quota.build_capacity_guard(limit_error) for quota in quotas))
            return status
        await transaction.execute_atomically(
            *(statement for quota in quotas for statement in quota.build_consume_statements(limit_error))
        )
    raise build_order_not_found_error()


async def cancel_order_by_shopper(db: Transaction, settings: Settings, order_id: int) -> None:
    """Does nothing unless the order's status is `received`."""
    if is_test_order_id(order_id):
        await cancel_test_order(db, order_id)
    elif (order := await lock_order(db, order_id)).status == "received":
        await cancel_order(db, settings, SHOPPER, order, "by_shopper")


async def _find_order_phone(db: Connection, order_id: int) -> str | None:
    if is_test_order_id(order_id):
        query = t"SELECT summary->'recipient'->>'phone' FROM test_orders WHERE id = {order_id}"
    else:
        query = t"SELECT phone FROM orders WHERE id = {order_id}"
    return await db.fetch_optional_value(str, query)
