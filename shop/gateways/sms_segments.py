"""SMS segment counting. One character outside GSM-7 forces UCS-2, which more than halves a segment's capacity."""

from dataclasses import dataclass
from string import ascii_letters, digits

_ONE_SEPTET = frozenset(ascii_letters + digits + "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./:;<=>?¡ÄÖÑÜ§¿äöñüà")
_TWO_SEPTETS = frozenset("\f^{}\\[~]|€")
_GSM_7 = _ONE_SEPTET | _TWO_SEPTETS
_GSM_7_REPLACEMENTS = str.maketrans(
    dict.fromkeys("ʻʼ‘’`´", "'")
    | dict.fromkeys("«»“”„", '"')
    | dict.fromkeys("–—−", "-")
    | {"\N{NO-BREAK SPACE}": " ", "…": "...", "№": "#"}
)


@dataclass(frozen=True, slots=True)
class SmsSegments:
    count: int
    non_gsm_characters: str  # those that force UCS-2


def replace_typographic_characters(text: str) -> str:
    """Replace typographic characters, such as the okina, with GSM-7 equivalents."""
    return text.translate(_GSM_7_REPLACEMENTS)


def count_segments(text: str) -> SmsSegments:
    non_gsm_characters = "".join(dict.fromkeys(char for char in text if char not in _GSM_7))
    if non_gsm_characters:
        widths, single_capacity, multipart_capacity = [len(char.encode("utf-16-le")) // 2 for char in text], 70, 67
    else:
        widths, single_capacity, multipart_capacity = [1 + (char in _TWO_SEPTETS) for char in text], 160, 153
    if sum(widths) <= single_capacity:
        return SmsSegments(1, non_gsm_characters)
    count, length = 1, 0
    for width in widths:  # a two-unit character is never split between segments
        count, length = (count + 1, width) if length + width > multipart_capacity else (count, length + width)
    return SmsSegments(count, non_gsm_characters)
