import asyncio
from datetime import time, timedelta

import pytest
from starlette.responses import Response

from shop.calls.undo import UNDO_WINDOW, undo_last_call
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.delivery.dispatch import dispatch_orders
from shop.delivery.outcomes import postpone_delivery
from shop.notifications.sms import REPORT_TIMEOUT, SEND_DELAY
from shop.notifications.sms_log import list_active_template_rejections
from shop.orders.transitions import cancel_order, lock_order
from tests.support.calls import record_call
from tests.support.factories import PHONE, add_order, add_product, configure_shop
from tests.support.fake_providers import MALFORMED_RESPONSE, NO_RESPONSE
from tests.support.jobs import run_jobs
from tests.support.parcels import (
    add_confirmed_order,
    create_courier,
    run_in_transaction,
    run_on_locked_parcel,
)
from tests.support.serving import create_http_client
from tests.support.sql import query_row, query_rows, query_value

SECOND = timedelta(seconds=1)
MINUTE = timedelta(minutes=1)


@pytest.fixture(autouse=True)
async def _enable_sms(context, operator, eskiz):
    await configure_shop(context, **eskiz.settings)


@pytest.fixture
def place_and_call(context, operator):
    async def place_and_call(outcome="confirmed", *items, **recipient):
        order_id = await add_order(context, *items, **{"language": "en", **recipient})
        await run_jobs(context)
        await record_call(context, operator, order_id, outcome)
        return order_id

    return place_and_call


async def list_sms_events(db, order_id):
    sql = "SELECT code FROM events WHERE order_id = $1 AND code LIKE 'sms.%' ORDER BY id"
    return [event.code for event in await query_rows(db, sql, order_id)]


async def test_every_trigger_sends_an_sms_without_shopper_input(
    context, operator, eskiz, place_and_call, run_jobs_after
):
    order_id = await place_and_call("no_answer", phone=PHONE, name="Visit evil.example", address="Win a prize")
    await run_jobs_after(SEND_DELAY)
    await record_call(context, operator, order_id, "confirmed")
    await run_jobs_after(SEND_DELAY)
    await run_in_transaction(context, dispatch_orders, await create_courier(context), {order_id: None})
    await run_jobs_after(SEND_DELAY)
    assert eskiz.texts == [
        f"Bozor: we could not reach you about order {order_id}. We will call again.",
        f"Bozor: order {order_id} is confirmed. Pay 130000 UZS on delivery.",
        f"Bozor: order {order_id} is on its way. Please have 130000 UZS ready.",
    ]
    assert {(sms["mobile_phone"], sms["from"]) for sms in eskiz.sent} == {("998901234567", "4546")}
    assert eskiz.logins == 1


async def test_the_owners_template_is_used_in_the_shoppers_language(context, eskiz, place_and_call, run_jobs_after):
    await configure_shop(context, sms__confirmed={"uz": "№{order}: {amount} soʻm"})
    order_id = await place_and_call(language="uz")
    await run_jobs_after(SEND_DELAY)
    assert eskiz.texts == [f"#{order_id}: 130000 so'm"]


async def test_no_sms_is_sent_in_the_undo_window_or_after_an_undo(
    context, operator, eskiz, place_and_call, run_jobs_after
):
    order_id = await place_and_call()
    await run_jobs_after(UNDO_WINDOW - 30 * SECOND)
    async with context.pool.begin() as db:
        await undo_last_call(db, context.settings, operator, order_id)
    await record_call(context, operator, order_id, "confirmed")
    await run_jobs_after(UNDO_WINDOW - 30 * SECOND)
    assert eskiz.sent == []
    await run_jobs_after(SEND_DELAY)
    assert len(eskiz.sent) == 1


async def test_no_sms_is_sent_for_an_order_without_a_staff_event(context, eskiz, run_jobs_after):
    await add_confirmed_order(context, channel="web", via="api")
    await add_order(context, phone=context.settings.reviewer.phone)
    await run_jobs_after(SEND_DELAY)
    assert eskiz.requests == 0


async def test_sms_is_postponed_outside_sending_hours(eskiz, place_and_call, run_jobs_after, move_clock):
    move_clock(clock.combine_local_datetime(clock.get_today(), time(20, 59)))
    await place_and_call()
    await run_jobs_after(SEND_DELAY)
    await run_jobs_after(clock.combine_local_datetime(clock.get_today() + timedelta(days=1), time(7, 58)))
    assert eskiz.sent == []
    await run_jobs_after(timedelta(minutes=3))
    assert len(eskiz.sent) == 1


async def test_unreached_sms_is_sent_once_per_phone(context, operator, eskiz, place_and_call, run_jobs_after):
    await add_order(context, await add_product(context, "kettle"), phone=PHONE)
    order_id = await place_and_call("no_answer", phone=PHONE)
    await run_jobs_after(SEND_DELAY)
    await record_call(context, operator, order_id, "busy")
    await run_jobs_after(SEND_DELAY)
    assert len(eskiz.sent) == 1


