"""Fill an empty shop with a million orders, in SQL, for timing the console.

    NAQD_DATA_DIR=/tmp/big python -m tests.benchmarks.big_shop [--orders N] [--days N]

The orders are spread evenly over the days up to now, from phones that order about twice each. They have calls,
events, parcels, cash and daily settlements, and pass `naqd check`. Stock is untracked.
"""

import argparse
import time

from admin.cli.context import run_with_context
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.core.config import Config
from shop.core.text import build_name_key
from shop.geo.regions import REGIONS
from shop.reports.aggregation import rebuild_aggregates
from shop.staff.members import insert_member
from tests.support.sql import execute_sql, query_rows, query_value

PRODUCT_COUNT = 2000
OPERATOR_COUNT = 5
COURIER_COUNT = 12
DEFAULT_DAY_COUNT = 1826

_FIRST_NAMES = (
    "Aziz Bobur Dilnoza Feruza Gulnora Jasur Kamola Laziz Madina Nodir Otabek Rustam Sevara Sardor Timur Umida "
    "Xurshid Zarina Шахноза Алишер Нигора Улугбек Елена Сергей Мохира Фарход Дурдона Икром Лола Равшан"
)
_SURNAME_ROOTS = "Abdul Ali Bek Ergash Hasan Islom Jo'ra Karim Mahmud Nazar Olim Qodir Rahim Sobir Tursun Usmon Yusup"
_NAMES = [
    f"{first} {root}{middle}ov"
    for first in _FIRST_NAMES.split()
    for root in _SURNAME_ROOTS.split()
    for middle in ("", "jon", "boy", "xon", "qul", "murod")
]


def _build_hash_sql(salt, modulus, column="n"):
    """Return SQL for a deterministic pseudo-random integer in [0, `modulus`), derived from `column`."""
    return f"(hashint8extended({column}, {salt}) & 2147483647) % {modulus}"


_CATALOG_SQL = f"""
    INSERT INTO products (code, names, category, created_at)
    SELECT 'p' || n, jsonb_build_object('uz', 'Mahsulot ' || n), 'Toifa ' || n % 20, now()
    FROM generate_series(1, {PRODUCT_COUNT}) n;
    INSERT INTO variants (product_id, sku, price) SELECT id, code, (20 + id * 37 % 900) * 1000 FROM products;
    INSERT INTO stock_levels (variant_id) SELECT id FROM variants;
    INSERT INTO couriers (name, kind, delivery_fee, return_fee)
    SELECT 'Kuryer ' || n, CASE WHEN n <= 8 THEN 'own' ELSE 'carrier' END, 20000, 10000
    FROM generate_series(1, {COURIER_COUNT}) n"""

# Order n is the nth newest. A few products sell most, and the newest orders are still open.
_PLAN_SQL = f"""
    CREATE TEMP TABLE plan AS
    SELECT n, (10000000 + n::bigint * 48271 % 79999999)::integer AS id,
        {_build_hash_sql(1, "greatest($1::integer / 2, 1)")} AS person,
        $2::timestamptz - age AS placed_at,
        CASE WHEN age < '5 hours' THEN 'received' WHEN {_build_hash_sql(2, 100)} < 22 THEN 'cancelled'
             WHEN age < '1 day' THEN 'confirmed' WHEN age < '3 days' THEN 'with_courier'
             WHEN {_build_hash_sql(3, 100)} < 18 THEN 'returned' ELSE 'delivered' END AS status,
        1 + floor({PRODUCT_COUNT - 1} * ({_build_hash_sql(4, 10000)} / 10000.0::float) ^ 3)::integer AS variant_id,
        CASE WHEN {_build_hash_sql(5, 4)} = 0 THEN 2 ELSE 1 END AS lines,
        (ARRAY['ai', 'ai', 'ai', 'web', 'phone'])[1 + {_build_hash_sql(6, 5)}] AS channel,
        make_interval(secs => 60 + {_build_hash_sql(12, 60)} * {_build_hash_sql(13, 60)}) AS wait
    FROM generate_series(1, $1) n, make_interval(secs => n * 86400.0 * $3::integer / $1) age"""

