"""Renders template strings as parameterized SQL. An interpolation's format spec selects its meaning:

{value}            a bind parameter; the same expression used twice in one template is one parameter
{values:list}      one bind parameter per item, separated by commas
{fragment:sql}     a nested template
{name:identifier}  a quoted table or column name, or a tuple of names separated by commas
{value:literal}    an inlined int, str or tuple of them, for constants that the planner must see
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from string.templatelib import Interpolation, Template
from typing import Any

type SqlLiteral = int | str | tuple[SqlLiteral, ...]
type _Signature = tuple[tuple[str, str], ...]  # the expression and format spec of each interpolation

_get_signature_item = attrgetter("expression", "format_spec")


def render_sql(query: Template, arguments: list[object]) -> str:
    """Return the SQL text of `query`, and append its parameter values to `arguments`.

    This runs about thirty times per order, so all that depends only on the template's source is cached.
    """
    if not isinstance(query, Template):
        raise TypeError(f"SQL must be a template string, not {type(query).__name__}")
    interpolations, offset = query.interpolations, len(arguments)
    if not interpolations:
        return query.strings[0]
    signature, values = tuple(map(_get_signature_item, interpolations)), query.values
    parameter_indexes, formatted_indexes, repeats = _classify_interpolations(signature)
    for index, first_index in repeats:
        if values[index] is not values[first_index]:  # a repeated call, or concatenated templates
            signature = (*signature[:index], (f"#{index}", ""), *signature[index + 1 :])
            parameter_indexes = _classify_interpolations(signature)[0]
    arguments += map(values.__getitem__, parameter_indexes)
    fragments = [_render_formatted(interpolations[index], arguments) for index in formatted_indexes]
    return _build_text(query.strings, signature, offset, *fragments)


@lru_cache(maxsize=2048)
def _classify_interpolations(signature: _Signature) -> tuple[list[int], list[int], list[tuple[int, int]]]:
    """Return the indexes of the parameters, those with a format spec, and (repeat, first use) pairs."""
    plain = [(index, signature.index(item)) for index, item in enumerate(signature) if not item[1]]
    return (
        [index for index, first_index in plain if index == first_index],
        [index for index, (_, format_spec) in enumerate(signature) if format_spec],
        [(index, first_index) for index, first_index in plain if index != first_index],
    )


@lru_cache(maxsize=2048)
def _build_text(strings: tuple[str, ...], signature: _Signature, offset: int, *fragments: str) -> str:
    parameter_indexes, formatted_indexes, _ = _classify_interpolations(signature)
    placeholders = {signature[index]: f"${number}" for number, index in enumerate(parameter_indexes, offset + 1)}
    rendered = dict(zip(formatted_indexes, fragments, strict=True))
    parts = [rendered[index] if index in rendered else placeholders[item] for index, item in enumerate(signature)]
    return "".join(chain.from_iterable(zip(strings, [*parts, ""], strict=True)))


def join_sql(separator: Template, fragments: Iterable[Template]) -> Template:
    joined = t""
    for index, fragment in enumerate(fragments):
        joined += t"{separator:sql}{fragment:sql}" if index else t"{fragment:sql}"
    return joined


def _render_formatted(item: Interpolation[Any], arguments: list[object]) -> str:
    match item.format_spec:
        case "sql":
            return render_sql(item.value, arguments)
        case "identifier":
            return _quote_identifiers(item.value)
        case "literal":
            return _quote_literal(item.value)
        case "list":
            offset = len(arguments)
            arguments += item.value
            return _format_placeholders(offset, len(arguments))
    raise ValueError(f"Unknown SQL format spec {item.format_spec!r} for {item.expression}")


@lru_cache(maxsize=1024)
def _quote_identifiers(names: str | tuple[str, ...]) -> str:
    if isinstance(names, tuple):
        return ", ".join(map(_quote_identifiers, names))
    return '"' + names.replace('"', '""') + '"'


def _quote_literal(value: SqlLiteral) -> str:
    match value:
        case int():
            return str(value) if value >= 0 else f"({value})"  # a bare minus could form the comment marker --
        case str():
            quoted = "'" + value.replace("'", "''") + "'"
            return " E" + quoted.replace("\\", "\\\\") if "\\" in value else quoted
        case tuple():
            return f"({', '.join(map(_quote_literal, value))})"
    raise TypeError(f"A SQL literal must be an int, a str or a tuple, not {type(value).__name__}")


@lru_cache(maxsize=1024)
def _format_placeholders(offset: int, end: int) -> str:
    return ", ".join(f"${number}" for number in range(offset + 1, end + 1))
