"""The in-memory search engine of one process: the indexes, the filters and query execution."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from pyroaring import BitMap

from shop.search.categories import CategoryIndex
from shop.search.index.inverted import EMPTY, InvertedIndex, unite_all
from shop.search.index.queue import IndexingQueue
from shop.search.index.terms import SearchDocument
from shop.search.query import pagination
from shop.search.query.parser import QueryParser, translate_head
from shop.search.query.ranking import Ranking, rank_products
from shop.search.schemas import Card, SearchRequest, SearchResults, Status

MIN_CODE_SUBSTRING_LENGTH = 3


class IndexedProduct(NamedTuple):
    card: Card
    document: SearchDocument
    status: Status = "active"
    on_sale: bool = True  # the product and at least one variant are active


class SearchEngine:
    def __init__(self) -> None:
        self.version = 0  # incremented by every change that can affect a result
        self._index = InvertedIndex()
        self._parser = QueryParser(self._index)
        self._queue = IndexingQueue()
        self._cards: dict[int, Card] = {}
        self._prices = np.zeros(1024, dtype=np.int64)  # indexed by product id
        self.all_ids, self._on_sale, self._in_stock = BitMap(), BitMap(), BitMap()
        self._by_status: defaultdict[Status, BitMap] = defaultdict(BitMap)
        self._categories = CategoryIndex(self._index, self._on_sale)

    def put(self, product: IndexedProduct, *, defer_indexing: bool = False) -> None:
        """Insert or update `product`. With `defer_indexing`, its document is queued for `index_next`."""
        self.version += 1
        card = product.card
        self._categories.set_category(card.id, product.document.category)
        self._queue.pop(card.id)
        if not defer_indexing:
            self._index.put(card.id, product.document)
        elif not self._index.has(card.id, product.document):
            self._queue.add(card.id, product.document)
        self._cards[card.id] = card
        if card.id >= len(self._prices):
            self._prices = np.pad(self._prices, (0, card.id * 2 - len(self._prices)))
        self._prices[card.id] = card.price
        self.all_ids.add(card.id)
        _set_member(self._on_sale, card.id, product.on_sale)
        _set_member(self._in_stock, card.id, card.in_stock)
        for product_ids in self._by_status.values():
            product_ids.discard(card.id)
        self._by_status[product.status].add(card.id)

    def remove(self, product_id: int) -> None:
        if self._cards.pop(product_id, None):
            self.version += 1
            self._categories.set_category(product_id, "")
            self._queue.pop(product_id)
            self._index.remove(product_id)
            for product_ids in (self.all_ids, self._on_sale, self._in_stock, *self._by_status.values()):
                product_ids.discard(product_id)

    @property
    def is_indexed(self) -> bool:
        return not self._queue

    def index_next(self) -> None:
        self.version += 1
        self._index.put(*self._queue.pop_oldest())

    def is_stale(self, product_id: int, prices_in_stock: list[int]) -> bool:
        """Return whether `prices_in_stock` contradicts the price or availability on the product's card."""
        if (card := self._cards.get(product_id)) is None:
            return False
        return min(prices_in_stock, default=None) != (card.price if card.in_stock else None)

    def set_synonyms(self, synonyms: list[tuple[str, str]]) -> None:
        self.version += 1
        self._parser.set_synonyms(synonyms)

    def search(self, request: SearchRequest) -> SearchResults:
        results = self._execute(request)
        is_inexact = not results.total or results.partial or results.corrected_query
        if self._queue and is_inexact and self._index_queued_matches(request.query):
            return self._execute(request)
        return results

    def _index_queued_matches(self, query: str) -> bool:
        """Index the queued documents that may match `query`, and return whether there were any."""
        queued_ids = next(filter(None, map(self._queue.find_candidates, (query, *translate_head(query)))), [])
        for product_id in queued_ids:
            if document := self._queue.pop(product_id):
                self.version += 1
                self._index.put(product_id, document)
        return bool(queued_ids)

    def _execute(self, request: SearchRequest) -> SearchResults:
        after = pagination.decode_cursor(request.sort, request.cursor)
        candidate_ids = self._filter_candidates(request)
        query = self._parser.parse(request.query)
        # A blank query, or one of only stop words, lists all products. One of only punctuation matches none.
        is_browsing = not query.clauses and (bool(query.tokens) or not request.query.strip())
        ranking = rank_products(self._index, query, request.query)
        if is_browsing and not ranking.ids:
            ranking = Ranking(candidate_ids, candidate_ids, candidate_ids, [], [])
        elif request.for_staff:
            ranking = self._add_code_matches(ranking, request.query)
        ids = self._filter_by_price(ranking.ids & candidate_ids, request)
        is_partial = bool(ids) and not ids.intersect(ranking.complete_ids)
        if request.for_staff or request.sort != "relevance":
            ids = ids & ranking.complete_ids or ids
        if not request.for_staff and request.sort != "relevance":  # excludes cheap accessories
            ids = ids & ranking.direct_ids or ids
        page = self._paginate(ids, ranking, request, after)
        return SearchResults(
            cards=[self._cards[product_id] for _, product_id in page[: request.limit]],
            total=len(ids),
            next_cursor=pagination.encode_cursor(request.sort, page[-2]) if page[request.limit :] else None,
            corrected_query=query.corrected_text if ids else None,
            categories=self._categories.list_suggestions(request.language) if is_browsing or not ids else [],
            partial=is_partial,
        )

    def _filter_candidates(self, request: SearchRequest) -> BitMap:
        ids = self.all_ids if request.for_staff else self._on_sale
        if request.statuses:
            ids = ids & unite_all(self._by_status[status] for status in request.statuses)
        if request.in_stock is not None:
            ids = ids & self._in_stock if request.in_stock else ids - self._in_stock
        if name := (request.category or "").strip():
            member_ids = self._categories.find_products(name, exact=request.for_staff)
            ids = ids & (member_ids or (EMPTY if request.for_staff else self._find_by_product_type(name)))
        return ids

    def _find_by_product_type(self, name: str) -> BitMap:
        """Match `name` as a product type: assistants pass category names that the shop does not have."""
        ranking = rank_products(self._index, self._parser.parse(name), name)
        return ranking.complete_ids & ranking.direct_ids

    def _add_code_matches(self, ranking: Ranking, query: str) -> Ranking:
        if ranking.complete_ids or len(query) < MIN_CODE_SUBSTRING_LENGTH:
            return ranking
        code_ids = self._index.find_code_substring(query)
        return ranking._replace(ids=ranking.ids | code_ids, complete_ids=code_ids)

    def _filter_by_price(self, product_ids: BitMap, request: SearchRequest) -> BitMap:
        if not product_ids or (request.min_price is None and request.max_price is None):
            return product_ids
        ids = pagination.to_id_array(product_ids)
        prices = self._prices[ids]
        is_in_range = prices >= (request.min_price or 0)
        if request.max_price is not None:
            is_in_range &= prices <= request.max_price
        return pagination.to_bitmap(ids[is_in_range])

    def _paginate(
        self, ids: BitMap, ranking: Ranking, request: SearchRequest, after: pagination.SortKey | None
    ) -> list[pagination.SortKey]:
        limit, sort = request.limit + 1, request.sort  # the extra row shows whether a next page exists
        if sort == "newest":
            return pagination.paginate_by_recency(ids, after, limit)
        if sort == "relevance":
            signals = [*ranking.primary_signals, self._in_stock, *ranking.tie_breakers]
            return pagination.paginate_by_signals(ids, signals, after, limit)
        return pagination.paginate_by_price(ids, self._prices, after, limit, descending=sort == "price_desc")


def _set_member(product_ids: BitMap, product_id: int, is_member: bool) -> None:
    (product_ids.add if is_member else product_ids.discard)(product_id)
