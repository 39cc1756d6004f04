"""Resolves one word, name, model number or functional description to the ids of matching products."""

from collections.abc import Callable, Iterable

import msgspec
from pyroaring import BitMap

from shop.search.analysis import morphology
from shop.search.analysis.lexicon import Concept, MultiwordName, get_lexicon
from shop.search.analysis.tokenizer import Token, Word, analyze_word
from shop.search.index.inverted import EMPTY, InvertedIndex, intersect_all, unite_all
from shop.search.index.terms import HEAD_PREFIX, MODIFIER_PREFIX, STEM_PREFIX, WORD_PREFIX, iter_model_bigrams
from shop.search.query.expansion import FunctionalDescription

MAX_COMPLETION_COUNT = 24
MIN_STEM_LENGTH = 4
MATCH_CACHE_SIZE = 5000


class Match(msgspec.Struct, frozen=True, gc=False):
    """The products that match. Every other field is a subset of `ids`."""

    ids: BitMap = EMPTY
    direct_ids: BitMap = EMPTY  # not matched only through a modifier
    head_ids: BitMap = EMPTY  # matched in the head of the title
    literal_ids: BitMap = EMPTY  # matched by the query's own word, else by a complete name of the concept


NO_MATCH = Match()


def merge_matches(matches: Iterable[Match]) -> Match:
    non_empty = [match for match in matches if match.ids]
    if len(non_empty) < 2:
        return non_empty[0] if non_empty else NO_MATCH
    return Match(*map(unite_all, zip(*map(msgspec.structs.astuple, non_empty), strict=True)))


def match_term(index: InvertedIndex, term: str) -> Match:
    if not (ids := index[term]):
        return NO_MATCH
    modifier_ids = index[MODIFIER_PREFIX + term]
    return Match(ids, ids - modifier_ids if modifier_ids else ids, index[HEAD_PREFIX + term])


def match_name(index: InvertedIndex, words: list[Word], concept_match: Match) -> Match:
    """Refine `concept_match`, the match of the name's concepts, with the `words` of the query."""
    ids, direct_ids, head_ids, concept_literal_ids = msgspec.structs.astuple(concept_match)
    if len(words) > 1:
        stem_ids = (index[STEM_PREFIX + word.stem] for word in words if not word.connective)
        return Match(ids, direct_ids, head_ids, intersect_all([ids, *stem_ids]) or concept_literal_ids)
    (word,) = words
    # A word in a proper name is indexed without its concepts, but must still match: Dr.Pepper.
    indexed_word = index.vocabulary.words.get(word.phonetic)
    if indexed_word and indexed_word.surface == word.surface and (extra_ids := index.find_word(word) - ids):
        ids, direct_ids = ids | extra_ids, direct_ids | extra_ids
    stem_term = STEM_PREFIX + word.stem
    literal_ids = index[stem_term] or index[stem_term.replace("u", "o", 1)]  # куйлак for кўйлак
    return Match(ids, direct_ids, head_ids, ids & literal_ids or concept_literal_ids)


def match_concept(index: InvertedIndex, concept: Concept) -> Match:
    """Match `concept` under any of its names."""
    term_match = match_term(index, concept.term)
    matches = [Match(term_match.ids, term_match.direct_ids, term_match.head_ids, term_match.ids)]
    if concept.kind == "product_type":
        matches += [_match_unordered(index, name) for name in concept.multiword_names]
    if concept.is_default_hyponym:
        unspecified_ids = _find_unspecified(index, concept.hypernyms[0])
        matches.append(Match(unspecified_ids, unspecified_ids))
    return merge_matches(matches)


def _find_unspecified(index: InvertedIndex, hypernym: Concept) -> BitMap:
    head_ids = index[HEAD_PREFIX + hypernym.term]
    return head_ids and head_ids - unite_all(index[hyponym.term] for hyponym in hypernym.hyponyms)


def _match_unordered(index: InvertedIndex, name: MultiwordName) -> Match:
    """Match the words of `name` in any language and order: `коврик для игровой мыши`."""
    ids = _find_translations(index, name.head, HEAD_PREFIX)
    for modifier in name.modifiers:
        ids = ids and ids & _find_translations(index, modifier)
    return Match(ids, ids, ids)


def _find_translations(index: InvertedIndex, word: Word, role_prefix: str = "") -> BitMap:
    terms = [concept.term for concept in get_lexicon().analyze(word).concepts]
    use_stem = len(word.stem) >= MIN_STEM_LENGTH or not terms  # short stems collide: qiyma, kiyim
    terms.append(STEM_PREFIX + word.stem if use_stem else WORD_PREFIX + word.phonetic)
    return unite_all(index[role_prefix + term] for term in terms)


def match_description(index: InvertedIndex, description: FunctionalDescription) -> BitMap:
    if description.requires_head:
        ids = unite_all(index[HEAD_PREFIX + term] for term in description.function_terms)
    else:
        ids = unite_all(match_term(index, term).direct_ids for term in description.function_terms)
    for terms in description.object_terms:
        if not ids:
            break
        # An object must not be the head: a knife that needs no sharpening is not a knife sharpener.
        ids = ids & unite_all(index[term] for term in terms)
        ids = ids - unite_all(index[HEAD_PREFIX + term] for term in terms if term.startswith("@"))
    return unite_all([ids, *(index[HEAD_PREFIX + concept.term] for concept in description.product_types)])


