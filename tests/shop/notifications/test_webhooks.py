import json
from datetime import datetime, timedelta

import pytest
from standardwebhooks import Webhook, WebhookVerificationError
from starlette.responses import Response

from shop.notifications.webhook_deliveries import list_deliveries, replay_deliveries
from shop.notifications.webhooks import add_webhook, find_auto_disabled_webhook, read_webhook, rotate_secret
from tests.support.factories import add_order
from tests.support.fake_providers import NO_RESPONSE
from tests.support.jobs import run_jobs
from tests.support.parcels import add_confirmed_order, run_in_transaction
from tests.support.sql import query_value

MINUTE = timedelta(minutes=1)


@pytest.fixture
async def webhook(context, operator, receiver):
    webhook, _ = await run_in_transaction(context, add_webhook, context.cipher, f"{receiver.url}/hook?token=private")
    return webhook


async def test_the_reference_library_verifies_each_event(context, webhook, receiver):
    await add_order(context, phone=context.settings.reviewer.phone)
    order_id = await add_confirmed_order(context)
    await run_jobs(context)
    events = [Webhook(context.cipher.decrypt(webhook.secret)).verify(*message) for message in receiver.received]
    order = {"order_id": str(order_id), "channel": "ai", "total_to_pay": 130_000}
    assert [(event["type"], event["data"]) for event in events] == [
        ("order.placed", order | {"status": "received"}),
        ("order.confirmed", order | {"status": "confirmed"}),
    ]
    assert datetime.fromisoformat(events[0]["timestamp"]).tzinfo
    assert len({headers["webhook-id"] for _, headers in receiver.received}) == 2


async def test_only_the_chosen_events_are_sent(context, operator, receiver):
    await run_in_transaction(context, add_webhook, context.cipher, receiver.url, ["order.confirmed"])
    await add_confirmed_order(context)
    await run_jobs(context)
    assert [json.loads(body)["type"] for body, _ in receiver.received] == ["order.confirmed"]


async def test_backoff_grows_and_a_replay_reuses_the_id(context, db, webhook, receiver, run_jobs_after):
    redirect = Response(status_code=307, headers={"location": receiver.url})
    receiver.failures.extend([Response(status_code=500), Response(status_code=404), redirect])
    await add_order(context)
    for _ in range(3):
        await run_jobs_after(timedelta(seconds=17))
    (delivery,) = await list_deliveries(db, webhook.id, None, 5)
    assert (delivery.state, delivery.attempts, receiver.received) == ("waiting", 3, [])
    assert "307" in delivery.error
    assert "private" not in delivery.error
    await run_jobs_after(2 * MINUTE)
    await replay_deliveries(db, webhook, delivery.id)
    await run_jobs(context)
    (first_body, headers), (replayed_body, replayed_headers) = receiver.received
    assert (first_body, headers["webhook-id"]) == (replayed_body, replayed_headers["webhook-id"])
    assert (await read_webhook(db, webhook.id)).failing_since is None


async def test_retry_after_pauses_all_deliveries_of_the_webhook(context, webhook, receiver, run_jobs_after):
    receiver.failures.append(Response(status_code=429, headers={"retry-after": "600"}))
    await add_confirmed_order(context)
    await run_jobs_after(9 * MINUTE)
    assert receiver.requests == 1
    await run_jobs_after(2 * MINUTE)
    assert len(receiver.received) == 2


async def test_timeout_is_retried(context, db, webhook, receiver, run_jobs_after, run_with_expired_timeout):
    receiver.failures.append(NO_RESPONSE)
    await add_order(context)
    await run_with_expired_timeout(run_jobs(context))
    assert "did not answer in time" in await query_value(db, "SELECT error FROM webhook_deliveries")
    await run_jobs_after(2 * MINUTE)
    assert await query_value(db, "SELECT state FROM webhook_deliveries") == "delivered"


@pytest.mark.parametrize(("status", "requests"), [(410, 1), (500, 2)])
async def test_webhook_is_disabled_after_410_or_days_of_failures(
    context, db, webhook, receiver, run_jobs_after, status, requests
):
    receiver.failures.extend([Response(status_code=status)] * 9)
    await add_order(context)
    await run_jobs_after(timedelta(days=4))
    request_count = receiver.requests
    await add_order(context)
    await run_jobs_after(timedelta(hours=2))
    assert receiver.requests == request_count >= requests
    assert (await find_auto_disabled_webhook(db)).id == webhook.id
    assert await query_value(db, "SELECT array_agg(state) FROM webhook_deliveries") == ["failed"]


async def test_a_replaced_secret_signs_for_one_more_day(context, webhook, receiver, move_clock):
    new_secret = await run_in_transaction(context, rotate_secret, context.cipher, webhook)
    await add_order(context)
    await run_jobs(context)
    assert Webhook(context.cipher.decrypt(webhook.secret)).verify(*receiver.received[0])
    move_clock(timedelta(hours=25))
    await add_order(context)
    await run_jobs(context)
    assert Webhook(new_secret).verify(*receiver.received[1])
    with pytest.raises(WebhookVerificationError):
        Webhook(context.cipher.decrypt(webhook.secret)).verify(*receiver.received[1])


async def test_a_private_address_gets_nothing_unless_it_is_allowed(context, db, webhook, receiver):
    context.config = context.config.model_copy(update={"webhook_networks": ()})
    await add_order(context)
    await run_jobs(context)
    assert (receiver.requests, await query_value(db, "SELECT state FROM webhook_deliveries")) == (0, "failed")
