"""Selects the products that match a parsed query, and the signals that order them."""

from functools import cache
from typing import NamedTuple

from pyroaring import BitMap

from shop.search.analysis.lexicon import get_lexicon
from shop.search.data import WORD_LISTS
from shop.search.index import terms
from shop.search.index.inverted import EMPTY, InvertedIndex, intersect_all, unite_all
from shop.search.query.expansion import iter_descriptions, list_related_terms
from shop.search.query.matching import match_description, match_term
from shop.search.query.parser import ParsedQuery, QueryClause

_ANTONYMS: dict[str, str] = dict(WORD_LISTS["antonyms"])
_UNDERSPECIFIED_TYPES = frozenset(WORD_LISTS["underspecified_product_types"])


class Ranking(NamedTuple):
    """Signals sort lexicographically: products in the first bitmap come first, and the next breaks ties."""

    ids: BitMap
    complete_ids: BitMap  # match every clause
    direct_ids: BitMap  # match the head directly, not through a modifier
    primary_signals: list[BitMap]  # take precedence over availability
    tie_breakers: list[BitMap]  # apply after availability


def rank_products(index: InvertedIndex, query: ParsedQuery, raw_query: str) -> Ranking:
    clauses = query.clauses
    code_ids = index[terms.to_code_term(raw_query)]
    complete_ids = intersect_all(clause.match.ids for clause in clauses)
    heads = [clause.match for clause in clauses if clause.kind == "head"]
    has_direct_match = complete_ids and all(complete_ids.intersect(match.direct_ids) for match in heads)
    expanded_ids = EMPTY
    if not has_direct_match:
        related_ids = _match_related_types(index, clauses) if heads and not complete_ids else EMPTY
        expanded_ids = related_ids or _match_by_function(index, query)
    if heads and not expanded_ids and not any(match.direct_ids for match in heads):
        return _rank_accessories(index, complete_ids, code_ids)  # `mouse` must not match a mousetrap
    ids, signals = unite_all([complete_ids, expanded_ids]), [expanded_ids] if expanded_ids else []
    if len(clauses) > 1:
        ids = unite_all([ids, _match_partially(index, clauses) - _find_other_targets(index, query)])
        signals = [expanded_ids or complete_ids, *_build_coverage_signals(ids, clauses)]
    if code_ids:
        ids, complete_ids = ids | code_ids, complete_ids | code_ids
        signals.insert(0, code_ids)
    if heads:
        direct_ids = unite_all(match.direct_ids for match in heads)
        signals += [direct_ids, unite_all(match.head_ids for match in heads)]
    else:
        direct_ids = intersect_all(clause.match.direct_ids for clause in clauses if clause.match.ids)
        head_ids = unite_all(clause.match.head_ids for clause in clauses)
        signals += [direct_ids, ids - index[terms.ACCESSORY_FLAG], head_ids]
    if len(clauses) > 1:
        signals += [index[bigram] for bigram in terms.iter_model_bigrams(query.tokens)][: len(clauses)]
    tie_breakers = [*(clause.match.literal_ids for clause in clauses), ids - index[terms.POLYSEMY_FLAG]]
    return Ranking(ids, complete_ids, direct_ids, signals, tie_breakers)


def _rank_accessories(index: InvertedIndex, complete_ids: BitMap, code_ids: BitMap) -> Ranking:
    """For a head that no product matches directly, return its accessories as partial matches."""
    accessory_ids = complete_ids & index[terms.ACCESSORY_FLAG]
    return Ranking(code_ids | accessory_ids, code_ids, code_ids, [code_ids], [])


def _match_related_types(index: InvertedIndex, clauses: list[QueryClause]) -> BitMap:
    """Match product types related to the head, if the query has a purpose and all other clauses match."""
    others = [clause for clause in clauses if clause.kind != "head"]
    if not any(map(_is_product_type_or_purpose, others)):
        return EMPTY
    requested = [concept for clause in clauses if clause.kind == "head" for concept in clause.concepts]
    related_terms = list_related_terms(requested)
    bitmaps = [match_term(index, term).direct_ids for term in related_terms]
    bitmaps += [index[terms.HEAD_NOUN_PREFIX + term] for term in related_terms]
    return intersect_all([unite_all(bitmaps), *(clause.match.ids for clause in others)])


