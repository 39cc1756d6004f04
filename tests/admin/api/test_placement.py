import asyncio
from collections import Counter
from contextlib import AsyncExitStack, suppress
from uuid import uuid4

import pytest

from tests.support.chat import build_order_arguments
from tests.support.factories import PHONE, add_product, generate_phone, get_stock
from tests.support.jobs import run_jobs
from tests.support.sql import query_value
from tests.support.website import parse_problem, post_order


async def test_an_exhausted_staff_pool_does_not_block_shoppers(api, app, chat):
    checkout = await chat.call("place_order", **build_order_arguments(phone=generate_phone()))
    async with AsyncExitStack() as stack:
        with suppress(TimeoutError):
            while True:  # until the pool is exhausted
                async with asyncio.timeout(0.5):
                    await stack.enter_async_context(app.state.context.pool.acquire())

        assert (await chat.http.post(checkout["confirm_url"])).status_code == 303
        response = await post_order(api)
        assert response.status_code == 201
        assert (await chat.http.get(response.json()["tracking_url"])).status_code == 200


async def test_an_order_is_quoted_placed_and_called(api, context, db):
    raw_fields = {"phone": "90 123-45-67", "region": "Самарканд", "language": "en"}
    quote = (await api.post("/quotes", json=build_order_arguments(**raw_fields))).json()
    response = await post_order(api, **raw_fields, expected_total=quote["total_to_pay"], customer_confirmed=True)
    order = response.json()
    expected = {"status": "received", "channel": "web", "confirmed_via": "api", "phone": PHONE, "region": "UZ-SA"}
    assert (response.status_code, order["total_to_pay"], order["test"]) == (201, 130_000, False)
    assert order.items() >= expected.items()
    assert order["next_steps"]
    assert (await api.get(order["tracking_url"])).status_code == 200
    await run_jobs(context)
    assert await query_value(db, "SELECT order_id::text FROM call_tasks") == order["order_id"]


async def test_rejections_use_the_chat_error_codes_and_do_not_claim_the_key(api, db):
    assert parse_problem(await api.post("/orders", json=build_order_arguments())) == (422, "invalid_argument")
    for changes, error in [
        ({"phone": "12345"}, (422, "invalid_phone")),
        ({"region": "Atlantis"}, (422, "unknown_region")),
        ({"items": [{"product_id": "none"}]}, (422, "product_not_found")),
        ({"expected_total": 5}, (409, "price_changed")),
        ({"customer_confirmed": False}, (422, "invalid_argument")),
        ({"shopper_ip": "somewhere"}, (422, "invalid_argument")),
    ]:
        assert parse_problem(await post_order(api, key="one", **changes)) == error
    assert (await post_order(api, key="one")).status_code == 201


async def test_concurrent_retries_with_one_key_create_one_order(api, db):
    responses = await asyncio.gather(*(post_order(api, key="one") for _ in range(12)))
    assert len({response.json()["order_id"] for response in responses}) == 1
    assert sum("idempotent-replayed" not in response.headers for response in responses) == 1
    assert await get_stock(db, "watch") == (10, 1)


async def test_concurrent_different_orders_with_one_key_create_one_order(api, db):
    responses = await asyncio.gather(*(post_order(api, key="one", phone=generate_phone()) for _ in range(8)))
    assert Counter(response.status_code for response in responses) == {201: 1, 422: 7}
    assert await get_stock(db, "watch") == (10, 1)


async def test_a_retry_succeeds_after_the_price_and_the_stock_have_changed(api):
    first = await post_order(api, key="one", expected_total=130_000)
    await api.patch("/variants", json={"variants": [{"sku": "watch", "price": 50_000, "stock": 1}]})
    retry = await post_order(api, key="one", expected_total=130_000)
    assert (retry.status_code, retry.json()) == (201, first.json())


async def test_the_reviewers_number_makes_a_test_order(api, context, db):
    order, retry = [(await post_order(api, key="one", phone=context.settings.reviewer.phone)).json() for _ in range(2)]
    assert (order["test"], order["order_id"]) == (True, retry["order_id"])
    assert (await api.get(f"/orders/{order['order_id']}")).json()["test"]
    assert ((await api.get("/orders")).json()["items"], await get_stock(db, "watch")) == ([], (10, 0))


@pytest.fixture
async def channels(api, chat, console, db):
    """One function per channel. Each orders a product for PHONE and returns whether the order was placed."""
    operator = await console("operator")

    async def place_in_chat(code):
        return (await chat.order(code)).code is None

    async def place_on_site(code):
        return (await post_order(api, code)).is_success

    async def place_by_phone(code):
        variant_id = await query_value(db, "SELECT id FROM variants WHERE sku = $1", code)
        form = {"key": uuid4().hex, "was.items": "", "variant": variant_id, "quantity": 1}
        recipient = {"customer_name": "Dilnoza", "phone": PHONE, "region": "UZ-TK", "address": "Chilonzor 5"}
        response = await operator.post("/admin/orders/new", data=form | recipient | {"language": "uz"})
        assert response.is_success or "past_limit" in response.text
        return response.is_success

    return place_in_chat, place_on_site, place_by_phone


async def test_the_chat_the_site_and_the_console_share_a_phones_limits(api, context, channels):
    codes = [await add_product(context, code) for code in ("tea", "kettle", "cup")]
    for code, first in zip(codes, channels, strict=True):
        assert await first(code)
        assert [await channel(code) for channel in channels if channel is not first] == [False, False]
    assert parse_problem(await post_order(api, "watch")) == (422, "too_many_products")
    assert [await channel("watch") for channel in channels] == [False, False, False]


async def test_a_chat_order_cannot_be_repeated_on_the_site(api, chat):
    assert (await chat.order()).code is None
    assert parse_problem(await post_order(api)) == (409, "duplicate_order")


async def test_the_shoppers_address_shares_the_hourly_quota_with_the_chat(api, chat, configure_server):
    await configure_server(limits__orders_per_ip_per_hour=2)
    assert (await chat.order(ip="203.0.113.7")).code is None
    assert (await post_order(api, phone=generate_phone(), shopper_ip="203.0.113.7")).status_code == 201
    assert parse_problem(await post_order(api, phone=generate_phone(), shopper_ip="203.0.113.7")) == (
        429,
        "rate_limited",
    )
    await configure_server(ai__paused=True)
    for address in ("203.0.113.8", None, None, None):
        assert (await post_order(api, phone=generate_phone(), shopper_ip=address)).status_code == 201


async def test_the_shoppers_address_shares_the_unconfirmed_value_limit_with_the_chat(api, chat, configure_server):
    await configure_server(limits__unconfirmed_value_per_address=200_000)
    assert (await chat.order(ip="203.0.113.7")).code is None
    assert (await post_order(api, phone=generate_phone(), shopper_ip="203.0.113.7")).status_code == 201
    assert parse_problem(await post_order(api, phone=generate_phone(), shopper_ip="203.0.113.7")) == (
        429,
        "rate_limited",
    )
    assert (await post_order(api, phone=generate_phone())).status_code == 201
