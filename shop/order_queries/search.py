"""Parses an order search query: an order id, a phone number or its last digits, or a name."""

import re
import unicodedata
from dataclasses import dataclass

from shop.core.errors import InvalidArgumentError
from shop.core.phones import normalize_phone
from shop.core.text import build_name_key, sanitize_text
from shop.i18n import LazyText
from shop.orders.numbers import parse_order_id

MAX_QUERY_LENGTH = 100
MAX_NAME_WORDS = 6
PHONE_SUFFIX_LENGTH = 4


@dataclass(frozen=True, slots=True)
class OrderSearch:
    order_id: int | None = None
    phone_suffix: str = ""
    name_prefixes: tuple[str, ...] = ()  # each must be a prefix of a word of `orders.name_key`


def parse_search(raw_query: str) -> OrderSearch:
    text = sanitize_text(raw_query, max_length=MAX_QUERY_LENGTH, field="q")
    if phone := normalize_phone(text):
        return OrderSearch(phone_suffix=phone)
    if any(character.isalpha() for character in text):
        words = tuple(build_name_key(text).split()[:MAX_NAME_WORDS])
        if len("".join(words)) > 1:
            return OrderSearch(name_prefixes=words)
    else:
        digits = "".join(str(unicodedata.decimal(digit)) for digit in re.findall(r"\d", text))
        if len(digits) >= PHONE_SUFFIX_LENGTH:
            # A national number has nine digits; any before them are an invalid prefix.
            return OrderSearch(parse_order_id(digits), digits[-9:])
    message = LazyText("Search by an order's number, a name, or at least the last four digits of a phone.")
    raise InvalidArgumentError(message, "q")
