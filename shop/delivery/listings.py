"""Read queries for the dispatcher's and the courier's pages. Each scans a bounded index range.

A paginated query returns one row more than its page size if there is a next page.
"""

from dataclasses import dataclass
from datetime import date, datetime
from string.templatelib import Template
from typing import Any, Literal

from shop.core import clock
from shop.db.connection import Connection, Row
from shop.db.paging import MAX_BIGINT
from shop.delivery.dispatch import normalize_tracking_number
from shop.delivery.packing import CONTENTS_HASH_SQL
from shop.delivery.parcels import MAX_BATCH_SIZE
from shop.delivery.rows import ShipmentRow
from shop.delivery.states import IS_UNSETTLED_SQL
from shop.orders.numbers import parse_order_id
from shop.orders.rows import OrderRow

type DeliveryDayFilter = date | Literal["due"] | None  # "due": today or earlier; None: any day

PARCEL_PAGE_SIZE = 100
HANDOVER_PAGE_SIZE = 30

# Both are columns computed for the order aliased `o`.
_LINES_SQL = t"(SELECT jsonb_agg(to_jsonb(l) ORDER BY l.id) FROM order_lines l WHERE l.order_id = o.id) AS lines"
_PACKING_SQL = t"""(SELECT CASE WHEN contents = {CONTENTS_HASH_SQL:sql} THEN 'packed' ELSE 'edited' END
    FROM packings WHERE order_id = o.id) AS packing"""
_SELECT_PARCELS_SQL = t"""
    SELECT s.*, c.name AS courier_name, o.version, o.customer_name, o.phone, o.second_phone, o.region, o.district,
        o.address, o.landmark, o.note, o.delivery_day, o.items_total, o.delivery_fee, o.discount, {_LINES_SQL:sql},
        EXISTS (SELECT FROM call_tasks WHERE order_id = o.id AND closed_at IS NULL) AS has_open_call
    FROM shipments s JOIN orders o ON o.id = s.order_id JOIN couriers c ON c.id = s.courier_id"""


class DispatchOrderRow(OrderRow):
    lines: list[dict[str, Any]]  # `order_lines` rows
    packing: Literal["packed", "edited"] | None


class PackedOrderRow(Row):
    id: int
    packed_at: datetime
    status: str


class ParcelRow(ShipmentRow):
    courier_name: str
    version: int
    customer_name: str
    phone: str
    second_phone: str
    region: str
    district: str
    address: str
    landmark: str
    note: str
    delivery_day: date | None
    items_total: int
    delivery_fee: int
    discount: int
    lines: list[dict[str, Any]]  # `order_lines` rows
    has_open_call: bool


class HandoverRow(Row):
    id: int
    courier_id: int
    at: datetime
    courier_name: str
    courier_kind: str


class HandoverTotalsRow(HandoverRow):
    parcel_count: int
    in_transit_count: int
    cash_due: int


@dataclass(frozen=True, slots=True)
class PickListItem:
    sku: str
    names: dict[str, str]
    options: str
    units: int
    order_ids: list[int]


async def list_orders_to_dispatch(
    db: Connection, *, day: DeliveryDayFilter = "due", region: str = "", after: int = 0
) -> list[DispatchOrderRow]:
    """Return confirmed orders, oldest first. A past or null `delivery_day` counts as today."""
    today = clock.get_today()
    target_day = today if day == "due" else day
    return await db.fetch_all(
        DispatchOrderRow,
        t"""SELECT o.*, {_LINES_SQL:sql}, {_PACKING_SQL:sql} FROM (
                SELECT * FROM orders WHERE status = 'confirmed' AND {region} IN ('', region)
                    AND ({target_day}::date IS NULL OR greatest(delivery_day, {today}) = {target_day})
                    AND (placed_at, id)
                        > (coalesce((SELECT placed_at FROM orders WHERE id = {after}), '-infinity'), {after})
                ORDER BY placed_at, id LIMIT {PARCEL_PAGE_SIZE + 1:literal}) o
            ORDER BY placed_at, id""",
    )


async def list_orders_by_id(db: Connection, order_ids: list[int]) -> list[DispatchOrderRow]:
    query = t"""SELECT o.*, {_LINES_SQL:sql}, {_PACKING_SQL:sql} FROM orders o
        WHERE id = ANY({order_ids[:MAX_BATCH_SIZE]}) ORDER BY region, district, placed_at"""
    return await db.fetch_all(DispatchOrderRow, query)


async def list_orders_to_unpack(db: Connection) -> list[PackedOrderRow]:
    """Return packed orders that were then cancelled or unconfirmed."""
    query = t"""SELECT * FROM (
            SELECT order_id AS id, packed_at, (SELECT status FROM orders WHERE id = order_id) FROM packings
        ) packed WHERE status <> 'confirmed' ORDER BY packed_at LIMIT {PARCEL_PAGE_SIZE:literal}"""
    return await db.fetch_all(PackedOrderRow, query)


