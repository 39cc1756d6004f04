"""`get_order_status` discloses no personal data and limits guessing."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest

from shop.core.actor import SYSTEM
from shop.orders.transitions import confirm_order, lock_order
from tests.support.chat import build_order_arguments
from tests.support.factories import add_product


@pytest.fixture
async def placed(context, chat):
    await add_product(context)
    return await chat.order(address="Navoiy koʻchasi 7")


async def get_status(chat, order_id, digits="4567", **options):
    return await chat.call("get_order_status", order_id=order_id, phone_last4=digits, **options)


async def test_a_status_follows_the_order_and_shows_nothing_personal(chat, context, placed):
    async with context.pool.begin() as db:
        await confirm_order(db, SYSTEM, await lock_order(db, int(placed["order_id"])))
    formatted_id = f"#{placed['order_id'][:4]} {placed['order_id'][4:]}"
    result = await get_status(chat, formatted_id)
    assert result["status"] == "confirmed"
    assert [step["done"] for step in result["timeline"]] == [True, True, False, False]
    for secret in ["Dilnoza", "1234567", "Navoiy", "/track/"]:
        assert secret not in result.text + json.dumps(result.data, ensure_ascii=False)


async def test_a_checkout_tells_the_assistant_its_outcome(chat, placed):
    checkout = await chat.call("place_order", **build_order_arguments())
    result = await chat.call("get_order_status", checkout_id=checkout["checkout_id"])
    assert (result["status"], "order_id" in result.data) == ("needs_confirmation", False)
    result = await chat.call("get_order_status", checkout_id=placed["checkout_id"])
    assert (result["order_id"], result["tracking_url"]) == (placed["order_id"], placed["tracking_url"])
    assert (await chat.call("get_order_status", checkout_id="unknown")).code == "order_not_found"


async def test_a_wrong_order_id_and_wrong_digits_are_indistinguishable(chat, placed):
    async def guess_digits(order_id):
        return [(await get_status(chat, order_id, f"000{index}", ip=f"198.51.{index}.1")).data for index in range(7)]

    existing, nonexistent = await guess_digits(placed["order_id"]), await guess_digits("10000000")
    assert existing == nonexistent
    assert [result["error"]["code"] for result in existing] == ["order_not_found"] * 5 + ["rate_limited"] * 2


async def test_a_locked_out_order_still_has_its_tracking_link_and_opens_again_later(chat, placed, move_clock):
    burst = await asyncio.gather(*(get_status(chat, placed["order_id"], f"{index:04}") for index in range(20)))
    assert [result.code for result in burst].count("order_not_found") == 5
    assert (await get_status(chat, placed["order_id"])).code == "rate_limited"
    assert (await chat.http.get(placed["tracking_url"])).status_code == 200
    move_clock(timedelta(hours=7))
    assert (await get_status(chat, placed["order_id"]))["status"] == "received"


@pytest.mark.parametrize(("ip", "expected_code"), [("198.51.100.1", "rate_limited"), ("160.79.104.1", None)])
async def test_guessing_numbers_locks_out_an_address_but_never_an_ai_host(chat, placed, ip, expected_code):
    for number in range(10_000_000, 10_000_030):
        assert (await get_status(chat, str(number), ip=ip)).code == "order_not_found"
    assert (await get_status(chat, placed["order_id"], ip=ip)).code == expected_code


@pytest.mark.parametrize(
    ("utc_hour", "expected_text"), [(7, "shortly"), (2, "today after 09:00"), (16, "tomorrow after 09:00")]
)
async def test_the_promised_call_follows_the_calling_hours(chat, placed, move_clock, utc_hour, expected_text):
    move_clock(datetime(2030, 6, 4, utc_hour, tzinfo=UTC))
    assert expected_text in (await get_status(chat, placed["order_id"]))["status_text"]
