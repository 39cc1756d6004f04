"""The category filter and category suggestions."""

from collections.abc import Iterator
from itertools import count

from pyroaring import BitMap

from shop.i18n import Language
from shop.search.analysis.lexicon import get_lexicon
from shop.search.index.inverted import InvertedIndex, unite_all
from shop.search.index.terms import CATEGORY_SEPARATOR, HEAD_PREFIX, SearchDocument, to_code_term
from shop.search.query.parser import QueryParser
from shop.search.query.ranking import rank_products

MAX_SUGGESTION_COUNT = 12


class CategoryIndex:
    """Indexes category paths as documents. A product in `Phones > Cases` is also in `Phones`."""

    def __init__(self, product_index: InvertedIndex, on_sale: BitMap) -> None:
        self._product_index, self._on_sale = product_index, on_sale
        self._product_ids: dict[int, BitMap] = {}
        self._product_categories: dict[int, str] = {}
        self._category_ids: dict[str, int] = {}
        self._id_sequence = count()
        self._name_index = InvertedIndex()
        self._parser = QueryParser(self._name_index)
        self._suggestions: dict[Language, list[str]] = {}
        self._index_version = product_index.version

    def set_category(self, product_id: int, category: str) -> None:
        """Call on every product change: it also invalidates the suggestions, which depend on `on_sale`."""
        self._suggestions.clear()
        previous = self._product_categories.get(product_id, "")
        self._product_categories[product_id] = category
        if previous == category:
            return
        if previous:
            self._product_ids[self._category_ids[previous]].discard(product_id)
            if not self._product_ids[self._category_ids[previous]]:
                category_id = self._category_ids.pop(previous)
                del self._product_ids[category_id]
                self._name_index.remove(category_id)
        if category:
            if category not in self._category_ids:
                category_id = self._category_ids[category] = next(self._id_sequence)
                self._product_ids[category_id] = BitMap()
                levels, paths = tuple(CATEGORY_SEPARATOR.split(category)), tuple(_iter_paths(category))
                self._name_index.put(category_id, SearchDocument(levels, codes=paths))
            self._product_ids[self._category_ids[category]].add(product_id)

    def find_products(self, name: str, *, exact: bool) -> BitMap:
        category_ids = self._name_index[to_code_term(name)]
        if not category_ids and not exact:
            category_ids = rank_products(self._name_index, self._parser.parse(name), name).complete_ids
        return unite_all(self._product_ids[category_id] for category_id in category_ids)

    def list_suggestions(self, language: Language) -> list[str]:
        """Return the largest categories or, if there are none, the most frequent product types."""
        if self._index_version != self._product_index.version:
            self._suggestions, self._index_version = {}, self._product_index.version
        if language not in self._suggestions:
            sizes = self._count_by_category() or self._count_by_product_type(language)
            names = sorted(sizes, key=lambda name: (-sizes[name], name))
            self._suggestions[language] = names[:MAX_SUGGESTION_COUNT]
        return self._suggestions[language]

    def _count_by_category(self) -> dict[str, int]:
        sizes = {
            name: size
            for name, category_id in self._category_ids.items()
            if (size := self._product_ids[category_id].intersection_cardinality(self._on_sale))
        }
        if len(sizes) <= MAX_SUGGESTION_COUNT:
            return sizes
        root_sizes: dict[str, int] = {}
        for name, size in sizes.items():
            root = CATEGORY_SEPARATOR.split(name)[0] or name
            root_sizes[root] = root_sizes.get(root, 0) + size
        return root_sizes if len(root_sizes) > 1 else sizes

    def _count_by_product_type(self, language: Language) -> dict[str, int]:
        index = self._product_index
        return {
            concept.labels[language].capitalize(): size
            for concept in get_lexicon().concepts
            if concept.kind == "product_type" and not concept.hypernyms
            if (size := index[HEAD_PREFIX + concept.term].intersection_cardinality(self._on_sale))
        }


def _iter_paths(category: str) -> Iterator[str]:
    """Yield the exact names of `category`: each level, and each path from the root."""
    levels = CATEGORY_SEPARATOR.split(category)
    for depth, level in enumerate(levels, 1):
        yield from (level, " ".join(levels[:depth]))