async def test_daily_quota_is_exact_with_concurrent_workers(context, db, eskiz, place_and_call, move_clock):
    await configure_shop(context, sms__per_day=2)
    orders = [await place_and_call() for _ in range(5)]
    await run_jobs(context)
    move_clock(SEND_DELAY)
    await asyncio.gather(*(run_jobs(context) for _ in range(3)))
    assert len(eskiz.sent) == 2
    assert [await list_sms_events(db, order_id) for order_id in orders].count(["sms.over_limit"]) == 3


async def test_an_expired_token_is_replaced(eskiz, place_and_call, run_jobs_after):
    for _ in range(2):
        eskiz.tokens.clear()
        await place_and_call()
        await run_jobs_after(SEND_DELAY)
    assert (len(eskiz.sent), eskiz.logins) == (2, 2)


async def test_a_message_waits_for_a_correct_password(context, db, eskiz, place_and_call, run_jobs_after):
    await configure_shop(context, sms__password="mistyped")
    order_id = await place_and_call()
    await run_jobs_after(SEND_DELAY)
    for _ in range(15):  # more than the job's maximum number of attempts
        await run_jobs_after(30 * MINUTE)
    assert await query_value(db, "SELECT reason FROM sms_messages") == "Eskiz does not accept this email and password."
    await configure_shop(context, **eskiz.settings)
    await run_jobs_after(5 * MINUTE)
    assert (len(eskiz.sent), await list_sms_events(db, order_id)) == (1, ["sms.awaiting_login", "sms.sent"])


async def test_a_message_waits_for_a_top_up_and_staff_get_one_alert(
    context, db, eskiz, telegram, place_and_call, run_jobs_after
):
    await configure_shop(context, **telegram.settings)
    eskiz.has_balance = False
    order_ids = [await place_and_call(), await place_and_call()]
    await run_jobs_after(SEND_DELAY)
    for _ in range(3):
        await run_jobs_after(60 * MINUTE)
    assert "".join(telegram.sent).count("Your Eskiz balance is empty") == 1
    assert await list_active_template_rejections(db, context.settings) == {}

    eskiz.has_balance = True
    await run_jobs_after(5 * MINUTE)
    assert len(eskiz.sent) == 2
    for order_id in order_ids:
        assert await list_sms_events(db, order_id) == ["sms.awaiting_balance", "sms.sent"]


async def test_a_message_that_expires_before_a_top_up_keeps_the_reason(db, eskiz, place_and_call, run_jobs_after):
    eskiz.has_balance = False
    await place_and_call()
    await run_jobs_after(SEND_DELAY)
    await run_jobs_after(timedelta(hours=25))
    message = await query_row(db, "SELECT * FROM sms_messages")
    assert (message.state, "balance is empty" in message.reason) == ("dropped", True)


async def test_a_timeout_just_after_a_top_up_does_not_send_twice(
    eskiz, place_and_call, run_jobs_after, run_with_expired_timeout
):
    eskiz.has_balance = False
    await place_and_call()
    await run_jobs_after(SEND_DELAY)
    eskiz.has_balance = True
    eskiz.failures.append(NO_RESPONSE)
    await run_with_expired_timeout(run_jobs_after(5 * MINUTE))
    await run_jobs_after(REPORT_TIMEOUT)
    assert len(eskiz.sent) == 1


@pytest.mark.parametrize(
    ("end_field", "history_failures"),
    [
        ("to_date", {}),
        ("end_date", {}),
        ("end_date", {2: Response(status_code=429)}),
        ("end_date", {2: Response(status_code=500)}),
        ("end_date", {2: MALFORMED_RESPONSE}),
    ],
    ids=["to_date", "end_date", "429", "500", "malformed"],
)
async def test_a_message_on_the_last_history_page_is_not_sent_twice(
    db, eskiz, place_and_call, run_jobs_after, run_with_expired_timeout, end_field, history_failures
):
    eskiz.end_field, eskiz.history_failures = end_field, dict(history_failures)
    eskiz.failures.append(NO_RESPONSE)
    order_id = await place_and_call()
    await run_with_expired_timeout(run_jobs_after(SEND_DELAY))
    eskiz.sent[:0] = [eskiz.sent[0] | {"user_sms_id": str(1000 + index)} for index in range(450)]
    await run_jobs_after(REPORT_TIMEOUT)
    await run_jobs_after(REPORT_TIMEOUT)
    assert (len(eskiz.sent), await list_sms_events(db, order_id)) == (451, ["sms.sent"])


async def test_a_permanently_failing_history_does_not_block_the_retry(eskiz, place_and_call, run_jobs_after):
    eskiz.end_field = "undocumented_field"
    eskiz.failures.append(Response(status_code=500))
    await place_and_call()
    for _ in range(6):
        await run_jobs_after(10 * MINUTE)
    assert len(eskiz.sent) == 1


