from datetime import time, timedelta

import pytest
from starlette.responses import Response

from shop.core import clock
from shop.core.actor import SYSTEM
from shop.events.outbox import build_job_statement
from shop.notifications.alert_conditions import check_alert_conditions
from shop.notifications.alerts import SEND_INTERVAL
from shop.orders.editing.merging import merge_orders
from tests.support.factories import PHONE, add_order, add_product, configure_shop
from tests.support.fake_providers import MALFORMED_RESPONSE, NO_RESPONSE
from tests.support.jobs import run_jobs
from tests.support.sql import execute_sql, query_row, query_value

MINUTE = timedelta(minutes=1)


@pytest.fixture(autouse=True)
async def _enable_telegram(context, operator, telegram):
    await configure_shop(context, **telegram.settings)


@pytest.fixture
def collect_alerts(context, telegram, run_jobs_after):
    """Check the alert conditions, and return the messages that this sends."""

    async def collect_alerts():
        previous_count = len(telegram.sent)
        await run_jobs(context)
        await check_alert_conditions(context)
        await run_jobs_after(SEND_INTERVAL)
        return "\n".join(telegram.sent[previous_count:])

    return collect_alerts


async def test_ai_order_alert_has_a_link_and_no_personal_data(context, telegram):
    await add_order(context, channel="web", via="api")
    await add_order(context, phone=context.settings.reviewer.phone)
    order_id = await add_order(context, phone=PHONE)
    await run_jobs(context)
    (message,) = telegram.sent
    assert "1 new AI order" in message
    assert f'href="{context.config.public_url}/admin/orders/{order_id}"' in message
    assert not any(personal_value in message for personal_value in ("901234567", "Chilonzor", "Dilnoza"))


async def test_a_burst_is_one_message(context, telegram, run_jobs_after):
    await add_order(context)
    await run_jobs(context)
    for _ in range(12):
        await add_order(context)
    await run_jobs_after(SEND_INTERVAL)
    _, burst = telegram.sent
    assert "12 new AI orders" in burst
    assert burst.endswith("and 2 more")


async def test_retry_after_is_honoured_by_later_alerts_too(context, telegram, run_jobs_after):
    telegram.failures.append(telegram.build_error_response(429, "Too Many Requests: retry after 300", retry_after=300))
    for _ in range(2):
        await add_order(context)
        await run_jobs_after(2 * MINUTE)
    assert telegram.requests == 1
    await run_jobs_after(2 * MINUTE)
    assert ["2 new AI orders" in message for message in telegram.sent] == [True]


@pytest.mark.parametrize(
    "failure",
    [Response(status_code=500), MALFORMED_RESPONSE, NO_RESPONSE],
    ids=["500", "malformed", "timeout"],
)
async def test_alert_is_retried_after_a_transient_failure(
    context, db, telegram, run_jobs_after, run_with_expired_timeout, failure
):
    telegram.failures.append(failure)
    await add_order(context)
    await run_with_expired_timeout(run_jobs(context))
    assert await query_value(db, "SELECT count(*) FROM alerts") == 1
    await run_jobs_after(MINUTE)
    assert "1 new AI order" in telegram.sent[-1]
    assert await query_value(db, "SELECT count(*) FROM alerts") == 0


async def test_a_revoked_token_is_not_retried_nor_quoted(context, db, telegram, run_jobs_after):
    await configure_shop(context, telegram__token="123456:revoked")
    await add_order(context)
    await run_jobs_after(10 * MINUTE)
    job = await query_row(db, "SELECT * FROM outbox")
    assert (telegram.requests, job.last_error) == (1, "Telegram does not accept this bot token.")
    assert job.failed_at


async def test_a_group_is_followed_when_it_becomes_a_supergroup(context, telegram):
    telegram.chat_id = telegram.SUPERGROUP
    await add_order(context)
    await run_jobs(context)
    await context.reload_settings()
    assert (len(telegram.sent), context.settings.telegram.chat_id) == (1, str(telegram.SUPERGROUP))


async def test_overdue_call_alerts_once_an_hour(context, collect_alerts, move_clock):
    await add_order(context, channel="web", via="api")
    assert await collect_alerts() == ""
    move_clock(15.5 * MINUTE)
    assert "Calls waiting: 1. The longest has waited 16 min." in await collect_alerts()
    assert await collect_alerts() == ""
    move_clock(60 * MINUTE)
    assert "Calls waiting: 1." in await collect_alerts()


async def test_quota_alerts_at_the_warning_ratio_and_at_the_limit(context, collect_alerts):
    await configure_shop(context, limits__ai_orders_per_day=5, telegram__alerts=["caps"])
    for _ in range(4):
        await add_order(context)
    assert "nearly used up" in await collect_alerts()
    assert await collect_alerts() == ""
    await add_order(context)
    assert "AI orders in a day: 5 / 5" in await collect_alerts()


async def test_low_stock_alerts_once_and_again_when_sold_out(context, collect_alerts):
    await configure_shop(context, telegram__alerts=["stock"])
    await add_product(context, "tea", name="Tea <green> & co", stock=1)
    assert "Tea &lt;green&gt; &amp; co</a>: 1" in await collect_alerts()
    assert await collect_alerts() == ""
    await add_order(context, "tea")
    assert (await collect_alerts()).endswith("</a>: 0")


async def test_failing_jobs_raise_an_alert(db, collect_alerts):
    await db.execute_atomically(build_job_statement("sms.send"))
    await execute_sql(db, "UPDATE outbox SET attempts = 12, failed_at = $1", clock.get_now())
    assert "Jobs that keep failing: 1" in await collect_alerts()
    assert await collect_alerts() == ""


async def test_daily_summary_is_sent_once(context, collect_alerts, move_clock):
    await configure_shop(context, telegram__alerts=["summary"])
    await add_product(context, "strap")
    target_order_id, merged_order_id = [await add_order(context, code, phone=PHONE) for code in ("watch", "strap")]
    async with context.pool.begin() as db:
        await merge_orders(db, context.settings, SYSTEM, target_order_id, {merged_order_id: None})
    await add_order(context, channel="web", via="api")
    assert await collect_alerts() == ""
    move_clock(clock.combine_local_datetime(clock.get_today(), time(21)))
    assert "New orders: 2, from AI chats: 1\nOf them confirmed: 0, cancelled: 0" in await collect_alerts()
    assert await collect_alerts() == ""
