"""Invariant checks for the crash drills."""

from collections import Counter

from shop.core import clock
from shop.core.errors import ServiceUnavailableError
from tests.crashes.shoppers import SCARCE_PRODUCT, SHARED_IP, SHARED_PHONE
from tests.support.processes import run_naqd
from tests.support.sql import query_rows, query_value


async def is_on_sale(chat, code):
    return not (await chat.call("get_product", product_id=code)).code


async def is_outbox_empty(deployment):
    try:
        async with deployment.context.pool.acquire() as db:
            return not await query_value(db, "SELECT count(*) FROM outbox")
    except ServiceUnavailableError:
        return False


async def find_violations(deployment, shoppers, daily_quota, scarce_units):
    async with deployment.context.pool.acquire() as db:
        stored = await query_rows(
            db,
            """SELECT id, phone, placed_at,
                      ARRAY(SELECT product_code FROM order_lines WHERE order_id = orders.id) AS products,
                      (SELECT count(*) FROM call_tasks WHERE order_id = orders.id) AS call_tasks
               FROM orders""",
        )
    acknowledged = Counter((number, phone) for number, phone, _ in shoppers.acknowledged)
    persisted = Counter((order.id, order.phone) for order in stored)
    shared_ip_order_ids = {number for number, _, ip in shoppers.acknowledged if ip == SHARED_IP}
    shared_ip_times = sorted(order.placed_at for order in stored if order.id in shared_ip_order_ids)
    shared_phone_products = [code for order in stored if order.phone == SHARED_PHONE for code in order.products]
    limits = deployment.context.settings.limits
    quota_windows = zip(shared_ip_times, shared_ip_times[limits.orders_per_ip_per_hour :], strict=False)
    exit_code, findings, _ = await run_naqd(deployment.config, "check")
    violations = {
        "acknowledged orders that are missing": list(acknowledged - persisted),
        "stored orders that were not acknowledged": list(persisted - acknowledged),
        "orders without exactly one call task": [order.id for order in stored if order.call_tasks != 1],
        "days over the daily quota": [
            day
            for day, count in Counter(clock.get_local_date(order.placed_at) for order in stored).items()
            if count > daily_quota
        ],
        "hours over the per-IP quota": [
            first for first, last in quota_windows if (last - first).total_seconds() < 3600
        ],
        "one phone's products over its limits": shared_phone_products[
            min(len(set(shared_phone_products)), limits.products_per_phone) :
        ],
        "units oversold": max(0, sum(SCARCE_PRODUCT in order.products for order in stored) - scarce_units),
        "responses with status 500": shoppers.server_errors,
        "naqd check": exit_code and findings,
    }
    for name, violation in violations.items():
        if violation:
            yield f"{name}: {violation}"
