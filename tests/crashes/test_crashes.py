import pytest

from tests.crashes.audit import is_on_sale, is_outbox_empty
from tests.crashes.drill import COMPONENTS, run_crash_drill
from tests.crashes.faults import start_deployment
from tests.crashes.imports import run_import_drill
from tests.crashes.shoppers import Shoppers
from tests.support.chat import McpClient, build_order_arguments
from tests.support.factories import add_product, generate_phone
from tests.support.serving import create_http_client
from tests.support.sql import query_value
from tests.support.waiting import wait_for_value, wait_until


@pytest.fixture
async def deployment(tmp_path):
    async with start_deployment(tmp_path) as deployment:
        yield deployment


async def test_killing_each_component_loses_no_order_duplicates_none_and_exceeds_no_quota(deployment):
    shoppers, problems = await run_crash_drill(deployment, orders=180, kills=len(COMPONENTS), seed=1)

    assert problems == []
    assert len(shoppers.acknowledged) >= 180
    assert shoppers.retries > 0
    assert {"rate_limited", "out_of_stock"} <= set(shoppers.refusals)


async def test_a_killed_import_resumes_and_no_order_is_accepted_against_a_replaced_count(deployment):
    await run_import_drill(deployment, report=print)


async def test_outages_are_reported_and_recover_without_a_restart(deployment):
    async def has_call_task(order):
        async with deployment.context.pool.acquire() as db:
            return await query_value(db, "SELECT true FROM call_tasks WHERE order_id = $1", int(order["order_id"]))

    async def get_readiness_status():
        return (await http.get("/readyz")).status_code

    await add_product(deployment.context)
    processes = deployment.get_pid("web"), deployment.get_pid("worker")
    async with create_http_client(deployment.serve.url) as http:
        chat = McpClient(http)
        await wait_until(lambda: is_on_sale(chat, "watch"))

        async with deployment.simulate_outage("valkey"):
            order = await chat.order()
            await wait_for_value(get_readiness_status, lambda status: status == 200)
            await wait_until(lambda: has_call_task(order))

        basket = build_order_arguments(phone=generate_phone())
        checkout = await chat.call("prepare_order", **basket)
        confirmation = basket | {"customer_confirmed": True, "confirmation_token": checkout.token}
        async with deployment.simulate_outage("postgres"):
            assert (await chat.call("place_order", **confirmation)).code == "unavailable"
            assert (await http.post(checkout["confirm_url"])).status_code == 503
            assert await get_readiness_status() == 503
            assert (await http.get("/healthz")).status_code == 200

        order = await Shoppers(http, random=None).call("place_order", **confirmation)
        assert order["status"] == "received"
        await wait_for_value(get_readiness_status, lambda status: status == 200)
        await wait_until(lambda: is_outbox_empty(deployment))
        assert await has_call_task(order)
    assert (deployment.get_pid("web"), deployment.get_pid("worker")) == processes
