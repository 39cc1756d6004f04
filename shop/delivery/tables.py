"""Tables of couriers, packings, handovers, shipments, settlements and the cash ledger."""

from datetime import datetime

from sqlalchemy import CheckConstraint, Index, text
from sqlmodel import SQLModel

from shop.db.columns import define_bigint, define_column, define_identity, define_optional_text


class Courier(SQLModel, table=True):
    """One of the shop's own couriers, or a carrier company."""

    __tablename__ = "couriers"
    __table_args__ = (CheckConstraint("delivery_fee >= 0 AND return_fee >= 0", name="couriers_fees"),)

    id: int = define_identity()
    name: str = define_column(unique=True)
    kind: str  # own or carrier
    phone: str = define_optional_text()
    staff_id: int | None = define_bigint(foreign_key="staff.id", unique=True)  # the courier's console login
    delivery_fee: int = define_bigint(default="0")  # earned for each parcel delivered
    return_fee: int = define_bigint(default="0")  # earned for each parcel refused
    balance: int = define_bigint(default="0")  # owed to the shop: the sum of their `courier` ledger entries
    account_version: int = define_column(default="1")  # optimistic lock for the cash forms
    archived_at: datetime | None


class Packing(SQLModel, table=True):
    """An order that is packed and not yet dispatched."""

    __tablename__ = "packings"

    order_id: int = define_column(primary_key=True, foreign_key="orders.id")
    packed_at: datetime
    contents: str  # packing.CONTENTS_HASH_SQL at packing time


class Handover(SQLModel, table=True):
    __tablename__ = "handovers"

    id: int = define_identity()
    courier_id: int = define_bigint(foreign_key="couriers.id")
    at: datetime


class Shipment(SQLModel, table=True):
    """One courier's carriage of an order. Writers must hold the courier's row lock."""

    __tablename__ = "shipments"
    __table_args__ = (
        CheckConstraint("refunded >= 0 AND collected >= refunded AND fee >= 0", name="shipments_money"),
        Index("shipments_one_current", "order_id", unique=True, postgresql_where=text("state <> 'moved'")),
        Index("shipments_out", "courier_id", "id", postgresql_where=text("state = 'out'")),
        Index("shipments_coming_back", "id", postgresql_where=text("coming_back")),
        Index(
            "shipments_unsettled",
            "courier_id",
            "id",
            postgresql_where=text(
                "settlement_id IS NULL AND state IN ('delivered', 'partial', 'refused', 'taken_back')"
            ),
        ),
        Index("shipments_by_closing", "closed_at", "id", postgresql_where=text("closed_at IS NOT NULL")),
        Index("shipments_of_settlement", "settlement_id", postgresql_where=text("settlement_id IS NOT NULL")),
        Index("shipments_by_tracking", "tracking_number", postgresql_where=text("tracking_number <> ''")),
    )

    id: int = define_identity()
    order_id: int = define_column(foreign_key="orders.id", index=True)
    courier_id: int = define_bigint(foreign_key="couriers.id")
    handover_id: int = define_bigint(foreign_key="handovers.id", index=True)
    tracking_number: str = define_optional_text()
    state: str  # see states.py
    cash_due: int = define_bigint()
    dispatched_at: datetime
    failed_attempts: int = define_column(default="0")
    failed_at: datetime | None
    reason: str | None  # of the last failed attempt while it is out; then of the refusal or return
    closed_at: datetime | None  # when the state left `out`
    paid_by: str | None  # cash or transfer
    collected: int = define_bigint(default="0")  # these four are sums of its ledger entries
    refunded: int = define_bigint(default="0")
    fee: int = define_bigint(default="0")
    held: int = define_bigint(default="0")  # collected in cash, minus the courier's refunds
    coming_back: bool = define_column(default="false")  # has units that are not yet checked in
    written_off: int = define_column(default="0")  # units
    settlement_id: int | None = define_bigint(foreign_key="settlements.id")


class Settlement(SQLModel, table=True):
    """One count of a courier's cash. `expected - handed_in` is carried forward."""

    __tablename__ = "settlements"
    __table_args__ = (CheckConstraint("expected = carried + cash - fees", name="settlements_sum"),)

    id: int = define_identity()
    courier_id: int = define_bigint(foreign_key="couriers.id")
    at: datetime = define_column(index=True)
    parcels: int
    carried: int = define_bigint()
    cash: int = define_bigint()
    fees: int = define_bigint()
    expected: int = define_bigint()
    handed_in: int = define_bigint()  # negative: the shop paid the courier
    reversed_at: datetime | None


class CashEntry(SQLModel, table=True):
    """Append-only, enforced by a trigger. A mistake is corrected by a reversing entry."""

    __tablename__ = "cash_entries"
    __table_args__ = (
        Index("cash_entries_of_courier", "courier_id", "id"),
        Index("cash_entries_of_shipment", "shipment_id", postgresql_where=text("shipment_id IS NOT NULL")),
        Index("cash_entries_of_settlement", "settlement_id", postgresql_where=text("settlement_id IS NOT NULL")),
        Index("cash_entries_reversed_once", "reverses", unique=True, postgresql_where=text("reverses IS NOT NULL")),
    )

    id: int = define_identity()
    at: datetime
    courier_id: int = define_bigint(foreign_key="couriers.id")
    kind: str  # see cash/ledger.py
    account: str  # `courier` changes the courier's balance; `shop` does not
    amount: int = define_bigint()
    balance: int = define_bigint()  # the courier's balance after this entry
    shipment_id: int | None = define_bigint(foreign_key="shipments.id")
    settlement_id: int | None = define_bigint(foreign_key="settlements.id")
    reverses: int | None = define_bigint(foreign_key="cash_entries.id")
    note: str = define_optional_text()
    actor_kind: str
    actor_id: int | None = define_bigint()