_LINES_SQL = """
    INSERT INTO order_lines (order_id, variant_id, product_id, product_code, sku, names, options, price,
                             quantity, dispatched, delivered, returned)
    SELECT plan.id, v.id, p.id, p.code, sku, names, '', price, 1,
        (plan.status IN ('with_courier', 'delivered', 'returned'))::integer,
        (plan.status = 'delivered')::integer, (plan.status = 'returned')::integer
    FROM plan CROSS JOIN (VALUES (0), (1)) line (line_index)
    JOIN variants v ON v.id = variant_id + line_index AND line_index < lines JOIN products p ON p.id = product_id
    ORDER BY n DESC"""

_IS_UNANSWERED_SQL = "{id} % 3 = 0"  # on the first call attempt

_ORDERS_SQL = f"""
    INSERT INTO orders (id, status, channel, confirmed_via, language, terms_version, customer_name, name_key,
        phone, region, address, items_total, delivery_fee, total_to_pay, placed_at, status_at, first_call_at,
        call_wait, confirmed_at, operator_id, cancel_reason)
    SELECT plan.id, plan.status, channel,
        CASE channel WHEN 'web' THEN 'api' WHEN 'phone' THEN 'staff'
             ELSE (ARRAY['app', 'app', 'link'])[1 + {_build_hash_sql(7, 3)}] END,
        (ARRAY['uz', 'uz', 'ru'])[1 + person % 3], 'first', name, key,
        '+99890' || lpad((person * 7919 % 10000000)::text, 7, '0'),
        ($3::text[])[1 + greatest({_build_hash_sql(8, 20, "person")} - 6, 0)], 'Navoiy ' || person % 200,
        subtotal, 30000, subtotal + 30000, placed_at,
        placed_at + CASE plan.status WHEN 'received' THEN interval '0' WHEN 'with_courier' THEN '20 hours'
            WHEN 'delivered' THEN '40 hours' + wait * 24 WHEN 'returned' THEN '2 days' ELSE wait + '1 hour' END,
        CASE WHEN plan.status <> 'received' THEN placed_at + wait END,
        CASE WHEN plan.status <> 'received' THEN ceil(extract(epoch FROM wait) / 60) END,
        CASE WHEN plan.status NOT IN ('received', 'cancelled')
             THEN placed_at + wait + ({_IS_UNANSWERED_SQL.format(id="plan.id")})::integer * interval '1 hour' END,
        CASE WHEN plan.status <> 'received' THEN ($4::bigint[])[1 + {_build_hash_sql(9, OPERATOR_COUNT)}] END,
        CASE WHEN plan.status = 'cancelled'
             THEN (ARRAY['changed_mind', 'no_answer', 'too_expensive', 'fake'])[1 + {_build_hash_sql(10, 4)}] END
    FROM plan
    JOIN unnest($1::text[], $2::text[]) WITH ORDINALITY names (name, key, ordinal)
        ON ordinal = 1 + {_build_hash_sql(11, len(_NAMES), "person")}
    JOIN (SELECT v.id, v.price, w.price AS next_price FROM variants v JOIN variants w ON w.id = v.id + 1) prices
        ON prices.id = variant_id,
    LATERAL (SELECT price + (lines - 1) * next_price AS subtotal) goods
    ORDER BY n DESC"""