def _match_by_function(index: InvertedIndex, query: ParsedQuery) -> BitMap:
    """Match the first functional description of `query` that has results."""
    for descriptions in iter_descriptions(query.phrases):
        if ids := unite_all(match_description(index, description) for description in descriptions):
            return _remove_antonyms(index, ids, query.clauses)
    return EMPTY


def _is_product_type_or_purpose(clause: QueryClause) -> bool:
    return clause.kind == "product_type" or any(concept.is_purpose for concept in clause.concepts)


def _match_partially(index: InvertedIndex, clauses: list[QueryClause]) -> BitMap:
    """Match a subset of `clauses` that includes the head: `red guitar` must not match a red dress."""
    product_types = [clause.match.ids for clause in clauses if clause.kind == "product_type"]
    # With a second product type, require a head match: `phone case` must not match a card holder.
    head_matches = [clause.match for clause in clauses if clause.kind == "head"]
    heads = [match.head_ids if product_types else match.direct_ids for match in head_matches]
    words = [clause.match.ids for clause in clauses if clause.kind in ("word", "product_type")]
    if heads and any(map(_is_underspecified, clauses)):
        purposes = [clause.match.ids for clause in clauses if _is_product_type_or_purpose(clause)]
        ids = intersect_all([unite_all(heads), *words, *purposes])
    elif heads:
        ids = unite_all(heads)
    elif len(words) > 2:
        ids = _group_by_min_matches(unite_all(words), words)[len(words) - 2]
    elif len(words) == 1:  # `samsung a15` must not match a Samsung microwave
        ids = intersect_all(clause.match.ids for clause in clauses if clause.kind != "attribute")
    else:
        ids = intersect_all(words)
    if product_types:  # exclude accessories for other product types
        ids = ids - (index[terms.FOR_PRODUCT_FLAG] - unite_all(product_types))
    return _remove_antonyms(index, ids, clauses)


def _find_other_targets(index: InvertedIndex, query: ParsedQuery) -> BitMap:
    """Return the products to exclude for an agentive head: dog repellers for `snake repeller`."""
    requested = [clause.match.ids for clause in query.clauses if _is_specific_target(clause)]
    is_agentive = any(phrase.role == "head" and phrase.analysis.form == "agentive" for phrase in query.phrases)
    return index[terms.HAS_ACTION_OBJECT_FLAG] - unite_all(requested) if requested and is_agentive else EMPTY


def _is_specific_target(clause: QueryClause) -> bool:
    """Food is not specific: `apple slicer` may match a fruit slicer."""
    return any(
        concept.is_target or (clause.kind == "product_type" and concept.domain != "food") for concept in clause.concepts
    )


def _remove_antonyms(index: InvertedIndex, ids: BitMap, clauses: list[QueryClause]) -> BitMap:
    for clause in clauses:
        for concept in clause.concepts:
            if concept.name in _ANTONYMS:
                ids = ids - (index[_get_concept_term(_ANTONYMS[concept.name])] - clause.match.ids)
    return ids


def _is_underspecified(clause: QueryClause) -> bool:
    return clause.kind == "head" and any(concept.name in _UNDERSPECIFIED_TYPES for concept in clause.concepts)


def _build_coverage_signals(ids: BitMap, clauses: list[QueryClause]) -> list[BitMap]:
    """Order partial matches by the number of clauses that they match."""
    bitmaps = [clause.match.ids for clause in clauses]
    return _group_by_min_matches(ids, bitmaps)[-2:0:-1] if len(clauses) > 2 else []


def _group_by_min_matches(candidate_ids: BitMap, bitmaps: list[BitMap]) -> list[BitMap]:
    """Element i of the result has the candidates that occur in at least i + 1 of `bitmaps`."""
    levels = [candidate_ids, *[EMPTY] * len(bitmaps)]
    for bitmap_count, bitmap in enumerate(bitmaps, 1):
        for count in range(bitmap_count, 0, -1):
            levels[count] = levels[count] | (levels[count - 1] & bitmap)
    return levels[1:]


@cache
def _get_concept_term(name: str) -> str:
    return next(concept.term for concept in get_lexicon().concepts if concept.name == name)
