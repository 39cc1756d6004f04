import asyncio
import random

from shop.core.actor import SYSTEM
from shop.delivery.couriers import archive_courier
from shop.orders.transitions import build_order_update, confirm_order, lock_order
from tests.support.factories import add_order, add_product, get_stock
from tests.support.parcels import add_dispatched_order, create_courier, get_balance, run_in_transaction
from tests.support.sql import query_rows, query_value
from tests.support.website import parse_problem


class OrderReplica:
    """Replicates the orders through the change cursor, as an accounting program does."""

    def __init__(self, api):
        self.api, self.cursor, self.orders = api, None, {}

    async def fetch_page(self, limit=100):
        """Fetch one page and return its order ids."""
        page = (await self.api.get("/orders", params={"cursor": self.cursor, "limit": limit})).json()
        self.cursor, self.has_more = page["next_cursor"], page["has_more"]
        self.orders |= {int(order["order_id"]): order for order in page["items"]}
        return [int(order["order_id"]) for order in page["items"]]


async def post_status(api, order_id, status, **fields):
    return await api.post(f"/orders/{order_id}/status", json={"status": status, **fields})


async def test_an_order_is_listed_again_when_it_changes(api, context):
    first, second, third = [await add_order(context) for _ in range(3)]
    replica = OrderReplica(api)
    assert (await replica.fetch_page(2), replica.has_more) == ([first, second], True)
    await post_status(api, first, "confirmed")
    assert (await replica.fetch_page(2), replica.has_more) == ([third, first], False)
    assert await replica.fetch_page() == []
    assert await OrderReplica(api).fetch_page() == [second, third, first]


async def test_a_slow_commit_is_not_skipped(api, context):
    slow_order_id, replica = await add_order(context), OrderReplica(api)
    await replica.fetch_page()
    async with context.pool.begin() as db:
        await confirm_order(db, SYSTEM, await lock_order(db, slow_order_id))
        later_order_id = await add_order(context)
        assert await replica.fetch_page() == [later_order_id]
    assert await replica.fetch_page() == [slow_order_id]
    assert replica.orders[slow_order_id]["status"] == "confirmed"


async def test_readers_miss_nothing_among_concurrent_commits(api, context, db):
    await add_product(context, "tea", stock=None)
    rng, replicas = random.Random(8), [OrderReplica(api) for _ in range(3)]

    async def update_orders():
        for _ in range(6):
            order_id = await add_order(context, "tea")
            for _ in range(2):
                async with context.pool.begin() as transaction:
                    await transaction.execute_atomically(build_order_update(await lock_order(transaction, order_id)))
                    await asyncio.sleep(rng.random() / 30)

    async def poll_orders(replica):
        while not writers.done():
            await replica.fetch_page(3)
        while await replica.fetch_page(3):
            pass

    writers = asyncio.gather(*(update_orders() for _ in range(5)))
    await asyncio.gather(writers, *map(poll_orders, replicas))
    versions = dict(await query_rows(db, "SELECT id, version FROM orders"))
    for replica in replicas:
        assert {order_id: order["version"] for order_id, order in replica.orders.items()} == versions


async def test_an_order_is_confirmed_dispatched_delivered_and_returned(api, context, db):
    courier_id, order_id = (await create_courier(context), await add_order(context, ("watch", None, 2), address=""))
    (courier,) = (await api.get("/couriers")).json()["items"]
    assert (await post_status(api, order_id, "confirmed")).json()["field"] == "address"
    assert (await post_status(api, order_id, "confirmed", address="Navoiy 1")).json()["address"] == "Navoiy 1"
    await post_status(api, order_id, "with_courier", courier_id=courier["courier_id"], tracking_number="T1")
    assert await get_stock(db, "watch") == (8, 0)
    order = (await post_status(api, order_id, "delivered", kept={"watch": 1})).json()
    assert (order["shipment"]["state"], order["shipment"]["tracking_number"]) == ("partial", "T1")
    assert await get_balance(db, courier_id) == 130_000
    assert parse_problem(await post_status(api, order_id, "delivered")) == (409, "conflict")
    assert (await post_status(api, order_id, "returned", reason="changed_mind")).json()["field"] == "refund"
    order = (await post_status(api, order_id, "returned", reason="changed_mind", refund=100_000)).json()
    assert (order["status"], order["shipment"]["refunded"]) == ("returned", 100_000)
    assert await query_value(db, "SELECT actor_kind FROM events WHERE code = 'order.delivered'") == "api"


async def test_cancelling_releases_stock_and_reopening_reserves_it(api, context, db):
    order_id = await add_order(context)
    assert parse_problem(await post_status(api, order_id, "cancelled", reason="changed_mind", version=7)) == (
        409,
        "conflict",
    )
    await post_status(api, order_id, "cancelled", reason="changed_mind", version=1)
    assert await get_stock(db, "watch") == (10, 0)
    await post_status(api, order_id, "received")
    assert await get_stock(db, "watch") == (10, 1)
    assert parse_problem(await post_status(api, 12345678, "received")) == (404, "order_not_found")


async def test_a_parcel_is_refused_or_lost(api, context):
    courier_id = await create_courier(context)
    for reason, state in [("changed_mind", "refused"), ("lost", "lost")]:
        order = (
            await post_status(api, await add_dispatched_order(context, courier_id), "returned", reason=reason)
        ).json()
        assert (order["status"], order["shipment"]["state"]) == ("returned", state)


async def test_an_archived_courier_is_not_listed(api, context):
    await create_courier(context, "Bekzod")
    await run_in_transaction(context, archive_courier, await create_courier(context, "Jasur"))
    assert [courier["name"] for courier in (await api.get("/couriers")).json()["items"]] == ["Bekzod"]
