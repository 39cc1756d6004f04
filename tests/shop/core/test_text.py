import pytest
from hypothesis import given
from hypothesis import strategies as st

from shop.core.errors import InvalidArgumentError
from shop.core.text import build_name_key, normalize_text, sanitize_text


@pytest.mark.parametrize("raw_input", ["koʻylak", "Ko'ylak", "ko‘ylak", "ko`ylak", "ko´ylak", "КЎЙЛАК", "köylak"])
def test_scripts_and_apostrophes_normalize_to_the_same_text(raw_input):
    assert normalize_text(raw_input) == "koylak"


@pytest.mark.parametrize(
    "spellings",
    [("Xurshid", "Хуршид", "Khurshid"), ("Jamshid", "Джамшид"), ("Qodirov", "Кодиров"), ("Yelena", "Елена")],
)
def test_a_name_has_one_key_in_either_script(spellings):
    assert len({build_name_key(name) for name in spellings}) == 1


@given(st.text(st.characters(), max_size=50), st.booleans())
def test_sanitized_text_is_storable_and_sanitizing_is_idempotent(raw_input, multiline):
    cleaned = sanitize_text(raw_input, max_length=50, multiline=multiline)
    assert b"\0" not in cleaned.encode()
    assert sanitize_text(cleaned, max_length=50, multiline=multiline) == cleaned


def test_long_text_is_rejected_and_not_truncated():
    with pytest.raises(InvalidArgumentError, match="5 characters"):
        sanitize_text("sixsix", max_length=5)
