"""Synchronizes a process's search engine with the database through the change feed."""

import asyncio
from time import perf_counter

from shop.catalog.options import parse_options
from shop.catalog.queries import build_first_picture_sql
from shop.context import AppContext
from shop.db.connection import Connection, Row
from shop.search.analysis.lexicon import get_lexicon
from shop.search.engine import IndexedProduct, SearchEngine
from shop.search.index.terms import SearchDocument
from shop.search.schemas import Card, Status
from shop.search.synonyms import list_synonyms

BATCH_SIZE = 2000
MAX_INLINE_INDEXING_COUNT = 1000
TIME_SLICE_SECONDS = 0.002  # the maximum time for which indexing blocks the event loop
STOCK_REFRESH_INTERVAL_SECONDS = 0.25

_IS_IN_STOCK_SQL = t"status = 'active' AND available IS DISTINCT FROM 0"
# A card's price comes from the variants in stock, else from the active variants, else from all variants.
_SELECT_PRODUCTS_SQL = t"""
    SELECT p.id, code, names, brand, category, p.status, skus, options, price, price_varies, old_price,
        has_active AND p.status = 'active' AS on_sale, in_stock,
        {build_first_picture_sql(t"p.id"):sql} AS picture
    FROM products p, LATERAL (
        SELECT array_agg(sku ORDER BY id) AS skus,
            array_agg(options ORDER BY id) FILTER (WHERE status = 'active' AND options <> '') AS options,
            coalesce(min(price) FILTER (WHERE in_stock), min(price) FILTER (WHERE status = 'active'),
                min(price), 0) AS price,
            coalesce(max(price) FILTER (WHERE status = 'active') > min(price) FILTER (WHERE status = 'active'),
                max(price) > min(price), false) AS price_varies,
            (array_agg(old_price ORDER BY NOT in_stock, status <> 'active', price, position, id))[1] AS old_price,
            count(*) FILTER (WHERE status = 'active') > 0 AS has_active,
            count(*) FILTER (WHERE in_stock) > 0 AS in_stock
        FROM variants JOIN effective_stock_levels ON variant_id = id,
            LATERAL (SELECT {_IS_IN_STOCK_SQL:sql} AS in_stock) s
        WHERE product_id = p.id) v"""


class _ProductRow(Row):
    id: int
    code: str
    names: dict[str, str]
    brand: str
    category: str
    status: Status
    skus: list[str] | None
    options: list[str] | None
    price: int
    price_varies: bool
    old_price: int | None
    on_sale: bool
    in_stock: bool
    picture: str | None


