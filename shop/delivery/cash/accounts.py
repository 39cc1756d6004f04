"""Read queries for courier accounts, ledger entries and settlements."""

from datetime import datetime
from string.templatelib import Template

from shop.db.connection import Connection
from shop.db.paging import MAX_BIGINT
from shop.delivery.cash.ledger import IS_UNREVERSED_SQL, OrderEntryRow
from shop.delivery.rows import CourierRow, SettlementRow
from shop.delivery.states import IS_UNSETTLED_SQL

LEDGER_PAGE_SIZE = 50


class AccountRow(CourierRow):
    in_transit_count: int
    cash_due: int  # of the parcels in transit
    parcels: int  # the number of unsettled parcels, which the next three fields aggregate
    since: datetime | None
    fees: int
    cash: int
    carried: int  # the part of `balance` that no unsettled parcel accounts for


class LedgerRow(OrderEntryRow):
    is_unreversed: bool
    staff_name: str | None


class NamedSettlementRow(SettlementRow):
    courier_name: str


async def list_accounts(db: Connection) -> list[AccountRow]:
    return await db.fetch_all(
        AccountRow,
        t"""SELECT c.*, in_transit.*, unsettled.*, balance - cash + fees AS carried FROM couriers c,
            LATERAL (SELECT count(*) AS in_transit_count, coalesce(sum(cash_due), 0)::bigint AS cash_due
                FROM shipments WHERE courier_id = c.id AND state = 'out') in_transit,
            LATERAL (SELECT count(*) AS parcels, min(closed_at) AS since, coalesce(sum(fee), 0)::bigint AS fees,
                    coalesce(sum(held), 0)::bigint AS cash
                FROM shipments WHERE courier_id = c.id AND {IS_UNSETTLED_SQL:sql}) unsettled
            WHERE archived_at IS NULL OR balance <> 0 OR parcels > 0 ORDER BY name""",
    )


async def list_courier_entries(db: Connection, courier_id: int, *, before: int | None = None) -> list[LedgerRow]:
    """Return one page, newest first, plus one row if there is a next page."""
    return await _fetch_entries(
        db,
        t"""courier_id = {courier_id} AND (courier_id, id) < ({courier_id}, {before or MAX_BIGINT})
            ORDER BY courier_id DESC, id DESC LIMIT {LEDGER_PAGE_SIZE + 1:literal}""",
    )


async def list_shipment_entries(db: Connection, shipment_id: int) -> list[LedgerRow]:
    return await _fetch_entries(db, t"shipment_id = {shipment_id}")


async def find_settlement(db: Connection, settlement_id: int) -> NamedSettlementRow | None:
    return await db.fetch_optional(
        NamedSettlementRow,
        t"""SELECT t.*, name AS courier_name FROM settlements t JOIN couriers c ON c.id = courier_id
            WHERE t.id = {settlement_id}""",
    )


async def _fetch_entries(db: Connection, filter_sql: Template) -> list[LedgerRow]:
    return await db.fetch_all(
        LedgerRow,
        t"""SELECT e.*, {IS_UNREVERSED_SQL:sql} AS is_unreversed,
                (SELECT order_id FROM shipments WHERE id = shipment_id),
                (SELECT name FROM staff WHERE id = actor_id AND actor_kind = 'staff') AS staff_name
            FROM (SELECT * FROM cash_entries WHERE {filter_sql:sql}) e ORDER BY id DESC""",
    )