# Each courier takes one handover a day, and settles each day's parcels the next evening.
_PARCELS_SQL = f"""
    CREATE TEMP TABLE parcels AS
    SELECT id AS order_id, status, total_to_pay, courier, dispatched_at,
        CASE WHEN status <> 'with_courier' THEN status_at END AS closed_at,
        CASE WHEN status = 'delivered' THEN (ARRAY['cash', 'transfer'])[1 + (id % 9 = 0)::integer] END AS paid_by,
        CASE status WHEN 'delivered' THEN total_to_pay ELSE 0 END AS collected,
        CASE status WHEN 'delivered' THEN 20000 WHEN 'returned' THEN 10000 ELSE 0 END AS fee,
        (dispatched_at::date - DATE '2000-01-01') * {COURIER_COUNT} + courier AS handover,
        CASE WHEN status <> 'with_courier' AND status_at::date < current_date - 1
             THEN (status_at::date - DATE '2000-01-01') * {COURIER_COUNT} + courier END AS settlement
    FROM orders, LATERAL (
        SELECT 1 + {_build_hash_sql(14, COURIER_COUNT, "id")} AS courier,
        placed_at + '20 hours' AS dispatched_at) assignment
    WHERE status IN ('with_courier', 'delivered', 'returned');
    INSERT INTO handovers OVERRIDING SYSTEM VALUE
    SELECT handover, courier, min(dispatched_at) FROM parcels GROUP BY 1, 2 ORDER BY 1;
    INSERT INTO shipments (order_id, courier_id, handover_id, tracking_number, state, cash_due, dispatched_at,
        reason, closed_at, paid_by, collected, fee, held, settlement_id)
    SELECT order_id, courier, handover, CASE WHEN courier > 8 THEN 'UZ' || order_id ELSE '' END,
        CASE status WHEN 'delivered' THEN status WHEN 'returned' THEN 'refused' ELSE 'out' END,
    total_to_pay, dispatched_at,
        CASE status WHEN 'returned'
            THEN (ARRAY['changed_mind', 'not_as_expected', 'no_money', 'unreachable'])[1 + order_id % 4] END,
        closed_at, paid_by, collected, fee, CASE paid_by WHEN 'cash' THEN collected ELSE 0 END, settlement
    FROM parcels;
    INSERT INTO settlements (id, courier_id, at, parcels, carried, cash, fees, expected, handed_in)
    OVERRIDING SYSTEM VALUE
    SELECT settlement_id, courier_id, max(closed_at)::date + interval '38 hours', count(*), 0, sum(held), sum(fee),
        sum(held - fee), sum(held - fee)
    FROM shipments WHERE settlement_id IS NOT NULL GROUP BY 1, 2 ORDER BY 1;
    SELECT setval('handovers_id_seq', max(id)) FROM handovers;
    SELECT setval('settlements_id_seq', max(id)) FROM settlements;
    INSERT INTO cash_entries (at, courier_id, kind, account, amount, shipment_id, settlement_id, balance, actor_kind)
    SELECT *, sum(CASE account WHEN 'courier' THEN amount ELSE 0 END)
        OVER (PARTITION BY courier_id ORDER BY at, shipment_id, kind), 'system'
    FROM (SELECT closed_at AS at, courier_id, 'collected' AS kind,
              CASE paid_by WHEN 'cash' THEN 'courier' ELSE 'shop' END AS account, collected AS amount,
              id AS shipment_id, NULL::bigint
          FROM shipments WHERE paid_by IS NOT NULL
          UNION ALL SELECT closed_at, courier_id, 'fee', 'courier', -fee, id, NULL FROM shipments WHERE fee > 0
          UNION ALL SELECT at, courier_id, 'handed_in', 'courier', -handed_in, NULL, id FROM settlements) entries
    ORDER BY at, shipment_id, kind;
    UPDATE couriers SET balance = owed FROM (
        SELECT courier_id, sum(held - fee) AS owed FROM shipments WHERE settlement_id IS NULL GROUP BY 1) unsettled
    WHERE courier_id = id"""

_EVENTS_SQL = f"""
    INSERT INTO events (at, code, order_id, actor_kind, actor_id, data)
    SELECT at, code, id, CASE code WHEN 'order.placed' THEN 'shopper' ELSE 'staff' END,
        CASE WHEN code LIKE 'call.%' OR code IN ('order.confirmed', 'order.cancelled') THEN operator_id
             WHEN code <> 'order.placed' THEN $1 END, data
    FROM orders, LATERAL (
        SELECT placed_at, 'order.placed', jsonb_build_object('to', 'received', 'via', confirmed_via)
        UNION ALL SELECT first_call_at, 'call.no_answer', '{{"attempt": 1, "last": false}}'
            WHERE first_call_at IS NOT NULL AND {_IS_UNANSWERED_SQL.format(id="id")}
        UNION ALL SELECT confirmed_at, 'order.confirmed', '{{"was": "received", "to": "confirmed"}}'
            WHERE confirmed_at IS NOT NULL
        UNION ALL SELECT placed_at + '20 hours', 'order.dispatched', jsonb_build_object(
                'was', 'confirmed', 'to', 'with_courier', 'courier_id', 1 + {_build_hash_sql(14, COURIER_COUNT, "id")})
            WHERE status IN ('with_courier', 'delivered', 'returned')
        UNION ALL SELECT status_at, 'order.' || status, CASE status
            WHEN 'cancelled' THEN jsonb_build_object('was', 'received', 'to', status, 'reason', cancel_reason)
            WHEN 'delivered' THEN jsonb_build_object('was', 'with_courier', 'to', status, 'paid', total_to_pay,
                'paid_by', (ARRAY['cash', 'transfer'])[1 + (id % 9 = 0)::integer])
            ELSE jsonb_build_object('was', 'with_courier', 'to', status, 'outcome', 'refused', 'reason',
                (ARRAY['changed_mind', 'not_as_expected', 'no_money', 'unreachable'])[1 + id % 4]) END
            WHERE status IN ('cancelled', 'delivered', 'returned')) history (at, code, data)
    ORDER BY at"""

