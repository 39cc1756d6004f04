"""A package of `shop` queries only its own tables and those of lower layers. Channels contain no SQL."""

import ast
import re

import pytest
from sqlmodel import SQLModel

from migrations.metadata import load_metadata
from shop.db.statements import build_insert, build_update
from tests.contracts.source_scan import PYPROJECT, filter_nodes, find_calls

# A name after a keyword, or a further item of a FROM list.
TABLE_REFERENCE = re.compile(
    r"\b(?:FROM|JOIN|INTO|UPDATE|TABLE|USING|ANALYZE)\s+(\w+)|,\s+(\w+)(?=(?: \w+)?\s+(?:WHERE|JOIN|LEFT))"
)
EXEMPT_REFERENCES = {
    # The event statement skips the notification job while no gateway is set up, with no extra round trip.
    ("shop.events.record", "settings"),
    ("shop.events.record", "webhooks"),
    # `open_context` encrypts credentials stored by schema 0004, before any higher layer can read them.
    ("shop.settings.webhook_credentials", "webhooks"),
}


def get_layer_indexes():
    """{package: its layer}, counted from the bottom, from the import-linter contract."""
    (contract,) = [
        item for item in PYPROJECT["tool"]["importlinter"]["contracts"] if item.get("containers") == ["shop"]
    ]
    layers = reversed(contract["layers"])
    return {f"shop.{name}": index for index, layer in enumerate(layers) for name in layer.split(" | ")}


def get_package(module_name):
    return ".".join(module_name.split(".")[:2])


def get_table_owners():
    load_metadata()
    return {model.__tablename__: get_package(model.__module__) for model in SQLModel.__subclasses__()}


def iter_table_references():
    """(module name, line, a word in the position of a table name)"""
    for module_name, node in filter_nodes(ast.TemplateStr):
        sql = "?".join(part.value for part in node.values if isinstance(part, ast.Constant))
        for names in TABLE_REFERENCE.findall(sql):
            yield module_name, node.lineno, "".join(names)
    for module_name, call in find_calls(build_insert.__name__, build_update.__name__, "copy_records_to_table"):
        if isinstance(call.args[0], ast.Constant):
            yield module_name, call.lineno, call.args[0].value


@pytest.mark.parametrize("package", get_layer_indexes())
def test_package_queries_only_its_own_tables_and_those_of_lower_layers(package):
    layers, owners = get_layer_indexes(), get_table_owners()
    violations = [
        f"{module_name}, line {line}: {table} belongs to {owners[table]}"
        for module_name, line, table in iter_table_references()
        if get_package(module_name) == package
        and (module_name, table) not in EXEMPT_REFERENCES
        and owners.get(table, package) != package
        and layers[owners[table]] >= layers[package]
    ]
    assert violations == []


def test_channels_contain_no_sql():
    modules = {name for name, _ in filter_nodes(ast.TemplateStr)} | {name for name, *_ in iter_table_references()}
    assert {name for name in modules if not name.startswith("shop.")} == set()
