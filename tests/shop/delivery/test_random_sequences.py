"""Seeded random sequences of every order, stock and cash operation.

After each step the consistency checks must pass, and stock and courier balances must equal an independent model.
One selection in ten ignores the order's state, to exercise the rejections.
"""

from collections import Counter
from contextlib import suppress
from datetime import timedelta
from random import Random

import pytest

from shop.calls import outcomes as calls
from shop.calls.undo import undo_last_call
from shop.core import clock
from shop.core.errors import DomainError
from shop.delivery import dispatch, outcomes, packing, returns, undo
from shop.delivery.cash import corrections, settlement
from shop.delivery.parcels import lock_parcel
from shop.inventory import adjustments
from shop.inventory.counts import set_counts
from shop.inventory.missed import mark_found
from shop.ops.consistency import run_consistency_checks
from shop.ops.erasure import erase_customer
from shop.orders.editing.edit import EditRequest, edit_order
from shop.orders.editing.merging import merge_orders
from shop.orders.editing.reopening import reopen_order
from shop.orders.models import RequestedItem
from shop.orders.placement.pipeline import PlacementContext, place_order
from shop.orders.tracking import cancel_order_by_shopper
from shop.orders.transitions import cancel_order, confirm_order, lock_order
from shop.reports.aggregation import update_aggregates
from tests.support.console import add_staff
from tests.support.factories import add_product, build_order_request
from tests.support.jobs import run_jobs
from tests.support.parcels import create_courier
from tests.support.sql import query_rows, query_value

STEP_COUNT = 250
STOCK = {"watch": 30, "strap": 12, "tea": None}
FEES = [(15_000, 5_000), (0, 0)]
OPEN_STATUSES = ("received", "confirmed")
WEIGHTS = {}


def register_operation(weight=1):
    def register_method(method):
        WEIGHTS[method.__name__] = weight
        return method

    return register_method


class NoCandidateError(Exception):
    pass


