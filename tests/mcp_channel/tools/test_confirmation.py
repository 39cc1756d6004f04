"""Only the shopper's confirmation places an order, and one token places one order."""

import json
from datetime import timedelta

import pytest

from shop.orders.checkout import service
from tests.support.chat import build_order_arguments
from tests.support.factories import PHONE, add_product, get_stock
from tests.support.sql import execute_sql, query_rows, query_value

SHIRT = [("shirt-m", "Size: M", 50_000, 5), ("shirt-l", "Size: L", 50_000, 5)]


@pytest.fixture(autouse=True)
async def add_default_product(context):
    await add_product(context)


async def list_orders(db):
    return await query_rows(db, "SELECT * FROM orders")


async def test_customer_confirmed_alone_places_no_order(chat, db):
    result = await chat.call("place_order", **build_order_arguments(), customer_confirmed=True)
    assert (result["status"], result["total_to_pay"]) == ("needs_confirmation", 130_000)
    assert "order_id" not in result.data
    assert "No order exists yet" in result["next_steps"]
    assert result["confirm_url"] in result.text
    assert "naqd/confirmationToken" not in result.meta
    assert (await list_orders(db), await get_stock(db, "watch")) == ([], (10, 0))


async def test_the_token_is_only_in_the_views_meta(chat):
    review = await chat.call("prepare_order", **build_order_arguments())
    assert review.token.rpartition(".")[2] not in review.text + json.dumps(review.data)


async def test_token_places_an_order_and_reserves_its_stock(chat, context, db):
    placed = await chat.order({"product_id": "watch", "quantity": 2}, phone="8 90 123 45 67", language="ru")
    (order,) = await list_orders(db)
    assert (placed["order_id"], placed["status"], placed["test"]) == (str(order.id), "received", False)
    assert (order.channel, order.confirmed_via, order.phone, order.language) == ("ai", "app", "+998901234567", "ru")
    assert (order.total_to_pay, order.terms_version) == (230_000, context.settings.shop.terms_version)
    assert await get_stock(db, "watch") == (10, 2)
    assert await query_value(db, "SELECT summary FROM checkouts") is None


async def test_no_value_visible_to_the_model_is_a_valid_token(chat, db):
    review = await chat.call("place_order", **build_order_arguments())
    link_secret = review["confirm_url"].rpartition("/")[2]
    for invalid_token in [link_secret, review["checkout_id"], f"{review['checkout_id']}.1.", "yes", "я.1.я"]:
        result = await chat.call(
            "place_order", **build_order_arguments(), customer_confirmed=True, confirmation_token=invalid_token
        )
        assert result.code == "confirmation_invalid"
    assert await list_orders(db) == []


async def test_token_is_bound_to_the_items_and_the_recipient(chat, context, db):
    await add_product(context, "shirt", variants=SHIRT)
    medium = {"product_id": "shirt", "sku": "shirt-m"}
    token = (await chat.call("prepare_order", **build_order_arguments(medium))).token
    for changed_arguments in [
        build_order_arguments(medium | {"sku": "shirt-l"}),
        build_order_arguments(medium | {"quantity": 2}),
        build_order_arguments(medium, "watch"),
        build_order_arguments(medium, customer_name="Aziz"),
        build_order_arguments(medium, phone="+998931112233"),
        build_order_arguments(medium, region="UZ-SA"),
        build_order_arguments(medium, address="Elsewhere"),
    ]:
        assert (
            await chat.call("place_order", **changed_arguments, confirmation_token=token)
        ).code == "confirmation_invalid"
    assert await list_orders(db) == []
    equivalent_arguments = build_order_arguments(medium, phone="90 123-45-67", region="Toshkent shahri")
    assert (await chat.call("place_order", **equivalent_arguments, confirmation_token=token))["status"] == "received"


async def test_edit_invalidates_the_token_and_keeps_omitted_fields(chat, db):
    first = await chat.call("prepare_order", **build_order_arguments())
    edited = await chat.call("prepare_order", checkout_id=first["checkout_id"], region="Samarqand")
    assert (edited["checkout_id"], edited["customer_name"]) == (first["checkout_id"], "Dilnoza")
    assert (await chat.call("place_order", confirmation_token=first.token)).code == "confirmation_invalid"
    await chat.call("place_order", confirmation_token=edited.token)
    assert [order.region for order in await list_orders(db)] == ["UZ-SA"]


async def test_issuing_a_token_keeps_the_confirm_url_valid(chat):
    started = await chat.call("place_order", **build_order_arguments())
    fetched = await chat.call("prepare_order", checkout_id=started["checkout_id"])
    assert fetched["confirm_url"] == started["confirm_url"]


