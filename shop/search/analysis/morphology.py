"""Phonetic keys, stemming and affix rules for Uzbek, Russian and English.

A `surface` argument is a lower-case word in its own script, `normalized` is its Latin transliteration, and
`key` is the phonetic key of that.
"""

import re
from collections.abc import Container, Iterator

_PHONEMES = {
    "shch": "ş", "sch": "ş", "sh": "ş", "ch": "ç", "kh": "h", "x": "h", "zh": "j", "dj": "j", "dzh": "j",
    "ph": "f", "ck": "k", "q": "k", "w": "v", "ye": "e", "y": "i",
}  # fmt: skip
_GRAPHEME = re.compile("|".join(_PHONEMES))
_IOTATED_VOWEL = re.compile(r"(?<=[^aeiouy])y([aou])")
_DOUBLED_LETTER = re.compile(r"(.)(?=\1)")
_COARSE_PHONEMES = str.maketrans("ouedbgzvc", "aaitpksfk")
_ENDINGS = re.compile(
    r"(.{3,}?)(?:lar|ning|dagi|dan|[oe]go|[oe]v|[aeio]m|[ai]h|(?:(?<=[sçkg]i)|(?<=lari))(?:ni|ga|da)|[aeious])*"
)

_UZBEK_CASES = ("", "ni", "ning", "ga", "ka", "qa", "da", "dan", "dagi", "li", "lik", "mi")
_UZBEK_POSSESSIVES = ("", "i", "si", "im", "ingiz", "imiz")
_UZBEK_SUFFIXES = {
    diminutive + plural + possessive + case: (bool(possessive), bool(case))
    for diminutive in ("", "cha")
    for plural in ("", "lar")
    for possessive in _UZBEK_POSSESSIVES
    for case in _UZBEK_CASES
}
_SUFFIX_TAILS = {suffix[start:] for suffix in _UZBEK_SUFFIXES for start in range(len(suffix))}

# Russian endings, as phonetic keys.
NOUN_ENDINGS = frozenset(
    {"", "a", "e", "i", "o", "u", "ia", "ie", "iu", "ov", "ev", "ei", "oi", "om", "em", "am", "ah", "ami"}
    | {"iam", "iah", "iami", "iem", "iei"}
)
ADJECTIVE_ENDINGS = frozenset(
    {"i", "oi", "ei", "aia", "ia", "oe", "e", "ie", "uiu", "ogo", "ego", "omu", "emu", "om", "em", "im"}
    | {"ih", "imi", "iu", "iih"}
)
_ADJECTIVE = re.compile(r"..(?:ый|ий|ой|ая|яя|ое|ые|[кгхчшщ]ие|[кгхчшщ]ее|ых|ой|ую|ого)$")
_DENOMINAL_ADJECTIVE = re.compile(r"(.{3,}?)ь?(?:[яеи]?н|[ое]в|ск|[ое]чн)(?:[ыио]й|ая|ое|[ыи][ехм]|ую|ого)")
_DIMINUTIVE = re.compile(r"(.{4,}?)(?:[ое]чк[аиу]|к[аиу]|ч?ик(?:[аи]|ах|ов)?)")
_VERBAL_NOUN_PHRASE = re.compile(r"(.{3,}?)(?:ish|(?<=a)sh) (\S+i)")
# Suffixes of a verb root. Group 1 captures an agentive suffix: kes-gich, очист-итель, cutt-er.
_VERB_SUFFIXES = {
    "uz": re.compile("(?:([gkq]ich)|(?:i|(?<=[aiu]))(?:sh|b)|u?vchi|[ay]?digan)(?:lar)?(?:s?i)?(?:ga|da)?"),
    "ru": re.compile(
        "(?:ир)?(?:[иыо]ва|[аяие])?(?:(тел|тор|лк|льник|ник|чик|щик)|н[иь]|ци|к|[юяу]щ|льн|очн|тельн|)"
        "(?:[аяыиеьуюо]|[ыиоеа][йемхя]|ов)?"
    ),
    "en": re.compile("[bdgmnpt]?(?:([eo]rs?)|ing)|e|al|ion|"),
}
_RUSSIAN_CASE = re.compile("[аяыиеьуюо]?|ов|[ое][йм]")
_LONE_C = re.compile("(?<![sc])c(?![chkst])")

