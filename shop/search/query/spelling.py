"""Spelling correction: wrong keyboard layout, split or joined words, and typos."""

import re
from itertools import pairwise

from rapidfuzz.distance import OSA

from shop.search.analysis import morphology
from shop.search.analysis.lexicon import get_lexicon
from shop.search.analysis.parser import Phrase, parse_phrases
from shop.search.analysis.tokenizer import Word, analyze_word, tokenize
from shop.search.data import WORD_LISTS
from shop.search.index.inverted import InvertedIndex, intersect_all
from shop.search.query.matching import CachingMatcher

MAX_CORRECTED_PHRASE_COUNT = 12
MIN_TYPO_LENGTH = 4
MIN_TWO_EDITS_LENGTH = 6  # if the coarse keys are within one edit
MIN_TWO_TYPOS_LENGTH = 9  # for any two edits
STOP_WORDS = frozenset(word.normalized for _, word in tokenize(WORD_LISTS["stop_words"]))
_DELETE_VOWELS = str.maketrans("", "", "aeiou")
_LETTERS = re.compile(r"[^\W\d_]+(?:'[^\W\d_]*)*")


class SpellingCorrector:
    def __init__(self, matcher: CachingMatcher) -> None:
        self._matcher, self._index = matcher, matcher.index
        self.synonym_stems: set[str] = set()  # stems in the shop's synonyms are never corrected

    def correct(self, text: str) -> str:
        return self._correct_typos(self._join_split_words(self._correct_layout(text)))

    def is_unknown(self, phrase: Phrase) -> bool:
        return not phrase.analysis.concepts and not self._is_known(phrase.words[0])

    def _is_known(self, word: Word) -> bool:
        is_function_word = word.connective or word.normalized in STOP_WORDS
        if word.is_number or is_function_word or word.phonetic in self._index.vocabulary.words:
            return True
        analysis = get_lexicon().analyze(word)
        if analysis.concepts or analysis.senses or word.stem in self.synonym_stems:
            return True
        return bool(self._matcher.match_word(word).ids)

    def _correct_layout(self, text: str) -> str:
        chunks = text.split()
        swapped = {chunk: morphology.swap_keyboard_layout(chunk) for chunk in chunks}
        corrections = {chunk: other for chunk, other in swapped.items() if self._is_wrong_layout(other, chunk)}
        if not any(len(chunk) > 2 for chunk in corrections):
            return text
        return " ".join(corrections.get(chunk, chunk) for chunk in chunks)

    def _is_wrong_layout(self, swapped: str, original: str) -> bool:
        if all(self._is_known(word) for _, word in tokenize(original)):
            return False
        lexicon = get_lexicon()
        return all(
            (self._is_known(word) and (len(word.phonetic) > 7 or not lexicon.analyze(word).is_misspelled))
            or word.phonetic in lexicon.vocabulary.words
            for _, word in tokenize(swapped)
        )

    def _join_split_words(self, text: str) -> str:
        """Join adjacent words whose concatenation is indexed: `power gym` to PowerGym, `cdp-s110` to CDPS110."""
        for (_, first), (separator, second) in pairwise(tokenize(text)):
            joined = analyze_word(first.surface + second.surface)
            if separator and first.is_number == second.is_number and self._index.find_word(joined):
                text = text.replace(first.surface + separator + second.surface, joined.surface)
        return text

    def _correct_typos(self, text: str) -> str:
        phrases = parse_phrases(tokenize(text))[:MAX_CORRECTED_PHRASE_COUNT]
        for phrase, next_phrase in zip(phrases, [*phrases[1:], None], strict=False):
            word = phrase.words[0]
            in_model = len(word.normalized) < 5 and next_phrase and next_phrase.words[0].is_number
            if not in_model and self.is_unknown(phrase) and not self._is_word_prefix(word):
                text = self.correct_word(text, word)
        return text

    def _is_word_prefix(self, word: Word) -> bool:
        match = self._matcher.match_word_or_prefix(word, is_last=True)
        return bool(match.ids) or word.phonetic in get_lexicon().vocabulary.words

    def correct_word(self, text: str, word: Word) -> str:
        """Replace `word` in `text` with its best correction, preferring one that matches a product."""
        candidates = _find_corrections(self._index, word)
        best = next((other for other in candidates if self._matcher.match_known_word(other).ids), None)
        best = best or next(iter(candidates), None)
        replacement = best.surface if best else self._split_joined_words(word)
        return _LETTERS.sub(lambda match: replacement if match[0] == word.surface else match[0], text)

    def _split_joined_words(self, word: Word) -> str:
        """Split `word` into two words that occur in one product: `redminote`, `galaxys25`."""
        for offset in range(len(word.surface) - 1, 2, -1):
            halves = analyze_word(word.surface[:offset]), analyze_word(word.surface[offset:])
            if intersect_all(self._index.find_word(half) for half in halves):
                return " ".join(half.surface for half in halves)
        return word.surface


