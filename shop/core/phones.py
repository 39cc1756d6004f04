"""Parsing and formatting of Uzbek phone numbers, which are stored as ASCII E.164."""

import re
import unicodedata
from collections.abc import Collection

from phonenumbers import PhoneMetadata

from shop.core.errors import DomainError
from shop.i18n import LazyText

_MAX_INPUT_LENGTH = 64
_E164 = re.compile(r"\+998[0-9]{9}")
# Accepted before the nine national digits. A plus sign requires the country code.
_DIALING_PREFIXES = (
    {"", "0", "8", "8998", "00998", "810998"}
    | {plus + code for plus in ("", "+") for code in ("998", "9980", "9988", "998998")}
    | {"+998+998"}
)


def _compile_mobile_pattern() -> re.Pattern[str]:
    """Use libphonenumber's mobile pattern directly; `number_type` would try a dozen others first."""
    metadata = PhoneMetadata.metadata_for_region("UZ")
    assert metadata
    assert metadata.mobile
    return re.compile(str(metadata.mobile.national_number_pattern))


_MOBILE = _compile_mobile_pattern()


def normalize_phone(raw_phone: str) -> str | None:
    """Return the E.164 form, assignable or not, or None if `raw_phone` is not exactly one +998 number."""
    if _E164.fullmatch(raw_phone):
        return raw_phone
    if len(raw_phone) > _MAX_INPUT_LENGTH or raw_phone.rstrip().endswith(".0"):  # a spreadsheet's 901234567.0
        return None
    text = unicodedata.normalize("NFKC", raw_phone).strip().lower().removeprefix("tel:")
    characters = "".join(
        str(unicodedata.decimal(character, character)) for character in text if not _is_separator(character)
    )
    prefix, national = characters[:-9], characters[-9:]
    return f"+998{national}" if prefix in _DIALING_PREFIXES and re.fullmatch("[0-9]{9}", national) else None


def parse_mobile(raw_phone: str, extra_prefixes: Collection[str] = (), *, field: str = "phone") -> str:
    number = normalize_phone(raw_phone)
    if number is None:
        message = LazyText("This is not one Uzbek phone number. Give one mobile number: +998 and nine digits.")
    elif number[4:6] in extra_prefixes or is_mobile(number):
        return number
    else:
        message = LazyText("This is not an Uzbek mobile number. Check the code after +998; landlines won't do.")
    raise DomainError("invalid_phone", message, field=field)


def format_phone(number: str) -> str:
    return f"{number[:4]} {number[4:6]} {number[6:9]} {number[9:11]} {number[11:]}".strip()


def mask_phone(number: str) -> str:
    return format_phone(f"{number[:6]}•••{number[9:]}")


def is_mobile(number: str) -> bool:
    return _MOBILE.fullmatch(number, 4) is not None


def _is_separator(character: str) -> bool:
    return character in "().−" or character.isspace() or unicodedata.category(character) in {"Pd", "Cf"}