class ShopModel:
    def __init__(self, context, db, actor, fees, seed):
        self.context, self.db, self.actor, self.fees, self.random = context, db, actor, fees, Random(seed)
        self.on_hand, self.balances, self.order_ids = dict(STOCK), dict.fromkeys(fees, 0), []
        self.last_called = None

    async def run_operation(self, name):
        """Return whether the operation succeeded. A rejection rolls back the model as well as the database."""
        before = dict(self.on_hand), dict(self.balances)
        with suppress(DomainError, NoCandidateError):
            if name in ("place_order", "run_jobs", "record_phone_decline"):  # these commit by themselves
                await getattr(self, name)()
            else:
                async with self.db.begin():
                    await getattr(self, name)()
            return True
        self.on_hand, self.balances = before
        return False

    def choose_one(self, candidates):
        if not candidates:
            raise NoCandidateError
        return self.random.choice(list(candidates))

    async def list_orders(self, condition):
        """Sort by placement, since order ids are not seeded."""
        rows = await query_rows(
            self.db,
            f"""SELECT o.* FROM orders o LEFT JOIN shipments s ON order_id = o.id AND state <> 'moved'
                WHERE {condition if self.random.random() > 0.1 else "true"} ORDER BY array_position($1, o.id)""",
            self.order_ids,
        )
        return list(rows)

    async def lock_random_order(self, condition):
        return await lock_order(self.db, self.choose_one(await self.list_orders(condition)).id)

    async def choose_versions(self, condition):
        rows = await self.list_orders(condition)
        return {order.id: order.version for order in [self.choose_one(rows) for _ in range(3)]}

    async def lock_random_parcel(self, condition="state = 'out'"):
        return await lock_parcel(self.db, (await self.lock_random_order(condition)).id)

    def generate_items(self):
        skus = self.random.sample(list(STOCK), self.random.randint(1, 2))
        return [(sku, sku, self.random.randint(1, 3)) for sku in skus]

    def choose_units(self, parcel, get_max_units):
        return {line.sku: self.random.randint(0, get_max_units(line)) for line in parcel.lines}

    def change_stock(self, sku, units):
        if self.on_hand[sku] is not None:
            self.on_hand[sku] += units

    async def choose_variant(self):
        sku = self.choose_one(STOCK)
        return sku, await query_value(self.db, "SELECT id FROM variants WHERE sku = $1", sku)

    @register_operation(9)
    async def place_order(self):
        phone = f"+9989010000{len(self.order_ids) // 2:02}"
        placement = PlacementContext(self.actor, "phone", "staff", override_phone_limits=True)
        self.order_ids.append(
            (
                await place_order(
                    self.db, self.context.settings, build_order_request(*self.generate_items(), phone=phone), placement
                )
            ).order_id
        )

    @register_operation(3)
    async def run_jobs(self):
        await run_jobs(self.context)

    @register_operation(12)
    async def update_aggregates(self):
        await update_aggregates(self.db)

    @register_operation(7)
    async def confirm_order(self):
        await confirm_order(self.db, self.actor, await self.lock_random_order("status = 'received'"))

    @register_operation()
    async def cancel_order(self):
        await cancel_order(
            self.db,
            self.context.settings,
            self.actor,
            await self.lock_random_order(f"status IN {OPEN_STATUSES}"),
            "fake",
        )

    @register_operation()
    async def cancel_by_shopper(self):
        await cancel_order_by_shopper(
            self.db, self.context.settings, (await self.lock_random_order("status = 'received'")).id
        )

    @register_operation()
    async def reopen_order(self):
        order = await self.lock_random_order("status IN ('cancelled', 'confirmed')")
        await reopen_order(self.db, self.context.settings, self.actor, order.id, override_reason="Regular")

    @register_operation(3)
    async def edit_order(self):
        order = await self.lock_random_order(f"status IN {OPEN_STATUSES} OR state = 'out'")
        items = EditRequest(items=[RequestedItem(*item) for item in self.generate_items()], override_reason="Regular")
        edit = self.choose_one([items, EditRequest(discount="3%"), EditRequest({"address": f"Navoiy {order.version}"})])
        await edit_order(self.db, self.context.settings, self.actor, order.id, edit)

    @register_operation(2)
    async def merge_orders(self):
        rows = await self.list_orders(f"status IN {OPEN_STATUSES}")
        order, other = self.choose_one([(a, b) for a in rows for b in rows if a.phone == b.phone and a.id != b.id])
        await merge_orders(self.db, self.context.settings, self.actor, order.id, {other.id: None})

    @register_operation(2)
    async def call(self):
        order = await self.lock_random_order("status = 'received'")
        outcome = calls.CallOutcome(self.choose_one(["confirmed", "cancelled", "no_answer", "busy"]), "changed_mind")
        await calls.record_call_outcome(self.db, self.context.settings, self.actor, order.id, outcome)
        self.last_called = order.id

    @register_operation()
    async def call_and_undo(self):
        await self.call()
        await undo_last_call(self.db, self.context.settings, self.actor, self.last_called)

    @register_operation()
    async def erase(self):
        await erase_customer(
            self.db, self.actor, (await self.lock_random_order("status IN ('delivered', 'returned')")).phone
        )

    @register_operation(3)
    async def adjust_stock(self):
        (sku, variant), units = await self.choose_variant(), self.random.randint(1, 25)
        kind, on_hand = self.choose_one(["receipt", "receipt", "correction", "written_off"]), self.on_hand[sku]
        last_adjustment_id = await adjustments.get_last_adjustment_id(self.db, variant)
        await adjustments.adjust_stock(
            self.db, self.actor, variant, adjustments.Adjustment(kind, units, "", on_hand, last_adjustment_id)
        )
        self.on_hand[sku] = units if kind == "correction" else (on_hand or 0) + (units if kind == "receipt" else -units)

    @register_operation()
    async def stop_tracking(self):
        sku, variant = await self.choose_variant()
        level = await adjustments.lock_stock_level(self.db, variant)
        await adjustments.set_stock_level(self.db, self.actor, level, None, "correction", field="")
        self.on_hand[sku] = None

    @register_operation()
    async def import_count(self):
        (sku, variant), units = await self.choose_variant(), self.random.randint(0, 30)
        self.on_hand[sku] = units
        await set_counts(self.db, self.actor, {variant: units})

    @register_operation(2)
    async def pack_orders(self):
        await packing.pack_orders(self.db, self.actor, await self.choose_versions("status = 'confirmed'"))

    @register_operation()
    async def unpack(self):
        await packing.unpack_order(
            self.db, self.actor, (await self.lock_random_order("o.id IN (SELECT order_id FROM packings)")).id
        )

    @register_operation()
    async def report_missing_item(self):
        order = await self.lock_random_order("status = 'confirmed'")
        sku = await query_value(self.db, "SELECT min(sku) FROM order_lines WHERE order_id = $1", order.id)
        await packing.report_missing_item(self.db, self.actor, order.id, sku)

    @register_operation(2)
    async def mark_found(self):
        await mark_found(self.db, self.actor, (await self.choose_variant())[1])

    @register_operation(7)
    async def dispatch_order(self):
        selection = await self.choose_versions("status = 'confirmed'")
        result = await dispatch.dispatch_orders(self.db, self.actor, self.choose_one(self.fees), selection)
        for sku, units in await query_rows(
            self.db, "SELECT sku, quantity FROM order_lines WHERE order_id = ANY($1)", result.done
        ):
            self.change_stock(sku, -units)

    @register_operation()
    async def reassign_shipments(self):
        await dispatch.reassign_shipments(
            self.db, self.actor, self.choose_one(self.fees), await self.choose_versions("state = 'out'")
        )

    @register_operation()
    async def set_tracking_number(self):
        await dispatch.set_tracking_number(
            self.db, self.actor, await self.lock_random_parcel(), f"T{self.random.randint(1, 9)}"
        )

    @register_operation(4)
    async def deliver_order(self):
        parcel, paid_by = await self.lock_random_parcel(), self.choose_one(["cash", "cash", "transfer"])
        kept = self.choose_one([None, self.choose_units(parcel, lambda line: line.quantity)])
        await outcomes.record_delivery(self.db, self.actor, parcel, paid_by, kept)
        order = parcel.order
        kept_value = order.items_total if kept is None else sum(line.price * kept[line.sku] for line in parcel.lines)
        paid = kept_value + order.delivery_fee - order.discount * kept_value // order.items_total
        self.balances[parcel.courier.id] += (paid if paid_by == "cash" else 0) - self.fees[parcel.courier.id][0]

    @register_operation()
    async def record_refusal(self):
        await outcomes.record_refusal(self.db, self.actor, parcel := await self.lock_random_parcel(), "changed_mind")
        self.balances[parcel.courier.id] -= self.fees[parcel.courier.id][1]

    @register_operation()
    async def record_loss(self):
        await outcomes.record_loss(self.db, self.actor, await self.lock_random_parcel())

    @register_operation(2)
    async def undo_outcome(self):
        await undo.undo_outcome(self.db, self.actor, parcel := await self.lock_random_parcel("closed_at IS NOT NULL"))
        shipment = parcel.shipment
        self.balances[shipment.courier_id] += shipment.fee - shipment.collected * (shipment.paid_by == "cash")

    @register_operation(2)
    async def postpone_order(self):
        await outcomes.postpone_delivery(
            self.db, self.actor, await self.lock_random_parcel(), clock.get_today() + timedelta(days=1)
        )

    @register_operation(2)
    async def fail_attempt(self):
        await outcomes.record_failed_attempt(self.db, self.actor, await self.lock_random_parcel(), "not_home")

    @register_operation()
    async def record_phone_decline(self):
        async with self.db.begin():
            await outcomes.record_failed_attempt(
                self.db, self.actor, parcel := await self.lock_random_parcel(), "no_answer"
            )
            declined = calls.CallOutcome("declined", "too_slow")
            await calls.record_call_outcome(self.db, self.context.settings, self.actor, parcel.order.id, declined)
        await run_jobs(self.context)
        self.balances[parcel.courier.id] -= self.fees[parcel.courier.id][1]

    @register_operation(2)
    async def receive_returned_goods(self):
        parcel = await self.lock_random_parcel("coming_back")
        damaged_units = self.choose_units(parcel, lambda line: line.quantity - line.delivered - line.returned)
        await returns.receive_returned_goods(self.db, self.actor, parcel, damaged_units)
        for line in parcel.lines:
            self.change_stock(line.sku, line.quantity - line.delivered - line.returned - damaged_units[line.sku])

    @register_operation()
    async def record_customer_return(self):
        parcel, refunded_by = (
            await self.lock_random_parcel("status = 'delivered'"),
            self.choose_one(["shop", "courier"]),
        )
        units, refund = (
            self.choose_one([None, self.choose_units(parcel, lambda line: line.delivered)]),
            self.choose_one([0, 40_000]),
        )
        await returns.record_customer_return(
            self.db, self.actor, parcel, reason="damaged", refund=refund, refunded_by=refunded_by, units=units
        )
        self.balances[parcel.courier.id] -= refund if refunded_by == "courier" else 0

    @register_operation()
    async def record_refund(self):
        await returns.record_refund(
            self.db, self.actor, parcel := await self.lock_random_parcel("collected > 0"), 20_000, "courier"
        )
        self.balances[parcel.courier.id] -= 20_000

    @register_operation()
    async def correct_payment(self):
        parcel, paid_by = await self.lock_random_parcel("paid_by IS NOT NULL"), self.choose_one(["cash", "transfer"])
        amount, shipment = self.random.randint(0, parcel.shipment.cash_due), parcel.shipment
        await corrections.correct_payment(self.db, self.actor, parcel, amount, paid_by, "Recounted")
        self.balances[shipment.courier_id] += amount * (paid_by == "cash") - shipment.collected * (
            shipment.paid_by == "cash"
        )

    @register_operation(2)
    async def settle(self):
        courier = self.choose_one(self.fees)
        statement = await settlement.read_account_statement(self.db, courier)
        assert statement.expected == self.balances[courier]
        selection = [parcel.order_id for parcel in statement.parcels if self.random.random() < 0.8]
        amount = statement.expected - self.choose_one([0, 5_000])
        await settlement.settle_account(self.db, self.actor, courier, handed_in=amount, order_ids=selection)
        self.balances[courier] -= amount

    @register_operation()
    async def adjust_account(self):
        courier, (kind, sign) = self.choose_one(self.fees), self.choose_one([("charged", 1), ("credited", -1)])
        await corrections.adjust_account(self.db, self.actor, courier, kind, 7_000, "Agreed")
        self.balances[courier] += sign * 7_000

    @register_operation(2)
    async def reverse(self):
        entry = self.choose_one(await query_rows(self.db, "SELECT * FROM cash_entries ORDER BY id"))
        await corrections.reverse_entry(self.db, self.actor, entry.id, "Mistake")
        self.balances[entry.courier_id] -= entry.amount if entry.account == "courier" else 0


