import json
import re
from datetime import timedelta

import pytest
from playwright.async_api import expect
from standardwebhooks import Webhook
from starlette.responses import Response

from admin.console.integrations.jobs import JOB_LABELS
from shop.notifications.sms import SEND_DELAY
from tests.support.calls import add_operator, record_call
from tests.support.console import extract_form_values
from tests.support.factories import add_order, add_product, configure_shop
from tests.support.jobs import run_jobs
from tests.support.serving import create_http_client
from tests.support.sql import query_value
from workers.registry import EXTERNAL_JOBS, TRANSACTIONAL_JOBS

BASE_PATH = "/admin/integrations"


@pytest.fixture
async def owner(context, console):
    await configure_shop(context, shop__language="en")
    await add_product(context)
    return await console("owner")


async def submit_form(owner, tab, fields):
    path = f"{BASE_PATH}/{tab}"
    return await owner.post(path, data=extract_form_values(await owner.get(path), path) | fields)


async def test_only_the_owner_has_access(owner, console):
    operator = await console("operator")
    for tab in ("", "/sms/log", "/telegram", "/webhooks", "/keys", "/jobs"):
        assert [(await client.get(BASE_PATH + tab)).status_code for client in (owner, operator)] == [200, 403]


async def test_a_key_is_shown_once_works_and_is_revoked(owner, server):
    assert (await submit_form(owner, "keys", {"name": "Site", "scopes": []})).status_code == 422
    key = re.search(r"naqd_[0-9a-f]{48}", (await submit_form(owner, "keys", {"name": "Site"})).text)[0]
    assert key not in (await owner.get(f"{BASE_PATH}/keys")).text
    async with create_http_client(server, headers={"authorization": f"Bearer {key}"}) as site:
        assert [(await site.get(f"/api/v1/{path}")).status_code for path in ("products", "orders")] == [
            200,
            403,
        ]
        await owner.post(f"{BASE_PATH}/keys/1/revoke")
        assert (await site.get("/api/v1/products")).status_code == 401
    assert "Revoked the API key “Site”" in (await owner.get("/admin/audit")).text


async def test_a_webhook_is_added_tested_turned_off_by_its_receiver_and_replayed(owner, context, receiver):
    for invalid_url in ("ftp://127.0.0.1", "http://", "http://[", f"{receiver.url}00000"):
        assert (await submit_form(owner, "webhooks", {"url": invalid_url})).status_code == 422
    create_response = await submit_form(owner, "webhooks", {"url": f"{receiver.url}/hook?token=private"})
    secret, path = re.search(r"whsec_[\w+/=]+", create_response.text)[0], f"{BASE_PATH}/webhooks/1"
    assert "The test was delivered." in (await owner.post(f"{path}/test")).text
    assert Webhook(secret).verify(*receiver.received[0])["type"] == "test"

    receiver.failures.append(Response(status_code=410))
    order_id = await add_order(context)
    await run_jobs(context)
    page = (await owner.get(path)).text
    assert all(expected in page for expected in ("kept failing, so it is off", "the error 410", str(order_id)))
    assert not any(hidden in page for hidden in (secret, "private"))
    await owner.post(f"{path}/switch", data={"on": 1})
    assert "sent again: 1" in (await owner.post(f"{path}/replay")).text
    await run_jobs(context)
    assert json.loads(receiver.received[1][0])["data"]["order_id"] == str(order_id)

    await owner.post(f"{path}/types", data={"types": "order.delivered"})
    assert "whsec_" in (await owner.post(f"{path}/secret")).text
    assert "No webhooks yet" in (await owner.post(f"{path}/remove")).text
    assert "webhook." not in (await owner.get("/admin/audit")).text, "every event is worded"


async def test_sms_is_set_up_tested_and_a_refusal_is_shown(owner, context, eskiz, move_clock):
    await configure_shop(context, sms__api_url=eskiz.settings["sms__api_url"])
    invalid_response = await submit_form(owner, "sms", {"sms.confirmed.en": "Hello {name}"})
    assert (invalid_response.status_code, "{name} is not one of" in invalid_response.text) == (422, True)
    fields = {
        "sms.email": eskiz.EMAIL,
        "sms.password": eskiz.PASSWORD,
        "sms.confirmed.en": "Order {order} is yours",
    }
    save_response = await submit_form(owner, "sms", fields | {"approve": "sms.confirmed.en"})
    assert eskiz.submitted == ["Order 12345678 is yours"]
    await submit_form(owner, "sms", {})
    test_response = await owner.post(f"{BASE_PATH}/sms/test", data={"phone": "90 123 45 67"})
    assert (eskiz.texts, "Accepted by Eskiz" in test_response.text) == (["Bu Eskiz dan test"], True)
    assert eskiz.PASSWORD not in save_response.text + (await owner.get("/admin/audit")).text

    await context.reload_settings()
    assert (context.settings.sms.confirmed, context.settings.sms.unreached) == (
        {"en": "Order {order} is yours"},
        {},
    )
    eskiz.unapproved = "is yours"
    order_id = await add_order(context, language="en")
    await run_jobs(context)
    await record_call(context, owner.member.actor, order_id, "confirmed")
    move_clock(SEND_DELAY)
    await run_jobs(context)
    order_page = (await owner.get(f"/admin/orders/{order_id}")).text
    assert "SMS “Order confirmed”: Refused by Eskiz" in order_page
    assert "Eskiz refuses some of your SMS." in order_page
    assert "не прошёл модерацию" in (await owner.get(f"{BASE_PATH}/sms")).text
    assert "Turned off" in (await owner.post(f"{BASE_PATH}/sms/disconnect")).text


