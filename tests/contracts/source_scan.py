"""Finds the names that call sites pass as literals or keywords, including calls that no test executes.

Callers pass the function or class object, not its name, so the scan follows a rename.
"""

import ast
import inspect
import tomllib
from collections import defaultdict
from functools import cache
from importlib import import_module
from pathlib import Path

PROJECT_ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text())
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
DYNAMIC = "*"


@cache
def list_nodes():
    """(module name, node) for every syntax node of the shipped packages."""
    return [
        (".".join(path.relative_to(PROJECT_ROOT).with_suffix("").parts).removesuffix(".__init__"), node)
        for package in PACKAGES
        for path in sorted((PROJECT_ROOT / package).rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_bytes()))
    ]


@cache
def filter_nodes(node_type):
    return [(module_name, node) for module_name, node in list_nodes() if isinstance(node, node_type)]


def get_final_name(node):
    """`c` for both `c` and `a.b.c`."""
    return getattr(node, "id", None) or getattr(node, "attr", None)


def find_calls(*names):
    return [(module, call) for module, call in filter_nodes(ast.Call) if get_final_name(call.func) in names]


def resolve_strings(module_name, node):
    """The strings that an expression may evaluate to, with DYNAMIC for what is not a module constant."""
    match node:
        case ast.Constant(value=str(value)):
            return [value]
        case ast.IfExp():
            return resolve_strings(module_name, node.body) + resolve_strings(module_name, node.orelse)
        case ast.JoinedStr(values=parts):
            return ["".join(part.value if isinstance(part, ast.Constant) else DYNAMIC for part in parts)]
        case ast.Name() | ast.Attribute():
            value = import_module(module_name)
            for name in ast.unparse(node).split("."):
                value = getattr(value, name, None)
            if isinstance(value, str):
                return [value]
    return [DYNAMIC]


def collect_keywords(function, calls=None, argument_index=0):
    """{the string at `argument_index`: the keywords that go to the function's **kwargs}"""
    parameters = inspect.signature(function).parameters.values()
    declared = {item.name for item in parameters if item.kind in (item.POSITIONAL_OR_KEYWORD, item.KEYWORD_ONLY)}
    keywords = defaultdict(set)
    for module_name, call in find_calls(function.__name__) if calls is None else calls:
        for argument in call.args[argument_index : argument_index + 1]:
            for name in resolve_strings(module_name, argument):
                keywords[name] |= {keyword.arg for keyword in call.keywords if keyword.arg} - declared
    return keywords


def find_constructor_calls(base_class):
    """Calls that reach `base_class.__init__` with its own signature: direct, inherited, or through super()."""
    calls, class_names = find_calls(base_class.__name__), [base_class.__name__]
    for class_name in class_names:  # grows by each subclass that inherits the constructor
        for module_name, definition in filter_nodes(ast.ClassDef):
            if class_name not in map(get_final_name, definition.bases):
                continue
            super_calls = [
                (module_name, node)
                for node in ast.walk(definition)
                if isinstance(node, ast.Call) and get_final_name(node.func) == "__init__"
            ]
            calls += super_calls or find_calls(definition.name)
            if not super_calls:
                class_names.append(definition.name)
    return calls


def format_keywords(keywords):
    return [f"{name}: {', '.join(sorted(keys))}".removesuffix(": ") for name, keys in sorted(keywords.items())]
