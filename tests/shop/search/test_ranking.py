import pytest
from hypothesis import given
from hypothesis import strategies as st

from shop.core.errors import InvalidArgumentError
from shop.search.schemas import SearchRequest
from tests.shop.search.factories import build_engine, make_product, search_names

SORTS = ["relevance", "price_asc", "price_desc", "newest"]


@pytest.mark.parametrize(
    ("query", "accessory", "product"),
    [
        ("telefon", "Telefon gʻilofi", "Tugmali telefon"),
        ("noutbuk", "Noutbuk va planshet uchun sumka", "Noutbuk Acer"),
        ("noutbuk", "Sumka noutbuk uchun", "Noutbuk Acer"),
        ("iphone", "iPhone 13, 14, 15 uchun gʻilof", "Apple iPhone 15"),
        ("пылесос", "Набор фильтров для пылесоса", "Вертикальный пылесос"),
        ("пылесос", "Щётка пылесоса", "Вертикальный пылесос"),
        ("redmi note 13", "Чехол Redmi Note 13", "Xiaomi Redmi Note 13"),
        ("laptop", "Laptop stand", "Gaming laptop"),
    ],
)
def test_out_of_stock_head_match_ranks_above_accessories(query, accessory, product):
    assert search_names(build_engine(accessory, (product, {"in_stock": False})), query) == [
        product,
        accessory,
    ]


def test_results_are_ordered_by_matched_clause_count():
    titles = ["Kurtka", "Qora kurtka", "Qora charm kurtka", "Qora charm sumka"]
    assert search_names(build_engine(*titles), "qora charm kurtka") == titles[2::-1]


def test_incomplete_match_is_reported_as_partial():
    engine = build_engine("Телевизор LG")
    assert engine.search(SearchRequest("телевизор samsung")).partial
    assert not engine.search(SearchRequest("телевизор lg")).partial


def test_partial_match_excludes_antonyms_and_other_devices():
    engine = build_engine("Ayollar kurtkasi", "Чехол для iPhone")
    assert search_names(engine, "мужская куртка") == search_names(engine, "чехол для ноутбука") == []


@pytest.mark.parametrize("query", ["soat", ""])
def test_in_stock_ranks_above_out_of_stock(query):
    engine = build_engine("Soat", "Часы")
    engine.put(make_product(1, "Soat", in_stock=False))
    assert search_names(engine, query) == ["Часы", "Soat"]


def test_price_sort_excludes_accessories():
    engine = build_engine(("Telefon A", {"price": 900}), ("Telefon gʻilofi", {"price": 5}), "Telefon B")
    assert search_names(engine, "telefon", sort="price_asc") == ["Telefon A", "Telefon B"]


def test_price_bounds_are_inclusive():
    engine = build_engine(*((f"Soat {price}", {"price": price}) for price in (10, 20, 30, 40)))
    assert search_names(engine, "soat", min_price=20, max_price=30) == ["Soat 20", "Soat 30"]
    assert search_names(engine, max_price=0) == search_names(engine, min_price=10**30) == []


@pytest.mark.parametrize("category", ["Elektronika > Telefonlar", "elektronika", "телефонлар", "phones"])
def test_category_filter_matches_path_ancestor_or_translation(category):
    engine = build_engine(("Nokia 110", {"category": "Elektronika > Telefonlar"}), ("Choy", {"category": "Oziq"}))
    assert search_names(engine, category=category) == ["Nokia 110"]


def test_empty_result_suggests_the_largest_categories_on_sale():
    engine = build_engine(
        ("Choy", {"category": "Oziq"}),
        *[("Soat", {"category": "Soatlar"})] * 2,
        ("Fen", {"category": "Texnika", "status": "hidden"}),
    )
    assert engine.search(SearchRequest("gitara")).categories == ["Soatlar", "Oziq"]


def test_suggestions_fall_back_to_filterable_product_types():
    engine = build_engine("Changyutgich LG", "Changyutgich uchun filtr", "Pilesos Bosch")
    suggested = engine.search(SearchRequest("gitara", language="ru")).categories
    assert suggested == ["Пылесос", "Фильтр"]
    assert len(search_names(engine, category=suggested[0])) == 2


def test_staff_search_matches_inactive_products_and_sku_substrings():
    engine = build_engine("Soat", ("Eski soat", {"status": "archived"}))
    assert search_names(engine, "soat") == ["Soat"]
    assert search_names(engine, "soat", for_staff=True, statuses=("archived",)) == ["Eski soat"]
    assert search_names(engine, "ku-2", for_staff=True) == ["Eski soat"]


@given(
    products=st.lists(
        st.tuples(st.sampled_from(["Soat", "Qora soat", "Soat tasmasi"]), st.integers(1, 4), st.booleans()),
        max_size=25,
    ),
    query=st.sampled_from(["", "soat", "qora soat"]),
    sort=st.sampled_from(SORTS),
    limit=st.integers(1, 6),
)
def test_concatenated_pages_equal_the_unpaginated_result(products, query, sort, limit):
    engine = build_engine(*((name, {"price": price, "in_stock": in_stock}) for name, price, in_stock in products))
    unpaginated = engine.search(SearchRequest(query, sort=sort, limit=48))
    paged, cursor = [], None
    while True:
        page = engine.search(SearchRequest(query, sort=sort, limit=limit, cursor=cursor))
        paged += page.cards
        if not (cursor := page.next_cursor):
            break
    assert paged == unpaginated.cards
    assert len(paged) == unpaginated.total
    if sort.startswith("price"):
        prices = [card.price for card in paged]
        assert prices == sorted(prices, reverse=sort == "price_desc")


@pytest.mark.parametrize("sort", SORTS)
def test_removal_between_pages_skips_no_product(sort):
    engine = build_engine(*(f"Soat {number}" for number in range(6)))
    first = engine.search(SearchRequest("soat", sort=sort, limit=3))
    engine.remove(first.cards[0].id)
    second = engine.search(SearchRequest("soat", sort=sort, cursor=first.next_cursor))
    assert sorted(card.id for card in first.cards + second.cards) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("cursor", ["nonsense", "newest.0.1", "relevance.0.99999999999999", "relevance.٣.1"])
def test_invalid_cursor_is_rejected(cursor):
    with pytest.raises(InvalidArgumentError, match="cursor"):
        build_engine("Soat").search(SearchRequest(cursor=cursor))


def test_renamed_product_matches_only_its_new_name():
    engine = build_engine("Termos Stanley")
    assert search_names(engine, "stanly")
    engine.put(make_product(1, "Fen Rowenta"))
    assert search_names(engine, "stanly") == search_names(engine, "termos") == []
    assert search_names(engine, "фен") == ["Fen Rowenta"]
