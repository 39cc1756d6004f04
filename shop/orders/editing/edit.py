"""Edits an order and updates its reservation and totals. Existing lines keep their original price."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from shop.core.actor import Actor
from shop.core.errors import DomainError, InvalidArgumentError
from shop.core.money import format_money
from shop.core.text import build_name_key
from shop.db.connection import Connection, Transaction
from shop.events.record import build_event_statements
from shop.i18n import Language, LazyText
from shop.orders import rules
from shop.orders.editing.details import DETAIL_NAMES, validate_details
from shop.orders.editing.phone_limits import build_limit_override_statements, find_exceeded_limit
from shop.orders.lines import (
    build_line_change_statements,
    get_units_by_variant,
    prepare_reservation_statements,
    read_lines,
)
from shop.orders.models import QuoteLine, RequestedItem, calculate_items_total
from shop.orders.preconditions import OffersByProductCode, load_offers, load_phone_history
from shop.orders.rows import OrderRow
from shop.orders.statuses import OPEN_STATUSES, RESERVING_STATUSES
from shop.orders.transitions import build_order_update, build_status_conflict_error, lock_phone_and_order
from shop.settings.model import Settings


@dataclass(frozen=True, slots=True)
class EditRequest:
    """Unvalidated input. Omitted fields are unchanged."""

    details: Mapping[str, str] = field(default_factory=dict)
    items: Sequence[RequestedItem] | None = None  # the complete list; a quantity of 0 removes one
    discount: str | None = None  # soums, or a percentage of the goods
    override_reason: str = ""  # required to exceed a per-phone limit
    allow_any_discount: bool = False  # for the owner


@dataclass(frozen=True, slots=True)
class OrderTotals:
    items_total: int
    delivery_fee: int
    discount: int

    @property
    def total_to_pay(self) -> int:
        return self.items_total + self.delivery_fee - self.discount

    def to_columns(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in (*self.__slots__, "total_to_pay")}


@dataclass(frozen=True, slots=True)
class EditPlan:
    previous_lines: list[QuoteLine]
    lines: list[QuoteLine]
    totals: OrderTotals
    changes: dict[str, Any]  # the columns that differ


async def edit_order(
    db: Transaction,
    settings: Settings,
    actor: Actor,
    order_id: int,
    edit: EditRequest,
    expected_version: int | None = None,
    language: Language = "en",
) -> bool:
    """Return whether anything changed. `language` selects the product names in error messages."""
    order = await lock_phone_and_order(db, order_id, expected_version)
    plan = await plan_edit(db, settings, order, edit, language)
    previous_lines, lines, changes = plan.previous_lines, plan.lines, plan.changes
    if not changes and lines == previous_lines:
        return False
    if order.status not in (OPEN_STATUSES if _is_details_only(plan) else RESERVING_STATUSES):
        raise build_status_conflict_error(order)

    statements, event_data = [], _build_event_data(order, plan)
    if lines != previous_lines:
        history = await load_phone_history(db, order.phone, excluded_order_id=order.id)
        limit_error = find_exceeded_limit(lines, previous_lines, history, settings.limits, language)
        statements += build_limit_override_statements(actor, order.id, limit_error, edit.override_reason)
        statements += build_line_change_statements(order.id, previous_lines, lines)
        statements += await prepare_reservation_statements(db, actor, order.id, lines, language)
    if "customer_name" in changes:
        changes = changes | {"name_key": build_name_key(changes["customer_name"])}
    await db.execute_atomically(
        build_order_update(order, **changes),
        *build_event_statements("order.edited", actor, order_id=order.id, **event_data),
        *statements,
    )
    return True


async def plan_edit(
    db: Connection, settings: Settings, order: OrderRow, edit: EditRequest, language: Language
) -> EditPlan:
    """Calculate the result of `edit`. Writes nothing, and checks neither stock nor the phone's history."""
    details = validate_details(edit.details, settings)
    if order.status != "received" and details.get("address") == "":
        raise InvalidArgumentError(LazyText("A confirmed order needs an address."), "address")
    previous_lines = await read_lines(db, order.id)
    lines = (
        previous_lines if edit.items is None else await _apply_item_changes(db, previous_lines, edit.items, language)
    )
    items_total = calculate_items_total(lines)
    discount = order.discount if edit.discount is None else parse_discount(edit.discount, items_total)
    if discount > order.discount or items_total < order.items_total:
        check_discount(discount, items_total, settings, edit)
    delivery_fee = recalculate_delivery_fee(order, details.get("region", order.region), items_total, settings)
    totals = OrderTotals(items_total, delivery_fee, discount)
    if totals.total_to_pay > order.total_to_pay:
        rules.check_total(totals.total_to_pay, settings.limits)
    columns = details | totals.to_columns()
    changes = {name: value for name, value in columns.items() if value != getattr(order, name)}
    return EditPlan(previous_lines, lines, totals, changes)


