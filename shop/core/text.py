"""Normalization and sanitization of user-entered text."""

import re
import unicodedata

from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText

_APOSTROPHES = "'ʻʼ‘’`´ʹ′"
_TO_LATIN = str.maketrans(
    dict(zip("абвгдезийклмнопрстуфхыэжўқғҳöğı", "abvgdeziyklmnoprstufxiejoqghogi", strict=True))
    | {"ё": "yo", "ц": "ts", "ч": "ch", "ш": "sh", "щ": "sh", "ю": "yu", "я": "ya", "ş": "sh", "ç": "ch"}
    | dict.fromkeys("ъь" + _APOSTROPHES, "")
)
_EQUIVALENT_SPELLINGS = {
    "kh": "h",
    "x": "h",
    "dzh": "j",
    "zh": "j",
    "dj": "j",
    "q": "k",
    "ye": "e",
    "iy": "i",
    "w": "v",
}
_EQUIVALENT_SPELLING_PATTERN = re.compile("|".join(_EQUIVALENT_SPELLINGS))
# Controls, lone surrogates, zero-width spaces and marks that reorder what is displayed.
_INVISIBLE_CHARACTERS = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]"
)


def normalize_text(text: str) -> str:
    """Transliterate to lower-case Latin words, without accents, apostrophes or punctuation."""
    latin = unicodedata.normalize("NFC", text).casefold().translate(_TO_LATIN)
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", latin))
    return " ".join(re.findall(r"[^\W_]+", unaccented.casefold()))


def build_name_key(name: str) -> str:
    """Map a name's Uzbek, Russian and English spellings to one key: Xurshid, Хуршид, Khurshid."""
    return _EQUIVALENT_SPELLING_PATTERN.sub(lambda match: _EQUIVALENT_SPELLINGS[match[0]], normalize_text(name))


def sanitize_text(text: str, *, max_length: int, field: str | None = None, multiline: bool = False) -> str:
    """Collapse whitespace and remove invisible characters. Raise if the result exceeds `max_length`."""
    if len(text) <= max_length * 4:
        lines = _INVISIBLE_CHARACTERS.sub("", text).splitlines() if multiline else [_INVISIBLE_CHARACTERS.sub("", text)]
        text = "\n".join(" ".join(line.split()) for line in lines).strip()
    if len(text) > max_length:
        raise InvalidArgumentError(
            LazyText("This text is too long. Keep it within {count} characters.", count=max_length), field
        )
    return text
