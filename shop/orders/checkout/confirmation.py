"""Places the order of a confirmed checkout, with the checkout id as the idempotency key."""

from shop.core.actor import SHOPPER
from shop.core.errors import DomainError
from shop.db.connection import Connection
from shop.db.group_commit import GroupCommit
from shop.i18n import LazyText
from shop.orders.checkout.store import OpenCheckout, build_checkout_completion_guard, find_checkout_order_id
from shop.orders.clients import ClientIdentity
from shop.orders.placement.pipeline import IdempotencyGuard, PlacementContext, PlacementResult, place_order, write_order
from shop.orders.statuses import ConfirmedVia
from shop.settings.model import Settings


def build_invalid_confirmation_error() -> DomainError:
    message = LazyText(
        "This confirmation is not valid: it has expired, or the order has changed. "
        "No order exists yet. Review the order and confirm it again."
    )
    return DomainError("confirmation_invalid", message)


async def confirm_checkout(
    db: Connection,
    settings: Settings,
    checkout: OpenCheckout,
    confirmed_revision: int,
    confirmed_via: ConfirmedVia,
    client: ClientIdentity,
) -> PlacementResult:
    """Run the whole placement pipeline. `db` must not be in a transaction."""
    if confirmed_revision != checkout.revision or checkout.is_expired:
        raise build_invalid_confirmation_error()
    placement = _build_placement_context(checkout, confirmed_via, client)
    return await place_order(db, settings, checkout.quote.to_request(), placement)


async def confirm_checkout_optimistically(
    db: Connection | GroupCommit, settings: Settings, checkout: OpenCheckout, client: ClientIdentity
) -> int:
    """Run only the pipeline's write step, for a checkout that was quoted with `settings`. Return the order id.

    On `DomainError`, fall back to `confirm_checkout`, which finds the real cause. Never report the error itself:
    it could reveal the phone's history without consuming a disclosure quota.
    """
    if checkout.quote.test or checkout.is_expired:
        raise build_invalid_confirmation_error()
    placement = _build_placement_context(checkout, "app", client)
    return await write_order(db, settings, checkout.quote, placement, history=None)


def _build_placement_context(
    checkout: OpenCheckout, confirmed_via: ConfirmedVia, client: ClientIdentity
) -> PlacementContext:
    guard = IdempotencyGuard(
        lambda order_id: build_checkout_completion_guard(checkout, order_id, build_invalid_confirmation_error()),
        lambda db: find_checkout_order_id(db, checkout.id),
    )
    return PlacementContext(SHOPPER, "ai", confirmed_via, client, guard, accepted_quote=checkout.quote)
