"""The order placement pipeline of every channel: parse, load, validate, price, write.

Validation reads without locks. The write is one SQL statement in which guards recheck the validated data under
locks. If that data has changed, nothing is written and the pipeline restarts (optimistic concurrency control).

Lock order: idempotency key, phone, order, stock levels by variant id, quotas, unconfirmed value.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from msgspec.structs import asdict

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import ConcurrentUpdateError, DomainError, ServiceUnavailableError
from shop.core.money import format_money
from shop.core.text import build_name_key
from shop.db.connection import Connection
from shop.db.group_commit import ACQUIRE_SHARED_COMMIT_LOCK, GroupCommit
from shop.db.statements import Statement, build_insert
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.inventory.reservations import build_reservation_statements
from shop.limits.quotas import Quota
from shop.orders import rules
from shop.orders.clients import ClientIdentity, get_daily_ai_quota
from shop.orders.lines import build_line_insert, get_units_by_variant
from shop.orders.models import OrderRequest, Quote
from shop.orders.numbers import generate_order_id
from shop.orders.preconditions import PhoneHistory, build_phone_guard, build_price_guard, load_phone_history
from shop.orders.pricing import load_quote
from shop.orders.reviewer_orders import build_test_order_insert
from shop.orders.statuses import Channel, ConfirmedVia
from shop.orders.unconfirmed_value import build_unconfirmed_value_guard, check_single_order_value
from shop.settings.model import Settings
from shop.settings.ordering import Limits

MAX_ATTEMPTS = 30


@dataclass(frozen=True, slots=True)
class IdempotencyGuard:
    """Maps duplicate requests to one order. The key is a checkout id, a form key or an API `Idempotency-Key`."""

    build_claim: Callable[[int], Statement]  # binds the key to an order id; fails if the key is already bound
    find_existing_order: Callable[[Connection], Awaitable[int | None]]


@dataclass(frozen=True, slots=True)
class PlacementContext:
    """The channel-specific inputs of `place_order`."""

    actor: Actor
    channel: Channel
    confirmed_via: ConfirmedVia
    client: ClientIdentity | None = None  # None: a trusted caller, exempt from per-client limits
    idempotency_guard: IdempotencyGuard | None = None
    accepted_quote: Quote | None = None  # the prices that the shopper agreed to
    override_phone_limits: bool = False  # for staff, who must record a reason
    build_extra_statements: Callable[[int], list[Statement]] | None = None  # takes the order id


@dataclass(frozen=True, slots=True)
class PlacementResult:
    order_id: int
    quote: Quote | None  # None: an earlier request with the same idempotency key placed the order


class PriceChangedError(DomainError):
    def __init__(self, quote: Quote) -> None:
        message = LazyText(
            "The price has changed: the total is now {total}. Review the order and confirm it again.",
            total=format_money(quote.total_to_pay),
        )
        super().__init__("price_changed", message, total_to_pay=quote.total_to_pay)
        self.quote = quote


async def place_order(
    db: Connection, settings: Settings, request: OrderRequest, placement: PlacementContext
) -> PlacementResult:
    """`db` must not be in a transaction: a rejection commits its quota usage and then raises."""
    for _ in range(MAX_ATTEMPTS):
        try:
            quote = await load_quote(
                db, settings, request, placement.channel, override_phone_limits=placement.override_phone_limits
            )
            _check_accepted_quote(quote, placement.accepted_quote)
            history = None if quote.test else await _check_shopper_limits(db, settings.limits, quote, placement)
            return PlacementResult(await write_order(db, settings, quote, placement, history), quote)
        except DomainError as error:
            # A duplicate request may have caused the error by placing this same order first.
            if placement.idempotency_guard and (order_id := await placement.idempotency_guard.find_existing_order(db)):
                return PlacementResult(order_id, None)
            if isinstance(error, rules.PhoneHistoryError):
                quotas = _get_disclosure_quotas(quote, placement, settings.limits)
                await db.execute_atomically(*_build_consume_statements(quotas))
            if not isinstance(error, ConcurrentUpdateError):
                raise
    raise ServiceUnavailableError


def _check_accepted_quote(quote: Quote, accepted_quote: Quote | None) -> None:
    if accepted_quote and not (quote.has_same_prices(accepted_quote) and quote.test == accepted_quote.test):
        raise PriceChangedError(quote)


async def _check_shopper_limits(
    db: Connection, limits: Limits, quote: Quote, placement: PlacementContext
) -> PhoneHistory:
    """Apply the rules that depend on the client and the phone, and return the history that they used."""
    if placement.client:
        check_single_order_value(quote.items_total, placement.client, limits)
    history = await load_phone_history(db, quote.recipient.phone)
    if not placement.override_phone_limits:
        if history.is_blocked:
            raise rules.build_rate_limit_error()
        rules.check_phone_history(quote.lines, history, limits, quote.language)
    return history


async def write_order(
    db: Connection | GroupCommit,
    settings: Settings,
    quote: Quote,
    placement: PlacementContext,
    history: PhoneHistory | None,
) -> int:
    """The pipeline's last step: insert the order in one round trip, and return its id.

    `quote` must have been calculated with `settings`; guards recheck every other input, so a caller with a cached
    quote may start here. `history=None` does not skip the phone's rules: the guard then requires that it is
    unblocked and has no recent order.
    """
    order_id, limits = generate_order_id(is_test=quote.test), settings.limits
    actor, client = placement.actor, placement.client
    idempotency_claim = [placement.idempotency_guard.build_claim(order_id)] if placement.idempotency_guard else []
    if quote.test:
        await db.execute_atomically(
            *idempotency_claim, build_test_order_insert(order_id, quote, placement.confirmed_via)
        )
        return order_id

    disclosure_quotas = _get_disclosure_quotas(quote, placement, limits)
    units = get_units_by_variant(quote.lines)
    await db.execute_atomically(
        ACQUIRE_SHARED_COMMIT_LOCK,
        *idempotency_claim,
        *map(build_price_guard, quote.lines),
        # An exhausted disclosure quota rejects valid orders too, or success would reveal the phone's history.
        *(quota.build_capacity_guard(rules.build_rate_limit_error()) for quota in disclosure_quotas),
        build_phone_guard(quote.recipient.phone, history),
        _build_order_insert(order_id, quote, placement, settings.shop.terms_version),
        *(build_line_insert(order_id, line) for line in quote.lines),
        *build_event_statements("order.placed", actor, order_id=order_id, to="received", via=placement.confirmed_via),
        *(placement.build_extra_statements(order_id) if placement.build_extra_statements else []),
        *build_reservation_statements(actor, order_id, current_units={}, target_units=units),
        *_build_order_quota_statements(placement, limits),
        *([build_unconfirmed_value_guard(order_id, quote.items_total, client, limits)] if client else []),
    )
    return order_id


def _build_order_insert(order_id: int, quote: Quote, placement: PlacementContext, terms_version: str) -> Statement:
    now = clock.get_now()
    return build_insert(
        "orders",
        id=order_id,
        status="received",
        channel=placement.channel,
        confirmed_via=placement.confirmed_via,
        language=quote.language,
        terms_version=terms_version,
        name_key=build_name_key(quote.recipient.customer_name),
        items_total=quote.items_total,
        delivery_fee=quote.delivery_fee,
        total_to_pay=quote.total_to_pay,
        caller_key=placement.client.key if placement.client else None,
        placed_at=now,
        status_at=now,
        **asdict(quote.recipient),
    ).raise_on_conflict(ConcurrentUpdateError())  # the random id is in use: retry with another


def _build_order_quota_statements(placement: PlacementContext, limits: Limits) -> list[Statement]:
    statements = _build_consume_statements(placement.client.get_order_quotas(limits)) if placement.client else []
    if placement.channel == "ai":
        daily_quota = get_daily_ai_quota(limits, clock.get_today())
        statements += daily_quota.build_consume_statements(rules.build_daily_quota_error())
    return statements


def _get_disclosure_quotas(quote: Quote, placement: PlacementContext, limits: Limits) -> list[Quota]:
    return placement.client.get_disclosure_quotas(quote.recipient.phone, limits) if placement.client else []


def _build_consume_statements(quotas: list[Quota]) -> list[Statement]:
    error = rules.build_rate_limit_error()
    return [statement for quota in quotas for statement in quota.build_consume_statements(error)]