def match_word(index: InvertedIndex, word: Word) -> Match:
    """Match any inflection of a word that is not in the lexicon."""
    exact = match_term(index, WORD_PREFIX + word.phonetic)
    matches = [Match(exact.ids, exact.direct_ids, exact.head_ids, exact.ids)]
    if len(word.stem) >= MIN_STEM_LENGTH and not word.is_number:
        matches.append(match_term(index, STEM_PREFIX + word.stem))
    for base, _, _ in morphology.strip_uzbek_suffixes(word.normalized):
        if len(base) > 2:
            matches.append(match_term(index, WORD_PREFIX + morphology.to_phonetic_key(base)))
    return merge_matches(matches)


def _find_completions(index: InvertedIndex, prefix: Word) -> list[Word]:
    """Return the indexed words that start with `prefix`, else the lexicon's, the most frequent first."""
    if len(prefix.phonetic) < 2:
        return []
    keys = {prefix.phonetic}
    if prefix.normalized[-1] in "sc":  # may be the first half of sh or ch
        keys.add(morphology.to_phonetic_key(prefix.normalized + "h"))
    words = [word for key in sorted(keys) for word in index.vocabulary.find_by_prefix(key)]
    if not words and len(prefix.phonetic) > 3:
        words = get_lexicon().vocabulary.find_by_prefix(prefix.phonetic)
        words = [word for word in words if word.is_cyrillic == prefix.is_cyrillic] or words
    return sorted(words, key=lambda word: -len(index.find_word(word)))[:MAX_COMPLETION_COUNT]


def match_model(index: InvertedIndex, tokens: list[Token]) -> Match:
    """Match a model number regardless of separators. The last token may be a prefix."""
    transliterated = [(separator, analyze_word(word.surface)) for separator, word in tokens]
    for variant in (tokens, transliterated):  # Cyrillic С24 may be C24 or S24
        if exact_ids := intersect_all(index[bigram] for bigram in iter_model_bigrams(variant)):
            return Match(exact_ids, exact_ids, EMPTY, exact_ids)
    *bigrams, last = iter_model_bigrams(tokens)
    if tokens[-1][1].is_number and not bigrams and len(last) < 5:
        return NO_MATCH  # A5 must not match A54
    last_ids = unite_all(index[bigram] for bigram in index.find_bigrams_by_prefix(last))
    prefix_ids = intersect_all([last_ids, *(index[bigram] for bigram in bigrams)])
    if not prefix_ids and len(bigrams) > 1:  # the query may omit the start of the first token
        prefix_ids = intersect_all(index[bigram] for bigram in (*bigrams[1:], last))
    return Match(prefix_ids, prefix_ids)


class CachingMatcher:
    """Caches the results of the `match_*` functions until the index version changes."""

    def __init__(self, index: InvertedIndex) -> None:
        self.index = index
        self._matches: dict[object, Match] = {}
        self._concept_matches: dict[Concept, Match] = {}  # expensive, and bounded by the lexicon's size
        self._version = index.version

    def match_name(self, words: list[Word], concepts: tuple[Concept, ...]) -> Match:
        return self._memoize(
            (concepts, *words),
            lambda: match_name(self.index, words, merge_matches(map(self._match_concept, concepts))),
        )

    def match_known_word(self, word: Word) -> Match:
        concepts = get_lexicon().analyze(word).concepts
        return self.match_name([word], concepts) if concepts else self.match_word(word)

    def match_model(self, words: list[Word]) -> Match:
        tokens = [("", word) for word in words]
        return self._memoize(("model", *words), lambda: match_model(self.index, tokens))

    def match_word(self, word: Word) -> Match:
        return self._memoize(word, lambda: match_word(self.index, word))

    def match_prefix(self, prefix: Word, *, indexed_only: bool) -> Match:
        """Match the completions of `prefix`. With `indexed_only`, skip those found only in the lexicon."""
        return self._memoize((indexed_only, prefix), lambda: self._match_completions(prefix, indexed_only))

    def match_word_or_prefix(self, word: Word, *, is_last: bool) -> Match:
        """Fall back to prefix matching. The last word of a query may be incomplete, so it gets both."""
        exact = self.match_word(word)
        if exact.ids and not (is_last and len(word.phonetic) > 2):
            return exact
        return merge_matches([exact, self.match_prefix(word, indexed_only=bool(exact.ids))])

    def _match_completions(self, prefix: Word, indexed_only: bool) -> Match:
        completions = _find_completions(self.index, prefix)
        if indexed_only:
            completions = [word for word in completions if word.phonetic in self.index.vocabulary.words]
        match = merge_matches(map(self.match_known_word, completions))
        return Match(match.ids, match.direct_ids, match.head_ids)

    def _match_concept(self, concept: Concept) -> Match:
        if concept not in self._concept_matches:
            self._concept_matches[concept] = match_concept(self.index, concept)
        return self._concept_matches[concept]

    def _memoize(self, key: object, compute: Callable[[], Match]) -> Match:
        if self._version != self.index.version:
            self._concept_matches.clear()
        if self._version != self.index.version or len(self._matches) > MATCH_CACHE_SIZE:
            self._matches.clear()
            self._version = self.index.version
        if (match := self._matches.get(key)) is None:
            match = self._matches[key] = compute()
        return match