def _find_corrections(index: InvertedIndex, word: Word) -> list[Word]:
    """Return the known words nearest to `word`, the most likely first."""
    if names := _find_transcribed_names(index, word):
        return names
    bases = (base for base, _, _ in morphology.strip_uzbek_suffixes(word.normalized) if len(base) > 4)
    for base in (word, *map(analyze_word, bases)):
        if candidates := _find_nearest(index, base):
            return candidates
    return []


def _find_transcribed_names(index: InvertedIndex, word: Word) -> list[Word]:
    """Match a Cyrillic transcription of a brand that is not in the lexicon."""
    if not word.is_cyrillic or len(word.phonetic) < MIN_TYPO_LENGTH:
        return []
    analyze, names = get_lexicon().analyze, index.phonetic_index.find_similar(word.phonetic)
    return [name for name in names if analyze(name).is_english or not analyze(name).product_types]


def _find_nearest(index: InvertedIndex, word: Word) -> list[Word]:
    key = word.phonetic
    if max(len(key), len(word.normalized)) < MIN_TYPO_LENGTH:
        return []
    candidates = _find_typo_candidates(index, key, 1, 0)  # the common case, with far fewer comparisons
    if not candidates and len(key) >= MIN_TWO_EDITS_LENGTH:
        candidates = _find_typo_candidates(index, key, 2, int(len(key) >= MIN_TWO_TYPOS_LENGTH))
    min_distance = min(candidates.values(), default=0)
    nearest = [other for other, distance in candidates.items() if distance == min_distance]
    nearest.sort(key=lambda other: (other.is_cyrillic != word.is_cyrillic, other.phonetic))
    return sorted(nearest, key=lambda other: -len(index.find_word(other)))


def _find_typo_candidates(index: InvertedIndex, key: str, max_edits: int, extra_edits: int) -> dict[Word, int]:
    """Map each plausible correction of `key` to its edit distance. `extra_edits` applies to the lexicon only."""
    sources = (index.vocabulary, max_edits), (get_lexicon().vocabulary, max_edits + extra_edits)
    return {
        other: distance
        for vocabulary, cutoff in sources
        for distance, other in vocabulary.find_within_distance(key, cutoff)
        if _is_likely_typo(key, other.phonetic, distance)
    }


def _is_likely_typo(key: str, candidate: str, distance: int) -> bool:
    """Reject edits that more likely give a different word, such as a substitution in a short word."""
    coarse_distance = OSA.distance(morphology.to_coarse_key(key), morphology.to_coarse_key(candidate))
    if coarse_distance == 0:
        return True
    if distance == 3:  # a phonetic spelling: akamulyatr
        return coarse_distance == 1
    if distance == 2:
        return coarse_distance == 1 or len(key) >= MIN_TWO_TYPOS_LENGTH
    if sorted(key) == sorted(candidate):
        return True
    if key[0] != candidate[0]:
        return len(key) > 5
    return len(candidate) > 4 or key.translate(_DELETE_VOWELS) == candidate.translate(_DELETE_VOWELS)