class IndexSynchronizer:
    def __init__(self, context: AppContext, engine: SearchEngine) -> None:
        self._pool = context.pool
        self._engine = engine
        self._lock = asyncio.Lock()  # held from fetch to apply, so that no older row overwrites a newer one
        self.index_loaded = asyncio.Event()  # set once all cards are loaded and all documents indexed
        self.cards_loaded = asyncio.Event()
        self._queue_changed = asyncio.Event()
        context.change_feed.subscribe("catalog", self._refresh_catalog)
        context.change_feed.subscribe("stock", self._refresh_stock, pause=STOCK_REFRESH_INTERVAL_SECONDS)
        context.change_feed.subscribe("synonyms", self._refresh_synonyms)

    async def run_indexing_loop(self) -> None:
        """Drain the indexing queue in time slices whenever it changes."""
        while await self._queue_changed.wait():
            time_slice = _TimeSlice()
            while not self._engine.is_indexed:
                self._engine.index_next()
                if time_slice.is_expired():
                    async with self._lock:  # lets a pending refresh run first
                        await time_slice.yield_to_event_loop()
            self._queue_changed.clear()
            if self.cards_loaded.is_set():
                self.index_loaded.set()

    async def refresh_products(self, ids: set[int]) -> None:
        """Reload `ids`. A bulk change updates the cards at once and defers indexing."""
        async with self._lock:
            rows: dict[int, _ProductRow | None] = {}
            defer_indexing = len(ids) > MAX_INLINE_INDEXING_COUNT
            for batch in [*_split_into_batches(ids), []]:  # fetch each batch while applying the previous one
                applying = self._apply_rows(rows, defer_indexing=defer_indexing)
                rows, _ = await asyncio.gather(self._fetch_rows(batch), applying)
        self._queue_changed.set()

    async def _refresh_catalog(self, changed_keys: set[str] | None) -> None:
        if changed_keys is None:
            await asyncio.to_thread(get_lexicon)
            await self._refresh_synonyms(None)
            async with self._pool.acquire() as db:
                ids = {
                    *self._engine.all_ids,
                    *await db.fetch_value(list[int], t"SELECT ARRAY(SELECT id FROM products)"),
                }
        else:
            ids = set(map(int, changed_keys))
        await self.refresh_products(ids)
        self.cards_loaded.set()
        if self._engine.is_indexed:
            self.index_loaded.set()

    async def _fetch_rows(self, ids: list[int]) -> dict[int, _ProductRow | None]:
        """Map each of `ids` to its row, or to None if the product was deleted."""
        if not ids:
            return {}
        query = t"{_SELECT_PRODUCTS_SQL:sql} WHERE p.id = ANY({ids}) ORDER BY p.id"
        async with self._pool.acquire() as db:
            return dict.fromkeys(ids) | {row.id: row for row in await db.fetch_all(_ProductRow, query)}

    async def _apply_rows(self, rows: dict[int, _ProductRow | None], *, defer_indexing: bool) -> None:
        time_slice = _TimeSlice()
        for product_id, row in rows.items():
            if row is None:
                self._engine.remove(product_id)
            else:
                self._engine.put(_build_product(row), defer_indexing=defer_indexing)
            if time_slice.is_expired():
                await time_slice.yield_to_event_loop()

    async def _refresh_stock(self, changed_keys: set[str] | None) -> None:
        ids = set(map(int, changed_keys or ()))
        if changed_keys is None and self._engine.all_ids:
            async with self._pool.acquire() as db:
                ids = set(await db.fetch_value(list[int], t"SELECT ARRAY(SELECT id FROM variants)"))
        for batch in _split_into_batches(ids):
            async with self._lock, self._pool.acquire() as db:
                prices = await _read_prices_in_stock(db, batch)
                stale_ids = {
                    product_id for product_id in prices if self._engine.is_stale(product_id, prices[product_id])
                }
            if stale_ids:
                await self.refresh_products(stale_ids)

    async def _refresh_synonyms(self, _changed_keys: set[str] | None) -> None:
        async with self._lock, self._pool.acquire() as db:
            self._engine.set_synonyms([(row.phrase, row.means) for row in await list_synonyms(db)])


class _TimeSlice:
    """Cooperative scheduling for CPU-bound loops."""

    def __init__(self) -> None:
        self._deadline = perf_counter() + TIME_SLICE_SECONDS

    def is_expired(self) -> bool:
        return perf_counter() > self._deadline

    async def yield_to_event_loop(self) -> None:
        await asyncio.sleep(0)
        self._deadline = perf_counter() + TIME_SLICE_SECONDS


def _split_into_batches(ids: set[int]) -> list[list[int]]:
    ordered = sorted(ids)
    return [ordered[start : start + BATCH_SIZE] for start in range(0, len(ordered), BATCH_SIZE)]


async def _read_prices_in_stock(db: Connection, variant_ids: list[int]) -> dict[int, list[int]]:
    """Map the product of each of `variant_ids` to the prices of its variants in stock."""
    # ARRAY and not min(): PostgreSQL may plan min() here as a scan of the whole table.
    return await db.fetch_dict(
        int,
        list[int],
        t"""SELECT changed.product_id, ARRAY(
                SELECT price FROM variants v JOIN effective_stock_levels ON variant_id = v.id
                WHERE v.product_id = changed.product_id AND {_IS_IN_STOCK_SQL:sql})
            FROM variants changed WHERE id = ANY({variant_ids})""",
    )


def _build_product(row: _ProductRow) -> IndexedProduct:
    values = dict.fromkeys(value for text in row.options or () for value in parse_options(text).values())
    codes = (row.code, *(row.skus or ()))
    return IndexedProduct(
        Card(row.id, row.code, row.names, row.price, row.old_price, row.price_varies, row.in_stock, row.picture),
        SearchDocument(tuple(row.names.values()), row.brand, row.category, tuple(values), codes),
        row.status,
        row.on_sale,
    )
