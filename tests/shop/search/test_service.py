from datetime import timedelta

import pytest

from shop.core.actor import SYSTEM
from shop.core.errors import InvalidArgumentError
from shop.search import sync, zero_results
from shop.search.jobs import prune_zero_result_queries
from shop.search.schemas import SearchRequest
from shop.search.service import SearchService
from shop.search.synonyms import add_synonym, list_synonyms, remove_synonym
from tests.support.factories import add_order, add_product
from tests.support.sql import execute_sql
from tests.support.waiting import wait_until


@pytest.fixture
async def service(context):
    service = SearchService(context)
    async with context.change_feed.run_in_background(), service.run_background_tasks():
        yield service


async def wait_for_cards(service, query, predicate=bool, **options):
    """Return the result cards of `query` once they satisfy `predicate`."""

    async def poll_cards():
        cards = (await service.search(SearchRequest(query, **options))).cards
        return predicate(cards) and [cards]

    return (await wait_until(poll_cards))[0]


async def test_first_search_blocks_until_the_index_is_loaded(context, monkeypatch):
    monkeypatch.setattr(sync, "BATCH_SIZE", 2)
    monkeypatch.setattr(sync, "MAX_INLINE_INDEXING_COUNT", 2)
    for number in range(5):
        await add_product(context, f"watch{number}", name="Soat")
    service = SearchService(context)
    async with context.change_feed.run_in_background(), service.run_background_tasks():
        assert (await service.search(SearchRequest("часы"))).total == 5


async def test_browsing_does_not_block_on_indexing(context, monkeypatch):
    monkeypatch.setattr(sync, "MAX_INLINE_INDEXING_COUNT", 0)
    await add_product(context, "watch")
    service = SearchService(context)
    async with context.change_feed.run_in_background():
        assert (await service.search(SearchRequest())).total == 1
        assert not service.is_ready


async def test_bulk_change_is_indexed_in_the_background(context, db, service, monkeypatch):
    await add_product(context, "watch", name="Soat")
    await wait_for_cards(service, "soat")
    monkeypatch.setattr(sync, "MAX_INLINE_INDEXING_COUNT", 0)
    await execute_sql(db, "UPDATE products SET names = $1", {"uz": "Gitara"})
    await wait_for_cards(service, "guitar")


async def test_card_reflects_variant_updates(context, db, service):
    await add_product(context, "tee", name="Futbolka", variants=[("s", "Rang: Qizil", 50, 0), ("m", "", 70, 2)])
    (card,) = await wait_for_cards(service, "red t-shirt")
    assert (card.price, card.price_varies, card.in_stock) == (70, True, True)

    await execute_sql(db, "UPDATE variants SET status = 'hidden' WHERE sku = 'm'")
    (card,) = await wait_for_cards(service, "futbolka", lambda cards: not cards[0].in_stock)
    assert (card.price, card.price_varies) == (50, False)

    await execute_sql(db, "UPDATE variants SET status = 'hidden'")
    await wait_for_cards(service, "futbolka", lambda cards: not cards)
    assert await wait_for_cards(service, "futbolka", for_staff=True)


async def test_card_is_out_of_stock_after_the_last_unit_is_ordered(context, service):
    await add_product(context, "watch", stock=1)
    await wait_for_cards(service, "watch", lambda cards: cards and cards[0].in_stock)
    version = service.version
    await add_order(context, "watch")
    await wait_for_cards(service, "watch", lambda cards: not cards[0].in_stock)
    assert service.version > version


async def test_card_has_the_minimum_in_stock_variant_price(context, db, service):
    await add_product(context, "tee", variants=[("s", "", 50, 1), ("m", "", 70, 2), ("l", "", 90, 2)])
    await wait_for_cards(service, "", lambda cards: cards and cards[0].price == 50)
    await execute_sql(db, "UPDATE stock_levels SET on_hand = 0 WHERE on_hand = 1")
    (card,) = await wait_for_cards(service, "", lambda cards: cards[0].price == 70)
    assert card.price_varies
    await execute_sql(db, "UPDATE stock_levels SET on_hand = 5")
    await wait_for_cards(service, "", lambda cards: cards[0].price == 50)


async def test_index_resynchronizes_after_the_change_feed_disconnects(context, db, service):
    await add_product(context, "watch", stock=None)
    await wait_for_cards(service, "watch")
    await execute_sql(
        db,
        """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
           WHERE datname = current_database() AND application_name <> 'naqd' AND pid <> pg_backend_pid()""",
    )
    await execute_sql(db, "DELETE FROM variants")
    await execute_sql(db, "DELETE FROM products")
    await wait_for_cards(service, "", lambda cards: not cards, for_staff=True)


async def test_overlong_query_is_rejected_before_the_index_loads(context):
    with pytest.raises(InvalidArgumentError, match="too long"):
        await SearchService(context).search(SearchRequest("soat " * 2000))


async def test_synonym_applies_until_it_is_removed(context, db, service):
    await add_product(context, "flask", name="Termos")
    await add_synonym(db, SYSTEM, "issiqchoy", "termos")
    await wait_for_cards(service, "иссиқчой")
    await remove_synonym(db, SYSTEM, (await list_synonyms(db))[0].id)
    await wait_for_cards(service, "иссиқчой", lambda cards: not cards)


async def list_query_counts(db):
    return [(row.query, row.times) for row in await zero_results.list_zero_result_queries(db, 100)]


async def test_zero_result_queries_are_normalized_and_exclude_personal_data(db, service):
    personal_queries = [
        "+998 90 123-45-67",
        "tel ９０１２３４５６７",
        "8600 1234 5678 9012",
        "ali@example.com",
    ]
    for query in ["gitara", "Гитара", "gitara", "skripka\x00", "", "???", *personal_queries]:
        await service.search(SearchRequest(query))
    await service.search(SearchRequest("soat", max_price=5))
    await service.search(SearchRequest("soat", for_staff=True))
    await service.zero_results.flush()
    assert await list_query_counts(db) == [("Гитара", 3), ("skripka", 1)]


async def test_zero_result_queries_are_pruned_by_frequency_and_age(context, db, service, monkeypatch, move_clock):
    monkeypatch.setattr(zero_results, "MAX_STORED_QUERY_COUNT", 2)
    for query in ["arfa"] * 3 + ["gitara"] * 2 + ["nay"]:
        service.zero_results.record(query)
    await service.zero_results.flush()
    assert await list_query_counts(db) == [("arfa", 3), ("gitara", 2)]
    move_clock(zero_results.RETENTION_PERIOD + timedelta(days=1))
    await prune_zero_result_queries(context)
    assert await list_query_counts(db) == []
