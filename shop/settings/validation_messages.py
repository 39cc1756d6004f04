"""Translatable messages for pydantic's validation errors. Our validators raise ValueError(LazyText(...))."""

from pydantic_core import ErrorDetails

from shop.i18n import LazyText


def describe_validation_error(details: ErrorDetails) -> LazyText | str:
    error_context, raw_value = details.get("ctx", {}), str(details["input"])[:60]
    match details["type"]:
        case "value_error":
            return next(
                (arg for arg in error_context["error"].args if isinstance(arg, LazyText)), str(error_context["error"])
            )
        case "int_parsing" | "int_from_float":
            return LazyText("{typed} is not a whole number", typed=raw_value)
        case "greater_than_equal":
            return LazyText("must be at least {least}", least=error_context["ge"])
        case "less_than_equal":
            return LazyText("must be at most {most}", most=error_context["le"])
        case "string_too_short" | "too_short" if not raw_value.strip():
            return LazyText("must not be empty")
        case "literal_error":
            return LazyText("{typed} is not one of {choices}", typed=raw_value, choices=error_context["expected"])
        case "ip_any_network":
            return LazyText("{typed} is not an IP address or a range such as 203.0.113.0/24", typed=raw_value)
        case "bool_parsing":
            return LazyText("must be true or false")
        case "time_parsing":
            return LazyText("must be a time from 00:00 to 23:59")
        case "model_type" | "extra_forbidden":
            return LazyText("a region has the settings fee, days and served, as in delivery.regions.UZ-QR.fee")
    return LazyText("{typed} is not written as this setting needs", typed=raw_value)
