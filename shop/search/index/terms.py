"""Converts a product's text to index terms.

A term is a word's phonetic key (`=`), its stem (`~`), a concept (`@12`), a sense (`%3`), a bigram of a model
number (`wr|840`), a product code (`#`) or a flag (`!`). A role prefix may precede the first four.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from sys import intern

import msgspec

from shop.core.text import normalize_text
from shop.search.analysis.lexicon import Concept, get_lexicon
from shop.search.analysis.parser import Phrase, Role, parse_phrases
from shop.search.analysis.tokenizer import WORD_CACHE_SIZE, Token, Word, analyze_word, tokenize
from shop.search.data import WORD_LISTS

WORD_PREFIX, STEM_PREFIX, CODE_PREFIX = "=", "~", "#"
HEAD_PREFIX = "^"
MODIFIER_PREFIX = "-"  # the term occurs only in modifiers
HEAD_NOUN_PREFIX = "*"  # the head noun of a name that is not its hyponym: candle in `свеча зажигания`
ACCESSORY_FLAG = "!accessory"
FOR_PRODUCT_FLAG = "!for"  # a modifier names another product type
HAS_ACTION_OBJECT_FLAG = "!subject"  # the text names something that a product acts on (targets.txt)
POLYSEMY_FLAG = "!ambiguous"  # the head has several concepts

CATEGORY_SEPARATOR = re.compile(r"\s*(?:>|/|»|→)\s*")
_EXCLUDED_WEARERS = {name: set(wearers) for name, wearers in WORD_LISTS["excluded_wearers"].items()}
_CROSS_DOMAIN_TYPES = frozenset(WORD_LISTS["cross_domain_product_types"])
_PHONE_SERIES = frozenset(WORD_LISTS["phone_series"])
_NON_PHONE_WORDS = frozenset(WORD_LISTS["non_phone_words"])


class SearchDocument(msgspec.Struct, frozen=True, gc=False):
    """The searchable text of a product."""

    names: tuple[str, ...]
    brand: str = ""
    category: str = ""
    options: tuple[str, ...] = ()  # option values, without their names
    codes: tuple[str, ...] = ()  # the product code and SKUs


class _PhraseTerms(msgspec.Struct, frozen=True, gc=False):
    words: tuple[Word, ...]
    direct: tuple[str, ...]
    indirect: tuple[str, ...]  # indexed as modifiers, unless another phrase has them as direct terms


class DocumentAnalyzer:
    """Computes the terms of one document, and retains the words that they derive from."""

    def __init__(self, document: SearchDocument) -> None:
        self._phrase_terms: list[_PhraseTerms] = []
        self._direct = set(map(to_code_term, set(document.codes))) - {CODE_PREFIX}
        head_flags = [self._add_title(name) for name in document.names]
        for label in (document.brand, *document.options):
            self._phrase_terms += _analyze_label(label)
        self._phrase_terms += _analyze_category(document.category, any(head_flags))

    def collect_terms(self) -> set[str]:
        terms = self._direct.union(*[group.direct for group in self._phrase_terms])
        indirect = {term for group in self._phrase_terms if group.indirect for term in group.indirect} - terms
        terms.update(indirect, [MODIFIER_PREFIX + term for term in indirect])
        return terms

    def get_word(self, key: str) -> Word:
        return next(word for group in self._phrase_terms for word in group.words if word.phonetic == key)

    def _add_title(self, title: str) -> bool:
        """Add the terms of `title`, and return whether it has an Uzbek or Russian head."""
        tokens = tokenize(title)
        phrases = parse_phrases(tokens)
        heads = [phrase for phrase in phrases if phrase.role == "head"]
        for phrase in phrases:
            words, role, head_stem = phrase.words, phrase.role, phrase.analysis.head_stem
            if phrase.connective and len(words[0].normalized) > 1:
                continue
            concepts = _select_title_concepts(phrase)
            if phrase.product_types:
                concepts = _resolve_ambiguity(phrase, concepts, phrases, heads)
                self._add_flags(phrase, is_polysemous=len(concepts) > 1 and heads == [phrase])
            can_be_head = role == "head" or (not heads and role == "other")
            self._phrase_terms.append(_build_phrase_terms(words, role, concepts, head_stem, can_be_head))
            if not heads and role == "other" and phrase.segment == phrases[0].segment:
                self._direct.update(HEAD_PREFIX + STEM_PREFIX + word.stem for word in words if not word.is_number)
        if not heads and any(phrase.is_machine for phrase in phrases):  # its function serves as the head
            self._direct.update(HEAD_PREFIX + term for phrase in phrases for term in phrase.analysis.senses)
        if not heads and _is_phone_model(tokens):
            self._phrase_terms += _analyze_category("smartfon", False)
        self._direct.update(iter_model_bigrams(tokens))
        if "-" in title or "." in title:
            self._add_concatenations(tokens)
        return any(not phrase.analysis.is_english for phrase in heads)

    def _add_flags(self, phrase: Phrase, *, is_polysemous: bool) -> None:
        is_accusative = phrase.words[-1].normalized.endswith("ni")  # kiyimlarni saqlash uchun
        if phrase.role == "modifier" and not phrase.is_bundled:
            if is_accusative or not phrase.can_be_attributive:
                self._direct.add(FOR_PRODUCT_FLAG)
        elif phrase.role == "head" and phrase.is_accessory:
            self._direct.add(ACCESSORY_FLAG)
        if is_polysemous:
            self._direct.add(POLYSEMY_FLAG)

    def _add_concatenations(self, tokens: list[Token]) -> None:
        """Also index `TP-Link` as `tplink`, `TL-WR840` as `tlwr840` and `ECAM 22.110` as `ecam22110`."""
        for position, ((_, first), (separator, second)) in enumerate(pairwise(tokens)):
            if separator in ("-", ".") and first.is_number == second.is_number:
                joined = analyze_word(first.surface + second.surface)
                self._phrase_terms.append(_PhraseTerms((joined,), (WORD_PREFIX + joined.phonetic,), ()))
                before, after = tokens[:position][-1:], tokens[position + 2 : position + 3]
                self._direct.update(iter_model_bigrams([*before, ("", joined), *after]))


@lru_cache(maxsize=WORD_CACHE_SIZE)
def _build_phrase_terms(
    words: tuple[Word, ...], role: Role, concepts: tuple[Concept, ...], head_stem: str, can_be_head: bool
) -> _PhraseTerms:
    """`can_be_head` is true if the phrase is the head, or if the title has no known head."""
    role_terms = [WORD_PREFIX + word.phonetic for word in words]
    role_terms += [STEM_PREFIX + word.stem for word in words if not word.is_number]
    direct: list[str] = []
    indirect: list[str] = []
    for concept in concepts:
        (direct if concept.kind == "attribute" else role_terms).extend(_list_hypernym_terms(concept))
        if concept.is_target:
            direct.append(HAS_ACTION_OBJECT_FLAG)
    (indirect if role == "modifier" else direct).extend(role_terms)
    if role == "head":
        direct += [HEAD_PREFIX + term for term in role_terms]
    # Index the component words of a multiword name: `tonal krem` is a cream; `коврик для мыши` is for a mouse.
    for word in words if head_stem else ():
        for concept in get_lexicon().analyze(word).concepts:
            if concept.kind == "product_type":
                if word.stem != head_stem:
                    indirect.append(concept.term)
                elif _is_hypernym(concept, word, concepts):
                    (indirect if role == "modifier" else direct).append(concept.term)
                elif role == "head":
                    direct.append(HEAD_NOUN_PREFIX + concept.term)
            elif word.stem != head_stem:
                direct += _list_hypernym_terms(concept)
    for analysis in [get_lexicon().analyze(word) for word in words if not word.is_number]:
        form = analysis.form
        is_head_noun = role != "modifier" if form == "agentive" else can_be_head and form == "noun"
        (direct if is_head_noun or form == "verbal" else indirect).extend(analysis.senses)
        indirect += [concept.term for concept in analysis.objects]
        if is_head_noun and len(words) == 1:
            direct += [HEAD_PREFIX + term for term in analysis.senses]
    return _PhraseTerms(words, tuple(map(intern, direct)), tuple(map(intern, indirect)))


def _is_hypernym(candidate: Concept, head: Word, name_concepts: tuple[Concept, ...]) -> bool:
    """True if `candidate`, a concept of `head`, applies to the whole name: `свеча зажигания` is no candle."""
    head_concepts = get_lexicon().analyze(head).product_types
    if related := [concept for concept in head_concepts if any(map(concept.is_related, name_concepts))]:
        return candidate in related
    has_same_domain = any(concept.domain == candidate.domain for concept in name_concepts)
    return has_same_domain or candidate.name in _CROSS_DOMAIN_TYPES


def _is_phone_model(tokens: list[Token]) -> bool:
    """Titles of phones often have only the model: Samsung Galaxy A15."""
    words = {word.normalized for _, word in tokens}
    return bool(words & _PHONE_SERIES) and not words & _NON_PHONE_WORDS


def _resolve_ambiguity(
    phrase: Phrase, concepts: tuple[Concept, ...], phrases: list[Phrase], heads: list[Phrase]
) -> tuple[Concept, ...]:
    """Drop the product types of `phrase` that its title contradicts: `Blade` in `Dezodorant Blade`."""
    analysis, types = phrase.analysis, phrase.product_types
    if phrase.role != "head" and heads:
        is_proper_name = phrase.role == "other" and analysis.is_english and not heads[0].analysis.is_english
        if is_proper_name or analysis.is_uncertain or len(types) < len(analysis.concepts):
            head_types = [concept for head in heads for concept in head.product_types]
            unrelated = [concept for concept in types if not any(map(concept.is_related, head_types))]
            return tuple(concept for concept in concepts if concept not in unrelated)
    if len(types) > 1 and all(concept.name in _EXCLUDED_WEARERS for concept in types):
        names = {concept.name for other in phrases for concept in other.analysis.concepts}
        return tuple(concept for concept in types if not _EXCLUDED_WEARERS[concept.name] & names) or types
    return concepts


@lru_cache(maxsize=10_000)
def _analyze_category(category: str, title_has_head: bool) -> list[_PhraseTerms]:
    """Analyze each level. Of an enumeration (`Laptops, printers`), use the first item if the title has no head."""
    phrase_roles: list[tuple[Phrase, Role]] = []
    for level in CATEGORY_SEPARATOR.split(category):
        phrases = parse_phrases(tokenize(level))
        if not any(phrase.connective == "conjunction" or phrase.segment for phrase in phrases):
            nouns = [phrase for phrase in phrases if not phrase.connective]
            phrase_roles += [(noun, "modifier" if title_has_head else noun.role) for noun in nouns]
        elif not title_has_head:
            phrase_roles.append((phrases[0], "other"))
    return [
        _build_phrase_terms(phrase.words, role, phrase.analysis.concepts, phrase.analysis.head_stem, False)
        for phrase, role in phrase_roles
    ]


def to_code_term(code: str) -> str:
    compact = code.lower().replace("-", "").replace(" ", "")
    return CODE_PREFIX + (compact if compact.isascii() and compact.isalnum() else normalize_text(code).replace(" ", ""))


def iter_model_bigrams(tokens: list[Token]) -> Iterator[str]:
    for (_, first), (separator, second) in pairwise(tokens):
        if (first.is_number or second.is_number) and separator != ", ":
            yield f"{first.normalized}|{second.normalized}"


def _select_title_concepts(phrase: Phrase) -> tuple[Concept, ...]:
    """In a title, an English word that is also a brand denotes the brand: Apple."""
    concepts = phrase.analysis.concepts
    if phrase.analysis.is_english and len(concepts) > 1:
        return tuple(concept for concept in concepts if concept.kind == "brand") or concepts
    return concepts


@lru_cache(maxsize=10_000)
def _analyze_label(label: str) -> list[_PhraseTerms]:
    return [
        _build_phrase_terms(phrase.words, "other", _select_title_concepts(phrase), phrase.analysis.head_stem, False)
        for phrase in parse_phrases(tokenize(label))
    ]


def _list_hypernym_terms(concept: Concept) -> tuple[str, ...]:
    return (concept.term, *(hypernym.term for hypernym in concept.hypernyms))
