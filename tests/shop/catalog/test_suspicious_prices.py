import pytest

from shop.catalog import suspicious_prices
from shop.catalog.suspicious_prices import PriceUpdate, build_price_review, is_suspicious_price


@pytest.mark.parametrize(
    ("current_price", "new_price", "expected"),
    [
        (0, 999, True),
        (0, 1000, False),
        (0, 900_000_000, False),
        (1000, 999, True),
        (500, 600, True),
        (500, 500, False),
        (500, 2499, False),
        (100_000, 0, False),
        (100_000, 20_000, True),
        (100_000, 20_001, False),
        (100_000, 499_999, False),
        (100_000, 500_000, True),
    ],
)
def test_rule_boundaries(current_price, new_price, expected):
    assert is_suspicious_price(current_price, new_price) is expected


def test_digest_covers_every_sku_and_price_including_unlisted_ones(monkeypatch):
    monkeypatch.setattr(suspicious_prices, "MAX_LISTED_PRICES", 1)
    first = PriceUpdate("a", "A", 9000, 9)
    reviews = [
        build_price_review([first, PriceUpdate(sku, "B", current_price, new_price)])
        for sku, current_price, new_price in [("b", 9000, 9), ("c", 9000, 9), ("b", 8000, 9), ("b", 9000, 8)]
    ]
    assert len({review.digest for review in reviews}) == 4
    assert (reviews[0].prices, reviews[0].total_count) == ([first], 2)
    assert build_price_review([PriceUpdate("b", "Renamed", 9000, 9), first]).digest == reviews[0].digest