async def test_an_empty_sms_balance_is_shown_until_the_message_is_sent(owner, context, db, eskiz, move_clock):
    await configure_shop(context, **eskiz.settings)
    eskiz.has_balance = False
    order_id = await add_order(context)
    await run_jobs(context)
    await record_call(context, await add_operator(db), order_id, "confirmed")
    await run_jobs(context)
    move_clock(SEND_DELAY)
    await run_jobs(context)
    assert "SMS are waiting. Your Eskiz balance is empty" in (await owner.get("/admin")).text
    assert "Waiting for a top-up" in (await owner.get(f"{BASE_PATH}/sms/log")).text
    test_response = await owner.post(f"{BASE_PATH}/sms/test", data={"phone": "90 123 45 67"})
    assert "Eskiz has accepted the test" not in test_response.text

    eskiz.has_balance = True
    move_clock(timedelta(minutes=5))
    await run_jobs(context)
    assert "SMS are waiting" not in (await owner.get("/admin")).text


@pytest.mark.parametrize("update_count", [98, 250, 5000])
async def test_the_newest_telegram_chat_is_found_behind_older_updates(owner, context, telegram, update_count):
    await configure_shop(context, **telegram.settings)
    for _ in range(update_count):
        telegram.add_update("message", {"id": 42, "first_name": "Ali", "type": "private"})
    telegram.add_update("my_chat_member", {"id": -4002, "title": "Dispatch", "type": "group"})
    path = f"{BASE_PATH}/telegram"
    page = await owner.get(path)
    for _ in range(2):  # Telegram deletes the updates that the first search paged past
        page = await owner.post(path, data=extract_form_values(page, path) | {"then": "find"})
        assert re.findall(r'name="chat" value="(-?\d+)"', page.text) == ["-4002", "42", str(telegram.GROUP)]


async def test_the_telegram_chat_is_found_and_tested(owner, context, telegram):
    await configure_shop(context, telegram__api_url=telegram.url)
    response = await submit_form(owner, "telegram", {"telegram.token": "1:wrong", "then": "find"})
    assert "Telegram does not accept this bot token." in response.text
    search_response = await submit_form(owner, "telegram", {"telegram.token": telegram.TOKEN, "then": "find"})
    assert "Staff &lt;room&gt;" in search_response.text
    assert telegram.TOKEN not in search_response.text
    await submit_form(owner, "telegram", {"chat": telegram.GROUP})
    assert "The test was delivered." in (await submit_form(owner, "telegram", {"then": "test"})).text
    assert "Alerts from Naqd shop will come here." in telegram.sent[0]


async def test_a_failed_job_is_shown_retried_and_discarded(owner, context, db, telegram):
    await configure_shop(context, **telegram.settings)
    telegram.failures.extend([telegram.build_error_response(403, "Forbidden: bot was kicked from the group chat")] * 2)
    await add_order(context)
    assert "Updating the call queue" in (await owner.get(f"{BASE_PATH}/jobs")).text
    await run_jobs(context)
    for tab in ("jobs", "telegram"):
        assert "bot was kicked" in (await owner.get(f"{BASE_PATH}/{tab}")).text
    assert "tried again: 1" in (await owner.post(f"{BASE_PATH}/jobs/retry")).text
    await run_jobs(context)
    assert telegram.requests == 2
    job_id = await query_value(db, "SELECT id FROM outbox")
    assert "No job is waiting" in (await owner.post(f"{BASE_PATH}/jobs/{job_id}/discard")).text
    assert await query_value(db, "SELECT count(*) FROM alerts") == 0


def test_every_job_has_a_label():
    assert JOB_LABELS.keys() == TRANSACTIONAL_JOBS.keys() | EXTERNAL_JOBS.keys()


async def test_preview_updates_on_input(console_page):
    page = await console_page("owner")
    await page.goto(f"{BASE_PATH}/sms")
    template = page.locator(".sms-template").first
    await template.locator("textarea").fill("<b>{order}</b> " + "я" * 70)
    await expect(template.locator("[data-preview]")).to_contain_text("<b>12345678</b>")
    await expect(template.locator("[data-preview]")).to_contain_text("2 parts")
    await page.get_by_label("Sender name").press("Enter")
    await expect(page.get_by_text("The settings are saved.")).to_be_visible()
