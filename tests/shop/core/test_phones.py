import pytest
from hypothesis import given
from hypothesis import strategies as st
from phonenumbers import PhoneNumber, PhoneNumberType, number_type

from shop.core.errors import DomainError
from shop.core.phones import format_phone, is_mobile, mask_phone, normalize_phone, parse_mobile


@pytest.mark.parametrize(
    "raw_input",
    [
        "+998901234567", "998901234567", "90 123 45 67", "00998901234567", "+998 (90) 123-45-67",
        "tel:+998901234567", "8 90 123 45 67", "0901234567", "+998 8 90 1234567", "8 10 998 90 1234567",
        "+998998901234567", "90.123.45.67", "＋９９８９０１２３４５６７", "٩٠١٢٣٤٥٦٧", "(+998) 90 123 45 67",
        "\u202a+998\u00a090\u2011123\u200b4567\u202c",
    ],
)  # fmt: skip
def test_a_mobile_number_is_parsed_from_any_common_format(raw_input):
    assert parse_mobile(raw_input) == "+998901234567"


@pytest.mark.parametrize("raw_input", ["998123456", "881234567", "801234567"])
def test_nine_digits_are_parsed_without_stripping_a_prefix(raw_input):
    assert parse_mobile(raw_input) == f"+998{raw_input}"


@pytest.mark.parametrize(
    "raw_input",
    [
        "", "+998123456", "+998 71 123 45 67", "+7 901 234 56 78", "+901234567", "901234567, 931234567",
        "901234567/931234567", "901234567 ext 5", "998901234567.0", "887123456.0", "9.98901E+11",
        "96 123 45 67", "+998000000001", "90123456", "9012345678", "90 CALL ME", "9" * 10_000,
    ],
)  # fmt: skip
def test_input_that_is_not_one_uzbek_mobile_number_is_rejected(raw_input):
    with pytest.raises(DomainError) as error:
        parse_mobile(raw_input)
    assert error.value.code == "invalid_phone"


def test_the_owner_can_add_a_new_prefix():
    assert parse_mobile("96 123 45 67", ["96"]) == "+998961234567"


@given(
    st.sampled_from(["20", "33", "50", "77", "88", "90", "93", "97", "99"]),
    st.from_regex(r"[0-9]{7}", fullmatch=True),
    st.sampled_from(["", "8", "998", "+998", "00998"]),
    st.sampled_from(["", " ", "-", "\u00a0"]),
)
def test_separators_and_dialing_prefixes_do_not_change_the_number(prefix, digits, dialing_prefix, separator):
    raw_input = separator.join([dialing_prefix, prefix, digits[:3], digits[3:5], digits[5:]])
    assert normalize_phone(raw_input) == f"+998{prefix}{digits}"


@given(st.text())
def test_any_text_gives_an_ascii_number_or_nothing(raw_input):
    number = normalize_phone(raw_input)
    assert number is None or (number.isascii() and normalize_phone(format_phone(number)) == number)


def test_a_masked_number_keeps_its_code_and_its_last_digits():
    assert mask_phone("+998901234567") == "+998 90 ••• 45 67"


@given(st.integers(0, 999_999_999))
def test_is_mobile_agrees_with_libphonenumber(national):
    kind = number_type(PhoneNumber(998, national))
    assert is_mobile(f"+998{national:09}") == (kind in (PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE))
