"""Order limits per phone, per IP address and for the whole AI channel."""

from datetime import UTC, datetime, timedelta

import pytest

from shop.core import clock
from shop.core.actor import SYSTEM
from shop.orders.editing.merging import merge_orders
from shop.orders.rejection_counts import count_rejections_since
from shop.orders.transitions import cancel_order, lock_order
from tests.support.chat import build_order_arguments
from tests.support.factories import PHONE, add_product, generate_phone, get_stock
from tests.support.sql import execute_sql, query_value
from tests.support.waiting import wait_until

CLAUDE_IP = "160.79.104.10"
OPENAI_IP = "203.0.113.10"
REVIEWER_PHONE = "+998 00 000 00 01"


@pytest.fixture(autouse=True)
async def add_products(context):
    for code in ["watch", "a", "b", "c"]:
        await add_product(context, code, stock=100)
    await add_product(context, "shirt", variants=[("m", "Size: M", 50_000, None), ("l", "Size: L", 50_000, None)])


async def cancel_placed_order(context, placed, reason):
    async with context.pool.begin() as db:
        await cancel_order(db, context.settings, SYSTEM, await lock_order(db, int(placed["order_id"])), reason)


async def collect_error_codes(chat, ips, **options):
    return [(await chat.order(ip=ip, phone=generate_phone(), **options)).code for ip in ips]


def build_shirt_item(sku, quantity=1):
    return {"product_id": "shirt", "sku": sku, "quantity": quantity}


async def test_a_phone_orders_a_product_once_in_24_hours_whichever_variant(chat, move_clock):
    assert (await chat.order(build_shirt_item("m"))).code is None
    move_clock(timedelta(hours=23, minutes=59))
    assert (await chat.order(build_shirt_item("l"), phone="90 123 45 67")).code == "duplicate_order"
    move_clock(timedelta(minutes=2))
    assert (await chat.order(build_shirt_item("l"))).code is None


async def test_a_phone_orders_three_products_in_one_order_or_several(chat):
    assert (await chat.order("watch", "a", "b", "c")).code == "too_many_products"
    assert (await chat.order("a", build_shirt_item("m"), build_shirt_item("l"))).code is None
    assert (await chat.order("b", "c")).code == "too_many_products"
    assert (await chat.order("b")).code is None


async def test_quantity_limit_counts_every_line_of_a_product(chat):
    assert (await chat.order(build_shirt_item("m", 3), build_shirt_item("l", 3))).code == "invalid_argument"
    assert (await chat.order(build_shirt_item("m", 3), build_shirt_item("m", 3))).code == "invalid_argument"
    assert (await chat.order(build_shirt_item("m", 3), build_shirt_item("m", 2)))["total_to_pay"] == 280_000


async def test_order_total_limit_includes_delivery(chat, context):
    assert (await chat.order(await add_product(context, "tv", price=24_970_001))).code == "order_total_too_high"
    assert (await chat.order(await add_product(context, "pc", price=24_970_000)))["total_to_pay"] == 25_000_000


async def test_cancelling_resets_the_phone_limit_and_only_a_fake_refunds_the_daily_quota(
    chat, context, configure_server
):
    await configure_server(limits__ai_orders_per_day=2)
    await cancel_placed_order(context, await chat.order(), "changed_mind")
    await cancel_placed_order(context, await chat.order(), "fake")
    assert await collect_error_codes(chat, [None, None]) == [None, "rate_limited"]


async def test_daily_quota_resets_at_midnight_in_tashkent(chat, move_clock, configure_server):
    await configure_server(limits__ai_orders_per_day=1)
    move_clock(datetime(2030, 5, 1, 18, 30, tzinfo=UTC))
    assert await collect_error_codes(chat, [None, None]) == [None, "rate_limited"]
    move_clock(datetime(2030, 5, 1, 19, 30, tzinfo=UTC))
    assert await collect_error_codes(chat, [None]) == [None]


async def test_address_quota_is_hourly_and_network_quota_is_daily(chat, move_clock, configure_server):
    await configure_server(limits__orders_per_ip_per_hour=1, limits__orders_per_network_per_day=3)
    move_clock(datetime(2030, 5, 1, 6, tzinfo=UTC))
    v4 = ["198.51.100.1", "::ffff:198.51.100.1", "198.51.100.2"]
    v6 = ["2001:db8:1:1::1", "2001:db8:1:1::2", "2001:db8:1:2::1", "2001:db8:1:3::1", "2001:db8:1:4::1"]
    assert await collect_error_codes(chat, v4) == [None, "rate_limited", None]
    assert await collect_error_codes(chat, v6) == [None, "rate_limited", None, None, "rate_limited"]
    move_clock(timedelta(minutes=61))
    assert await collect_error_codes(chat, ["198.51.100.1", "198.51.100.3", "198.51.101.3"]) == [
        None,
        "rate_limited",
        None,
    ]


