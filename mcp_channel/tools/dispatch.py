"""Runs one tool call, and converts every failure into an error result with next steps."""

import logging
from typing import Any, cast

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from mcp_channel.tools import schemas
from mcp_channel.tools.tool import Tool, ToolCall, ToolResult
from shop.core.errors import AppError, InvalidArgumentError, ServiceUnavailableError
from shop.i18n import JoinedText, LazyText

_MAX_REPORTED_ERRORS = 4
# Keyed by the prefix of pydantic's error type; the first match wins.
_ERROR_MESSAGES = {
    "missing": LazyText("is required"),
    "extra_forbidden": LazyText("is not an argument of this tool"),
    "string_too_long": LazyText("must be at most {bound} characters long"),
    "too_long": LazyText("must have at most {bound} entries"),
    "string": LazyText("must be a string"),
    "greater_than": LazyText("must be at least {bound}"),
    "less_than": LazyText("must be at most {bound}"),
    "literal": LazyText("must be one of {bound}"),
    "bool": LazyText("must be true or false"),
    "list": LazyText("must be a list"),
    "model": LazyText("must be an object"),
    "": LazyText("must be a whole number"),
}

log = logging.getLogger(__name__)


async def run_tool(tool: Tool[Any], call: ToolCall, raw_arguments: dict[str, Any]) -> ToolResult:
    try:
        result = await _validate_and_run(tool, call, raw_arguments)
    except AppError as error:
        return build_error_result(tool, call, error)
    except Exception:
        log.exception("The tool %s failed", tool.name)
        return build_error_result(tool, call, ServiceUnavailableError())
    result.data["language"] = call.requested_language
    return result


def build_error_result(tool: Tool[Any], call: ToolCall, error: AppError) -> ToolResult:
    _ = call.translator
    details = {"code": error.code, "message": _(error.message), **error.details}
    if error.field:
        details["field"] = error.field
    data = schemas.ErrorOutput(
        view="error", error=cast(schemas.ErrorDetails, details), language=call.requested_language
    )
    if isinstance(error, ServiceUnavailableError) and not tool.is_read_only:
        data["next_steps"] = _("Repeating the same call is safe: one checkout never makes two orders.")
    elif not tool.is_read_only:
        data["next_steps"] = _("No order was placed by this call.")
    text = f"{data['error']['message']} {data.get('next_steps', '')}".strip()
    return ToolResult(text, data, error_code=error.code)


async def _validate_and_run(tool: Tool[Any], call: ToolCall, raw_arguments: dict[str, Any]) -> ToolResult:
    try:
        arguments = tool.arguments.model_validate(
            {name: value for name, value in raw_arguments.items() if value is not None}
        )
    except ValidationError as error:
        if tool.on_invalid_arguments and (result := await tool.on_invalid_arguments(call, raw_arguments)):
            return result
        raise _build_validation_error(error.errors(include_url=False, include_input=False)) from None
    return await tool.run(call, arguments)


def _build_validation_error(errors: list[ErrorDetails]) -> InvalidArgumentError:
    problems: list[LazyText | str] = []
    for error in errors[:_MAX_REPORTED_ERRORS]:
        message = next(text for prefix, text in _ERROR_MESSAGES.items() if error["type"].startswith(prefix))
        constraints = error.get("ctx", {})
        bound = next((constraints[name] for name in ("max_length", "ge", "le", "expected") if name in constraints), "")
        location = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:40]}" for part in error["loc"])
        problems.append(JoinedText(" ", [location.lstrip("."), LazyText(message.source, bound=bound)]))
    field = next((part[:40] for part in reversed(errors[0]["loc"]) if isinstance(part, str)), None)
    return InvalidArgumentError(
        LazyText("{problems}. Correct this and call again.", problems=JoinedText("; ", problems)), field
    )
