"""Refreshes the IP ranges that OpenAI publishes for ChatGPT."""

import re

import httpx

from shop.context import AppContext
from shop.core.actor import SYSTEM
from shop.settings.ordering import OPENAI_RANGES_URL
from shop.settings.updates import change_settings

# HTTPS on a domain, excluding reserved and private top-level domains.
_PUBLIC_URL_PATTERN = re.compile(
    r"https://[\w.-]+\.(?!(example|invalid|internal|local|localhost|test)\b)[a-z][\w-]+(:\d+)?"
)


async def refresh_openai_ranges(context: AppContext) -> None:
    url = context.settings.ai.openai_ranges_url
    if not url or (url == OPENAI_RANGES_URL and not await _is_public_shop_with_products(context)):
        return
    async with httpx.AsyncClient(timeout=20) as client:
        ranges = (await client.get(url)).raise_for_status().json()
    if ranges["prefixes"]:
        async with context.pool.begin() as db:
            await change_settings(db, SYSTEM, {"ai.openai_ranges": ranges})


async def _is_public_shop_with_products(context: AppContext) -> bool:
    """A local trial makes no outbound request, and an empty shop stores no setting, which would block a restore."""
    if not _PUBLIC_URL_PATTERN.fullmatch(context.config.public_url):
        return False
    async with context.pool.acquire() as db:
        return await db.fetch_value(bool, t"SELECT EXISTS (TABLE products)")
