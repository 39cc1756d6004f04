"""The limit on the value of one client's orders that no operator has confirmed.

The value is the sum of `items_total` over the client's `received` orders. So that an order need not read
them all, a row in `tallies` caches an upper bound: a placement adds to it, and a trigger deletes it when
any other change raises the sum. The sum is recomputed when the bound is missing or would exceed the limit,
so only the true sum rejects an order.
"""

from shop.core import clock
from shop.core.errors import DomainError
from shop.core.money import format_money
from shop.db.statements import Statement
from shop.i18n import LazyText
from shop.limits.quotas import DAY
from shop.orders import rules
from shop.orders.clients import ClientIdentity
from shop.settings.ordering import Limits

UPPER_BOUND_TTL = DAY


def check_single_order_value(items_total: int, client: ClientIdentity, limits: Limits) -> None:
    """Reject an order that exceeds the limit by itself, for which "try again later" would be wrong."""
    if items_total > (limit := client.get_unconfirmed_value_limit(limits)):
        message = LazyText(
            "At most {limit} of goods can wait for the operator's call. Remove something, or contact the shop.",
            limit=format_money(limit),
        )
        raise DomainError("rate_limited", message, field="items")


def build_unconfirmed_value_guard(order_id: int, items_total: int, client: ClientIdentity, limits: Limits) -> Statement:
    """Must be the chain's last statement: the trigger takes the same lock at commit, after stock and quotas.

    It is a database function because a statement's own snapshot predates its wait for the lock.
    """
    limit, expires_at = client.get_unconfirmed_value_limit(limits), clock.get_now() + UPPER_BOUND_TTL
    return Statement(
        t"SELECT WHERE add_unconfirmed_value({client.key}, {order_id}, {items_total}, {limit}, {expires_at})",
        rules.build_rate_limit_error(),
    )
