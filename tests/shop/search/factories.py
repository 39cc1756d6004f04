"""Factories for an in-memory search engine, with no database."""

from shop.search.engine import IndexedProduct, SearchEngine
from shop.search.index.terms import SearchDocument
from shop.search.schemas import Card, SearchRequest


def make_product(product_id, name, *, price=1000, in_stock=True, category="", brand="", options=(), status="active"):
    card = Card(product_id, f"SKU-{product_id}", {"uz": name}, price, None, False, in_stock, None)
    return IndexedProduct(
        card, SearchDocument((name,), brand, category, options, (card.code,)), status, status == "active"
    )


def build_engine(*products):
    """Each of `products` is a name, or (name, keyword arguments for `make_product`)."""
    engine = SearchEngine()
    for product_id, product in enumerate(products, 1):
        name, fields = (product, {}) if isinstance(product, str) else product
        engine.put(make_product(product_id, name, **fields))
    return engine


def search_names(engine, query="", **options):
    return [card.names["uz"] for card in engine.search(SearchRequest(query, **options)).cards]
