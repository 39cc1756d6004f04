"""A per-process LRU cache of products on sale, invalidated by the change feed.

Entries serve display and quotes only: the statement that places an order checks price and stock again.
"""

from collections.abc import Callable, Collection
from functools import partial
from itertools import chain
from time import monotonic
from typing import NamedTuple

from cachetools import LRUCache

from shop.context import AppContext
from shop.core.batcher import RequestBatcher
from shop.db.change_feed import Topic
from shop.inventory.on_sale import ProductOnSale, list_products_on_sale

MAX_CACHE_BYTES = 32 * 1024 * 1024
MAX_STOCK_STALENESS_SECONDS = 1.5  # the maximum staleness of stock while the change feed is busy

FreshnessCheck = Callable[[], bool]


class CachedProduct(NamedTuple):
    product: ProductOnSale
    is_fresh: FreshnessCheck


class ProductCache:
    def __init__(self, context: AppContext) -> None:
        self._context = context
        self._entries: LRUCache[str, CachedProduct] = LRUCache(MAX_CACHE_BYTES, _estimate_bytes)
        self._batcher = RequestBatcher(self._load_products)
        self._all_changed_at = 0.0
        self._changed_at: dict[Topic, dict[int, float]] = {"catalog": {}, "stock": {}}
        for topic in self._changed_at:
            context.change_feed.subscribe(topic, partial(self._record_change, topic), pause=0)

    async def get_products(self, codes: Collection[str]) -> list[CachedProduct]:
        """Return the entries for those of `codes` that are on sale."""
        fresh_entries = [entry for entry in map(self._entries.get, codes) if entry and entry.is_fresh()]
        if fresh_entries and len(fresh_entries) == len(codes) and self._context.change_feed.is_current:
            return fresh_entries
        # PostgreSQL rejects a NUL character, which would fail the query for every request in the batch.
        loaded = await self._batcher.submit([code for code in codes if "\0" not in code])
        return [loaded[code] for code in codes if code in loaded]

    async def _load_products(self, code_lists: list[list[str]]) -> dict[str, CachedProduct]:
        read_at = monotonic()
        async with self._context.priority_pool.acquire() as db:
            products = await list_products_on_sale(db, chain.from_iterable(code_lists))
        return {product.code: self._store_product(product, read_at) for product in products}

    def _store_product(self, product: ProductOnSale, read_at: float) -> CachedProduct:
        # Capture only ids: a cached response references `is_fresh` after the product is evicted.
        variant_ids = [variant.id for variant in product.variants]
        entry = CachedProduct(product, partial(self._is_unchanged_since, read_at, product.id, variant_ids))
        self._entries[product.code] = entry
        return entry

    def _is_unchanged_since(self, read_at: float, product_id: int, variant_ids: list[int]) -> bool:
        if max(self._all_changed_at, self._changed_at["catalog"].get(product_id, 0)) >= read_at:
            return False
        if self._context.change_feed.is_busy and monotonic() - read_at < MAX_STOCK_STALENESS_SECONDS:
            return True
        stock_changed_at = self._changed_at["stock"]
        return all(stock_changed_at.get(variant_id, 0) < read_at for variant_id in variant_ids)

    async def _record_change(self, topic: Topic, keys: set[str] | None) -> None:
        if keys is None:
            self._all_changed_at = monotonic()
        else:
            self._changed_at[topic].update(dict.fromkeys(map(int, keys), monotonic()))


def _estimate_bytes(entry: CachedProduct) -> int:
    product = entry.product
    return 1500 + 2 * sum(map(len, product.descriptions.values())) + 300 * len(product.variants)
