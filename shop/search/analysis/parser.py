"""Shallow parser for titles and queries: groups tokens into phrases and assigns each a role."""

import re
from itertools import pairwise, takewhile
from typing import Literal

import msgspec

from shop.search.analysis.lexicon import UNKNOWN, Concept, LexicalAnalysis, get_lexicon, get_product_types
from shop.search.analysis.tokenizer import Connective, Token, Word, analyze_word
from shop.search.data import WORD_LISTS

# `head` names the product. `modifier` names what the product is for, is bundled with or is part of.
Role = Literal["head", "other", "modifier"]

_SEGMENT_BREAK = re.compile(r"[,;:()|!+—–]|\s-\s|\.\s")
_END_TOKEN = (".", analyze_word(""))
_COMPOUND = re.compile(f"({'|'.join(WORD_LISTS['compound_prefixes'])})(.{{4,}})")
_SPATIAL_NOUNS = {noun + case for noun in WORD_LISTS["spatial_nouns"] for case in ("", "ga", "dan")}
_ACCESSORIES = frozenset(WORD_LISTS["accessories"])
_PRODUCT_FORMS = frozenset(WORD_LISTS["product_forms"])


class Phrase(msgspec.Struct, eq=False, gc=False):
    """A single word, or a multiword name from the lexicon."""

    words: tuple[Word, ...]
    separator: str
    segment: int  # the index of its punctuation-delimited part of the text
    analysis: LexicalAnalysis
    product_types: tuple[Concept, ...]
    connective: Connective
    role: Role = "other"
    is_bundled: bool = False  # a modifier after `with`, `without` or `+`, as opposed to `for`

    @property
    def can_be_attributive(self) -> bool:
        """True if it is oblique or is also an attribute: `jinsi` is both jeans and denim."""
        return self.analysis.is_oblique or len(self.product_types) < len(self.analysis.concepts)

    @property
    def is_unlisted_product(self) -> bool:
        """True for a noun that has a sense but no concept: `tergich`, `stretcher`."""
        return not self.analysis.concepts and self.analysis.form in ("agentive", "noun")

    @property
    def is_machine(self) -> bool:
        return any(concept.name == "machine" for concept in self.analysis.concepts)

    @property
    def is_accessory(self) -> bool:
        return not get_product_types(_ACCESSORIES).isdisjoint(self.product_types)


def parse_phrases(tokens: list[Token]) -> list[Phrase]:
    """Group `tokens` into phrases, mark the modifiers, then select the head among the other product types."""
    phrases = _group_into_phrases(_split_compounds(tokens))
    for position, phrase in enumerate(phrases):
        previous = phrases[position - 1] if position else None
        if phrase.connective == "preposition" or (phrase.separator != " " and "+ " in phrase.separator[1:]):
            _mark_following_modifiers(phrases, position)
        elif phrase.connective == "postposition":
            _mark_preceding_modifiers(phrases, position)
        elif previous and phrase.product_types and previous.words[-1].normalized in ("bez", "without"):
            phrase.role, phrase.is_bundled = "modifier", True
        elif previous and previous.product_types and _has_previous_as_modifier(phrases, position):
            previous.role = "modifier"
        elif phrase.analysis.form and phrase.role != "modifier":
            for other in _find_objects(phrases, position):
                other.role = "modifier"
    _select_head(phrases)
    return phrases


def _split_compounds(tokens: list[Token]) -> list[Token]:
    """Split the prefix off compounds that are not in the lexicon: авто-пылесос."""
    analyze, split_tokens = get_lexicon().analyze, []
    for token in tokens:
        separator, word = token
        match = len(word.surface) > 6 and _COMPOUND.fullmatch(word.surface)
        if match and not analyze(word).concepts and analyze(analyze_word(match[2])).concepts:
            split_tokens += [(separator, analyze_word(match[1])), ("-", analyze_word(match[2]))]
        else:
            split_tokens.append(token)
    return split_tokens


def _group_into_phrases(tokens: list[Token]) -> list[Phrase]:
    lexicon = get_lexicon()
    phrases: list[Phrase] = []
    end = segment = 0
    for start, ((separator, first), (next_separator, second)) in enumerate(pairwise([*tokens, _END_TOKEN])):
        if start < end:
            continue
        is_decimal_comma = separator == "," and first.is_number
        if separator not in (" ", "") and not is_decimal_comma and _SEGMENT_BREAK.search(separator):
            segment += 1
        is_attached = not next_separator or (start and not separator)
        if first.stem in lexicon.phrase_first_stems and (name_match := _match_multiword_name(tokens, start)):
            end, analysis = name_match
            words = tuple([word for _, word in tokens[start:end]])
        elif next_separator in (" ", "-") and (joined := lexicon.analyze_joined(first, second)):
            end, words, analysis = start + 2, (first, second), joined
        elif first.is_number or (is_attached and len(first.normalized) < 4):
            words, analysis = (first,), UNKNOWN  # part of a model number
        else:
            words, analysis = (first,), lexicon.analyze(first)
        phrases.append(Phrase(words, separator, segment, analysis, analysis.product_types, first.connective))
    return phrases


