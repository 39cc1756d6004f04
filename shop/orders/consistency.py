"""Consistency checks on orders, their reservations and their events."""

from shop.db.consistency import ConsistencyCheck
from shop.orders.statuses import RESERVING_STATUSES

CHECKS = [
    ConsistencyCheck(
        "stock",
        t"""SELECT order_id, sku, sum(expected) AS expected, sum(actual) AS actual FROM (
                SELECT order_id, variant_id, quantity AS expected, 0 AS actual
                FROM order_lines JOIN orders ON orders.id = order_id
                WHERE status IN {RESERVING_STATUSES:literal}
                UNION ALL
                SELECT order_id, variant_id, 0, reserved_change FROM stock_movements WHERE reserved_change <> 0
            ) units JOIN variants ON variants.id = variant_id
            GROUP BY order_id, sku HAVING sum(expected) <> sum(actual)""",
        "Order {order_id} should have {expected} of {sku} reserved, but has {actual}.",
    ),
    ConsistencyCheck(
        "orders",
        t"""SELECT id, items_total, coalesce(lines_total, 0) AS lines_total FROM orders LEFT JOIN (
               SELECT order_id, sum(price * quantity) AS lines_total FROM order_lines GROUP BY order_id
           ) lines ON order_id = id WHERE items_total <> coalesce(lines_total, 0)""",
        "Order {id} charges {items_total} for lines that add up to {lines_total}.",
    ),
    ConsistencyCheck(
        "outbox",
        t"""SELECT id FROM orders WHERE NOT EXISTS (
               SELECT FROM events WHERE order_id = orders.id AND code = 'order.placed')""",
        "Order {id} has no event that records its placing.",
    ),
    ConsistencyCheck(
        "outbox",
        t"""SELECT id, handler FROM outbox WHERE payload ? 'event_id'
           AND NOT EXISTS (SELECT FROM events WHERE events.id = (payload->>'event_id')::bigint)""",
        "Job {id} ({handler}) follows an event that does not exist.",
    ),
]
