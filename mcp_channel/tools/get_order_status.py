"""The `get_order_status` tool."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field

from mcp_channel.tools import order_results, schemas
from mcp_channel.tools.tool import Arguments, Id, Tool, ToolCall, ToolResult
from shop.core import clock
from shop.core.errors import DomainError, InvalidArgumentError
from shop.core.phones import normalize_phone
from shop.db.connection import Connection
from shop.i18n import LazyText
from shop.orders.checkout.store import OpenCheckout, find_checkout_by_signed_id
from shop.orders.numbers import parse_order_id
from shop.orders.public_status import PublicOrderStatus, read_public_status
from shop.orders.tracking import build_order_not_found_error, build_tracking_path, lookup_order_status

# Some hosts convert a string of digits to a number, which drops its leading zeros.
Digits = Annotated[Id, BeforeValidator(lambda value: f"{value:04}" if type(value) is int else value)]


class StatusArguments(Arguments):
    order_id: Digits = Field(default="", description="The order's eight-digit number.")
    phone_last4: Digits = Field(default="", description="The last four digits of the order's phone number.")
    checkout_id: Id = Field(default="", description="From place_order, in place of the other two.")


async def get_order_status(call: ToolCall, arguments: StatusArguments) -> ToolResult:
    async with call.context.priority_pool.acquire() as db:
        if arguments.checkout_id:
            return await _get_status_by_checkout(call, db, arguments.checkout_id)
        digits = re.sub(r"[\s-]", "", normalize_phone(arguments.phone_last4) or arguments.phone_last4)
        if not arguments.order_id or not re.fullmatch(r"(\+998[0-9]{5})?[0-9]{4}", digits):
            message = LazyText("Give order_id with phone_last4, the phone's last four digits, or give checkout_id.")
            raise InvalidArgumentError(message, "phone_last4" if arguments.order_id else "order_id")
        order_id = parse_order_id(arguments.order_id)
        if order_id is None:
            raise build_order_not_found_error()
        data = _build_status_output(call, await lookup_order_status(db, order_id, digits[-4:], call.client))
    return ToolResult(_format_text(call, data), data)


async def _get_status_by_checkout(call: ToolCall, db: Connection, checkout_id: str) -> ToolResult:
    checkout = await find_checkout_by_signed_id(db, call.context.signer, checkout_id)
    if isinstance(checkout, OpenCheckout):
        return _build_unconfirmed_result(call, checkout, checkout_id)
    public_status = await read_public_status(db, checkout.order_id) if checkout else None
    if public_status is None:
        message = LazyText("This checkout is unknown or has expired. Start again with the whole order.")
        raise DomainError("order_not_found", message, field="checkout_id")
    _, data = call.translator, _build_status_output(call, public_status)
    data["checkout_id"] = checkout_id
    data["tracking_url"] = call.context.build_url(build_tracking_path(call.context.signer, public_status.order_id))
    data["next_steps"] = _("Do not place this order again.")
    lines = [
        _format_text(call, data),
        data["next_steps"],
        order_results.format_tracking_instructions(call, data["tracking_url"]),
    ]
    return ToolResult("\n".join(lines), data)


def _build_unconfirmed_result(call: ToolCall, checkout: OpenCheckout, checkout_id: str) -> ToolResult:
    _ = call.translator
    data = schemas.OrderStatusOutput(
        view="status",
        status="needs_confirmation",
        status_text=_("The order has not been confirmed yet."),
        timeline=[],
        test=checkout.quote.test,
        total_to_pay=checkout.quote.total_to_pay,
        checkout_id=checkout_id,
    )
    if checkout.is_expired:
        data["status"] = "expired"
        data["status_text"] = _("The time to confirm has run out, and no order was placed.")
        data["next_steps"] = _("If the shopper still wants it, call place_order with checkout_id {id}.", id=checkout_id)
    else:
        data["confirm_url"] = order_results.build_confirm_url(call, checkout)
        data["next_steps"] = order_results.format_confirmation_instructions(call, checkout_id, data["confirm_url"])
    return ToolResult(f"{data['status_text']}\n{data['next_steps']}", data)


def _build_status_output(call: ToolCall, public_status: PublicOrderStatus) -> schemas.OrderStatusOutput:
    _ = call.translator
    return schemas.OrderStatusOutput(
        view="status",
        order_id=str(public_status.order_id),
        status=public_status.status,
        status_text=_(public_status.describe_status(call.context.settings.calls)),
        timeline=[
            {
                "status": step.status,
                "text": _(step.text),
                "at": clock.to_local_time(step.at).isoformat(timespec="seconds") if step.at else None,
                "done": step.at is not None,
            }
            for step in public_status.build_timeline()
        ],
        test=public_status.test,
        total_to_pay=public_status.total_to_pay,
    )


def _format_text(call: ToolCall, status: schemas.OrderStatusOutput) -> str:
    _ = call.translator
    lines = [_("Order {number}. {status}", number=status["order_id"], status=status["status_text"])]
    for step in status["timeline"]:
        timestamp = step["at"][:16].replace("T", " ") if step["at"] else _("not yet")
        lines.append(f"- {step['text']}: {timestamp}")
    return "\n".join(lines)


TOOL = Tool(
    "get_order_status",
    "Check an order",
    "An order's status and timeline, by order_id with phone_last4, or by the checkout_id from place_order.",
    StatusArguments,
    (schemas.OrderStatusOutput,),
    get_order_status,
)
