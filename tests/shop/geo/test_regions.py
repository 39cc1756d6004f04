import pytest
from hypothesis import given
from hypothesis import strategies as st

from shop.core.errors import DomainError
from shop.geo.regions import REGIONS, parse_region
from shop.i18n import LANGUAGES

SPELLINGS = {
    "UZ-AN": "Андижон вилояти|Andijan|андижан|Andizhan",
    "UZ-BU": "Бухоро вилояти|Bukhara|Бухара|buhoro|Buxoroda",
    "UZ-FA": "Фарғона вилояти|Farg'ona|Fargona|Farğona|Фергана|Ferghana|Qo'qon|Фаргона",
    "UZ-JI": "Жиззах вилояти|Jizzakh|Джизак|Djizak",
    "UZ-NG": "Наманган вилояти|namangan|Namagan",
    "UZ-NW": "Навоий вилояти|Navoi|Навои",
    "UZ-QA": "Қашқадарё вилояти|Kashkadarya|Кашкадарья|Qaşqadaryo|Qarshi|Карши|Qashqadaryo",
    "UZ-QR": "Қорақалпоғистон Республикаси|Karakalpakstan|Каракалпакия|Nukus|Qaraqalpaqstan",
    "UZ-SA": "Самарқанд вилояти|Samarkand|Samarqand shahri|г. Самарканд|Samarcand|Samarkand, Uzbekistan",
    "UZ-SI": "Сирдарё вилояти|Syrdarya|Сырдарья|Guliston",
    "UZ-SU": "Сурхондарё вилояти|Surkhandarya|Сурхандарья|Termez",
    "UZ-TK": "Тошкент шаҳри|Toshkent sh.|г. Ташкент|г.Ташкент|Tashkent city|Toşkent şahri|Tashkent, Chilonzor|uz-tk"
    "|Yunusobod tumani|Toshkent shaxri|City of Tashkent|TK|Tashkent, Mirzo Ulug'bek",
    "UZ-TO": "Тошкент вилояти|Toshkent vil.|Ташкентская обл.|Tashkent oblast|Chirchiq|Toshkent tumani"
    "|Toshkent viloyati, Angren shahri|Tashkent province|Toshkent viloyati, Parkent shahri",
    "UZ-XO": "Хоразм вилояти|Khorezm|Хорезм|Urgench|Khiva",
}


@pytest.mark.parametrize("code", REGIONS)
def test_a_region_is_parsed_from_its_code_and_names(code):
    names = [code, *(REGIONS[code].translate(language) for language in LANGUAGES), *SPELLINGS[code].split("|")]
    assert {name: parse_region(name) for name in names} == dict.fromkeys(names, code)


@pytest.mark.parametrize(
    ("raw_input", "code"),
    [
        ("Chirchiq, Navoiy ko'chasi 12", "UZ-TO"),
        ("Chilonzor, Buxoro koʻchasi", "UZ-TK"),
        ("г. Ташкент, проспект Алишера Навои", "UZ-TK"),
        ("Бухара, ул. Навои", "UZ-BU"),
        ("Нукус, Ташкентская улица", "UZ-QR"),
        ("Termez, Navoi street", "UZ-SU"),
        ("Tashkent (UZ-TO)", "UZ-TO"),
        ("UZ-TK Toshkent", "UZ-TK"),
    ],
)
def test_street_names_are_ignored_and_codes_take_precedence(raw_input, code):
    assert parse_region(raw_input) == code


@pytest.mark.parametrize(
    "raw_input", ["Tashkent", "UZ, Toshkent", "toshkent", "Ташкент", "Тошкент", "Tashknet", "Tashkent, Uzbekistan"]
)
def test_unqualified_tashkent_is_ambiguous(raw_input):
    with pytest.raises(DomainError, match=r"Tashkent City.*Tashkent Region") as error:
        parse_region(raw_input)
    assert (error.value.code, error.value.details) == ("ambiguous_region", {"choices": ["UZ-TK", "UZ-TO"]})


@pytest.mark.parametrize(
    "raw_input",
    [
        "",
        "Almaty",
        "Moscow",
        "UZ-XX",
        "viloyati",
        "Uzbekistan",
        "Samara",
        "Bucharest",
        "Denov, Navoiy ko'chasi",
        "Urgut, Guliston mahallasi",
    ],
)
def test_an_unknown_region_lists_the_known_ones(raw_input):
    with pytest.raises(DomainError, match="UZ-SA") as error:
        parse_region(raw_input)
    assert error.value.code == "unknown_region"


def test_a_street_name_ends_at_a_comma():
    with pytest.raises(DomainError, match="More than one region"):
        parse_region("Навои улица, Бухара")


@given(st.text())
def test_any_text_returns_a_region_or_raises_a_domain_error(raw_input):
    try:
        result = parse_region(raw_input)
    except DomainError as error:
        result = error.code
    assert result in {*REGIONS, "unknown_region", "ambiguous_region"}
