"""The checkout flow of a chat: prepare a checkout, let the shopper review it, then confirm it."""

from contextlib import suppress
from dataclasses import dataclass

from cachetools import FIFOCache

from shop.context import AppContext
from shop.core.errors import ConcurrentUpdateError, DomainError, InvalidArgumentError
from shop.i18n import Language, LazyText
from shop.inventory.product_cache import ProductCache
from shop.orders.checkout import store
from shop.orders.checkout.confirmation import (
    build_invalid_confirmation_error,
    confirm_checkout,
    confirm_checkout_optimistically,
)
from shop.orders.checkout.store import Checkout, CompletedCheckout, OpenCheckout
from shop.orders.clients import ClientIdentity
from shop.orders.models import OrderRequest, PartialOrderRequest, Quote
from shop.orders.pricing import load_quote, matches_quote
from shop.orders.public_status import PublicOrderStatus, read_public_status
from shop.orders.statuses import ConfirmedVia
from shop.orders.tracking import build_order_not_found_error
from shop.settings.model import Settings

MAX_CACHED_CHECKOUTS = 2000
MAX_EDIT_ATTEMPTS = 5


@dataclass(frozen=True, slots=True)
class PlacedOrder:
    checkout: Checkout
    status: PublicOrderStatus
    is_replay: bool = False  # an earlier request placed the order


type CheckoutResult = OpenCheckout | PlacedOrder


