from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin.console.forms import FormData
from admin.console.request import ConsoleRequest
from shop.core.errors import InvalidArgumentError


def build_form(text, **options):
    return FormData([("x", text)], **options)


@given(
    st.integers(0, 10**12),
    st.sampled_from(["", " ", "\u00a0", "\u202f", ".", ",", "'"]),
    st.sampled_from(["", ",00", ".0"]),
    st.sampled_from(["", " so'm", " soʻm", "som", " сум", " UZS", " сўм."]),
)
def test_an_amount_is_parsed_with_any_digit_grouping(amount, separator, fraction, currency):
    assert build_form(f" {amount:,}".replace(",", separator) + fraction + currency).get_money("x") == amount


@pytest.mark.parametrize("text", ["12.5", "1,25", "1 25 000", "-5", "1e6", "$10", "0.500", "9" * 400, "²", "10³"])
def test_an_invalid_amount_is_rejected_with_its_field_name(text):
    with pytest.raises(InvalidArgumentError) as raised:
        build_form(text).get_money("x")
    assert raised.value.field == "x"


@pytest.mark.parametrize(
    "text", ["2027-03-09", "09.03.2027", "9/3/2027", " 9.3.2027 ", "9.3.27", "09,03,2027", "09032027", "090327"]
)
def test_a_date_is_parsed_in_iso_or_day_first_order(text):
    assert build_form(text).get_date("x") == date(2027, 3, 9)


@pytest.mark.parametrize("text", ["9.3", "1122027", "03/21/2027", "30.02.2027", "9.3.1927"])
def test_an_invalid_date_is_rejected(text):
    with pytest.raises(InvalidArgumentError, match="such as"):
        build_form(text).get_date("x")


def test_a_datetime_is_parsed_in_the_tashkent_time_zone():
    assert build_form("2027-03-09T00:30").get_datetime("x") == datetime(2027, 3, 8, 19, 30, tzinfo=UTC)


@given(st.text(st.characters(), max_size=30) | st.text("0123456789-.,:/T \x00", max_size=30))
def test_any_query_value_is_parsed_or_recorded_as_an_error(text):
    for reader in ("get_integer", "get_money", "get_date", "get_time", "get_datetime"):
        query = build_form(text, use_default_on_error=True)
        value = getattr(query, reader)("x", default=None)
        assert (value is None) == (not text.strip() or "x" in query.errors)
    with suppress(InvalidArgumentError):
        assert all(number >= 0 for number in build_form(text).get_ids("x"))


@given(st.lists(st.sampled_from(["/", "\\", "admin", "..", "%2e", "evil.example", "https:", "\n", "[", "?"])))
def test_a_sanitized_url_stays_under_admin(parts):
    target = ConsoleRequest.sanitize_console_url("".join(parts))
    path = target.partition("?")[0]
    assert f"{path}/".startswith("/admin/")
    assert not {"\\", "\n"} & set(target)
    assert ".." not in path.replace("%2e", ".")