def build_pick_list(orders: list[DispatchOrderRow]) -> list[PickListItem]:
    lines_by_sku: dict[str, list[dict[str, Any]]] = {}
    for order in orders:
        for line in order.lines:
            lines_by_sku.setdefault(line["sku"], []).append(line)
    items = []
    for sku, lines in sorted(lines_by_sku.items()):
        units, order_ids = sum(line["quantity"] for line in lines), [line["order_id"] for line in lines]
        items.append(PickListItem(sku, lines[0]["names"], lines[0]["options"], units, order_ids))
    return items


async def list_parcels_in_transit(
    db: Connection, courier_id: int | None = None, *, after: int = 0, limit: int = PARCEL_PAGE_SIZE + 1
) -> list[ParcelRow]:
    courier_sql = t"AND courier_id = {courier_id}" if courier_id else t""
    return await _fetch_parcels(db, t"state = 'out' {courier_sql:sql} AND id > {after} ORDER BY id LIMIT {limit}")


async def list_returning_parcels(db: Connection, *, after: int = 0) -> list[ParcelRow]:
    return await _fetch_parcels(db, t"coming_back AND id > {after} ORDER BY id LIMIT {PARCEL_PAGE_SIZE + 1:literal}")


async def list_unsettled_shipments(db: Connection, courier_id: int) -> list[ShipmentRow]:
    """Return the closed shipments that the courier has yet to settle or bring back. They hold no personal data."""
    query = t"""SELECT * FROM shipments WHERE courier_id = {courier_id} AND (coming_back OR {IS_UNSETTLED_SQL:sql})
        ORDER BY closed_at DESC LIMIT {PARCEL_PAGE_SIZE:literal}"""
    return await db.fetch_all(ShipmentRow, query)


async def list_handover_parcels(db: Connection, handover_id: int) -> list[ParcelRow]:
    return await _fetch_parcels(db, t"handover_id = {handover_id}")


async def list_settlement_shipments(db: Connection, settlement_id: int) -> list[ShipmentRow]:
    query = t"SELECT * FROM shipments WHERE settlement_id = {settlement_id} ORDER BY closed_at, id"
    return await db.fetch_all(ShipmentRow, query)


async def find_parcel(db: Connection, order_id: int) -> ParcelRow | None:
    """Return None if the order has not been dispatched."""
    query = t"{_SELECT_PARCELS_SQL:sql} WHERE s.order_id = {order_id} AND state <> 'moved'"
    return await db.fetch_optional(ParcelRow, query)


async def find_order_id_by_barcode(db: Connection, barcode: str) -> int | None:
    """Match `barcode` to a dispatched order's number or, failing that, to a tracking number."""
    order_id, tracking_number = parse_order_id(barcode), normalize_tracking_number(barcode)
    query = t"""SELECT order_id FROM shipments
        WHERE order_id = {order_id} OR (tracking_number = {tracking_number} AND tracking_number <> '')
        ORDER BY order_id = {order_id} DESC, id DESC LIMIT 1"""
    return await db.fetch_optional_value(int, query)


async def find_handover(db: Connection, handover_id: int) -> HandoverRow | None:
    query = t"""SELECT h.*, name AS courier_name, kind AS courier_kind
        FROM handovers h JOIN couriers c ON c.id = courier_id WHERE h.id = {handover_id}"""
    return await db.fetch_optional(HandoverRow, query)


async def list_recent_handovers(db: Connection, *, before: int | None = None) -> list[HandoverTotalsRow]:
    return await db.fetch_all(
        HandoverTotalsRow,
        t"""SELECT h.*, name AS courier_name, kind AS courier_kind, totals.* FROM (
                SELECT * FROM handovers WHERE id < {before or MAX_BIGINT}
                ORDER BY id DESC LIMIT {HANDOVER_PAGE_SIZE + 1:literal}) h
            JOIN couriers c ON c.id = courier_id, LATERAL (
                SELECT count(*) AS parcel_count, count(*) FILTER (WHERE state = 'out') AS in_transit_count,
                    coalesce(sum(cash_due), 0)::bigint AS cash_due
                FROM shipments WHERE handover_id = h.id) totals
            ORDER BY h.id DESC""",
    )


async def _fetch_parcels(db: Connection, filter_sql: Template) -> list[ParcelRow]:
    query = t"""{_SELECT_PARCELS_SQL:sql}
        WHERE s.id = ANY(ARRAY(SELECT id FROM shipments WHERE {filter_sql:sql})) ORDER BY s.id"""
    return await db.fetch_all(ParcelRow, query)
