"""Parses a query into clauses, each with the products that it matches."""

import re
from typing import Literal

import msgspec

from shop.search.analysis.lexicon import Concept, get_lexicon
from shop.search.analysis.parser import Phrase, parse_phrases
from shop.search.analysis.tokenizer import Token, analyze_word, build_phrase_key, normalize_case, tokenize
from shop.search.data import WORD_LISTS
from shop.search.index.inverted import InvertedIndex, intersect_all, unite_all
from shop.search.index.terms import WORD_PREFIX
from shop.search.query.expansion import is_product_or_purpose, is_shape_noun
from shop.search.query.matching import CachingMatcher, Match, match_term, merge_matches
from shop.search.query.spelling import STOP_WORDS, SpellingCorrector

MAX_CLAUSE_COUNT = 12
_LEADING_WORDS = re.compile(r"(?:[\W_]*+(?:\d+|[^\W\d_]+)){0,24}\S{0,9}")  # the remainder is ignored
_CONTEXTUAL_HEADS: dict[str, str] = dict(WORD_LISTS["contextual_heads"])

# `head` is the requested product type; `product_type` is any other, such as `phone` in `phone case`.
ClauseKind = Literal["head", "product_type", "attribute", "word", "number"]


class QueryClause(msgspec.Struct, frozen=True):
    kind: ClauseKind
    match: Match
    concepts: tuple[Concept, ...] = ()


class ParsedQuery(msgspec.Struct, frozen=True):
    clauses: list[QueryClause]
    tokens: list[Token]
    phrases: list[Phrase]  # without stop words and connectives; empty if a synonym matched
    corrected_text: str | None = None


class QueryParser:
    def __init__(self, index: InvertedIndex) -> None:
        self._index = index
        self._synonyms: dict[tuple[str, ...], list[str]] = {}
        self._matcher = CachingMatcher(index)
        self._corrector = SpellingCorrector(self._matcher)

    def set_synonyms(self, synonyms: list[tuple[str, str]]) -> None:
        """Replace the synonyms. Each pair is (phrase, expansion), and a query for the phrase matches both."""
        self._synonyms = {}
        for phrase, expansion in synonyms:
            self._synonyms.setdefault(_build_synonym_key(tokenize(phrase)), []).append(expansion)
        self._corrector.synonym_stems = {stem for key in self._synonyms for stem in key}

    def parse(self, raw_query: str) -> ParsedQuery:
        text = original = _LEADING_WORDS.findall(normalize_case(raw_query))[0]
        tokens = tokenize(text)
        clauses, remaining = self._extract_synonyms(tokens)
        phrases = _parse_query_phrases(remaining)
        if any(map(self._corrector.is_unknown, phrases)):
            text = self._corrector.correct(text)
            tokens = tokenize(text)
            clauses, remaining = self._extract_synonyms(tokens)
            phrases = _parse_query_phrases(remaining)
        clauses += self._build_clauses(phrases, is_whole_query=not clauses)
        for phrase in phrases:  # the lexicon has matched these despite a typo: only the displayed text changes
            if phrase.analysis.is_misspelled and not self._index.find_word(phrase.words[0]):
                text = self._corrector.correct_word(text, phrase.words[0])
        phrases = [phrase for phrase in phrases if not (phrase.connective or _is_stop_word(phrase))]
        phrases = phrases[:MAX_CLAUSE_COUNT] if remaining == tokens else []
        return ParsedQuery(clauses[:MAX_CLAUSE_COUNT], tokens, phrases, text if text != original else None)

    def _extract_synonyms(self, tokens: list[Token]) -> tuple[list[QueryClause], list[Token]]:
        for start in range(len(tokens) if self._synonyms else 0):
            for end in range(min(len(tokens), start + MAX_CLAUSE_COUNT), start, -1):
                if expansions := self._synonyms.get(_build_synonym_key(tokens[start:end])):
                    alternatives = (tokens[start:end], *map(tokenize, expansions))
                    match = merge_matches(map(self._match_all, alternatives))
                    clauses, remaining = self._extract_synonyms(tokens[:start] + tokens[end:])
                    return [QueryClause("head", match), *clauses], remaining
        return [], tokens

    def _match_all(self, tokens: list[Token]) -> Match:
        matches = [clause.match for clause in self._build_clauses(parse_phrases(tokens), is_whole_query=True)]
        ids = intersect_all(match.ids for match in matches)
        direct_ids = intersect_all(match.direct_ids for match in matches)
        return Match(ids, direct_ids, ids & unite_all(match.head_ids for match in matches))

    def _build_clauses(self, phrases: list[Phrase], *, is_whole_query: bool) -> list[QueryClause]:
        groups = self._group_model_numbers(phrases)
        groups = [group for group in groups if _is_code(group, phrases) or not group[0].connective]
        content = [group for group in groups if _is_code(group, phrases) or not _is_stop_word(group[0])]
        if not content and is_whole_query:  # a title may consist of stop words: "Best"
            content = groups if all(self._index.find_word(group[0].words[0]) for group in groups) else []
        return [self._build_clause(group, is_last=group is content[-1]) for group in content[:MAX_CLAUSE_COUNT]]

    def _group_model_numbers(self, phrases: list[Phrase]) -> list[list[Phrase]]:
        """Put each phrase in its own group, except that the phrases of a model number share one."""
        groups: list[list[Phrase]] = []
        for phrase in phrases:
            if groups and self._is_model_continuation(groups[-1][-1], phrase):
                groups[-1].append(phrase)
            else:
                groups.append([phrase])
        return groups

    def _is_model_continuation(self, previous: Phrase, phrase: Phrase) -> bool:
        first, second = previous.words[-1], phrase.words[0]
        if not (first.is_number or second.is_number) or len(previous.words) + len(phrase.words) > 2:
            return False
        if any(item.analysis.concepts and len(item.words[0].normalized) > 2 for item in (previous, phrase)):
            return False
        if phrase.separator in ("", "-", "."):
            return True
        is_series = len(first.normalized) < 4 and not first.is_number
        return is_series and bool(self._index[f"{first.normalized}|{second.normalized}"])

    def _build_clause(self, group: list[Phrase], *, is_last: bool) -> QueryClause:
        phrase = group[0]
        words = [word for member in group for word in member.words]
        if len(group) > 1:
            return QueryClause("number", self._matcher.match_model(words))
        if len(words) == 1 and words[0].is_number:
            return QueryClause("number", match_term(self._index, WORD_PREFIX + words[0].phonetic))
        concepts = phrase.analysis.concepts
        if not concepts:
            return QueryClause("word", self._matcher.match_word_or_prefix(words[0], is_last=is_last))
        match = self._matcher.match_name(words, concepts)
        if phrase.role == "head":
            return QueryClause("head", match, concepts)
        if phrase.product_types and not phrase.can_be_attributive and not phrase.is_bundled:
            return QueryClause("product_type", match, concepts)
        if is_last and len(words) == 1 and not match.ids and len(words[0].phonetic) > 3:
            match = self._matcher.match_prefix(words[0], indexed_only=True)
        is_brand = all(concept.kind == "brand" for concept in concepts)
        return QueryClause("word" if is_brand else "attribute", match, concepts)


