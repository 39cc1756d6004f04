"""Uzbekistan's fourteen regions by ISO 3166-2 code, and parsing of their free-text names."""

import re
from difflib import get_close_matches
from functools import lru_cache

from shop.core.errors import DomainError
from shop.core.text import build_name_key
from shop.i18n import JoinedText, LazyText

TASHKENT_CITY = "UZ-TK"
TASHKENT_REGION = "UZ-TO"

REGIONS: dict[str, LazyText] = {
    TASHKENT_CITY: LazyText("Tashkent City"),
    TASHKENT_REGION: LazyText("Tashkent Region"),
    "UZ-AN": LazyText("Andijan Region"),
    "UZ-BU": LazyText("Bukhara Region"),
    "UZ-FA": LazyText("Fergana Region"),
    "UZ-JI": LazyText("Jizzakh Region"),
    "UZ-QR": LazyText("Republic of Karakalpakstan"),
    "UZ-QA": LazyText("Kashkadarya Region"),
    "UZ-XO": LazyText("Khorezm Region"),
    "UZ-NG": LazyText("Namangan Region"),
    "UZ-NW": LazyText("Navoiy Region"),
    "UZ-SA": LazyText("Samarkand Region"),
    "UZ-SU": LazyText("Surkhandarya Region"),
    "UZ-SI": LazyText("Syrdarya Region"),
}

# Word prefixes, so that endings such as -skaya, -da and -ga need no list.
_REGION_NAMES = {
    "UZ-AN": "andijon andijan",
    "UZ-BU": "buxoro buxar bokhara",
    "UZ-FA": "fargona fergan ferghana fargana",
    "UZ-JI": "jizzax jizak jizzak jizax",
    "UZ-QR": "qoraqalpog qoraqalpoq karakalpak",
    "UZ-QA": "qashqadar",
    "UZ-XO": "xorazm xorezm khwarazm",
    "UZ-NG": "namangan",
    "UZ-NW": "navoi navai",
    "UZ-SA": "samarqand",
    "UZ-SU": "surxondar surxandar",
    "UZ-SI": "sirdar syrdar",
}
_TOWNS = {
    TASHKENT_CITY: "bektemir chilonzor chilanzar mirobod mirabad olmazor almazar sergeli shayxontohur "
    "shayxantaxur uchtepa uchtepin yakkasaroy yakkasaray yangihayot yangixayat yashnobod yashnabad "
    "yunusobod yunusabad ulugbek",
    TASHKENT_REGION: "nurafshon nurafshan chirchiq angren olmaliq almalyk almalik bekobod bekabad "
    "yangiyol yangiyul qibray zangiota zangiata",
    "UZ-QR": "nukus",
    "UZ-XO": "urganch urgench xiva",
    "UZ-QA": "qarshi shahrisabz",
    "UZ-SU": "termiz termez",
    "UZ-SI": "guliston gulistan",
    "UZ-FA": "qoqon kokand margilon margilan",
}
_TASHKENT = "tashkent"
_NAME = r"t[ao]shk\w+"
_CITY = r"(sh|g|gor|gorod\w*|shah\w*|city|capital)"
_REGION = r"(v|vil|viloy\w*|obl|oblast\w*|region|province|tum\w*)"
# A qualifier must be adjacent to the name: in "Toshkent viloyati, Parkent shahri" the city is Parkent.
_TASHKENT_QUALIFIERS = {
    TASHKENT_CITY: re.compile(rf"\b({_NAME} {_CITY}|{_CITY} (of )?{_NAME})\b"),
    TASHKENT_REGION: re.compile(rf"\b({_NAME} {_REGION}|{_REGION} of {_NAME}|t[ao]shkentsk\w+)\b"),
}
# Street and quarter names are removed, because many repeat a region's name (Navoiy, Guliston).
_STREET = re.compile(
    r"\b(\w+ (shoh )?(koch\w*|mahallasi\w*|mfy|darvoza\w*|street|st|avenue)|\w+skaya (ul|ulitsa)"
    r"|(ul|ulitsa|prospekt) (a |alisher\w* |mirzo )?\w+)\b"
)
_MAX_INPUT_LENGTH = 120


def _index_by_prefix(names: dict[str, str]) -> dict[str, str]:
    return {build_name_key(name): code for code, spellings in names.items() for name in spellings.split()}


_REGION_PREFIXES = _index_by_prefix(_REGION_NAMES | {_TASHKENT: "toshkent tashkent"})
_TOWN_PREFIXES = _index_by_prefix(_TOWNS)


@lru_cache(maxsize=512)
def parse_region(raw_region: str) -> str:
    """Return the ISO code. Raise `DomainError` if `raw_region` matches no region or several."""
    parts = raw_region.split(",") if len(raw_region) <= _MAX_INPUT_LENGTH else []
    words = " ".join(_STREET.sub("", build_name_key(part)) for part in parts)
    for code in REGIONS:
        if words.replace(" ", "") in (build_name_key(code[3:]), build_name_key(code.replace("-", ""))):
            return code
    codes = {code for code in REGIONS if f" {build_name_key(code)} " in f" {words} "}
    towns = codes or _match_prefixes(words, _TOWN_PREFIXES)
    candidates = _match_prefixes(words, _REGION_PREFIXES) or towns or _match_fuzzily(words)
    if _TASHKENT in candidates:
        candidates = (candidates - {_TASHKENT}) | _disambiguate_tashkent(words, towns)
    if len(candidates) == 1:
        return next(iter(candidates))
    choices = [code for code in REGIONS if code in candidates or not candidates]
    names = JoinedText("; ", [LazyText("{name} ({code})", name=REGIONS[code], code=code) for code in choices])
    if candidates:
        question = LazyText("More than one region fits: {regions}. Which one is meant?", regions=names)
        raise DomainError("ambiguous_region", question, field="region", choices=choices)
    message = LazyText("This region is not known. Choose one of: {regions}.", regions=names)
    raise DomainError("unknown_region", message, field="region", choices=choices)


def _match_prefixes(words: str, prefixes: dict[str, str]) -> set[str]:
    return {code for prefix, code in prefixes.items() if f" {prefix}" in f" {words}"}


def _match_fuzzily(words: str) -> set[str]:
    matches = [match for word in words.split() for match in get_close_matches(word, _REGION_PREFIXES, 1, 0.82)]
    return {_REGION_PREFIXES[match] for match in matches}


def _disambiguate_tashkent(words: str, towns: set[str]) -> set[str]:
    both = {TASHKENT_CITY, TASHKENT_REGION}
    return {code for code, qualifier in _TASHKENT_QUALIFIERS.items() if qualifier.search(words)} or towns & both or both
