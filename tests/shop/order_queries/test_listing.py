from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shop.core import clock
from shop.core.errors import InvalidArgumentError
from shop.order_queries import listing
from shop.order_queries.listing import BoundedCount, OrderFilters, count_by_status, list_orders
from shop.order_queries.search import parse_search
from shop.orders.clients import get_daily_ai_quota
from tests.support.calls import add_operator, apply_edit, record_call
from tests.support.factories import PHONE, add_order, add_product


async def list_order_ids(db, **filters):
    return [order.id for order in (await list_orders(db, OrderFilters(**filters))).orders]


async def test_search_finds_an_order_by_number_phone_or_name(context, db):
    await add_product(context)
    expected = await add_order(context, phone=PHONE, name="Xurshid Gʻaniyev")
    other = await add_order(context, name="Дилноза Каримова")
    await apply_edit(context, await add_operator(db), other, second_phone="935550011")
    number = str(expected)
    phones = ["90 123-45-67", "8901234567", "4567", "+998 (90) 123 45 67", "123 45 67", "４５６７"]
    names = ["Хуршид", "khurshid", "g'aniyev xur", "ГАНИЕВ", "Ғаниев"]
    for raw_query in [*phones, *names, number, f"#{number[:4]} {number[4:]}"]:
        assert await list_order_ids(db, search=parse_search(raw_query)) == [expected], raw_query
    for raw_query in ("dilnoza", "karim", "0011"):
        assert await list_order_ids(db, search=parse_search(raw_query)) == [other], raw_query
    for raw_query in ("94567", "urshid", "a' | b:* & !", "%%__\\x y"):
        assert await list_order_ids(db, search=parse_search(raw_query)) == [], raw_query


@given(st.text(max_size=120))
def test_any_text_parses_or_raises_invalid_argument(raw_query):
    with suppress(InvalidArgumentError):
        search = parse_search(raw_query)
        assert search.phone_suffix.lstrip("+").isdigit() or all(map(str.isalnum, search.name_prefixes))


async def test_an_order_at_19_30_utc_belongs_to_the_next_day(context, db):
    await add_product(context)
    with clock.freeze_time(datetime(2027, 2, 3, 19, 30, tzinfo=UTC)):
        order_id = await add_order(context)
    third, fourth = date(2027, 2, 3), date(2027, 2, 4)
    assert await list_order_ids(db, first_day=third, last_day=third) == []
    assert await list_order_ids(db, first_day=fourth, last_day=fourth) == [order_id]
    assert [await get_daily_ai_quota(context.settings.limits, day).get_usage(db) for day in (third, fourth)] == [0, 1]


async def test_each_filter_applies_to_the_list_and_the_status_counts(context, db):
    await add_product(context)
    await add_product(context, "kettle")
    operator = await add_operator(db)
    plain, fake = await add_order(context), await add_order(context, via="text")
    kettle = await add_order(context, "kettle", channel="web", via="api", region="UZ-SA")
    await record_call(context, operator, fake, "cancelled", reason="fake")
    await record_call(context, operator, kettle, "confirmed")
    for filters, expected_ids in [
        ({}, [kettle, fake, plain]),
        ({"status": "received"}, [plain]),
        ({"channel": "ai"}, [fake, plain]),
        ({"confirmed_via": "text"}, [fake]),
        ({"operator_id": operator.id}, [kettle, fake]),
        ({"region": "UZ-SA"}, [kettle]),
        ({"product_code": "kettle"}, [kettle]),
        ({"cancel_reason": "fake"}, [fake]),
        ({"reached_stage": "confirmed"}, [kettle]),
        ({"courier_id": 1}, []),
    ]:
        assert await list_order_ids(db, **filters) == expected_ids, filters
        counts = await count_by_status(db, OrderFilters(**filters))
        assert counts[filters.get("status", "")] == BoundedCount(len(expected_ids), False)


async def test_paging_past_the_window_misses_nothing_and_repeats_nothing(context, db, monkeypatch):
    monkeypatch.setattr(listing, "SCAN_WINDOW_SIZE", 4)
    await add_product(context, stock=100)
    with clock.freeze_time(clock.get_now()):
        orders = [await add_order(context, region="UZ-SA" if n % 5 == 0 else "UZ-TK") for n in range(16)]
    for filters, expected in [(OrderFilters(), orders), (OrderFilters(region="UZ-SA"), orders[::5])]:
        rows, cursor = [], None
        while (page := await list_orders(db, filters, cursor, size=3)).next_cursor:
            rows, cursor = rows + page.orders, page.next_cursor
        assert [order.id for order in rows + page.orders] == sorted(expected, reverse=True)
        assert (await count_by_status(db, filters))["received"].is_truncated


@pytest.mark.parametrize("max_candidate_count", [1, 100])
async def test_a_search_or_a_product_finds_the_same_orders_from_its_index_or_window_by_window(
    context, db, monkeypatch, max_candidate_count
):
    monkeypatch.setattr(listing, "SCAN_WINDOW_SIZE", 4)
    monkeypatch.setattr(listing, "MAX_CANDIDATE_COUNT", max_candidate_count)
    await add_product(context, stock=100)
    await add_product(context, "kettle")
    expected = [await add_order(context, "kettle", name="Xurshid", phone=f"+9989{n}1234567") for n in (0, 1)]
    for _ in range(6):
        await add_order(context)
    searches = [OrderFilters(search=parse_search(raw_query)) for raw_query in ("Хуршид", "4567")]
    for filters in (*searches, OrderFilters(product_code="kettle")):
        page = await list_orders(db, filters)
        assert bool(page.scanned_back_to) == (max_candidate_count == 1)
        rows = page.orders
        while page.next_cursor:
            page = await list_orders(db, filters, page.next_cursor)
            rows = rows + page.orders
        assert [order.id for order in rows] == expected[::-1]
