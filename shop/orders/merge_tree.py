"""Queries on orders linked by `merged_into` at any depth: A merged into B, and B into C."""

from collections import Counter
from datetime import datetime
from string.templatelib import Template

from shop.core import clock
from shop.db.connection import Connection
from shop.limits.quotas import Quota
from shop.orders.clients import get_daily_ai_quota
from shop.settings.ordering import Limits


def build_merge_tree_ids_sql(order_id: int) -> Template:
    """An array of `order_id` and the ids of all orders merged into it, directly or transitively."""
    return t"""ARRAY(WITH RECURSIVE tree (id) AS (
            SELECT {order_id}::integer
            UNION SELECT source.id FROM tree JOIN orders source ON source.merged_into = tree.id)
        SELECT id FROM tree)"""


async def count_daily_quota_usage(db: Connection, limits: Limits, order_id: int) -> dict[Quota, int]:
    """The units of each daily AI quota that the merge tree of a locked order consumed, in lock order."""
    timestamps = await db.fetch_column(
        datetime,
        t"""SELECT placed_at FROM orders
            WHERE id = ANY({build_merge_tree_ids_sql(order_id):sql}) AND channel = 'ai' ORDER BY placed_at""",
    )
    return Counter(get_daily_ai_quota(limits, clock.get_local_date(placed_at)) for placed_at in timestamps)
