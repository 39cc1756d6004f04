import ast
import re
import sys
from importlib.metadata import distribution

from tests.contracts.source_scan import PACKAGES, PYPROJECT, filter_nodes

# Loaded without an import statement of ours.
INDIRECT_DEPENDENCIES = {
    "httptools",  # the uvicorn protocol that we subclass imports it
    "tzdata",  # zoneinfo reads it where the system has no time zone database
}


def list_provided_modules(distribution_name):
    record = distribution(distribution_name).read_text("RECORD")
    return set(re.findall(r"^(\w+)(?:/|\.py,|\.[\w.-]+\.so,)", record, re.MULTILINE))


def test_declared_dependencies_are_exactly_the_imported_ones():
    modules = {alias.name for _, node in filter_nodes(ast.Import) for alias in node.names}
    modules |= {node.module for _, node in filter_nodes(ast.ImportFrom) if not node.level}
    imported = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - set(PACKAGES)
    project = PYPROJECT["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["demo"]
    names = [re.match(r"[\w.-]+", requirement)[0] for requirement in requirements]
    provided = {name: list_provided_modules(name) for name in names}

    undeclared = imported.difference(*provided.values())
    unused = {name for name in names if not provided[name] & imported} - INDIRECT_DEPENDENCIES
    assert (undeclared, unused) == (set(), set())