async def test_ai_host_quota_replaces_the_address_quotas(chat, configure_server):
    await configure_server(
        limits__orders_per_ip_per_hour=1, limits__orders_per_network_per_day=1, limits__orders_per_host_per_hour=3
    )
    untrusted_meta = {"openai/subject": "somebody"}
    assert await collect_error_codes(chat, [CLAUDE_IP, CLAUDE_IP, CLAUDE_IP, "153.61.208.1"], meta=untrusted_meta) == [
        None
    ] * 3 + ["rate_limited"]


async def test_subject_is_trusted_only_from_openai(chat, configure_server):
    await configure_server(limits__orders_per_ip_per_hour=1, ai__openai_ranges="203.0.113.0/24")
    first, second = {"openai/subject": "first"}, {"openai/subject": "second"}
    assert await collect_error_codes(chat, [OPENAI_IP, OPENAI_IP, "198.51.100.1"], meta=first) == [
        None,
        "rate_limited",
        None,
    ]
    assert await collect_error_codes(chat, [OPENAI_IP, "198.51.100.1"], meta=second) == [None, "rate_limited"]


async def test_phone_history_is_not_disclosed_before_confirmation(chat, db):
    await chat.order()
    await execute_sql(db, "UPDATE customers SET blocked_at = $1", clock.get_now())
    assert (await chat.call("prepare_order", **build_order_arguments()))["status"] == "needs_confirmation"


async def test_exhausted_disclosure_quota_makes_all_results_identical(chat, configure_server):
    await configure_server(limits__orders_per_ip_per_hour=2)
    await chat.order(ip="192.0.2.1")
    probes = [(await chat.order(code, ip="198.51.100.1")) for code in ["watch", "watch", "watch", "a"]]
    assert [probe.code for probe in probes] == ["duplicate_order"] * 2 + ["rate_limited"] * 2
    assert probes[2].data == probes[3].data


async def test_rejections_do_not_consume_the_host_quota(chat, configure_server):
    await configure_server(limits__orders_per_host_per_hour=2)
    error_codes = [(await chat.order(ip=CLAUDE_IP)).code for _ in range(22)]
    assert error_codes == [None, *["duplicate_order"] * 20, "rate_limited"]
    assert await collect_error_codes(chat, [CLAUDE_IP]) == [None]


async def test_blocked_phone_gets_the_same_error_as_an_exhausted_quota(chat, db, configure_server):
    await execute_sql(
        db, "INSERT INTO customers (phone, version, blocked_at) VALUES ($1, 1, $2)", PHONE, clock.get_now()
    )
    blocked = await chat.order()
    await configure_server(limits__orders_per_ip_per_hour=0)
    over_quota = await chat.order(phone=generate_phone())
    assert (blocked.code, blocked.data, blocked.text) == ("rate_limited", over_quota.data, over_quota.text)


async def test_a_pause_stops_even_a_prepared_order_but_not_browsing(chat, db, configure_server):
    review = await chat.call("prepare_order", **build_order_arguments())
    await configure_server(ai__paused=True)
    assert (await chat.call("place_order", confirmation_token=review.token)).code == "channel_paused"
    assert (await chat.call("get_product", product_id="watch")).code is None
    assert await wait_until(lambda: count_rejections_since(db, clock.get_today())) == {"channel_paused": 1}


async def test_reviewer_orders_have_no_limits_and_no_side_effects(chat, db, configure_server):
    await configure_server(ai__paused=True, limits__ai_orders_per_day=0, limits__orders_per_ip_per_hour=0)
    placed = [await chat.order(phone=REVIEWER_PHONE) for _ in range(3)]
    assert {(order["view"], order["test"]) for order in placed} == {("test_order", True)}
    status = await chat.call("get_order_status", order_id=placed[0]["order_id"], phone_last4="0001")
    assert (status["status"], status["test"]) == ("received", True)
    assert await get_stock(db, "watch") == (100, 0)
    assert await query_value(db, "SELECT (SELECT count(*) FROM orders) + (SELECT count(*) FROM outbox)") == 0


async def test_reviewer_orders_need_the_same_validation_and_confirmation(chat):
    assert (await chat.order(phone=REVIEWER_PHONE, region="Tashkent")).code == "ambiguous_region"
    result = await chat.call("place_order", **build_order_arguments(phone=REVIEWER_PHONE), customer_confirmed=True)
    assert result["status"] == "needs_confirmation"


async def test_an_order_merged_into_an_older_one_still_counts_against_its_phone(chat, context, move_clock):
    await add_product(context, "kettle")
    older = int((await chat.order("watch"))["order_id"])
    move_clock(timedelta(hours=25))
    newer = int((await chat.order("kettle"))["order_id"])
    async with context.pool.begin() as db:
        await merge_orders(db, context.settings, SYSTEM, older, {newer: None})
    assert (await chat.order("kettle")).code == "duplicate_order"