_DERIVED_ROWS_SQL = f"""
    INSERT INTO customers (phone, version, ordered_at)
    SELECT phone, count(*), max(placed_at) FROM orders GROUP BY phone;
    INSERT INTO call_tasks (order_id, created_at, due_at, attempts, closed_at)
    SELECT id, placed_at, placed_at, (status <> 'received' AND {_IS_UNANSWERED_SQL.format(id="id")})::integer,
        CASE WHEN status <> 'received' THEN coalesce(confirmed_at, status_at) END FROM orders;
    INSERT INTO stock_movements (at, variant_id, on_hand_change, reserved_change, reason, order_id, actor_kind)
    SELECT placed_at, variant_id, 0, quantity - dispatched,
        CASE dispatched WHEN 0 THEN 'reserved' ELSE 'dispatched' END, order_id, 'system'
    FROM orders JOIN order_lines ON order_id = orders.id WHERE status <> 'cancelled';
    UPDATE stock_levels level SET reserved = units FROM (
        SELECT variant_id, sum(reserved_change) AS units FROM stock_movements GROUP BY variant_id) held
    WHERE held.variant_id = level.variant_id"""

_INDEXES_SQL = """SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
    WHERE NOT indisprimary AND indrelid::regclass::text IN (
        'orders', 'order_lines', 'events', 'call_tasks', 'shipments', 'cash_entries', 'stock_movements')"""


async def populate_shop(db, orders=1_000_000, days=DEFAULT_DAY_COUNT):
    if await query_value(db, "SELECT EXISTS (SELECT FROM products)"):
        raise SystemExit("This shop is not empty. Point NAQD_DATA_DIR at a new folder.")
    async with db.begin():
        # No triggers or foreign keys while loading, and indexes are built once at the end.
        await execute_sql(
            db,
            """SET LOCAL session_replication_role = replica; SET LOCAL work_mem = '512MB';
               SET LOCAL maintenance_work_mem = '512MB'; SET LOCAL max_parallel_maintenance_workers = 0""",
        )
        indexes = await query_rows(db, _INDEXES_SQL)
        for name, _ in indexes:
            await execute_sql(db, f"DROP INDEX {name}")
        staff = [await insert_member(db, SYSTEM, f"Operator {n}", "operator", "none") for n in range(OPERATOR_COUNT)]
        dispatcher = await insert_member(db, SYSTEM, "Dispatcher", "dispatcher", "none")
        await execute_sql(db, _CATALOG_SQL)
        await execute_sql(db, _PLAN_SQL, orders, clock.get_now(), days)
        await execute_sql(db, "ANALYZE plan, products, variants")
        await execute_sql(
            db, _ORDERS_SQL, _NAMES, list(map(build_name_key, _NAMES)), list(REGIONS), [member.id for member in staff]
        )
        await execute_sql(db, _LINES_SQL)
        await execute_sql(db, _PARCELS_SQL)
        await execute_sql(db, _EVENTS_SQL, dispatcher.id)
        await execute_sql(db, _DERIVED_ROWS_SQL)
        for _, definition in indexes:
            await execute_sql(db, definition)
        await execute_sql(db, "DROP TABLE plan, parcels")
    await execute_sql(db, "ANALYZE")
    await rebuild_aggregates(db)
    await execute_sql(db, "VACUUM ANALYZE")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--orders", type=int, default=1_000_000)
    parser.add_argument("--days", type=int, default=DEFAULT_DAY_COUNT)
    options, started_at = parser.parse_args(), time.monotonic()

    async def populate_database(context):
        async with context.pool.acquire() as db:
            await populate_shop(db, options.orders, options.days)

    run_with_context(Config(), populate_database)
    print(f"{options.orders:,} orders in {time.monotonic() - started_at:.0f} s")


if __name__ == "__main__":
    main()
