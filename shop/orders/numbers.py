"""Order ids: eight random digits. Those that begin with 9 belong to test orders."""

import re
import secrets

FIRST_REAL_ORDER_ID = 10_000_000
FIRST_TEST_ORDER_ID = 90_000_000
_ORDER_ID_UPPER_BOUND = 100_000_000


def generate_order_id(*, is_test: bool) -> int:
    start, end = (FIRST_TEST_ORDER_ID, _ORDER_ID_UPPER_BOUND) if is_test else (FIRST_REAL_ORDER_ID, FIRST_TEST_ORDER_ID)
    return start + secrets.randbelow(end - start)


def is_test_order_id(order_id: int) -> bool:
    return FIRST_TEST_ORDER_ID <= order_id < _ORDER_ID_UPPER_BOUND


def parse_order_id(raw_input: str) -> int | None:
    """Also accepts separators and a number sign: `#1234 5678`, `1234-5678`."""
    digits = re.sub(r"[\s#№-]", "", raw_input)
    return int(digits) if re.fullmatch("[0-9]{8}", digits) else None
