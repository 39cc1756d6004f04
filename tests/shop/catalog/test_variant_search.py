from types import SimpleNamespace

import pytest

from shop.catalog.variant_search import filter_variants

VARIANTS = [
    SimpleNamespace(sku=sku, options=options)
    for sku, options in {
        "a": "Rang: Koʻk; Eni: 5; Boʻyi: 7",
        "b": "Rang: Och koʻk; Eni: 7; Boʻyi: 5",
        "c": "Rang: Qora; Eni: 50; Boʻyi: 70",
        "7": "",
    }.items()
]


@pytest.mark.parametrize(
    ("query", "expected_skus"),
    [
        ("Eni: 5", "a"),
        ("rang : KO'K", "a"),
        ("ko'k", "ab"),
        ("5", "ab"),
        ("qor", "c"),
        ("Eni: 7; och", "b"),
        ("7", "7ab"),
        ("Eni: 5; Eni: 7", ""),
        ("yashil", ""),
    ],
)
def test_query_matches_options_words_and_skus(query, expected_skus):
    assert [variant.sku for variant in filter_variants(VARIANTS, query)] == list(expected_skus)