def _match_multiword_name(tokens: list[Token], start: int) -> tuple[int, LexicalAnalysis] | None:
    lexicon = get_lexicon()
    key: tuple[str, ...] = (tokens[start][1].stem,)
    name_match = None
    for end, (separator, word) in enumerate(tokens[start + 1 : start + 6], start + 2):
        if separator != " " and _SEGMENT_BREAK.search(separator):
            break
        if word.connective != "postposition":
            key += ("_" if word.connective == "preposition" else word.stem,)
            if key in lexicon.phrases:
                name_match = (end, lexicon.phrases[key])
            if key not in lexicon.phrase_prefixes:
                break
    return name_match


def _mark_following_modifiers(phrases: list[Phrase], start: int) -> None:
    """Mark the complement of the preposition at `start`: `Чехол для телефона`, or `Для кухни` before a head."""
    for phrase in phrases[start:]:
        if phrase.segment != phrases[start].segment:
            break
        phrase.role, phrase.is_bundled = "modifier", _is_with_connective(phrases[start])
        if start == 0 and phrase.analysis.concepts and not phrase.analysis.is_oblique:
            break


def _mark_preceding_modifiers(phrases: list[Phrase], end: int) -> None:
    """Mark the complement of the postposition at `end`: `iPhone 13 uchun gʻilof`, `Sumka noutbuk uchun`."""
    segment = phrases[end].segment
    head_follows = any(_can_be_head(phrase) for phrase in phrases[end:] if phrase.segment == segment)
    first_product = next((phrase for phrase in phrases if phrase.product_types), None)
    in_enumeration = has_complement = False
    for position in range(end - 1, -1, -1):
        phrase = phrases[position]
        if phrase.connective == "postposition" or (phrase is first_product and not head_follows):
            break
        if phrase.segment != segment:
            starts_segment = not position or phrases[position - 1].segment != phrase.segment
            if not head_follows or (has_complement and not (in_enumeration and starts_segment)):
                break
        phrase.role, phrase.is_bundled = "modifier", _is_with_connective(phrases[end])
        if position and any(concept.kind != "brand" for concept in phrase.analysis.concepts):
            previous = phrases[position - 1]
            is_coordinated = previous.connective == "conjunction"
            has_complement, in_enumeration = True, in_enumeration or is_coordinated
            has_object = phrase.analysis.is_possessive or _is_uzbek_verbal_noun(phrase)
            if not (is_coordinated or has_object or (in_enumeration and previous.segment != phrase.segment)):
                break


def _has_previous_as_modifier(phrases: list[Phrase], position: int) -> bool:
    """True if the previous phrase is its location or object: `eshik osti`, `kitob o'qiydigan chiroq`."""
    normalized, following = phrases[position].words[0].normalized, phrases[position + 1 : position + 2]
    is_attributive = normalized.endswith("digan") and any(phrase.product_types for phrase in following)
    return is_attributive or normalized in _SPATIAL_NOUNS


def _find_objects(phrases: list[Phrase], position: int) -> list[Phrase]:
    """Return the product-type phrases that are grammatical objects of the phrase at `position`."""
    phrase, before, after = phrases[position], phrases[:position], phrases[position + 1 :]
    if not phrase.words[0].is_cyrillic or _is_uzbek_agent_noun(phrase):
        return _find_preceding_objects(phrase, before, after) if before and phrase.separator == " " else []
    is_action_noun = phrase.analysis.form != "verbal" and get_lexicon().is_action(phrase.analysis)
    if not is_action_noun or any(other.product_types for other in (*before, phrase)):
        return []
    # A Russian object follows in the genitive: измеритель влажности почвы, защита кабеля.
    genitives = takewhile(lambda other: other.separator == " " and not other.connective, after)
    return [other for other in genitives if other.product_types]


def _find_preceding_objects(phrase: Phrase, before: list[Phrase], after: list[Phrase]) -> list[Phrase]:
    last, form = before[-1], phrase.analysis.form
    if len(before) > 1 and last.words[-1].normalized.endswith("ini") and form != "noun":
        return [other for other in before[-2:] if other.product_types]  # shina bosimini o'lchagich
    if phrase.is_unlisted_product and form == "agentive":  # meva tergich, pasta siqib chiqargich
        is_dependent = last.analysis.is_possessive or last.analysis.form == "verbal"
        last = before[-2] if len(before) > 1 and is_dependent and not last.product_types else last
        return [last] if last.product_types and _can_take_object(phrase, last) else []
    is_possessed = phrase.is_unlisted_product and phrase.analysis.is_possessive  # eshik himoyasi
    has_tool = any(other.is_unlisted_product or other.is_machine for other in after[:1])  # ip o'rash moslamasi
    return [last] if last.product_types and (is_possessed or (has_tool and form == "verbal")) else []


