"""The keys under which the lexicon stores a name and looks up a word.

The tables `uz`, `ru`, `en`, `latin` and `any` are keyed by normalized form; `noun`, `adjective` and
`bound_root` (needs an ending) by Russian root; `phonetic`, `typo` and `coarse` by phonetic key. `uz marked`
has the words with oʻ or gʻ, and `o as u` their spellings with u for oʻ.
"""

from collections.abc import Iterator

from shop.core.text import normalize_text
from shop.search.analysis import morphology
from shop.search.analysis.tokenizer import Word, tokenize

MIN_COARSE_KEY_LENGTH = 6

LookupKey = tuple[str, str, bool, bool]  # table, key, is_possessive, is_oblique


def iter_lookup_keys(word: Word) -> Iterator[LookupKey]:
    """Yield the keys to try for `word`, the most reliable first."""
    normalized = word.normalized
    if word.has_uzbek_letter:
        yield "uz marked", normalized, False, False
        yield "uz", normalized if len(normalized) > 6 else "", False, False
    elif word.is_cyrillic:
        yield "ru", normalized, False, morphology.is_russian_adjective(word.surface)
        yield "uz", normalized, False, False
        yield from _iter_russian_keys(word)
    else:
        yield "latin", normalized, False, False
        yield "ru", normalized, False, False
        yield from (("en", base, False, False) for base in morphology.iter_english_singulars(normalized))
    keys = [(word.phonetic, False, False)]
    for base, is_possessive, is_oblique in morphology.strip_uzbek_suffixes(normalized):
        yield "uz", base, is_possessive, is_oblique
        if len(base) > 3:
            keys.append((morphology.to_phonetic_key(base), is_possessive, is_oblique))
    for key, is_possessive, is_oblique in keys:
        yield "phonetic", key, is_possessive, is_oblique
    if not word.is_cyrillic and len(normalized) > 3:
        yield "en", normalized + "s", False, False
        yield from _iter_russian_keys(word)
    for key, is_possessive, is_oblique in keys:
        yield "o as u", key, is_possessive, is_oblique
        if not is_oblique:
            yield "coarse", morphology.to_coarse_key(key), is_possessive, False
    if word.is_cyrillic:
        for root, is_adjective in morphology.strip_russian_derivation(word.surface):
            yield "ru", normalize_text(root), False, is_adjective
            yield (
                "noun",
                morphology.to_phonetic_key(normalize_text(root)).rstrip("aeiou"),
                False,
                is_adjective,
            )


def is_reliable_lookup(word: Word, table: str, key: str) -> bool:
    if table in ("ru", "noun", "bound_root", "adjective"):
        return word.is_cyrillic
    return table in ("uz", "uz marked", "latin") or (table == "en" and key != word.normalized + "s")


def _iter_russian_keys(word: Word) -> Iterator[LookupKey]:
    for offset in range(len(word.phonetic), max(2, len(word.phonetic) - 5), -1):
        root, ending = word.phonetic[:offset], word.phonetic[offset:]
        if not word.is_cyrillic and len(word.phonetic) < 5:
            continue  # a short Latin-script word is more likely English or a model name
        if ending in morphology.NOUN_ENDINGS:
            yield "noun", root, False, False
            yield "bound_root", root if ending else "", False, False
        if ending in morphology.ADJECTIVE_ENDINGS:
            yield "adjective", root, False, True


def iter_derived_keys(word: Word, language: str, *, is_brand: bool) -> Iterator[tuple[str, str]]:
    if len(word.phonetic) > 2:
        yield "phonetic", word.phonetic
    if word.has_uzbek_letter:
        yield "uz marked", word.normalized
        if len(word.phonetic) > 3:  # the Russian layout has no ў
            tokens = tokenize(word.surface.replace("o'", "u"))
            yield "o as u", morphology.to_phonetic_key("".join(part.normalized for _, part in tokens))
    if len(word.phonetic) >= MIN_COARSE_KEY_LENGTH:
        yield "coarse", morphology.to_coarse_key(word.phonetic)
        yield "typo", word.phonetic
    if language == "ru" and (not is_brand or (len(word.phonetic) > 4 and word.phonetic[-1] not in "aeiou")):
        table = "adjective" if morphology.is_russian_adjective(word.surface) else "noun"
        for root, needs_ending in morphology.iter_russian_roots(word.phonetic):
            yield "bound_root" if needs_ending else table, root