def generate_operations(random, success_counts):
    """Continue past STEP_COUNT until every operation has succeeded, since a rare one may find no candidate."""
    for number in range(STEP_COUNT * 3):
        untried = [name for name in WEIGHTS if not success_counts[name]]
        if number >= STEP_COUNT and not untried:
            return
        if number >= STEP_COUNT and number % 2:
            yield random.choice(untried)
        else:
            yield random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]


async def run_sequence(context, db, seed):
    """Return the success count of each operation."""
    for index, (sku, stock) in enumerate(STOCK.items()):
        await add_product(context, sku, price=33_333 * (index + 1), stock=stock)
    fees = {
        await create_courier(context, f"Courier {index}", delivery_fee=fee[0], return_fee=fee[1]): fee
        for index, fee in enumerate(FEES)
    }
    model, success_counts = ShopModel(context, db, (await add_staff(context)).actor, fees, seed), Counter()
    for number, name in enumerate(generate_operations(model.random, success_counts)):
        success_counts[name] += await model.run_operation(name)
        failure_message = f"after step {number}, {name}"
        assert await run_consistency_checks(context.pool) == [], failure_message
        on_hand = await query_rows(db, "SELECT sku, on_hand FROM stock_levels JOIN variants ON id = variant_id")
        assert dict(on_hand) == model.on_hand, failure_message
        assert dict(await query_rows(db, "SELECT id, balance FROM couriers")) == model.balances, failure_message
    return success_counts


@pytest.mark.parametrize("seed", [1, 2])
async def test_ledgers_are_consistent_after_every_step_of_any_sequence(context, db, seed):
    success_counts = await run_sequence(context, db, seed)
    assert [name for name in WEIGHTS if not success_counts[name]] == []
