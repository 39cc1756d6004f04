"""The entry point to search for the MCP tools, the public pages and the console."""

import asyncio
from contextlib import AbstractAsyncContextManager

from shop.context import AppContext
from shop.core.errors import InvalidArgumentError, ServiceUnavailableError
from shop.core.tasks import run_supervised
from shop.i18n import LazyText
from shop.search.engine import SearchEngine
from shop.search.schemas import Card, SearchRequest, SearchResults, Sort
from shop.search.sync import IndexSynchronizer
from shop.search.zero_results import ZeroResultRecorder

__all__ = ["Card", "SearchRequest", "SearchResults", "SearchService", "Sort"]

MAX_QUERY_LENGTH = 300
LOAD_TIMEOUT_SECONDS = 30


class SearchService:
    def __init__(self, context: AppContext) -> None:
        """Create one per web process, before its change feed starts."""
        self._engine = SearchEngine()
        self._synchronizer = IndexSynchronizer(context, self._engine)
        self.zero_results = ZeroResultRecorder(context.pool)

    def run_background_tasks(self) -> AbstractAsyncContextManager[object]:
        """Return a context that runs deferred indexing and flushes zero-result queries."""
        return run_supervised(self._synchronizer.run_indexing_loop, self.zero_results.run_flush_loop)

    @property
    def is_ready(self) -> bool:
        return self._synchronizer.index_loaded.is_set()

    @property
    def version(self) -> int:
        """Equal requests return equal results while this value is unchanged."""
        return self._engine.version

    async def search(self, request: SearchRequest) -> SearchResults:
        results = await self.preview(request)
        self.record_search(request, results.total)
        return results

    def record_search(self, request: SearchRequest, total: int) -> None:
        """Record `request` if `total` is 0. A response cache calls this on a hit, in place of `search`."""
        if not total and _is_unfiltered_shopper_search(request):
            self.zero_results.record(request.query)

    async def preview(self, request: SearchRequest) -> SearchResults:
        """Search without recording a zero-result query."""
        _validate_request(request)
        if not self.is_ready:
            sync, needs_index = self._synchronizer, request.query.strip() or request.category
            await _wait_until_loaded(sync.index_loaded if needs_index else sync.cards_loaded)
        return self._engine.search(request)

    async def refresh_products(self, *product_ids: int) -> None:
        """Reload `product_ids` without waiting for the change feed, for read-your-writes consistency."""
        await _wait_until_loaded(self._synchronizer.cards_loaded)
        await self._synchronizer.refresh_products(set(product_ids))


async def _wait_until_loaded(loaded: asyncio.Event) -> None:
    try:
        await asyncio.wait_for(loaded.wait(), LOAD_TIMEOUT_SECONDS)
    except TimeoutError:
        raise ServiceUnavailableError from None


def _validate_request(request: SearchRequest) -> None:
    for field, text in (("query", request.query), ("category", request.category or "")):
        if len(text) > MAX_QUERY_LENGTH:
            error = LazyText("This text is too long. Keep it within {count} characters.", count=MAX_QUERY_LENGTH)
            raise InvalidArgumentError(error, field)


def _is_unfiltered_shopper_search(request: SearchRequest) -> bool:
    """With a filter, an empty result may be due to the filter and not to the query."""
    filters = (request.min_price, request.max_price, request.category, request.cursor)
    return not request.for_staff and not any(filters)
