"""Every query is valid on the migrated schema, and returns the columns and types that its caller declares."""

import inspect
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache, wraps
from types import NoneType, UnionType
from typing import Literal, TypeAliasType, get_args, get_origin, get_type_hints
from uuid import UUID

import asyncpg
import pytest

from shop.db.connection import Connection, Row, Transaction
from shop.db.sql import render_sql
from shop.db.statements import PREVIOUS_RESULT, Statement, combine_statements
from shop.ops.consistency import run_consistency_checks
from shop.order_queries import listing
from shop.order_queries.listing import OrderFilters
from shop.order_queries.search import parse_search
from tests.contracts.source_scan import get_final_name
from tests.support.factories import add_order, add_product
from tests.support.query_scan import QUERY_METHODS, DynamicQueryError, evaluate, evaluate_query, list_query_calls

# Functions whose SQL text depends on run-time values. They are checked as they run: by the test below, or, for the
# backup's statements on arbitrary tables, by tests/shop/ops/backup.
DYNAMIC_QUERIES = {
    "shop.ops.backup.introspection.find_tables_with_data",
    "shop.ops.backup.restore._load_tables",
    "shop.ops.backup.restore._lock_tables",
    "shop.ops.backup.restore.recreate_schema",
    "shop.ops.consistency.run_check",
    "shop.order_queries.listing._find_window_end",
    "shop.order_queries.listing._is_count_truncated",
    "shop.order_queries.listing.count_by_status",
    "shop.order_queries.listing.list_orders",
}
PYTHON_TYPES = {
    **dict.fromkeys(["int2", "int4", "int8"], int),
    **dict.fromkeys(["text", "varchar", "name"], str),
    "bool": bool,
    "bytea": bytes,
    "date": date,
    "float8": float,
    "interval": timedelta,
    "numeric": Decimal,
    "record": tuple,
    "timestamptz": datetime,
    "uuid": UUID,
}


def get_package(scope):
    return ".".join(scope.module_name.split(".")[:2])


def is_compatible(annotation, postgres_type):
    origin = get_origin(annotation)
    if isinstance(annotation, TypeAliasType):
        return is_compatible(annotation.__value__, postgres_type)
    if postgres_type == "jsonb":
        return True
    if origin is UnionType:
        return all(is_compatible(item, postgres_type) for item in get_args(annotation) if item is not NoneType)
    if origin is Literal:
        return all(is_compatible(type(value), postgres_type) for value in get_args(annotation))
    if postgres_type.endswith("[]"):
        return origin is list and is_compatible(get_args(annotation)[0], postgres_type.removesuffix("[]"))
    return (origin or annotation) is PYTHON_TYPES.get(postgres_type)


async def find_query_problem(db, method_name, result_types, query):
    """Describe how `query` disagrees with the schema or with `result_types`, or return None."""
    try:
        prepared = await db.raw.prepare(render_sql(query, []))
    except asyncpg.PostgresError as error:
        return str(error)
    if result_types == [dict]:
        return None
    columns = [(column.name, column.type.name) for column in prepared.get_attributes()]
    if "row_type" in inspect.signature(getattr(Transaction, method_name)).parameters:
        hints = get_type_hints(result_types[0])
        fields = list(inspect.signature(result_types[0]).parameters)
        if sorted(fields) != sorted(name for name, _ in columns):
            return f"the columns are {[name for name, _ in columns]}, but the row type has {fields}"
        result_types = [hints[name] for name, _ in columns]
    elif not result_types:
        return None
    if len(result_types) != len(columns):
        return f"expected {len(result_types)} columns, got {columns}"
    mismatches = [
        f"{name} is {postgres_type}, not {annotation}"
        for (name, postgres_type), annotation in zip(columns, result_types, strict=True)
        if not is_compatible(annotation, postgres_type)
    ]
    return "; ".join(mismatches) or None


async def find_statement_problem(db, query, module_statements):
    """A statement that reads `PREVIOUS_RESULT` must be valid after some statement of its module."""
    if render_sql(PREVIOUS_RESULT, []) not in render_sql(query, []):
        return await find_query_problem(db, "execute", [], query)
    for previous_query in module_statements:
        with suppress(asyncpg.PostgresError):
            await db.raw.prepare(combine_statements([Statement(previous_query), Statement(query)])[0])
            return None
    return "no statement of the module returns the columns that it reads"


@cache
def evaluate_static_queries():
    """(scope, call, template) for each possible SQL text outside `DYNAMIC_QUERIES`."""
    queries = []
    for scope, call in list_query_calls():
        try:
            queries += [(scope, call, query) for query in evaluate_query(scope, call)]
        except DynamicQueryError:
            assert scope.name in DYNAMIC_QUERIES, f"{scope.name} builds SQL at run time; add it to DYNAMIC_QUERIES"
    return queries


@pytest.mark.parametrize("package", sorted({get_package(scope) for scope, _ in list_query_calls()}))
async def test_static_queries_match_the_schema_and_their_result_types(db, package):
    problems = []
    for scope, call, query in evaluate_static_queries():
        if get_package(scope) != package:
            continue
        name = get_final_name(call.func)
        if name in QUERY_METHODS:
            problem = await find_query_problem(db, name, [evaluate(node, scope)[0] for node in call.args[:-1]], query)
        else:
            in_module = [item for other, _, item in evaluate_static_queries() if other.module_name == scope.module_name]
            problem = await find_statement_problem(db, query, in_module)
        if problem:
            problems.append(f"{scope.name}, line {call.lineno}: {problem}")
    assert problems == []


async def test_dynamic_queries_match_the_schema_and_their_result_types(context, db, monkeypatch):
    await add_product(context)
    for _ in range(3):
        await add_order(context)
    callers, problems = set(), []

    def wrap_method(name, method):
        @wraps(method)
        async def check_query(connection, *arguments):
            frame = inspect.currentframe().f_back
            callers.add(f"{frame.f_globals['__name__']}.{frame.f_code.co_name}")
            problems.append(await find_query_problem(connection, name, list(arguments[:-1]), arguments[-1]))
            return await method(connection, *arguments)

        return check_query

    for name in QUERY_METHODS:
        if name in vars(Connection):
            monkeypatch.setattr(Connection, name, wrap_method(name, getattr(Connection, name)))
    monkeypatch.setattr(listing, "SCAN_WINDOW_SIZE", 2)
    await run_consistency_checks(context.pool)
    for filters in (OrderFilters(), OrderFilters(region="UZ-TK"), OrderFilters(search=parse_search("Dilnoza"))):
        await listing.list_orders(db, filters)
        await listing.count_by_status(db, filters)

    assert set(problems) == {None}
    assert {name for name in DYNAMIC_QUERIES if ".backup." not in name} <= callers


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (t"SELECT id, nickname FROM staff", 'column "nickname" does not exist'),
        (t"SELECT id FROM staff", "the row type has ['id', 'name']"),
        (t"SELECT id, created_at AS name FROM staff", "name is timestamptz"),
    ],
)
async def test_a_mismatched_query_is_reported(db, query, expected):
    class NamedRow(Row):
        id: int
        name: str

    assert expected in await find_query_problem(db, "fetch_all", [NamedRow], query)
