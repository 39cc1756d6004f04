"""The `place_order` and `prepare_order` tools: adapters between MCP and `CheckoutService`."""

from typing import Any

from mcp_channel.tools import schemas
from mcp_channel.tools.order_arguments import OrderArguments, PlaceArguments
from mcp_channel.tools.order_results import render_checkout_result
from mcp_channel.tools.tool import Tool, ToolCall, ToolResult

TOKEN_KEY = "naqd/confirmationToken"


async def prepare_order(call: ToolCall, arguments: OrderArguments) -> ToolResult:
    result, token = await call.checkout_service.prepare_checkout_with_token(
        arguments.checkout_id, arguments.to_partial_request(), call.language
    )
    tool_result = render_checkout_result(call, result)
    if token:
        tool_result.meta = {TOKEN_KEY: token}  # hosts pass `_meta` to the view, never to the model
    return tool_result


async def place_order(call: ToolCall, arguments: PlaceArguments) -> ToolResult:
    service, request = call.checkout_service, arguments.to_partial_request()
    if token := arguments.confirmation_token:
        is_declined = arguments.customer_confirmed is False
        result = await service.confirm_by_token(token, request, call.client, is_declined=is_declined)
    elif arguments.customer_confirmed:
        result = await service.confirm_by_text(arguments.checkout_id, request, call.language, call.client)
    else:
        result = await service.prepare_checkout(arguments.checkout_id, request, call.language)
    return render_checkout_result(call, result)


async def _find_order_by_used_token(call: ToolCall, raw_arguments: dict[str, Any]) -> ToolResult | None:
    """A used token returns its order even if the other arguments are invalid."""
    token = raw_arguments.get("confirmation_token")
    order = await call.checkout_service.find_order_by_token(token) if isinstance(token, str) else None
    return render_checkout_result(call, order) if order else None


PLACE_ORDER = Tool(
    "place_order",
    "Start a cash-on-delivery order",
    "Check an order and return its summary, with a link where the shopper confirms it. Needs items, "
    "customer_name, phone and region. The order exists only once the shopper has confirmed it; "
    "they pay cash on delivery.",
    PlaceArguments,
    (schemas.CheckoutOutput, schemas.PlacedOrderOutput),
    place_order,
    is_read_only=False,
    on_invalid_arguments=_find_order_by_used_token,
)
PREPARE_ORDER = Tool(
    "prepare_order",
    "Prepare an order for review",
    "Used by the shop's in-chat app to check an order and show its review. Orders nothing.",
    OrderArguments,
    (schemas.CheckoutOutput, schemas.PlacedOrderOutput),
    prepare_order,
    is_read_only=False,
)
