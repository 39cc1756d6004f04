"""The inverted index: maps each term to its postings, a Roaring bitmap of product ids."""

from collections import defaultdict
from collections.abc import Iterable

from pyroaring import BitMap

from shop.search.analysis.tokenizer import Word
from shop.search.analysis.vocabulary import Vocabulary
from shop.search.index.phonetic import PhoneticIndex
from shop.search.index.terms import CODE_PREFIX, WORD_PREFIX, DocumentAnalyzer, SearchDocument, to_code_term

EMPTY = BitMap()  # shared, like every bitmap that the index returns: callers must not mutate it


class InvertedIndex:
    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self.phonetic_index = PhoneticIndex()
        self.version = 0
        # Most terms occur in one product. Storing that id as an int avoids garbage collector overhead.
        self._postings: dict[str, BitMap | int] = {}
        self._documents: dict[int, SearchDocument] = {}
        self._terms: dict[int, str] = {}  # space-separated, by product id, so that an update applies a diff
        self._codes: dict[str, None] = {}
        self._bigrams: defaultdict[str, dict[str, None]] = defaultdict(dict)  # keyed by their first word

    def __getitem__(self, term: str) -> BitMap:
        postings = self._postings.get(term, EMPTY)
        return BitMap((postings,), optimize=False) if isinstance(postings, int) else postings

    def find_word(self, word: Word) -> BitMap:
        return self[WORD_PREFIX + word.phonetic]

    def has(self, product_id: int, document: SearchDocument) -> bool:
        return self._documents.get(product_id) == document

    def find_code_substring(self, query: str) -> BitMap:
        """Scan all codes for `query`. The cost is linear, so only staff searches use it."""
        substring = to_code_term(query)[1:]
        matches = [self._postings[term] for term in self._codes if substring in term] if substring else []
        single_ids = BitMap([postings for postings in matches if isinstance(postings, int)])
        return single_ids.union(EMPTY, *(postings for postings in matches if isinstance(postings, BitMap)))

    def find_bigrams_by_prefix(self, prefix: str) -> list[str]:
        """Return the model-number bigrams that start with `prefix`: `168|wa` for `168|w`."""
        return [term for term in self._bigrams.get(prefix.partition("|")[0], ()) if term.startswith(prefix)]

    def put(self, product_id: int, document: SearchDocument) -> None:
        if self.has(product_id, document):
            return
        self.version += 1
        analyzer = DocumentAnalyzer(document)
        terms = analyzer.collect_terms()
        old_terms = self._terms.get(product_id, "").split()
        self._documents[product_id], self._terms[product_id] = document, " ".join(terms)
        if old_terms:
            self._remove_postings(product_id, set(old_terms) - terms)
            terms.difference_update(old_terms)
        for term, postings in zip(terms, map(self._postings.get, terms), strict=True):
            if isinstance(postings, BitMap):
                postings.add(product_id)
            elif postings is None:
                self._postings[term] = product_id
                self._register_term(term, analyzer)
            else:
                self._postings[term] = BitMap((postings, product_id), optimize=False)

    def remove(self, product_id: int) -> None:
        if self._documents.pop(product_id, None) is not None:
            self.version += 1
            self._remove_postings(product_id, self._terms.pop(product_id).split())

    def _remove_postings(self, product_id: int, terms: Iterable[str]) -> None:
        for term in terms:
            if isinstance(postings := self._postings[term], BitMap):
                postings.discard(product_id)
                if len(postings) == 1:
                    self._postings[term] = postings.min()
            else:
                del self._postings[term]
                self._unregister_term(term)

    def _register_term(self, term: str, analyzer: DocumentAnalyzer) -> None:
        if term[0] == WORD_PREFIX:
            if self.vocabulary.add(word := analyzer.get_word(term[1:])):
                self.phonetic_index.add(word)
        elif term[0] == CODE_PREFIX:
            self._codes[term] = None
        elif "|" in term:
            self._bigrams[term.partition("|")[0]][term] = None

    def _unregister_term(self, term: str) -> None:
        if term[0] == WORD_PREFIX:
            if word := self.vocabulary.remove(term[1:]):
                self.phonetic_index.remove(word)
        elif term[0] == CODE_PREFIX:
            del self._codes[term]
        elif "|" in term:
            del self._bigrams[term.partition("|")[0]][term]


def unite_all(bitmaps: Iterable[BitMap]) -> BitMap:
    operands = [bitmap for bitmap in bitmaps if bitmap]
    return BitMap.union(*operands) if len(operands) > 1 else operands[0] if operands else EMPTY


def intersect_all(bitmaps: Iterable[BitMap]) -> BitMap:
    operands = list(bitmaps)
    return BitMap.intersection(*operands) if len(operands) > 1 else operands[0] if operands else EMPTY
