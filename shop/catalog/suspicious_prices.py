"""The rule for prices that need explicit acceptance. Every writer of prices applies it under the catalog lock."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256

import msgspec

from shop.core.errors import DomainError
from shop.core.money import format_thousands
from shop.i18n import LazyText

MIN_PLAUSIBLE_PRICE = 1000
SUSPICIOUS_PRICE_RATIO = 5
MAX_LISTED_PRICES = 2500
DIGEST_FIELD = "accepted_price_digest"


@dataclass(frozen=True, slots=True)
class PriceUpdate:
    sku: str
    name: str
    current_price: int  # 0 for a new variant, or one that has no price yet
    new_price: int

    def describe(self) -> LazyText:
        if not self.current_price:
            return LazyText("The price of {sku} is only {price} soums.", sku=self.sku, price=self.new_price)
        return LazyText(
            "The price of {sku} changes from {before} to {after}.",
            sku=self.sku,
            before=format_thousands(self.current_price),
            after=format_thousands(self.new_price),
        )


@dataclass(frozen=True, slots=True)
class PriceReview:
    """Suspicious prices for display. `prices` is truncated; `total_count` and `digest` cover all of them."""

    prices: list[PriceUpdate]
    total_count: int
    digest: str


class SuspiciousPricesError(DomainError):
    def __init__(self, review: PriceReview) -> None:
        message = LazyText("Nothing was changed. Correct the suspicious prices, or accept them.")
        super().__init__("invalid_argument", message, field=DIGEST_FIELD)
        self.review = review


def is_suspicious_price(current_price: int, new_price: int) -> bool:
    """A `new_price` of 0 is not suspicious: a variant cannot be on sale at 0."""
    if new_price in {0, current_price}:
        return False
    lower, higher = sorted((current_price, new_price))
    return new_price < MIN_PLAUSIBLE_PRICE or (lower > 0 and higher >= lower * SUSPICIOUS_PRICE_RATIO)


def build_price_review(updates: Iterable[PriceUpdate]) -> PriceReview | None:
    """Return None if no update is suspicious. The digest binds each SKU to its current and new price."""
    prices = [update for update in updates if is_suspicious_price(update.current_price, update.new_price)]
    if not prices:
        return None
    encoded = msgspec.json.encode(sorted((p.sku, p.current_price, p.new_price) for p in prices))
    return PriceReview(prices[:MAX_LISTED_PRICES], len(prices), sha256(encoded).hexdigest())


def require_price_acceptance(review: PriceReview | None, accepted_digest: str) -> None:
    if review and review.digest != accepted_digest:
        raise SuspiciousPricesError(review)
