from functools import partial

import httpx
import pytest

from shop.ops.openai_ranges import refresh_openai_ranges
from tests.support.factories import add_product, configure_shop

PUBLISHED_RANGES = {"creationTime": "", "prefixes": [{"ipv4Prefix": "203.0.113.0/28", "service": "connectors"}]}


@pytest.fixture(autouse=True)
def requested_urls(monkeypatch):
    """The URLs requested through a mock transport."""
    requested_urls = []
    transport = httpx.MockTransport(
        lambda request: requested_urls.append(request.url) or httpx.Response(200, json=PUBLISHED_RANGES)
    )
    monkeypatch.setattr(httpx, "AsyncClient", partial(httpx.AsyncClient, transport=transport))
    return requested_urls


async def refresh_ranges(context, public_url):
    context.config = context.config.model_copy(update={"public_url": public_url})
    await refresh_openai_ranges(context)
    await context.reload_settings()


async def test_public_shop_fetches_ranges_once_it_has_products(context, requested_urls):
    await refresh_ranges(context, "https://bozor.uz")
    assert requested_urls == []

    await add_product(context)
    await refresh_ranges(context, "https://bozor.uz")
    assert requested_urls == ["https://openai.com/chatgpt-connectors.json"]
    assert [context.settings.ai.find_host(ip) for ip in ("203.0.113.5", "203.0.113.50")] == ["openai", None]


async def test_non_public_shop_sends_no_request(context, requested_urls):
    await add_product(context)
    for url in (
        "http://127.0.0.1:8000",
        "https://127.0.0.1",
        "https://localhost:8443",
        "https://shop.example",
    ):
        await refresh_ranges(context, url)
    assert requested_urls == []


async def test_ranges_url_can_be_overridden_or_disabled(context, requested_urls):
    await add_product(context)
    for url in ("", "https://lists.example/openai.json"):
        await configure_shop(context, ai__openai_ranges_url=url)
        await refresh_ranges(context, "https://bozor.uz")
    assert requested_urls == ["https://lists.example/openai.json"]
