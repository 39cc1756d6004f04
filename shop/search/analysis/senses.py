"""Word senses: trilingual groups of near-synonyms from senses.txt, each identified by an index term."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from shop.search.analysis import morphology
from shop.search.analysis.tokenizer import Word, analyze_word
from shop.search.data import DATA_DIRECTORY, parse_columns, read_entries

WordForm = Literal["", "verbal", "agentive", "noun"]  # not in senses.txt, `kesish`, `kesgich`, `qaychi`
_FORM_PRECEDENCE: tuple[WordForm, ...] = ("agentive", "noun", "verbal")


class SenseInventory:
    def __init__(self) -> None:
        self.action_senses: set[str] = set()  # the senses that have a verb root
        self._prefixes: set[str] = set()  # a prefilter that rejects most words
        self._verbs: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)  # by language
        self._nouns: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for sense_id, line in enumerate(read_entries(DATA_DIRECTORY / "senses.txt")):
            for language, names in zip(("uz", "ru", "en"), parse_columns(line), strict=True):
                for name in names:
                    text = _get_spelling(analyze_word(name.rstrip("-")), language)
                    self._prefixes.add(text[: 3 if len(text) > 3 else 2])
                    if name.endswith("-"):
                        self.action_senses.add(f"%{sense_id}")
                        self._verbs[language].setdefault(text, []).append(f"%{sense_id}")
                    else:
                        noun = morphology.list_noun_bases(text, language)[0]
                        self._nouns[language].setdefault(noun, []).append(f"%{sense_id}")

    def find_senses(self, word: Word) -> tuple[tuple[str, ...], WordForm]:
        terms: list[str] = []
        forms: set[WordForm] = set()
        for language in ("ru", "uz") if word.is_cyrillic else ("uz", "en"):
            text = _get_spelling(word, language)
            if text[:3] not in self._prefixes and text[:2] not in self._prefixes:
                continue
            for root, is_agentive in morphology.iter_verb_roots(text, language, self._verbs[language]):
                terms += self._verbs[language][root]
                forms.add("agentive" if is_agentive else "verbal")
            for noun in morphology.list_noun_bases(text, language):
                if noun in self._nouns[language]:
                    terms += self._nouns[language][noun]
                    forms.add("noun")
        return tuple(dict.fromkeys(terms)), next((form for form in _FORM_PRECEDENCE if form in forms), "")

    def split_compound(self, word: Word) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield (object root, verb senses) for each parse as object + linking vowel + verb: `овощемойка`."""
        text, verbs = _get_spelling(word, "ru"), self._verbs["ru"]
        for offset in range(3, len(text) - 3):
            tail = text[offset + 1 :]
            if text[offset] in "ое" and not morphology.is_russian_adjective(text):
                roots = (root for root, _ in morphology.iter_verb_roots(tail, "ru", verbs))
                if root := tail if tail in verbs else next(roots, None):
                    yield text[:offset], tuple(verbs[root])


def _get_spelling(word: Word, language: str) -> str:
    return word.surface.replace("ё", "е") if language == "ru" else word.normalized
