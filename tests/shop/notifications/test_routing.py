from datetime import timedelta

from starlette.responses import Response

from shop.api_access.keys import create_api_key
from shop.notifications.cleanup import prune_notifications
from shop.notifications.webhooks import add_webhook
from tests.support.factories import add_order, add_product, configure_shop
from tests.support.fake_providers import NO_RESPONSE
from tests.support.jobs import run_jobs
from tests.support.parcels import run_in_transaction
from tests.support.processes import start_service
from tests.support.sql import execute_sql, query_value
from tests.support.waiting import wait_until


async def test_no_routing_job_is_created_without_a_gateway(context, db, operator, telegram):
    await run_in_transaction(context, create_api_key, "Website")
    await configure_shop(context, **telegram.settings)
    await configure_shop(context, telegram__token="")
    await add_order(context)
    assert await query_value(db, "SELECT array_agg(handler) FROM outbox") == ["calls.sync"]


async def test_unresponsive_providers_block_no_call_task(context, db, operator, telegram, receiver, worker):
    await execute_sql(db, "UPDATE stock_levels SET on_hand = NULL")
    telegram.failures.append(NO_RESPONSE)
    receiver.failures.extend([NO_RESPONSE] * 20)
    await configure_shop(context, **telegram.settings)
    await run_in_transaction(context, add_webhook, context.cipher, receiver.url)

    async def are_all_blocked():
        await add_order(context)
        await wait_until(lambda: query_value(db, "SELECT NOT EXISTS (SELECT FROM outbox WHERE handler = 'calls.sync')"))
        return telegram.requests and receiver.requests >= 4

    await wait_until(are_all_blocked)
    order_id = await add_order(context)
    await wait_until(lambda: query_value(db, "SELECT id FROM call_tasks WHERE order_id = $1", order_id))
    assert await query_value(db, "SELECT max(attempts) FROM outbox") == 0, "no provider has timed out yet"


async def test_the_workers_log_holds_no_secret_even_when_debugging(context, config, telegram, receiver):
    await configure_shop(context, **telegram.settings)
    _, secret = await run_in_transaction(context, add_webhook, context.cipher, f"{receiver.url}/hook?token=private")
    for provider in (telegram, receiver):
        provider.failures.append(Response(status_code=500))
    await add_order(context, await add_product(context))
    async with start_service(config, "worker", NAQD_LOG_LEVEL="debug", NAQD_WEBHOOK_NETWORKS="127.0.0.1") as worker:
        await wait_until(lambda: telegram.sent and receiver.received)
        log = worker.errors
    assert "(telegram.send) failed" in log
    assert not any(secret in log for secret in (telegram.TOKEN, secret, "token=private"))


async def test_logs_are_pruned_after_the_retention_period(context, db, operator, receiver, move_clock):
    await run_in_transaction(context, add_webhook, context.cipher, receiver.url)
    for _ in range(2):
        await add_order(context)
        await run_jobs(context)
        move_clock(timedelta(days=20))
    await prune_notifications(context)
    assert await query_value(db, "SELECT count(*) FROM webhook_deliveries") == 1
