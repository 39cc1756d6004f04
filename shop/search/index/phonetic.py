"""Phonetic lookup of Latin-script names from their Cyrillic transcription: неолайн finds `Neoline`."""

import re
from collections import defaultdict

from rapidfuzz.distance import OSA

from shop.search.analysis.morphology import to_coarse_key, to_phonetic_key
from shop.search.analysis.tokenizer import Word
from shop.search.data import WORD_LISTS

LETTERS_PER_VOWEL_EDIT = 4
_RULES: list[list[str]] = WORD_LISTS["english_pronunciation"]
_ENGLISH_GRAPHEME = re.compile("|".join(f"({pattern})" for pattern, _ in _RULES))
_DELETE_VOWELS = str.maketrans("", "", "aih")


class PhoneticIndex:
    """Latin-script words, bucketed by consonant key."""

    def __init__(self) -> None:
        self._buckets: defaultdict[str, list[Word]] = defaultdict(list)

    def add(self, word: Word) -> None:
        if not word.is_cyrillic:
            self._buckets[_to_consonant_key(_transcribe_english(word))].append(word)

    def remove(self, word: Word) -> None:
        if not word.is_cyrillic:
            self._buckets[_to_consonant_key(_transcribe_english(word))].remove(word)

    def find_similar(self, key: str) -> list[Word]:
        """Return the words with the consonants of `key` and similar vowels, by ascending edit distance."""
        coarse_key = to_coarse_key(key)
        candidates = self._buckets.get(_to_consonant_key(coarse_key), ())
        distances = {word: OSA.distance(coarse_key, _transcribe_english(word)) for word in candidates}
        similar = [word for word in candidates if distances[word] <= len(key) // LETTERS_PER_VOWEL_EDIT]
        return sorted(similar, key=lambda word: (distances[word], word.phonetic))


def _transcribe_english(word: Word) -> str:
    """Return the coarse phonetic key of the English pronunciation of `word`."""
    text = _ENGLISH_GRAPHEME.sub(lambda match: _RULES[(match.lastindex or 0) - 1][1], word.normalized)
    return to_coarse_key(to_phonetic_key(text))


def _to_consonant_key(coarse_key: str) -> str:
    """Transcriptions of one name vary much less in consonants than in vowels."""
    return coarse_key.translate(_DELETE_VOWELS)