def recalculate_delivery_fee(order: OrderRow, region: str, items_total: int, settings: Settings) -> int:
    """Keep the original fee, unless the region changes or `items_total` crosses the free-delivery threshold."""
    fee = settings.delivery.get_fee(region, items_total)
    has_same_terms = region == order.region and fee == settings.delivery.get_fee(region, order.items_total)
    return order.delivery_fee if has_same_terms else fee


def parse_discount(raw_discount: str, items_total: int) -> int:
    """Accepts `15 000`, `15.000` or `10%`."""
    text = "".join(raw_discount.split())
    if percent := re.fullmatch(r"(\d{1,3})%", text):
        return items_total * int(percent[1]) // 100
    if re.fullmatch(r"\d{0,12}|\d{1,3}([.,]\d{3}){1,3}", text):
        return int(re.sub(r"\D", "", text) or 0)
    raise InvalidArgumentError(LazyText("Give the discount in soums or as a percentage: 15 000, or 5%."), "discount")


def check_discount(discount: int, items_total: int, settings: Settings, edit: EditRequest) -> None:
    percent = 100 if edit.allow_any_discount else settings.calls.max_discount_percent
    if discount > (max_discount := items_total * percent // 100):
        message = LazyText(
            "The discount can be at most {percent}% of the goods: {amount}.",
            percent=percent,
            amount=format_money(max_discount),
        )
        raise InvalidArgumentError(message, "discount")


async def _apply_item_changes(
    db: Connection, previous_lines: list[QuoteLine], items: Sequence[RequestedItem], language: Language
) -> list[QuoteLine]:
    """The quantity of a line that is no longer on sale may decrease, but not increase."""
    previous_by_sku = {line.sku: line for line in previous_lines}
    units = Counter[tuple[str, str | None]]()
    for item in items:
        units[item.product_code, item.sku] += item.quantity
    requested_items = [RequestedItem(code, sku, quantity) for (code, sku), quantity in units.items() if quantity]
    if not requested_items:
        raise DomainError("invalid_argument", LazyText("Leave at least one item, or cancel the order."), field="items")
    lines, added_items = dict[int, QuoteLine](), []
    for item in requested_items:
        line = previous_by_sku.get(item.sku or "")
        if line and 0 < item.quantity <= line.quantity:
            lines[line.variant_id] = replace(line, quantity=item.quantity)
        else:
            added_items.append(item)
    if added_items:
        offers = await load_offers(db, {item.product_code for item in added_items})
        increased_lines = [line for item in added_items if (line := previous_by_sku.get(item.sku or ""))]
        _require_on_sale(increased_lines, offers, language)
        lines |= {line.variant_id: line for line in rules.resolve_lines(added_items, offers, language)}
    # An existing line keeps its position, names and price, even if its quantity increases.
    existing_lines = [
        replace(line, quantity=lines.pop(line.variant_id).quantity)
        for line in previous_lines
        if line.variant_id in lines
    ]
    return [*existing_lines, *lines.values()]


def _require_on_sale(increased_lines: list[QuoteLine], offers: OffersByProductCode, language: Language) -> None:
    variant_ids_on_sale = {offer.line.variant_id for variants in offers.values() for offer in variants}
    for line in increased_lines:
        if line.variant_id not in variant_ids_on_sale:
            message = LazyText(
                "{name} is not on sale any more, so the order can keep at most {count}.",
                name=line.format_label(language),
                count=line.quantity,
            )
            raise DomainError("product_not_found", message, field="items")


def _is_details_only(plan: EditPlan) -> bool:
    """Only these details may change after dispatch, when the contents and the amount are fixed."""
    return plan.lines == plan.previous_lines and plan.changes.keys() <= DETAIL_NAMES.keys() - {"region"}


def _build_event_data(order: OrderRow, plan: EditPlan) -> dict[str, Any]:
    before, after = get_units_by_variant(plan.previous_lines), get_units_by_variant(plan.lines)
    skus = {line.variant_id: line.sku for line in (*plan.previous_lines, *plan.lines)}
    items = [
        {"sku": sku, "was": before.get(variant_id, 0), "now": after.get(variant_id, 0)}
        for variant_id, sku in skus.items()
        if before.get(variant_id) != after.get(variant_id)
    ]
    fields = [name for name in (*DETAIL_NAMES, "discount") if name in plan.changes]
    return {
        "fields": [*fields, "items"] if items else fields,
        "items": items,
        "total_was": order.total_to_pay,
        "total": plan.totals.total_to_pay,
    }
