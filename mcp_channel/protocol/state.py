"""The state of one `/mcp` request, shared by the endpoint, the SDK middleware and the request log."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any

from shop.inventory.product_cache import FreshnessCheck

# The ASGI scope is the only object that the SDK passes from its HTTP transport to the server.
_SCOPE_KEY = "naqd.mcp"

type ToolCallOutcome = tuple[str, str]  # the tool name, and "ok" or the error code


@dataclass(slots=True)
class RequestState:
    """In a batch, the fields describe the current message, and `tool_call` the latest tool call."""

    client_ip: str
    is_throttled: bool = False
    protocol_version: str | None = None  # set once the SDK has accepted the tool call, before the tool runs
    is_fresh: FreshnessCheck | None = None  # set if the result is cacheable
    tool_call: ToolCallOutcome | None = None


def attach_request_state(scope: MutableMapping[str, Any], client_ip: str) -> RequestState:
    state = scope[_SCOPE_KEY] = RequestState(client_ip)
    return state


def get_request_state(scope: Mapping[str, Any]) -> RequestState:
    state: RequestState = scope[_SCOPE_KEY]
    return state


def get_tool_call_outcome(scope: Mapping[str, Any]) -> ToolCallOutcome | None:
    """Accepts the scope of any request."""
    state: RequestState | None = scope.get(_SCOPE_KEY)
    return state.tool_call if state else None
