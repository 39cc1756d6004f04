"""Concurrent lookups share one query, and each receives only the products that it requested."""

import asyncio

from shop.inventory import product_cache
from tests.support.factories import add_product


async def test_concurrent_lookups_share_one_query(context, monkeypatch):
    reads, list_products = [], product_cache.list_products_on_sale

    async def record_read(db, codes):
        reads.append(1)
        return await list_products(db, codes)

    monkeypatch.setattr(product_cache, "list_products_on_sale", record_read)
    for code in "ab":
        await add_product(context, code)
    results = await asyncio.gather(
        *map(product_cache.ProductCache(context).get_products, [["a"], ["b", "a"], ["c"], ["a\0"]])
    )
    assert [[cached.product.code for cached in result] for result in results] == [["a"], ["b", "a"], [], []]
    assert len(reads) == 1
