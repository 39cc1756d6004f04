"""Validation of amounts, payment methods, unit counts and reasons."""

from collections.abc import Mapping

from shop.core.errors import InvalidArgumentError
from shop.core.money import format_money
from shop.delivery.states import PAYMENT_NAMES
from shop.i18n import LazyText

MAX_AMOUNT = 100_000_000_000


def validate_amount(amount: int, field: str, *, minimum: int = 0, maximum: int = MAX_AMOUNT) -> int:
    if not minimum <= amount <= maximum:
        raise InvalidArgumentError(
            LazyText(
                "Enter an amount from {least} to {most}.", least=format_money(minimum), most=format_money(maximum)
            ),
            field,
        )
    return amount


def validate_payment_method(paid_by: str) -> str:
    if paid_by not in PAYMENT_NAMES:
        raise InvalidArgumentError(LazyText("Choose how it was paid."), "paid_by")
    return paid_by


def validate_units(units: Mapping[str, int], max_units: Mapping[str, int]) -> dict[str, int]:
    """Return a count for every SKU of `max_units`. One that `units` omits is zero."""
    for sku, count in units.items():
        if sku not in max_units:
            raise InvalidArgumentError(LazyText("{sku} is not in this parcel.", sku=sku))
        if not 0 <= count <= max_units[sku]:
            raise InvalidArgumentError(
                LazyText("For {sku}, enter a number from 0 to {count}.", sku=sku, count=max_units[sku])
            )
    return {sku: units.get(sku, 0) for sku in max_units}


def validate_reason(reason: str, reasons: Mapping[str, LazyText]) -> str:
    if reason not in reasons:
        raise InvalidArgumentError(LazyText("Choose a reason."), "reason")
    return reason