_LATIN_KEYS = "qwertyuiop[]asdfghjkl;'zxcvbnm,.`{}:\"<>~"
_RUSSIAN_KEYS = "йцукенгшщзхъфывапролджэячсмитьбюёхъжэбюё"
_TO_RUSSIAN_KEYS = str.maketrans(_LATIN_KEYS, _RUSSIAN_KEYS)
_TO_LATIN_KEYS = str.maketrans(_RUSSIAN_KEYS[:33], _LATIN_KEYS[:33])
_HOMOGLYPHS = ("авекмнорстух", "abekmhopctyx")
_TO_LATIN = str.maketrans(*_HOMOGLYPHS)
_TO_CYRILLIC = str.maketrans(*reversed(_HOMOGLYPHS))
CYRILLIC = re.compile("[\u0400-\u04ff]")


def to_phonetic_key(normalized: str) -> str:
    """Map each phoneme to one letter, so that transliterations coincide: `chasy` and `часы`."""
    if len(normalized) < 3:
        return normalized
    text = normalized
    if "y" in text:
        text = _IOTATED_VOWEL.sub(lambda vowel: vowel[1].replace("o", "e"), text)
    key = _DOUBLED_LETTER.sub("", _GRAPHEME.sub(lambda match: _PHONEMES[match[0]], text))
    return key[:3] + key[3:].replace("kiç", "giç")  # allomorphs: isitkich, isitgich


def to_coarse_key(key: str) -> str:
    """Merge unstressed vowels and voicing pairs: `balgarka` and `bolgarka`, `yupka` and `yubka`."""
    return key.replace("ts", "s").translate(_COARSE_PHONEMES)


def stem_key(key: str) -> str:
    """Strip Uzbek, Russian and English endings. The stemmer is aggressive, so short stems collide."""
    match = _ENDINGS.fullmatch(key)
    root = match[1] if match else key
    if root.endswith("g"):
        root = root[:-1] + "k"
    return root[:-2] + "k" if len(root) > 4 and root.endswith(("ok", "ek")) else root


def strip_uzbek_suffixes(normalized: str) -> Iterator[tuple[str, bool, bool]]:
    """Yield each possible (base, has possessive suffix, has case suffix), the longest base first."""
    for offset in range(len(normalized) - 1, 1, -1):
        base, suffix = normalized[:offset], normalized[offset:]
        if suffix not in _SUFFIX_TAILS:
            return
        features = _UZBEK_SUFFIXES.get(suffix)
        if features is None or (offset < 4 and len(suffix) < 3 and (offset < 3 or features[1])):
            continue
        if offset < 4 and suffix.startswith("cha"):  # olcha is not a diminutive of ol
            continue
        if suffix.startswith(("ka", "qa")) and base[-1] != suffix[0]:
            continue
        yield base, *features
        if base.endswith("g") and suffix.startswith("i"):  # koʻylak, koʻylagi; yostiq, yostigʻi
            yield from ((base[:-1] + consonant, *features) for consonant in "kq")


def iter_uzbek_variants(name: str) -> Iterator[str]:
    """Yield the multiword paraphrases of a lexicon `name`."""
    if " " in name and "o'" in name:  # the Russian layout has no ў
        yield name.replace("o'", "u")
    if name.endswith("gich"):  # suv isitgich, suv isitish apparati, suv isituvchi
        verb = name.removesuffix("gich")
        yield f"{verb}{'sh' if verb[-1] in 'ai' else 'ish'} apparati"
        if " " in verb:
            yield from _build_participles(verb)
    elif match := _VERBAL_NOUN_PHRASE.fullmatch(name):  # kir yuvish mashinasi, kir yuvadigan mashina
        yield from (f"{participle} {match[2]}" for participle in _build_participles(match[1]))


def _build_participles(verb: str) -> tuple[str, str]:
    return (verb[:-1] + "ovchi", verb + "ydigan") if verb.endswith("a") else (verb + "uvchi", verb + "adigan")


