"""Validates the recipient and delivery fields that staff edit."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from shop.core import clock
from shop.core.dates import parse_date
from shop.core.errors import InvalidArgumentError
from shop.core.phones import parse_mobile
from shop.core.text import sanitize_text
from shop.i18n import LazyText
from shop.orders import rules
from shop.settings.model import Settings

MAX_DELIVERY_DELAY = timedelta(days=90)
MAX_LENGTHS = {
    "customer_name": rules.MAX_NAME_LENGTH,
    "district": 100,
    "address": rules.MAX_ADDRESS_LENGTH,
    "landmark": 200,
}
DETAIL_NAMES = {
    "customer_name": LazyText("Name"),
    "region": LazyText("Region"),
    "district": LazyText("District"),
    "address": LazyText("Address"),
    "landmark": LazyText("Landmark"),
    "second_phone": LazyText("Second phone"),
    "delivery_day": LazyText("Delivery day"),
}


def validate_details(raw_details: Mapping[str, str], settings: Settings) -> dict[str, Any]:
    """Return column values for the keys of `raw_details` that are in DETAIL_NAMES."""
    return {name: _parse_detail(name, raw_details[name], settings) for name in DETAIL_NAMES if name in raw_details}


def _parse_delivery_day(raw_value: str) -> date:
    day = parse_date(raw_value, "delivery_day")
    check_delivery_day(day, "delivery_day")
    return day


def check_delivery_day(day: date, field: str) -> None:
    if not timedelta() <= day - clock.get_today() <= MAX_DELIVERY_DELAY:
        message = LazyText("Choose a delivery day from today to {days} days ahead.", days=MAX_DELIVERY_DELAY.days)
        raise InvalidArgumentError(message, field)


def _parse_detail(name: str, raw_value: str, settings: Settings) -> object:
    match name:
        case "customer_name":
            return rules.validate_name(raw_value)
        case "region":
            return rules.validate_region(raw_value, settings)
        case "second_phone":
            return raw_value.strip() and parse_mobile(raw_value, settings.phones.extra_prefixes, field=name)
        case "delivery_day":
            return _parse_delivery_day(raw_value) if raw_value.strip() else None
    return sanitize_text(raw_value, max_length=MAX_LENGTHS[name], field=name)
