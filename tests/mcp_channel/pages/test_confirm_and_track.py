"""The confirmation and tracking pages, without JavaScript."""

import html
import re
from datetime import time, timedelta

import pytest

from shop.core import clock
from shop.core.actor import SYSTEM
from shop.orders.transitions import confirm_order, lock_order
from tests.support.chat import build_order_arguments
from tests.support.factories import add_product, get_stock
from tests.support.sql import execute_sql, query_rows, query_value


@pytest.fixture
async def checkout(context, chat):
    await add_product(context, name="Soat <b>", variants=[("watch", "Rang: Qora", 100_000, 10)])
    return await chat.call("place_order", **build_order_arguments(address="Chilonzor 5"), language="en")


def extract_text(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page.text)).split())


async def submit_form(chat, page, **headers):
    action = html.unescape(re.search(r'<form[^>]*action="([^"]*)"', page.text)[1])
    return await chat.http.post(action, follow_redirects=True, headers=headers)


async def test_opening_the_link_shows_the_checkout_and_places_no_order(chat, checkout, db):
    page = await chat.http.get(checkout["confirm_url"])
    for expected in ["Soat <b>", "Qora", "Dilnoza", "+998 90 ••• 45 67", "Tashkent City", "130 000"]:
        assert expected in extract_text(page)
    assert "123 45" not in extract_text(page)
    assert (page.text.count("<button"), "/terms" in page.text) == (1, True)
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert await query_value(db, "SELECT count(*) FROM orders") == 0


async def test_the_button_places_one_order_and_then_only_its_number_is_shown(chat, checkout, db):
    page = await chat.http.get(checkout["confirm_url"])
    pages = [await submit_form(chat, page), await submit_form(chat, page), await chat.http.get(checkout["confirm_url"])]
    ((order_id, via),) = await query_rows(db, "SELECT id, confirmed_via FROM orders")
    assert via == "link"
    for response in pages:
        assert str(order_id) in response.text
        assert not re.search("Dilnoza|Chilonzor|Soat|45 67|/track/", response.text)


async def test_the_link_does_not_call_a_cancelled_order_placed(chat, checkout):
    assert "is placed" in (await chat.http.post(checkout["confirm_url"], follow_redirects=True)).text
    status = await chat.call("get_order_status", checkout_id=checkout["checkout_id"])
    await chat.http.post(status["tracking_url"])

    page_text = extract_text(await chat.http.get(checkout["confirm_url"]))
    assert "cancelled" in page_text
    assert "is placed" not in page_text


async def test_after_the_button_the_shopper_is_told_when_the_call_will_come(chat, checkout, move_clock):
    move_clock(clock.combine_local_datetime(clock.get_today() + timedelta(days=1), time(5)))
    renewed = await chat.call("prepare_order", **build_order_arguments(), language="en")
    assert "09:00" in extract_text(await submit_form(chat, await chat.http.get(renewed["confirm_url"])))


async def test_a_cross_site_post_places_no_order(chat, checkout, db):
    await submit_form(chat, await chat.http.get(checkout["confirm_url"]), **{"sec-fetch-site": "cross-site"})
    assert await query_value(db, "SELECT count(*) FROM orders") == 0


async def test_the_link_expires(chat, checkout, db, move_clock):
    page = await chat.http.get(checkout["confirm_url"])
    move_clock(timedelta(minutes=31))
    response = await submit_form(chat, page)
    assert (response.status_code, "Dilnoza" in response.text) == (410, False)
    assert await query_value(db, "SELECT count(*) FROM orders") == 0


async def test_neither_the_token_nor_a_changed_link_opens_the_page(chat, checkout):
    token = (await chat.call("prepare_order", checkout_id=checkout["checkout_id"])).token
    for link in [f"/confirm/{token}", checkout["confirm_url"][:-1], checkout["confirm_url"].replace(".1.", ".2.")]:
        assert (await chat.http.post(link)).status_code == 404


async def test_a_new_price_is_shown_and_confirmed_again(chat, checkout, db):
    old_page = await chat.http.get(checkout["confirm_url"])
    await execute_sql(db, "UPDATE variants SET price = 120000")
    for _ in range(2):
        repriced = await submit_form(chat, old_page)
        assert "150 000" in extract_text(repriced)
        assert "The price has changed" in extract_text(repriced)
        assert await query_value(db, "SELECT count(*) FROM orders") == 0
    await submit_form(chat, repriced)
    assert await query_value(db, "SELECT total_to_pay FROM orders") == 150_000


async def test_a_link_from_before_an_edit_places_no_order_before_or_after_confirmation(chat, checkout, db):
    old_page = await chat.http.get(checkout["confirm_url"])
    edited = await chat.call("prepare_order", checkout_id=checkout["checkout_id"], phone="93 111 22 33")
    assert (await submit_form(chat, old_page)).status_code == 410
    placed = await chat.call("place_order", confirmation_token=edited.token)
    assert placed["order_id"] in (await submit_form(chat, old_page)).text
    assert [tuple(order) for order in await query_rows(db, "SELECT phone FROM orders")] == [("+998931112233",)]


async def test_a_rejection_is_shown_on_the_page(chat, checkout):
    await chat.order()
    response = await submit_form(chat, await chat.http.get(checkout["confirm_url"]))
    assert (response.status_code, "already ordered" in response.text) == (409, True)


async def test_the_shopper_cancels_from_the_tracking_page(chat, checkout, db):
    placed = await chat.order(language="en")
    page = await chat.http.get(placed["tracking_url"])
    assert not re.search("Dilnoza|45 67", page.text)
    assert await get_stock(db, "watch") == (10, 1)
    assert "was cancelled" in (await submit_form(chat, page)).text
    assert "was cancelled" in (await submit_form(chat, page)).text
    assert await get_stock(db, "watch") == (10, 0)
    assert (await chat.http.get(placed["tracking_url"][:-1])).status_code == 404


async def test_cancelling_ends_when_an_operator_confirms(chat, context, checkout, db):
    placed = await chat.order(address="Chilonzor 5", language="en")
    page = await chat.http.get(placed["tracking_url"])
    async with db.begin():
        await confirm_order(db, SYSTEM, await lock_order(db, int(placed["order_id"])))
    assert "already confirmed" in (await submit_form(chat, page)).text
    assert await query_value(db, "SELECT status FROM orders") == "confirmed"


async def test_the_link_token_is_not_accepted_as_a_checkout_id(chat, checkout):
    secret = checkout["confirm_url"].rpartition("/")[2]
    assert re.fullmatch(r"[0-9a-f.]+", secret)  # no character that would end a Markdown link
    row, _, signature = secret.split(".")

    for checkout_id in (secret, row, f"{row}.{signature}"):
        assert (await chat.call("prepare_order", checkout_id=checkout_id)).code == "confirmation_invalid"
        assert (await chat.call("get_order_status", checkout_id=checkout_id)).code == "order_not_found"
    assert (await chat.call("prepare_order", checkout_id=checkout["checkout_id"])).code is None
