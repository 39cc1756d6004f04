"""Handlers keep the generic plans made while tables were empty, so none may fully scan a growing table."""

import json

from shop.db.connection import Connection
from shop.notifications.webhooks import add_webhook
from tests.support.calls import record_call, simulate_failed_delivery
from tests.support.factories import add_order, configure_shop
from tests.support.sql import execute_sql, query_value
from workers.executor import run_batches
from workers.relay import claim_due_batches

SMALL_RELATIONS = {"webhooks", "couriers_pkey", "alerts_pkey", "outbox_telegram"}


def iter_full_scans(node):
    if node["Node Type"] == "Seq Scan" or ("Index Name" in node and "Index Cond" not in node):
        yield node.get("Index Name") or node["Relation Name"]
    for child in node.get("Plans", []):
        yield from iter_full_scans(child)


async def test_handlers_find_their_rows_by_key(context, db, operator, telegram, eskiz, monkeypatch):
    await configure_shop(context, **telegram.settings, **eskiz.settings)
    await add_webhook(db, operator, context.cipher, "https://shop.example/naqd")
    await simulate_failed_delivery(context, operator, order := await add_order(context))
    await record_call(context, operator, order, "declined", reason="fake")
    queries, original_send = {}, Connection._send

    def record_query(self, method, sql, *args):
        queries[sql] = len(args)
        return original_send(self, method, sql, *args)

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "_send", record_query)
        await run_batches(context, await claim_due_batches(context))

    assert await query_value(db, "SELECT state FROM shipments") == "refused"
    async with context.priority_pool.acquire() as worker_db:
        for index, (sql, arguments) in enumerate(queries.items()):
            await execute_sql(worker_db, f"PREPARE query_{index} AS {sql}")
            nulls = f"({', '.join(['NULL'] * arguments)})" if arguments else ""
            (plan,) = json.loads(await query_value(worker_db, f"EXPLAIN (FORMAT JSON) EXECUTE query_{index}{nulls}"))
            assert set(iter_full_scans(plan["Plan"])) <= SMALL_RELATIONS, sql