def _parse_query_phrases(tokens: list[Token]) -> list[Phrase]:
    """Parse as a title, then apply the English head-final rule, even to a word that the lexicon lacks."""
    phrases = parse_phrases(tokens)
    if len(phrases) < 2:
        return phrases
    *_, previous, final = phrases
    if is_product_or_purpose(previous.analysis) and not final.product_types and len(final.words) == 1:
        separator, last = tokens[-1]
        if product_type := _CONTEXTUAL_HEADS.get(last.surface.removesuffix("s")):
            phrases = parse_phrases([*tokens[:-1], (separator, analyze_word(product_type))])
            senses = (*phrases[-1].analysis.senses, *get_lexicon().analyze(last).senses)
            phrases[-1].analysis = msgspec.structs.replace(phrases[-1].analysis, senses=senses)
    if len(phrases) > 1 and _can_be_head(phrases[-1], phrases[-2]) and _is_english_query(phrases):
        for phrase in phrases:
            phrase.role = "modifier" if phrase.role == "head" else phrase.role
        phrases[-1].role = "head" if phrases[-1].product_types else "other"
    return phrases


def _can_be_head(last: Phrase, previous: Phrase) -> bool:
    """True for `shoe stretcher`. False for `door seal strip`, since a name of seals contains `strip`."""
    if last.role != "other" or not last.is_unlisted_product:
        return last.role == "other" and bool(last.product_types)
    groups = (get_lexicon().product_types_by_sense.get(sense, set()) for sense in last.analysis.senses)
    return not is_shape_noun(last) and all(group.isdisjoint(previous.product_types) for group in groups)


def _is_english_query(phrases: list[Phrase]) -> bool:
    """Also true if some words are valid Uzbek as well: `protein shaker`, `vitamin c serum`."""
    product_words = [phrase.words[-1] for phrase in phrases if phrase.product_types]
    if any(phrase.connective or (phrase.role == "head" and phrase.is_accessory) for phrase in phrases):
        return False
    return all(map(get_lexicon().can_be_english, product_words))


def translate_head(raw_query: str) -> list[str]:
    """Return the primary Uzbek and Russian names of the query's head."""
    heads = [phrase for phrase in parse_phrases(tokenize(raw_query)) if phrase.role == "head"]
    return [heads[0].product_types[0].labels[language] for language in ("uz", "ru")] if heads else []


def _is_stop_word(phrase: Phrase) -> bool:
    word = phrase.words[0]
    is_ball = word.normalized == "top" and not phrase.separator  # toʻp (ball), not top (find)
    return len(phrase.words) == 1 and word.normalized in STOP_WORDS and not (is_ball or word.has_uzbek_letter)


def _is_code(group: list[Phrase], phrases: list[Phrase]) -> bool:
    """True for a model number or a final letter (`vitamin A`, `витамин С`), which are never dropped."""
    return len(group) > 1 or (group[0] is phrases[-1] and len(group[0].words[0].normalized) == 1)


def _build_synonym_key(tokens: list[Token]) -> tuple[str, ...]:
    return build_phrase_key([word for _, word in tokens])
