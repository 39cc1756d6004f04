"""Consistency checks for shipments, their stock movements and the cash ledger."""

from shop.db.consistency import ConsistencyCheck
from shop.delivery.states import PAID_STATES

CHECKS = [
    ConsistencyCheck(
        "delivery",
        t"""SELECT o.id, status, coalesce(state, 'missing') AS state
            FROM orders o LEFT JOIN shipments ON order_id = o.id AND state <> 'moved'
            WHERE NOT CASE status
                WHEN 'with_courier' THEN state = 'out'
                WHEN 'delivered' THEN state IN ('delivered', 'partial')
                WHEN 'returned' THEN state IN ('refused', 'lost', 'taken_back')
                ELSE state IS NULL END OR (state IS NULL AND status IN ('with_courier', 'delivered', 'returned'))
                OR (paid_by IS NOT NULL) <> (state IN {PAID_STATES:literal})""",
        "Order {id} is {status}, but its shipment is {state}.",
    ),
    ConsistencyCheck(
        "delivery",
        t"""SELECT l.order_id, sku, quantity, dispatched, delivered, returned
           FROM order_lines l LEFT JOIN shipments s ON s.order_id = l.order_id AND state <> 'moved'
           WHERE least(delivered, returned) < 0 OR delivered + returned > dispatched
               OR dispatched <> CASE WHEN state IS NULL THEN 0 ELSE quantity END
               OR (state = 'delivered' AND delivered <> dispatched)
               OR (state NOT IN ('delivered', 'partial') AND delivered <> 0)
               OR (state = 'out' AND returned <> 0)
               OR (state <> 'out' AND NOT coming_back AND delivered + returned <> dispatched)""",
        "Order {order_id} has {quantity} of {sku}, which does not agree with its shipment: "
        "{dispatched} dispatched, {delivered} delivered, {returned} returned.",
    ),
    ConsistencyCheck(
        "stock",
        # The on-hand change of an untracked variant is recorded as zero, so its lines are skipped.
        t"""SELECT order_id, sku, dispatched, returned, coalesce(units_out, 0) AS units_out,
               coalesce(units_in, 0) AS units_in
           FROM order_lines LEFT JOIN (
               SELECT order_id, variant_id, bool_or(on_hand_change = 0) AS is_untracked,
                   -sum(on_hand_change) FILTER (WHERE reason = 'dispatched') AS units_out,
                   sum(on_hand_change) FILTER (WHERE reason = 'returned') AS units_in
               FROM stock_movements WHERE reason IN ('dispatched', 'returned') GROUP BY order_id, variant_id
           ) moved USING (order_id, variant_id)
           WHERE is_untracked IS NOT TRUE
               AND (dispatched, returned) <> (coalesce(units_out, 0), coalesce(units_in, 0))""",
        "Order {order_id} sent {dispatched} of {sku} and got {returned} back, "
        "but the ledger says {units_out} and {units_in}.",
    ),
    ConsistencyCheck(
        "cash",
        t"""SELECT order_id, cash_due, total_to_pay FROM shipments JOIN orders o ON o.id = order_id
           WHERE state <> 'moved' AND cash_due <> total_to_pay""",
        "Order {order_id} costs {total_to_pay}, but its courier was told to collect {cash_due}.",
    ),
    ConsistencyCheck(
        "cash",
        t"""SELECT order_id, collected, refunded, fee, coalesce(paid, 0) AS paid, coalesce(paid_back, 0) AS paid_back,
                coalesce(earned, 0) AS earned
            FROM shipments s LEFT JOIN (
                SELECT shipment_id, sum(amount) FILTER (WHERE kind = 'collected') AS paid,
                    sum(amount) FILTER (WHERE kind = 'collected' AND account = 'courier') AS in_cash,
                    sum(amount) FILTER (WHERE kind <> 'fee' AND account = 'courier') AS held_sum,
                    -sum(amount) FILTER (WHERE kind = 'refund') AS paid_back,
                    -sum(amount) FILTER (WHERE kind = 'fee') AS earned,
                    sum(CASE WHEN reverses IS NULL THEN 1 ELSE -1 END) FILTER (WHERE kind = 'collected') AS payments
                FROM cash_entries GROUP BY shipment_id) ledger ON shipment_id = s.id
            WHERE (collected, refunded, fee) <> (coalesce(paid, 0), coalesce(paid_back, 0), coalesce(earned, 0))
                OR coalesce(in_cash, 0) <> CASE WHEN paid_by = 'cash' THEN collected ELSE 0 END
                OR held <> coalesce(held_sum, 0)
                OR coalesce(payments, 0) <> (state IN {PAID_STATES:literal})::integer""",
        "Order {order_id} shows {collected} paid, {refunded} refunded and a fee of {fee}, "
        "which does not agree with its ledger entries: {paid}, {paid_back} and {earned}.",
    ),
    ConsistencyCheck(
        "cash",
        t"""SELECT name, balance, coalesce(owed, 0) AS owed FROM couriers LEFT JOIN (
               SELECT courier_id, sum(amount) AS owed FROM cash_entries WHERE account = 'courier' GROUP BY courier_id
           ) ledger ON courier_id = id WHERE balance <> coalesce(owed, 0)""",
        "{name} owes {balance}, but the ledger says {owed}.",
    ),
    ConsistencyCheck(
        "cash",
        t"""SELECT * FROM (
               SELECT id, balance, coalesce(lag(balance) OVER (PARTITION BY courier_id ORDER BY id), 0)
                   + CASE WHEN account = 'courier' THEN amount ELSE 0 END AS expected
               FROM cash_entries) chain WHERE balance <> expected""",
        "Ledger entry {id} leaves a balance of {balance}, but the entry before it leads to {expected}.",
    ),
    ConsistencyCheck(
        "cash",
        t"""SELECT r.id, r.reverses FROM cash_entries r JOIN cash_entries e ON e.id = r.reverses
           WHERE (r.courier_id, r.kind, r.account, -r.amount, r.shipment_id, r.settlement_id)
               IS DISTINCT FROM (e.courier_id, e.kind, e.account, e.amount, e.shipment_id, e.settlement_id)""",
        "Ledger entry {id} is not the opposite of entry {reverses}, which it reverses.",
    ),
    ConsistencyCheck(
        "cash",
        t"""SELECT id, handed_in, parcels, coalesce(counted, 0) AS counted, coalesce(marked, 0) AS marked
           FROM settlements t
           LEFT JOIN (SELECT settlement_id, -sum(amount) AS counted FROM cash_entries GROUP BY settlement_id) e
               ON e.settlement_id = t.id
           LEFT JOIN (SELECT settlement_id, count(*) AS marked FROM shipments GROUP BY settlement_id) s
               ON s.settlement_id = t.id
           WHERE counted IS DISTINCT FROM CASE WHEN reversed_at IS NULL THEN handed_in ELSE 0 END
               OR coalesce(marked, 0) <> CASE WHEN reversed_at IS NULL THEN parcels ELSE 0 END""",
        "Settlement {id} took {handed_in} for {parcels} parcels, but the ledger has {counted} and {marked} are marked.",
    ),
]