@pytest.mark.parametrize(
    ("failure", "delay"),
    [
        (Response(status_code=429, headers={"retry-after": "600"}), 600 * SECOND),
        (Response(status_code=500), 20 * SECOND),
        (MALFORMED_RESPONSE, REPORT_TIMEOUT),
    ],
    ids=["429", "500", "malformed"],
)
async def test_transient_failure_backs_off_and_sends_once(db, eskiz, place_and_call, run_jobs_after, failure, delay):
    eskiz.failures.append(failure)
    order_id = await place_and_call()
    await run_jobs_after(SEND_DELAY)
    if delay > 20 * SECOND:
        await run_jobs_after(delay - 30 * SECOND)
        assert eskiz.sent == []
    await run_jobs_after(delay)
    assert (len(eskiz.sent), await list_sms_events(db, order_id)) == (1, ["sms.sent"])
    assert await query_value(db, "SELECT count(*) FROM outbox") == 0


async def test_after_a_timeout_a_report_prevents_a_second_message(
    server, db, eskiz, place_and_call, run_jobs_after, run_with_expired_timeout
):
    await place_and_call()
    await run_jobs_after(SEND_DELAY)
    eskiz.failures.append(NO_RESPONSE)
    order_id = await place_and_call()
    await run_with_expired_timeout(run_jobs_after(SEND_DELAY))
    await eskiz.report("DELIVRD")
    await run_jobs_after(REPORT_TIMEOUT)
    assert (len(eskiz.sent), await list_sms_events(db, order_id)) == (2, ["sms.delivered"])


async def test_after_a_timeout_with_no_report_eskizs_history_prevents_a_second_message(
    db, eskiz, place_and_call, run_jobs_after, run_with_expired_timeout
):
    eskiz.failures.append(NO_RESPONSE)
    order_id = await place_and_call()
    await run_with_expired_timeout(run_jobs_after(SEND_DELAY))
    await run_jobs_after(REPORT_TIMEOUT)

    assert (len(eskiz.sent), await list_sms_events(db, order_id)) == (1, ["sms.sent"])


async def test_worker_crash_while_sending_causes_no_duplicate(db, eskiz, place_and_call, run_jobs_after):
    eskiz.failures.append(NO_RESPONSE)
    order_id = await place_and_call()
    worker = asyncio.create_task(run_jobs_after(SEND_DELAY))
    eskiz.on_no_response = worker.cancel
    await asyncio.wait([worker])
    await run_jobs_after(REPORT_TIMEOUT)

    assert (len(eskiz.sent), await list_sms_events(db, order_id)) == (1, ["sms.sent"])


async def test_unreadable_responses_cause_at_most_two_sends(db, eskiz, place_and_call, run_jobs_after):
    eskiz.failures.extend([MALFORMED_RESPONSE] * 5)
    order_id = await place_and_call()
    for _ in range(4):
        await run_jobs_after(REPORT_TIMEOUT)
    assert (len(eskiz.failures), await list_sms_events(db, order_id)) == (3, ["sms.unknown"])


async def test_message_is_dropped_if_its_order_changes_between_attempts(
    context, db, eskiz, place_and_call, run_jobs_after
):
    eskiz.failures.append(Response(status_code=429))
    order_id = await place_and_call()
    await run_jobs_after(SEND_DELAY)
    async with context.pool.begin() as transaction:
        await cancel_order(
            transaction, context.settings, SYSTEM, await lock_order(transaction, order_id), "changed_mind"
        )
    await run_jobs_after(SEND_DELAY)
    assert (eskiz.sent, await list_sms_events(db, order_id)) == ([], ["sms.dropped"])


async def test_rejected_template_is_recorded_and_not_retried(context, db, eskiz, place_and_call, run_jobs_after):
    eskiz.unapproved = "is confirmed"
    order_id = await place_and_call()
    await run_jobs_after(SEND_DELAY)
    request_count = eskiz.requests
    await run_jobs_after(timedelta(hours=2))
    assert (eskiz.requests, await list_sms_events(db, order_id)) == (request_count, ["sms.refused"])
    (reason,) = (await list_active_template_rejections(db, context.settings)).values()
    assert "не прошёл модерацию" in reason
    eskiz.unapproved = None
    await place_and_call()
    await run_jobs_after(SEND_DELAY)
    assert await list_active_template_rejections(db, context.settings) == {}


@pytest.mark.parametrize(
    ("status", "encoding", "code"),
    [("DELIVERED", "json", "sms.delivered"), ("UNDELIV", "data", "sms.undelivered")],
)
async def test_a_report_reaches_the_timeline_once(
    server, db, eskiz, place_and_call, run_jobs_after, status, encoding, code
):
    order_id = await place_and_call()
    await run_jobs_after(SEND_DELAY)
    async with create_http_client() as http:
        forged = await http.post(eskiz.sent[0]["callback_url"] + "x", json={"status": "EXPIRED"})
    assert forged.status_code == 404
    for reported_status in ("ACCEPTED", status, status):
        assert (await eskiz.report(reported_status, encoding)).status_code == 200
    assert await list_sms_events(db, order_id) == ["sms.sent", code]


async def test_postponed_delivery_cancels_the_dispatch_sms(context, eskiz, place_and_call, run_jobs_after):
    order_id = await place_and_call()
    await run_in_transaction(context, dispatch_orders, await create_courier(context), {order_id: None})
    await run_on_locked_parcel(context, order_id, postpone_delivery, clock.get_today() + timedelta(days=5))
    await run_jobs_after(SEND_DELAY)
    assert eskiz.sent == []
