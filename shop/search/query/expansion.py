"""Query expansion: related product types, and functional descriptions of products that the lexicon lacks."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import msgspec

from shop.search.analysis.lexicon import Concept, LexicalAnalysis, get_lexicon, get_product_types
from shop.search.analysis.parser import Phrase, parse_phrases
from shop.search.analysis.tokenizer import Word
from shop.search.data import WORD_LISTS
from shop.search.index.terms import STEM_PREFIX

_RELATED_GROUPS = [frozenset(names) for names in WORD_LISTS["related_product_types"]]
_SHAPE_NOUNS = frozenset(WORD_LISTS["shape_nouns"])


class FunctionalDescription(NamedTuple):
    """A product as a function and its objects: `glove stretcher` is {stretch} applied to [{glove}]."""

    function_terms: frozenset[str]  # any one term must match
    object_terms: tuple[frozenset[str], ...]  # any one term of every set must match
    requires_head: bool  # the function must be a title's head: a towel for drying hair is no hair dryer
    product_types: tuple[Concept, ...] = ()  # with an equivalent name: lint shaver, lint remover


@cache
def _get_related_concepts(concept: Concept) -> frozenset[Concept]:
    """Return `concept` and the product types that share a group with it."""
    groups = map(get_product_types, _RELATED_GROUPS)
    return frozenset([concept]).union(*(group for group in groups if concept in group))


def is_shape_noun(phrase: Phrase) -> bool:
    return phrase.words[0].normalized.removesuffix("s") in _SHAPE_NOUNS


def is_product_or_purpose(analysis: LexicalAnalysis) -> bool:
    return any(concept.kind == "product_type" or concept.is_purpose for concept in analysis.concepts)


def iter_descriptions(phrases: list[Phrase]) -> Iterator[list[FunctionalDescription]]:
    """Yield groups of alternative descriptions of the query, the most specific group first."""
    head = _find_head(phrases)
    if head is None:
        return
    position = phrases.index(head)
    modifiers = [phrase for phrase in phrases if phrase is not head and not phrase.analysis.is_generic_noun]
    modifiers.sort(key=lambda phrase: abs(phrases.index(phrase) - position))
    modifier_terms = {phrase: _expand_words(phrase.words, phrase.analysis) for phrase in modifiers}
    objects = tuple(terms for phrase, terms in modifier_terms.items() if _can_be_object(phrase.analysis))
    if head.analysis.objects:
        objects = (frozenset(concept.term for concept in head.analysis.objects), *objects)
    function_terms = frozenset([*head.analysis.senses, *list_related_terms(head.product_types)])
    is_agentive, action_senses = head.analysis.form == "agentive", get_lexicon().senses.action_senses
    if objects:
        yield [_build_description(function_terms, objects, requires_head=False)]
    elif modifiers and is_agentive:
        yield [_build_description(function_terms, tuple(modifier_terms.values()), requires_head=True)]
    yield [  # of a lexicon name, only action senses apply: `car mat` must not match `car cushion`
        FunctionalDescription(known.function_terms & action_senses, known.object_terms + objects, True)
        for concept in head.product_types
        for known in _describe_concept(concept)
    ]
    if len(objects) > 1 and is_agentive:  # drop the farthest object: `car scratch remover`
        yield [_build_description(function_terms, objects[:-1], requires_head=False)]
    if objects and head is phrases[-1]:
        yield from iter_descriptions(_normalize_english(phrases))


def _normalize_english(phrases: list[Phrase]) -> list[Phrase]:
    """Split a final multiword name (`bottle drying rack`), or drop a generic head (`wine chiller stick`)."""
    *before, last = phrases
    if len(last.words) > 1:
        words = [word for word in last.words if not word.connective]
        split_phrases = [phrase for word in words for phrase in parse_phrases([(" ", word)])]
        return [*before, *split_phrases] if last.analysis.is_english else []
    if len(before) < 2 or not get_lexicon().is_action(before[-1].analysis) or last.words[0].is_cyrillic:
        return []
    is_generic = bool(last.analysis.senses) and before[-1].analysis.form != "agentive"
    if is_generic or is_shape_noun(last):
        return [*before[:-1], msgspec.structs.replace(before[-1], role="head")]
    return []


@lru_cache(maxsize=1000)
def _build_description(
    function_terms: frozenset[str], object_terms: tuple[frozenset[str], ...], *, requires_head: bool
) -> FunctionalDescription:
    requested = FunctionalDescription(function_terms, object_terms, requires_head)
    by_sense = get_lexicon().product_types_by_sense
    candidates = {concept for sense in function_terms for concept in by_sense.get(sense, ())}
    equivalents = [concept for concept in candidates if _is_described_by(concept, requested)]
    return requested._replace(product_types=tuple(equivalents))


def _is_described_by(concept: Concept, requested: FunctionalDescription) -> bool:
    return any(
        not known.function_terms.isdisjoint(requested.function_terms)
        and all(any(terms & other for other in requested.object_terms) for terms in known.object_terms)
        and all(any(terms & other for other in known.object_terms) for terms in requested.object_terms)
        for known in _describe_concept(concept)
    )


@cache
def _describe_concept(concept: Concept) -> tuple[FunctionalDescription, ...]:
    """Derive descriptions from the multiword names of `concept`."""
    analyze = get_lexicon().analyze
    descriptions = []
    for head, modifiers in concept.multiword_names:
        if analyze(head).is_generic_noun:  # payvandlash apparati: the verbal noun is the effective head
            head = next((word for word in modifiers if analyze(word).form == "verbal"), head)
        objects = [word for word in modifiers if word != head]
        if analyze(head).senses and any(_can_be_object(analyze(word)) for word in objects):
            object_terms = tuple(_expand_words((word,), analyze(word)) for word in objects)
            descriptions.append(FunctionalDescription(frozenset(analyze(head).senses), object_terms, True))
    return tuple(dict.fromkeys(descriptions))


def _find_head(phrases: list[Phrase]) -> Phrase | None:
    """Return the head phrase: the first noun in Russian, the last in Uzbek and English."""
    non_modifiers = [phrase for phrase in phrases if phrase.role != "modifier"]
    candidates = [phrase for phrase in non_modifiers if phrase.role == "head" or phrase.analysis.senses]
    nouns = [phrase for phrase in candidates if phrase.analysis.form != "verbal" or phrase.role == "head"]
    if not nouns:
        if any(phrase.is_machine for phrase in phrases):  # устройство для сушки носков
            candidates = phrases
        return next((phrase for phrase in reversed(candidates) if phrase.analysis.form == "verbal"), None)
    return nouns[0] if nouns[0].words[0].is_cyrillic and not nouns[-1].analysis.is_possessive else nouns[-1]


def _expand_words(words: tuple[Word, ...], analysis: LexicalAnalysis) -> frozenset[str]:
    senses = analysis.senses if analysis.form == "verbal" or not analysis.concepts else ()
    stems = [STEM_PREFIX + words[0].stem] if len(words) == 1 and len(words[0].stem) > 3 else []
    return frozenset([*stems, *senses, *list_related_terms(analysis.concepts)])


def list_related_terms(concepts: Iterable[Concept]) -> list[str]:
    return [related.term for concept in concepts for related in _get_related_concepts(concept)]


def _can_be_object(analysis: LexicalAnalysis) -> bool:
    """True for unknown words, product types and purposes; false for colours, brands and the like."""
    return not analysis.concepts or is_product_or_purpose(analysis)