async def test_token_expires_after_thirty_minutes_and_can_be_renewed(chat, move_clock):
    review = await chat.call("prepare_order", **build_order_arguments())
    move_clock(timedelta(minutes=31))
    assert (await chat.call("place_order", confirmation_token=review.token)).code == "confirmation_invalid"
    assert (await chat.call("get_order_status", checkout_id=review["checkout_id"]))["status"] == "expired"
    renewed = await chat.call("prepare_order", checkout_id=review["checkout_id"])
    assert (await chat.call("place_order", confirmation_token=review.token)).code == "confirmation_invalid"
    assert (await chat.call("place_order", confirmation_token=renewed.token))["status"] == "received"


async def test_used_token_returns_its_order_despite_any_other_error(chat, db, move_clock, configure_server):
    review = await chat.call("prepare_order", **build_order_arguments())
    placed = await chat.call("place_order", confirmation_token=review.token)
    move_clock(timedelta(days=2))
    await configure_server(ai__paused=True, limits__ai_orders_per_day=0)
    await execute_sql(db, "UPDATE products SET status = 'archived'")
    for arguments in [{}, build_order_arguments("other", phone="none"), {"items": 7}, {"customer_confirmed": False}]:
        repeated = await chat.call("place_order", **arguments, confirmation_token=review.token)
        assert repeated["order_id"] == placed["order_id"]
    repeated = await chat.call(
        "prepare_order", **build_order_arguments(region="UZ-SA"), checkout_id=review["checkout_id"]
    )
    assert (repeated["order_id"], len(await list_orders(db))) == (placed["order_id"], 1)
    assert "this call changed nothing" in repeated.text


@pytest.mark.parametrize(("change", "total"), [({"price": 120_000}, 150_000), ({"fee": 10_000}, 110_000)])
async def test_changed_price_or_fee_requires_a_new_confirmation(chat, db, configure_server, change, total):
    review = await chat.call("prepare_order", **build_order_arguments())
    await execute_sql(db, "UPDATE variants SET price = $1", change.get("price", 100_000))
    if "fee" in change:
        await configure_server(delivery__fee=change["fee"])
    rejected = await chat.call("place_order", confirmation_token=review.token)
    assert (rejected.code, rejected["error"]["total_to_pay"], await list_orders(db)) == ("price_changed", total, [])
    repeated = await chat.call("prepare_order", checkout_id=review["checkout_id"])
    assert (await chat.call("place_order", confirmation_token=review.token)).code == "confirmation_invalid"
    assert (await chat.call("place_order", confirmation_token=repeated.token))["total_to_pay"] == total


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ("UPDATE products SET status = 'hidden'", "product_not_found"),
        ("UPDATE variants SET status = 'archived'", "product_not_found"),
        ("UPDATE stock_levels SET on_hand = 0", "out_of_stock"),
        (f"INSERT INTO customers (phone, version, blocked_at) VALUES ('{PHONE}', 1, now())", "rate_limited"),
    ],
)
async def test_confirmation_detects_changes_since_the_review(chat, db, change, code):
    review = await chat.call("prepare_order", **build_order_arguments())
    await execute_sql(db, change)
    assert (await chat.call("place_order", confirmation_token=review.token)).code == code
    assert await list_orders(db) == []


async def test_cached_confirmation_skips_reads_unless_the_phone_has_recent_orders(chat, move_clock, monkeypatch):
    pipeline_calls, confirm = [], service.confirm_checkout
    monkeypatch.setattr(
        service, "confirm_checkout", lambda *arguments: pipeline_calls.append(arguments) or confirm(*arguments)
    )
    assert ((await chat.order())["status"], len(pipeline_calls)) == ("received", 0)
    assert ((await chat.order()).code, len(pipeline_calls)) == ("duplicate_order", 1)
    move_clock(timedelta(hours=24, seconds=1))
    assert ((await chat.order())["status"], len(pipeline_calls)) == ("received", 1)


async def test_text_confirmation_places_a_marked_order_when_enabled(chat, db, configure_server):
    await configure_server(ai__allow_text_confirmation=True)
    review = await chat.call("place_order", **build_order_arguments())
    assert review["status"] == "needs_confirmation"
    confirmation = {"checkout_id": review["checkout_id"], "customer_confirmed": True}
    await execute_sql(db, "UPDATE variants SET price = price + 1000")
    assert (await chat.call("place_order", **confirmation)).code == "price_changed"
    await chat.call("place_order", checkout_id=review["checkout_id"])
    assert (await chat.call("place_order", **confirmation))["order_id"] == (
        await chat.call("place_order", **confirmation)
    )["order_id"]
    await chat.call("place_order", **build_order_arguments(phone="+998931112233"), customer_confirmed=True)
    assert [order.confirmed_via for order in await list_orders(db)] == ["text", "text"]


async def test_with_confirmation_on_site_the_view_gets_no_token(chat, configure_server):
    await configure_server(ai__confirm_on_site=True)
    assert "naqd/confirmationToken" not in (await chat.call("prepare_order", **build_order_arguments())).meta