def _is_uzbek_agent_noun(phrase: Phrase) -> bool:
    return len(phrase.words) == 1 and phrase.words[0].phonetic.removesuffix("i").endswith("giç")


def _can_be_head(phrase: Phrase) -> bool:
    return bool(phrase.product_types) or phrase.is_unlisted_product or phrase.analysis.is_generic_noun


def _is_uzbek_verbal_noun(phrase: Phrase) -> bool:
    """True for `quritish` in `kiyim quritish uchun`."""
    return not phrase.product_types and phrase.words[-1].normalized.endswith(("ish", "ash"))


def _is_with_connective(phrase: Phrase) -> bool:
    """True for `with` in any language, and for a phrase after `+`."""
    return not phrase.connective or phrase.words[0].normalized in ("bilan", "s", "so", "with")


def _select_head(phrases: list[Phrase]) -> None:
    """Assign the head role. Coordinated or synonymous product types in one segment can share it."""
    candidates = [phrase for phrase in phrases if phrase.product_types and phrase.role != "modifier"]
    if len(candidates) == 1 and not candidates[0].analysis.is_oblique:  # the common case
        candidates[0].role = "head"
        return
    # Prefer nominative, certain, non-English nouns: `Soft Cream` in `Roshen Soft Cream pechenye` is a name.
    nouns = [phrase for phrase in candidates if not phrase.analysis.is_oblique]
    nouns = nouns or [phrase for phrase in candidates if phrase.words[0].is_cyrillic]  # мороженое
    nouns = [noun for noun in nouns if noun is phrases[0] or not _can_be_proper_name(noun, nouns[0])] or nouns
    nouns = [noun for noun in nouns if not noun.analysis.is_english] or nouns
    if not nouns:
        return
    heads = nouns[:1]
    for previous_noun, noun in pairwise(nouns):
        if noun.segment != nouns[0].segment:
            break
        previous = phrases[phrases.index(noun) - 1]
        is_adjacent, is_cyrillic = previous is previous_noun, noun.words[0].is_cyrillic
        is_coordinated = previous.connective == "conjunction" or noun.separator == "-"
        if is_coordinated or _is_same_product(heads[-1], noun, is_adjacent=is_adjacent):
            heads.append(noun)
        elif _should_replace_head(heads[-1], noun, is_adjacent=is_adjacent):
            for earlier in heads:
                earlier.role = "modifier"
            heads = [noun]
        elif heads[-1].is_accessory or (is_adjacent and is_cyrillic):
            noun.role = "modifier"  # Chexol iPhone; крышка щётки пылесоса
        elif is_adjacent:
            heads.append(noun)
    for phrase in candidates:
        if phrase.analysis.is_oblique:
            phrase.role = "modifier"
    for phrase in heads:
        phrase.role = "head"


def _can_be_proper_name(phrase: Phrase, first_noun: Phrase) -> bool:
    """`Capellini` in `Makaron Capellini` is not a typo of gobelen. A hyphen confirms: `stakan-poilnik`."""
    if phrase.analysis.is_misspelled:
        return phrase.analysis.is_uncertain or (phrase.analysis.is_possessive and phrase is not first_noun)
    return phrase.analysis.is_uncertain and phrase.separator != "-"


def _can_take_object(later: Phrase, earlier: Phrase) -> bool:
    """True for `ekran tozalagich` (screen cleaner); false for the apposition `blender maydalagich`."""
    return _is_uzbek_agent_noun(later) and earlier.product_types[0].domain not in ("appliances", "tools")


def _is_same_product(earlier: Phrase, later: Phrase, *, is_adjacent: bool) -> bool:
    earlier_types, later_types = earlier.product_types, later.product_types
    if is_adjacent and not get_product_types(_PRODUCT_FORMS).isdisjoint(earlier_types + later_types):
        return True
    return any(concept.is_related(other) for concept in later_types for other in earlier_types)


def _should_replace_head(earlier: Phrase, later: Phrase, *, is_adjacent: bool) -> bool:
    """Uzbek and English are head-final (`telefon gʻilofi`, `pencil case`); Russian is head-initial."""
    in_english = later.analysis.is_english and (earlier.analysis.is_english or not earlier.is_accessory)
    if later.analysis.is_possessive or (in_english and (is_adjacent or earlier.analysis.is_english)):
        return True
    if earlier.words[0].is_cyrillic:
        return False
    if is_adjacent and _can_take_object(later, earlier):
        return True
    is_participle = earlier.words[0].normalized.endswith(("uvchi", "ovchi"))  # tez quvvatlovchi USB kabel
    if (is_adjacent or is_participle) and earlier.can_be_attributive and not earlier.analysis.is_possessive:
        return True
    return later.is_accessory and not earlier.is_accessory
