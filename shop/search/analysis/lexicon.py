"""The trilingual lexicon: maps a word or multiword name, in any script and inflection, to concepts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from rapidfuzz.distance import OSA

from shop.core.text import normalize_text
from shop.i18n import LANGUAGES, Language
from shop.search.analysis import lexicon_keys, morphology
from shop.search.analysis.senses import SenseInventory, WordForm
from shop.search.analysis.tokenizer import WORD_CACHE_SIZE, Word, analyze_word, build_phrase_key, tokenize
from shop.search.analysis.vocabulary import Vocabulary
from shop.search.data import DATA_DIRECTORY, WORD_LISTS, parse_columns, read_entries

MIN_TYPO_KEY_LENGTH = 8

_FALSE_HOMOPHONES = frozenset(WORD_LISTS["false_homophones"])
_GENERIC_NOUNS = frozenset(WORD_LISTS["generic_nouns"])

ConceptKind = Literal["product_type", "attribute", "brand"]


class MultiwordName(NamedTuple):
    head: Word
    modifiers: tuple[Word, ...]


@dataclass(eq=False, slots=True)
class Concept:
    """A product type, attribute or brand with all its synonyms: one line of a lexicon file."""

    term: str  # its index term
    name: str  # the first English name
    labels: dict[Language, str]  # the first name in each language
    kind: ConceptKind
    domain: str  # the stem of its file name
    hypernyms: tuple[Concept, ...]  # nearest first
    is_default_hyponym: bool  # a title that names only the hypernym usually means this concept
    hyponyms: list[Concept] = field(default_factory=list)
    multiword_names: list[MultiwordName] = field(default_factory=list)

    @property
    def is_purpose(self) -> bool:
        return self.domain == "purposes" or self.is_target

    @property
    def is_target(self) -> bool:
        return self.domain == "targets"

    def is_related(self, other: Concept) -> bool:
        return self is other or self in other.hypernyms or other in self.hypernyms


class LexicalAnalysis(msgspec.Struct, frozen=True, gc=False):
    concepts: tuple[Concept, ...] = ()
    product_types: tuple[Concept, ...] = ()  # the subset of `concepts` that are product types
    is_english: bool = False  # matched only as an English word
    is_possessive: bool = False  # has the Uzbek possessive suffix, which marks a head: `telefon gʻilofi`
    is_oblique: bool = False  # an adjective, or has an Uzbek case suffix, and so is a modifier
    is_misspelled: bool = False
    is_uncertain: bool = False  # a short, inexact match that may be a proper name
    head_stem: str = ""  # set for multiword names only
    senses: tuple[str, ...] = ()  # index terms of its entries in senses.txt
    form: WordForm = ""
    objects: tuple[Concept, ...] = ()  # the object in a Russian compound: fish in `рыбочистка`

    @property
    def is_generic_noun(self) -> bool:
        return any(concept.name in _GENERIC_NOUNS for concept in self.concepts)


UNKNOWN = LexicalAnalysis()
_TABLES_BY_LANGUAGE = {
    "uz": ("uz", "latin", "any"),
    "ru": ("ru", "any"),
    "en": ("en", "latin", "any"),
    "brand": ("ru", "latin", "any"),
}


class Lexicon:
    def __init__(self) -> None:
        self.concepts: list[Concept] = []
        self.vocabulary = Vocabulary()
        self.phrases: dict[tuple[str, ...], LexicalAnalysis] = {}  # multiword names, by `build_phrase_key`
        self.phrase_first_stems: set[str] = set()
        self.phrase_prefixes: set[tuple[str, ...]] = set()
        self._tables: defaultdict[str, dict[str, tuple[Concept, ...]]] = defaultdict(dict)  # see lexicon_keys
        for path in sorted((DATA_DIRECTORY / "product_types").glob("*.txt")):
            self._load_file(path, "product_type")
        for name in ("attributes", "purposes", "targets"):
            self._load_file(DATA_DIRECTORY / f"{name}.txt", "attribute")
        self._load_file(DATA_DIRECTORY / "brands.txt", "brand")
        self.senses = SenseInventory()
        self.product_types_by_sense = self._group_product_types_by_sense()
        self._typo_buckets: defaultdict[str, list[str]] = defaultdict(list)
        for key in self._tables["typo"]:
            for bucket in _get_bucket_keys(key):
                self._typo_buckets[bucket].append(key)
        self.analyze = lru_cache(maxsize=WORD_CACHE_SIZE)(self._analyze)

    def _analyze(self, word: Word) -> LexicalAnalysis:
        if word.is_number or word.connective or len(word.normalized) < 2 or word.surface in _FALSE_HOMOPHONES:
            return UNKNOWN
        analysis = self._find_concepts(word)
        senses, form = self.senses.find_senses(word)
        if not senses and not analysis.concepts:
            return self._analyze_compound(word) if word.is_cyrillic else UNKNOWN
        if not senses:
            return analysis
        if analysis.is_misspelled and form != "verbal":  # an exact sense entry overrides a typo match
            analysis = UNKNOWN
        has_suffix = form != "verbal" and _has_possessive_suffix(word)
        is_possessive = analysis.is_possessive if analysis.concepts else has_suffix
        return msgspec.structs.replace(analysis, senses=senses, form=form, is_possessive=is_possessive)

    def _analyze_compound(self, word: Word) -> LexicalAnalysis:
        for object_root, senses in self.senses.split_compound(word):
            if objects := self._tables["noun"].get(morphology.to_phonetic_key(normalize_text(object_root))):
                return LexicalAnalysis(senses=senses, form="agentive", objects=objects)
        return UNKNOWN

    def _find_concepts(self, word: Word) -> LexicalAnalysis:
        is_long = len(word.phonetic) >= MIN_TYPO_KEY_LENGTH
        typo_keys = self._iter_typo_keys(word) if is_long else ()
        for table, key, is_possessive, is_oblique in chain(lexicon_keys.iter_lookup_keys(word), typo_keys):
            if concepts := self._tables[table].get(key):
                is_english = table == "en" or (table == "latin" and key not in self._tables["uz"])
                is_misspelled = table in ("coarse", "typo")
                is_uncertain = not is_long and not lexicon_keys.is_reliable_lookup(word, table, key)
                features = is_english, is_possessive, is_oblique, is_misspelled, is_uncertain
                return LexicalAnalysis(concepts, _filter_product_types(concepts), *features)
        if (respelled := morphology.normalize_spelling(word.surface)) != word.surface:
            analysis = self._find_concepts(analyze_word(respelled))
            if not analysis.is_english and not analysis.is_misspelled:
                return analysis if word.is_cyrillic else msgspec.structs.replace(analysis, is_uncertain=True)
        return UNKNOWN

    def _iter_typo_keys(self, word: Word) -> Iterator[lexicon_keys.LookupKey]:
        """Yield the keys within one edit of `word`. This applies to titles as well as queries."""
        bases = [(word.normalized, False, False), *morphology.strip_uzbek_suffixes(word.normalized)]
        for base, is_possessive, is_oblique in bases:
            if len(base) > lexicon_keys.MIN_COARSE_KEY_LENGTH and not is_oblique:
                base_key = morphology.to_phonetic_key(base)
                buckets = [self._typo_buckets.get(bucket, ()) for bucket in _get_bucket_keys(base_key)]
                for key in sorted([key for key in chain(*buckets) if OSA.distance(base_key, key) < 2]):
                    yield "typo", key, is_possessive, False

    def is_action(self, analysis: LexicalAnalysis) -> bool:
        return not self.senses.action_senses.isdisjoint(analysis.senses)

    def can_be_english(self, word: Word) -> bool:
        forms = (word.normalized, word.normalized + "s", *morphology.iter_english_singulars(word.normalized))
        return not word.is_cyrillic and any(form in self._tables["en"] for form in forms)

    def analyze_joined(self, first: Word, second: Word) -> LexicalAnalysis | None:
        """Analyze a compound that is written as two words: `chang yutgich`."""
        normalized = first.normalized + second.normalized
        concepts = len(normalized) > 6 and len(second.normalized) > 2 and self._tables["any"].get(normalized)
        return LexicalAnalysis(concepts, _filter_product_types(concepts)) if concepts else None

    def _load_file(self, path: Path, kind: ConceptKind) -> None:
        ancestors: list[Concept] = []
        for line in read_entries(path):
            del ancestors[(len(line) - len(line.lstrip())) // 2 :]
            columns = parse_columns(line)
            name = columns[0 if kind == "brand" else 2][0]
            labels = dict(zip(LANGUAGES, (names[0].replace("'", "ʻ") for names in columns), strict=False))
            term = f"@{len(self.concepts)}"
            concept = Concept(term, name, labels, kind, path.stem, tuple(reversed(ancestors)), "*" in line)
            self.concepts.append(concept)
            if ancestors:
                ancestors[-1].hyponyms.append(concept)
            ancestors.append(concept)
            languages = ("brand", "ru") if kind == "brand" else ("uz", "ru", "en")
            for language, names in zip(languages, columns, strict=True):
                for name in names:
                    self._add_name([word for _, word in tokenize(name)], language, concept)
            for name in columns[0] if kind != "brand" else ():
                for variant in morphology.iter_uzbek_variants(name):
                    self._add_multiword_name([word for _, word in tokenize(variant)], "uz", concept)

    def _group_product_types_by_sense(self) -> dict[str, set[Concept]]:
        """Map each sense to the product types that have a word with that sense in a multiword name."""
        find_senses = cache(self.senses.find_senses)
        concepts_by_sense = defaultdict(set)
        for concept in _filter_product_types(self.concepts):
            for word in {word for name in concept.multiword_names for word in (name.head, *name.modifiers)}:
                for sense in find_senses(word)[0]:
                    concepts_by_sense[sense].add(concept)
        return concepts_by_sense

    def _add_name(self, words: list[Word], language: str, concept: Concept) -> None:
        for word in words:
            self.vocabulary.add(word)
        joined = "".join(word.normalized for word in words)
        keys = [(table, joined) for table in _TABLES_BY_LANGUAGE[language]]
        if len(words) > 1:
            self._add_multiword_name(words, language, concept)
        elif language != "en":
            keys += lexicon_keys.iter_derived_keys(words[0], language, is_brand=concept.kind == "brand")
        for table, key in keys:
            if concept not in (existing := self._tables[table].get(key, ())):
                self._tables[table][key] = (*existing, concept)

    def _add_multiword_name(self, words: list[Word], language: str, concept: Concept) -> None:
        is_adjective = morphology.is_russian_adjective
        nouns = (word for word in words if language == "ru" and not is_adjective(word.surface))
        head = next((noun for noun in nouns if len(noun.phonetic) > 2), words[-1])  # Russian is head-initial
        modifiers = tuple(word for word in words if word != head and not word.connective)
        if all(word.stem != head.stem for word in modifiers):  # otherwise one title word would match both
            concept.multiword_names.append(MultiwordName(head, modifiers))
        keys = [build_phrase_key(words)]
        if language == "ru" and len(words) == 2 and not words[0].connective:
            keys.append(keys[0][::-1])  # Russian allows either order: машина стиральная
        for key in keys:
            existing = self.phrases.get(key, LexicalAnalysis(is_english=True))
            concepts = tuple(dict.fromkeys((*existing.concepts, concept)))
            is_english = existing.is_english and language == "en"
            product_types = _filter_product_types(concepts)
            self.phrases[key] = LexicalAnalysis(concepts, product_types, is_english, head_stem=head.stem)
            self.phrase_first_stems.add(key[0])
            self.phrase_prefixes.update(key[:length] for length in range(2, len(key)))


def _has_possessive_suffix(word: Word) -> bool:
    return not word.is_cyrillic and word.normalized.endswith(("si", "chi", "lari"))


def _filter_product_types(concepts: Iterable[Concept]) -> tuple[Concept, ...]:
    return tuple(concept for concept in concepts if concept.kind == "product_type")


def _get_bucket_keys(key: str) -> tuple[str, str]:
    """One edit after the first letter of a long `key` leaves at least one of these unchanged."""
    return key[:3], f"{key[0]}-{key[-3:]}"


@cache
def get_lexicon() -> Lexicon:
    return Lexicon()


@cache
def get_product_types(names: frozenset[str]) -> frozenset[Concept]:
    """Return the product types whose `Concept.name` is in `names`."""
    product_types = _filter_product_types(get_lexicon().concepts)
    return frozenset(concept for concept in product_types if concept.name in names)
