"""Decodes request bodies, and maps validation failures to localized errors that name the field."""

import re
from codecs import BOM_UTF8
from typing import Any

import msgspec
from litestar import Request
from litestar.exceptions import ValidationException
from litestar.params import HeaderParameter

from shop.core.errors import AppError, DomainError, InvalidArgumentError, NotFoundError
from shop.i18n import LazyText

UNKNOWN_FIELD = LazyText("is not a known field")
UNREADABLE_REQUEST = LazyText("The request cannot be read.")
_MAX_FIELD_PATH_LENGTH = 200
# Keys match the start of msgspec's error message. The first match applies.
_REASONS_BY_PATTERN = {
    "Object missing": LazyText("is required"),
    "Object contains unknown": UNKNOWN_FIELD,
    r"Expected `str` of length <= (?P<bound>\d+)": LazyText("must be at most {bound} characters long"),
    r"Expected `array` of length <= (?P<bound>\d+)": LazyText("must have at most {bound} entries"),
    r"Expected `\w+` of length >= 1$": LazyText("must not be empty"),
    r"Expected `int` >= (?P<bound>\d+)": LazyText("must be at least {bound}"),
    r"Expected `int` <= (?P<bound>\d+)": LazyText("must be at most {bound}"),
    "Expected `int.*, got": LazyText("must be a whole number"),
    "Expected `str.*, got": LazyText("must be a string"),
    "Expected `bool": LazyText("must be true or false"),
    "Expected `array": LazyText("must be a list"),
    "Expected `object": LazyText("must be an object"),
}


def _parse_number(literal: str) -> int | float:
    """Accounting programs serialize an integer as 450000.00, which JSON Schema also accepts as an integer."""
    return int(number) if (number := float(literal)).is_integer() else number


_JSON_DECODER = msgspec.json.Decoder(float_hook=_parse_number)


def decode_body(body: bytes, body_type: Any) -> object:
    try:
        return msgspec.convert(_JSON_DECODER.decode(body.removeprefix(BOM_UTF8)), body_type)
    except msgspec.ValidationError as error:  # for example: Expected `int`, got `str` - at `$.items[0].quantity`
        message, _, location = str(error).partition(" - at `$")
        match = re.search(r"(?:required|unknown) field `(.*)`", message)
        path = f"{location.removesuffix('`')}.{match[1] if match else ''}".strip(".")
        raise build_field_error(path, _translate_reason(message)) from None
    except (ValueError, RecursionError) as error:
        raise DomainError("malformed", LazyText("The body is not JSON in UTF-8: {reason}", reason=str(error))) from None


def convert_validation_exception(request: Request[Any, Any, Any], exception: ValidationException) -> AppError:
    """Map Litestar's rejection of a path, query or header parameter, or of an empty body."""
    header_names = {
        name: parameter.kwarg_definition.name or name
        for name, parameter in request.route_handler.parsed_fn_signature.parameters.items()
        if isinstance(parameter.kwarg_definition, HeaderParameter)
    }
    for header_name in header_names.values():
        if header_name not in request.headers:
            return InvalidArgumentError(LazyText("Send the header {name}.", name=header_name), header_name)
    if not isinstance(exception.extra, list) or (name := exception.extra[0]["key"]) == "data":
        return DomainError("malformed", UNREADABLE_REQUEST)
    if name in request.path_params:
        return NotFoundError()
    return build_field_error(header_names.get(name, name), _translate_reason(exception.extra[0]["message"]))


def build_field_error(path: str, reason: LazyText) -> InvalidArgumentError:
    """An empty `path` denotes the whole body."""
    path = path[:_MAX_FIELD_PATH_LENGTH]
    return InvalidArgumentError(LazyText("{key}: {reason}.", key=path or "body", reason=reason), path or None)


def _translate_reason(message: str) -> LazyText:
    for pattern, reason in _REASONS_BY_PATTERN.items():
        if match := re.match(pattern, message):
            return LazyText(reason.source, **match.groupdict())
    return LazyText("is not a value that /api/v1/docs allows")