def iter_english_singulars(normalized: str) -> Iterator[str]:
    if len(normalized) > 3 and normalized.endswith("s") and not normalized.endswith("ss"):
        yield normalized[:-1]
        if normalized.endswith("es"):
            yield normalized[:-2]
            yield normalized[:-3] + {"i": "y", "v": "f"}.get(normalized[-3], normalized[-3])


def is_russian_adjective(surface: str) -> bool:
    return bool(_ADJECTIVE.search(surface))


def iter_russian_roots(key: str) -> Iterator[tuple[str, bool]]:
    """Yield (root, needs an ending), with and without a fleeting vowel: чехол, чехл-ы; кроссовк-и, кроссовок."""
    root = key.rstrip("aeiou")
    if len(root) < 3:
        return
    yield root, False
    if root == key and (fleeting := re.fullmatch(r"(.{2,}[^aeiou])[oe]([klnr]|ts)", root)):
        yield fleeting[1] + fleeting[2], True
    elif re.search(r"[^aeiou]k$", root):
        yield from ((root[:-1] + "ok", False), (root[:-1] + "ek", False))
    elif re.search(r"[aeou]ik$", root):  # батарейки, батареек
        yield to_phonetic_key(root[:-2] + "ek"), False
    elif root != key and re.search(r".{2}[^aeiou][ln]$", root):  # туфель, стекол
        yield from ((root[:-1] + vowel + root[-1], False) for vowel in "eo")


def strip_russian_derivation(surface: str) -> Iterator[tuple[str, bool]]:
    """Yield (noun root, is adjective) for a denominal adjective or a diminutive: вод-яной, штор-ка."""
    if match := _DENOMINAL_ADJECTIVE.fullmatch(surface):
        yield match[1], True
    elif match := _DIMINUTIVE.fullmatch(surface):
        yield match[1], False


def iter_verb_roots(text: str, language: str, known_roots: Container[str]) -> Iterator[tuple[str, bool]]:
    """Yield (root, is agentive) for each of `known_roots` from which `text` can be derived."""
    if language == "uz":
        text = text.replace("ovchi", "avchi")  # tozala, tozalovchi
    for offset in range(len(text), 1, -1):
        match = text[:offset] in known_roots and _VERB_SUFFIXES[language].fullmatch(text, offset)
        # A short root is a prefix of many unrelated words, so it requires a longer suffix: кол-а is no verb.
        if match and (match[1] or offset > 3 or len(match[0]) > 4 - offset):
            yield text[:offset], bool(match[1])


def list_noun_bases(text: str, language: str) -> list[str]:
    """Return the candidate bases of an inflected noun. A Russian base has no final vowel."""
    if language == "uz":
        return [text, *(base for base, _, is_oblique in strip_uzbek_suffixes(text) if not is_oblique)]
    if language == "en":
        return [text, *iter_english_singulars(text)]
    ends = range(max(3, len(text) - 2), len(text) + 1)
    return [re.sub("[ое]к$", "к", text[:end]) for end in ends if _RUSSIAN_CASE.fullmatch(text, end)]


def normalize_spelling(surface: str) -> str:
    """Replace ё with е, and a `c` that transliterates ц with `ts`: ёлка, `kondicioner`."""
    return _LONE_C.sub("ts", surface.replace("ё", "е")) if len(surface) > 3 else surface


def swap_keyboard_layout(text: str) -> str:
    """Return the text that the same keystrokes produce in the other layout, Russian or English."""
    return text.translate(_TO_LATIN_KEYS if CYRILLIC.search(text) else _TO_RUSSIAN_KEYS)


def replace_homoglyphs(surface: str, *, in_model: bool) -> str:
    """Convert a mixed-script word or a model number to one script: Cyrillic о in `kimоno`, С in `С35`."""
    cyrillic_count = 0 if surface.isascii() else len(CYRILLIC.findall(surface))
    if cyrillic_count == 0 or (cyrillic_count == len(surface) and not in_model):
        return surface
    latin = surface.translate(_TO_LATIN)
    if latin.isascii() and (in_model or cyrillic_count * 2 <= len(surface)):
        return latin
    return surface.translate(_TO_CYRILLIC)
