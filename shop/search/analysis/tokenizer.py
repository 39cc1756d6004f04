"""Splits text into words and numbers, and computes the normalized forms of each."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import msgspec

from shop.core.text import normalize_text
from shop.search.analysis.morphology import CYRILLIC, replace_homoglyphs, stem_key, to_phonetic_key
from shop.search.data import WORD_LISTS

MAX_WORD_LENGTH = 40
WORD_CACHE_SIZE = 20_000
Connective = Literal["", "preposition", "postposition", "conjunction"]

_APOSTROPHE = re.compile("[ʻʼ‘’`´ʹ′]")
_TOKEN = re.compile(r"([\W_]*)(\d+|[^\W\d_]+(?:'[^\W\d_]*)*|$)")
_ASCII_CHUNK = re.compile("([A-Za-z]+|[0-9]+)(,?)")
_ABBREVIATIONS: dict[str, str] = dict(WORD_LISTS["abbreviations"])
_ABBREVIATION = re.compile(rf"\b({'|'.join(_ABBREVIATIONS)})\.(?=(\w?))")
_UZBEK_LETTER = re.compile("[og]'|[ўғöğ]")
_UZBEK_ACCUSATIVE = re.compile("(?<=..[^aeiouy])ni$")  # qomatni toʻgʻrilovchi
_ENGLISH_POSSESSIVE = re.compile("(?<=[^og])'s$")
_CONNECTIVES = {word: kind for kind, words in WORD_LISTS["connectives"].items() for word in words.split()}
_CANONICAL_STEMS = {
    stem_key(to_phonetic_key(variant)): stem_key(to_phonetic_key(canonical))
    for canonical, variants in WORD_LISTS["interchangeable_nouns"].items()
    for variant in variants
}


class Word(msgspec.Struct, frozen=True, gc=False, cache_hash=True):
    surface: str  # as in the text, in lower case
    normalized: str  # transliterated to Latin
    phonetic: str  # the phonetic key, shared by spelling variants
    stem: str
    is_cyrillic: bool
    has_uzbek_letter: bool  # oʻ or gʻ
    is_number: bool
    connective: Connective


Token = tuple[str, Word]  # (the preceding separator, the word)


def normalize_case(text: str) -> str:
    return unicodedata.normalize("NFKC", _APOSTROPHE.sub("'", text.replace("™", " "))).lower()


def tokenize(text: str) -> list[Token]:
    """Split at letter-digit boundaries too: `PG430`, `PG-430` and `PG 430` differ only in separators."""
    tokens: list[Token] = []
    separator = ""
    for chunk in text.split():
        leading, first, rest, trailing = _tokenize_chunk(chunk)
        if first is None:
            separator += trailing
        else:
            tokens.append((separator + leading, first))
            tokens += rest
            separator = trailing
    return tokens


@lru_cache(maxsize=WORD_CACHE_SIZE)
def _tokenize_chunk(chunk: str) -> tuple[str, Word | None, tuple[Token, ...], str]:
    """Return (leading separator, first word, remaining tokens, trailing separator) of a whitespace-free `chunk`."""
    if match := _ASCII_CHUNK.fullmatch(chunk):
        return "", analyze_word(match[1].lower(), False), (), match[2] + " "
    text = normalize_case(chunk)
    matches = _TOKEN.findall(_ABBREVIATION.sub(_expand_abbreviation, text) if "." in chunk else text)
    tokens = []
    for (separator, surface), (next_separator, next_surface) in pairwise(matches):
        in_model = not next_separator and next_surface != "" and len(surface) < 4
        if surface and (word := analyze_word(surface, in_model)).normalized:
            tokens.append((separator, word))
    trailing = "".join([separator for separator, surface in matches if not surface]) + " "
    return (*tokens[0], tuple(tokens[1:]), trailing) if tokens else ("", None, (), trailing)


def _expand_abbreviation(match: re.Match[str]) -> str:
    return _ABBREVIATIONS[match[1]] + (" " if match[2] else "")


@lru_cache(maxsize=WORD_CACHE_SIZE)
def analyze_word(surface: str, in_model: bool = False) -> Word:
    surface = surface[:MAX_WORD_LENGTH]
    if surface.isascii() and surface.isdigit():
        return Word(surface, surface, surface, surface, False, False, True, "")
    text = _ENGLISH_POSSESSIVE.sub("", replace_homoglyphs(surface, in_model=in_model))
    normalized = text if text.isascii() and text.isalnum() else normalize_text(text).replace(" ", "")
    is_number = normalized.isdigit()
    phonetic = normalized if is_number else to_phonetic_key(normalized)
    is_cyrillic = bool(CYRILLIC.search(text))
    base = (normalized if is_cyrillic else _UZBEK_ACCUSATIVE.sub("", normalized)).replace("llar", "l")
    root = phonetic if is_number else stem_key(phonetic if base == normalized else to_phonetic_key(base))
    if normalized.startswith(("oyin", "kiyim")) or normalized == "bog":  # distinct from oyna, qiyma and boks
        root += "'"
    stem, has_uzbek_letter = _CANONICAL_STEMS.get(root, root), bool(_UZBEK_LETTER.search(text))
    connective: Connective = "" if in_model else _CONNECTIVES.get(surface, "")
    return Word(surface, normalized, phonetic, stem, is_cyrillic, has_uzbek_letter, is_number, connective)


def build_phrase_key(words: list[Word]) -> tuple[str, ...]:
    """Return a key that is independent of inflection, of postpositions and of the choice of preposition."""
    key_words = [word for word in words if word.connective != "postposition"]
    return tuple("_" if word.connective == "preposition" else word.stem for word in key_words)
