"""Caches the encoded results of read-only tool calls until their data or the settings change."""

from collections.abc import Hashable
from dataclasses import dataclass

from cachetools import LRUCache

from shop.context import AppContext
from shop.inventory.product_cache import FreshnessCheck
from shop.settings.model import Settings

MAX_CACHE_BYTES = 64 * 1024 * 1024
_ENTRY_OVERHEAD_BYTES = 1500


@dataclass(frozen=True, slots=True)
class CachedResponse:
    result: bytes
    settings: Settings
    is_fresh: FreshnessCheck


class ResponseCache:
    def __init__(self, context: AppContext) -> None:
        self._context = context
        self._responses: LRUCache[Hashable, CachedResponse] = LRUCache(
            MAX_CACHE_BYTES, lambda response: len(response.result) + _ENTRY_OVERHEAD_BYTES
        )

    def find_result(self, cache_key: Hashable) -> bytes | None:
        response = self._responses.get(cache_key)
        if (
            response
            and self._context.change_feed.is_current
            and response.settings is self._context.settings
            and response.is_fresh()
        ):
            return response.result
        return None

    def store_response(self, cache_key: Hashable, response: CachedResponse) -> None:
        if len(response.result) < MAX_CACHE_BYTES // 100:
            self._responses[cache_key] = response
