"""Consistency checks of stock levels against the ledger and the outbox."""

from shop.db.consistency import ConsistencyCheck
from shop.inventory.counts import FINISH_COUNTS

CHECKS = [
    ConsistencyCheck(
        "stock",
        t"""SELECT sku, on_hand, reserved,
               coalesce(ledger_on_hand, 0) AS ledger_on_hand, coalesce(ledger_reserved, 0) AS ledger_reserved
           FROM variants LEFT JOIN stock_levels level ON level.variant_id = id LEFT JOIN (
               SELECT variant_id, sum(on_hand_change) AS ledger_on_hand, sum(reserved_change) AS ledger_reserved
               FROM stock_movements GROUP BY variant_id) ledger ON ledger.variant_id = id
           WHERE (coalesce(on_hand, 0), reserved)
               IS DISTINCT FROM (coalesce(ledger_on_hand, 0), coalesce(ledger_reserved, 0))""",
        "{sku} has {on_hand} on hand and {reserved} reserved, "
        "but its ledger says {ledger_on_hand} and {ledger_reserved}.",
    ),
    ConsistencyCheck(
        "stock",
        t"""SELECT count(*) AS pending_count FROM pending_counts
            WHERE NOT EXISTS (SELECT FROM outbox WHERE handler = {FINISH_COUNTS:literal}) HAVING count(*) > 0""",
        "{pending_count} imported counts are pending, but no job exists to apply them.",
    ),
]
