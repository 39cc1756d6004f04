from string import Formatter

import pytest

from shop.core.money import format_money
from shop.i18n import JoinedText, LazyText, parse_language_tag, select_translation
from tests.support.messages import extract_messages, iter_catalog_entries


@pytest.fixture(scope="module")
def source_messages():
    return extract_messages()


def extract_placeholders(texts):
    forms = [texts] if isinstance(texts, str) else texts
    return {name for text in forms for _, name, _, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("language", ["uz", "ru"])
def test_the_catalog_translates_every_message_once_and_nothing_else(language, source_messages):
    entries = [entry for _, entry in iter_catalog_entries(language)]
    translated = [entry.id for entry in entries if entry.string and all(entry.string)]
    assert sorted(translated, key=str) == sorted(source_messages, key=str)


@pytest.mark.parametrize("language", ["uz", "ru"])
def test_a_translation_has_the_fields_of_its_message(language):
    assert [
        entry.id
        for _, entry in iter_catalog_entries(language)
        if extract_placeholders(entry.id) != extract_placeholders(entry.string)
    ] == []


def test_text_and_its_arguments_are_translated():
    text = JoinedText(" ", [LazyText("Total to pay: {total}.", total=format_money(1_250_000)), "{not a field}"])
    assert text.translate("ru") == "Итого к оплате: 1 250 000 сум. {not a field}"


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("tr-TR, RU;q=0.8, en", "en"),
        ("en;q=0.1, ru-RU;q=0.9, uz;q=0.5", "ru"),
        ("ru, uz", "ru"),
        ("en;q=0.001, uz-Latn-UZ ; Q=0.002", "uz"),
        ("ru;q=0, de", None),
        ("ru;q=inf, en;q=7, uz;q=0.2", "uz"),
        ("*", None),
        ("de", None),
        ('";,;q=', None),
        ("ru_RU", "ru"),
        (None, None),
    ],
)
def test_the_supported_language_with_the_highest_quality_is_selected(header, expected):
    assert parse_language_tag(header) == expected


def test_select_translation_falls_back_to_an_available_language():
    assert select_translation({"ru": "Часы", "en": ""}, "en") == "Часы"
