"""Row types for `SELECT *` on the tables in tables.py, which documents the columns."""

from datetime import datetime

from shop.db.connection import Row


class CourierRow(Row):
    id: int
    name: str
    kind: str
    phone: str
    staff_id: int | None
    delivery_fee: int
    return_fee: int
    balance: int
    account_version: int
    archived_at: datetime | None


class ShipmentRow(Row):
    id: int
    order_id: int
    courier_id: int
    handover_id: int
    tracking_number: str
    state: str
    cash_due: int
    dispatched_at: datetime
    failed_attempts: int
    failed_at: datetime | None
    reason: str | None
    closed_at: datetime | None
    paid_by: str | None
    collected: int
    refunded: int
    fee: int
    held: int
    coming_back: bool
    written_off: int
    settlement_id: int | None


class SettlementRow(Row):
    id: int
    courier_id: int
    at: datetime
    parcels: int
    carried: int
    cash: int
    fees: int
    expected: int
    handed_in: int
    reversed_at: datetime | None


class CashEntryRow(Row):
    id: int
    at: datetime
    courier_id: int
    kind: str
    account: str
    amount: int
    balance: int
    shipment_id: int | None
    settlement_id: int | None
    reverses: int | None
    note: str
    actor_kind: str
    actor_id: int | None