class CheckoutService:
    """One instance per process. Its caches only save round trips: PostgreSQL decides every outcome."""

    def __init__(self, context: AppContext, product_cache: ProductCache) -> None:
        self._context = context
        self._product_cache = product_cache
        # By confirmation token: the checkout, and the settings that it was quoted with.
        self._checkout_cache = FIFOCache[str, tuple[OpenCheckout, Settings]](MAX_CACHED_CHECKOUTS)

    async def prepare_checkout(
        self, signed_id: str | None, request: PartialOrderRequest, default_language: Language
    ) -> CheckoutResult:
        """Edit the checkout `signed_id`, or create one if there is none. Never places an order."""
        checkout = await self._edit_checkout(signed_id, request) if signed_id else None
        if isinstance(checkout, CompletedCheckout):
            return await self._load_placed_order(checkout)
        if checkout:
            return checkout
        return await self._create_checkout(_to_full_request(request, signed_id, default_language), use_cache=True)

    async def prepare_checkout_with_token(
        self, signed_id: str | None, request: PartialOrderRequest, default_language: Language
    ) -> tuple[CheckoutResult, str | None]:
        """Also return the token for `confirm_by_token`, unless the shop requires confirmation on its own site."""
        settings = self._context.settings  # read first, so that a concurrent change invalidates the cache entry
        result = await self.prepare_checkout(signed_id, request, default_language)
        if isinstance(result, PlacedOrder) or settings.ai.confirm_on_site:
            return result, None
        token = result.sign_token(self._context.signer, "app")
        self._checkout_cache[token] = (result, settings)
        return result, token

    async def confirm_by_token(
        self, token: str, request: PartialOrderRequest, client: ClientIdentity, *, is_declined: bool = False
    ) -> CheckoutResult:
        """Place the order that `token` was issued for. Any field that `request` sets must match its checkout."""
        cached_checkout, settings = self._checkout_cache.pop(token, (None, None))
        if cached_checkout and settings is self._context.settings and not is_declined:
            with suppress(DomainError):  # the uncached path below finds the cause
                self._require_match(cached_checkout, request)
                group_commit = self._context.group_commit
                order_id = await confirm_checkout_optimistically(group_commit, settings, cached_checkout, client)
                return PlacedOrder(cached_checkout, PublicOrderStatus.from_new_order(order_id, cached_checkout.quote))

        checkout, revision = await self._find_checkout_by_token(token)
        if checkout is None:
            raise build_invalid_confirmation_error()
        if isinstance(checkout, CompletedCheckout):
            return await self._load_placed_order(checkout)
        self._require_match(checkout, request)
        return checkout if is_declined else await self._place_order(checkout, revision, "app", client)

    async def confirm_by_text(
        self, signed_id: str | None, request: PartialOrderRequest, default_language: Language, client: ClientIdentity
    ) -> CheckoutResult:
        """The model reports the shopper's consent. That places the order only with `ai.allow_text_confirmation`."""
        if not self._context.settings.ai.allow_text_confirmation:
            return await self.prepare_checkout(signed_id, request, default_language)
        checkout = await self._edit_checkout(signed_id, request, keep_prices=True) if signed_id else None
        if isinstance(checkout, CompletedCheckout):
            return await self._load_placed_order(checkout)
        checkout = checkout or await self._create_checkout(_to_full_request(request, signed_id, default_language))
        return await self._place_order(checkout, checkout.revision, "text", client)

    async def find_order_by_token(self, token: str) -> PlacedOrder | None:
        checkout, _ = await self._find_checkout_by_token(token)
        return await self._load_placed_order(checkout) if isinstance(checkout, CompletedCheckout) else None

    async def _create_checkout(self, request: OrderRequest, *, use_cache: bool = False) -> OpenCheckout:
        settings = self._context.settings
        quote: Quote | None = None
        if use_cache:
            # The product cache may lag. Confirmation rechecks a quote, but a rejection must come from PostgreSQL.
            with suppress(DomainError):
                quote = await load_quote(self._product_cache, settings, request, "ai")
        if quote is None:
            async with self._context.priority_pool.acquire() as db:
                quote = await load_quote(db, settings, request, "ai")
        return await store.create_checkout(self._context.group_commit, settings, quote)

    async def _edit_checkout(
        self, signed_id: str, request: PartialOrderRequest, *, keep_prices: bool = False
    ) -> Checkout | None:
        """With `keep_prices`, an unchanged checkout is not repriced, so that confirmation detects a price change."""
        async with self._context.priority_pool.acquire() as db:
            for _ in range(MAX_EDIT_ATTEMPTS):
                checkout = await store.find_checkout_by_signed_id(db, self._context.signer, signed_id)
                if not isinstance(checkout, OpenCheckout) or (keep_prices and self._is_match(checkout, request)):
                    return checkout
                edited_request = request.apply_to(checkout.quote.to_request())
                quote = await load_quote(db, self._context.settings, edited_request, "ai")
                with suppress(ConcurrentUpdateError):
                    return await store.revise_checkout(db, checkout, quote)
        raise build_invalid_confirmation_error()

    async def _place_order(
        self, checkout: OpenCheckout, revision: int, confirmed_via: ConfirmedVia, client: ClientIdentity
    ) -> PlacedOrder:
        async with self._context.priority_pool.acquire() as db:
            result = await confirm_checkout(db, self._context.settings, checkout, revision, confirmed_via, client)
        if result.quote is None:
            return await self._load_placed_order(CompletedCheckout(checkout.id, result.order_id))
        return PlacedOrder(checkout, PublicOrderStatus.from_new_order(result.order_id, result.quote))

    async def _load_placed_order(self, checkout: CompletedCheckout) -> PlacedOrder:
        async with self._context.priority_pool.acquire() as db:
            status = await read_public_status(db, checkout.order_id)
        if status is None:
            raise build_order_not_found_error()
        return PlacedOrder(checkout, status, is_replay=True)

    async def _find_checkout_by_token(self, token: str) -> tuple[Checkout | None, int]:
        async with self._context.priority_pool.acquire() as db:
            return await store.find_checkout_by_token(db, self._context.signer, "app", token)

    def _is_match(self, checkout: OpenCheckout, request: PartialOrderRequest) -> bool:
        return matches_quote(request.apply_to(checkout.quote.to_request()), checkout.quote, self._context.settings)

    def _require_match(self, checkout: OpenCheckout, request: PartialOrderRequest) -> None:
        if not self._is_match(checkout, request):
            raise build_invalid_confirmation_error()


def _to_full_request(request: PartialOrderRequest, signed_id: str | None, default_language: Language) -> OrderRequest:
    """For a new checkout. A `signed_id` here matched no checkout, which explains any missing field."""
    if not (missing_fields := request.list_missing_fields()):
        return request.to_request(default_language)
    if signed_id:
        message = LazyText("This checkout is unknown or has expired. Start again with the whole order.")
        raise DomainError("confirmation_invalid", message, field="checkout_id")
    message = LazyText("Missing: {names}. Ask the shopper, then call again.", names=", ".join(missing_fields))
    raise InvalidArgumentError(message, missing_fields[0])
