"""Finds every query in the source, and evaluates its template without running the code around it."""

import ast
import inspect
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from itertools import product
from string.templatelib import Interpolation, Template

from shop.db.change_feed import ChangeFeed
from shop.db.connection import Transaction
from shop.db.statements import Statement, build_insert, build_update
from tests.contracts.source_scan import filter_nodes, find_calls, get_final_name

FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef)
QUERY_METHODS = [
    name
    for name, method in inspect.getmembers(Transaction, inspect.isfunction)
    if "query" in inspect.signature(method).parameters and not name.startswith("_")
]


class DynamicQueryError(Exception):
    """The SQL text depends on run-time values in a way that the scan cannot enumerate."""


@dataclass(frozen=True)
class Scope:
    module_name: str
    node: ast.AST  # evaluation happens at this node's position
    arguments: dict = field(default_factory=dict)  # parameter name: (expression, the caller's scope)

    def list_functions(self):
        """The functions that enclose `node`, innermost first."""
        line = self.node.lineno
        functions = [node for module, node in filter_nodes(FUNCTION_NODES) if module == self.module_name]
        return [node for node in reversed(functions) if node.lineno <= line <= node.end_lineno]

    @property
    def name(self):
        functions = self.list_functions()
        return f"{self.module_name}.{functions[-1].name}" if functions else self.module_name


@cache
def list_query_calls():
    """(scope, call) for each call that executes a query or builds a statement, outside the data layer."""
    names = [*QUERY_METHODS, Statement.__name__, build_insert.__name__, build_update.__name__]
    return [
        (Scope(module_name, call), call)
        for module_name, call in find_calls(*names)
        if call.args  # a Valkey pipeline has an `execute()` too
        and module_name not in (Transaction.__module__, Statement.__module__, ChangeFeed.__module__)
        and not module_name.startswith("migrations")
        and (isinstance(call.func, ast.Attribute) or call.func.id not in QUERY_METHODS)
    ]


def evaluate_query(scope, call):
    """Every template that `call` may send."""
    name = get_final_name(call.func)
    if name in QUERY_METHODS:
        return evaluate(call.args[-1], scope)
    if name == Statement.__name__:
        return evaluate(call.args[0], scope)
    # Columns passed as **kwargs are unknown here; the table and the named columns are still checked.
    values = {keyword.arg: None for keyword in call.keywords if keyword.arg}
    tables = evaluate(call.args[0], scope)
    if not values:
        return [t"TABLE {table:identifier}" for table in tables]
    if name == build_insert.__name__:
        return [build_insert(table, **values).query for table in tables]
    return [build_update(table, None, **values).query for table in tables]


def evaluate(node, scope):
    """Every value that the expression may have. Bind parameters get placeholder values."""
    scope = replace(scope, node=node)
    match node:
        case ast.TemplateStr(values=parts):
            return [Template(*items) for items in product(*(_evaluate_part(part, scope) for part in parts))]
        case ast.IfExp():
            return evaluate(node.body, scope) + evaluate(node.orelse, scope)
        case ast.BinOp(op=ast.Add()):
            return [left + right for left in evaluate(node.left, scope) for right in evaluate(node.right, scope)]
        case ast.Name(id=name) if (values := _evaluate_local(name, scope)) is not None:
            return values
    namespace = vars(import_module(scope.module_name))
    try:
        return [eval(ast.unparse(node), dict(namespace))]
    except NameError, SyntaxError:  # a local variable, or `await`
        pass
    match node:
        case ast.Subscript():
            return [value for mapping in evaluate(node.value, scope) for value in mapping.values()]
        case ast.Attribute():
            return [getattr(value, node.attr) for value in evaluate(node.value, scope)]
        case ast.Call(func=ast.Name(id=name)) if inspect.isfunction(namespace.get(name)):
            return _evaluate_call(namespace[name], node, scope)
    raise DynamicQueryError(ast.unparse(node))


def _evaluate_part(part, scope):
    if isinstance(part, ast.Constant):
        return [part.value]
    if part.format_spec is None:
        is_stable = isinstance(part.value, ast.Name | ast.Attribute)
        return [Interpolation(None if is_stable else object(), part.str)]
    format_spec = part.format_spec.values[0].value
    return [Interpolation(value, part.str, None, format_spec) for value in evaluate(part.value, scope)]


def _evaluate_local(name, scope):
    """None if `name` is not a local variable or a parameter."""
    if name in scope.arguments:
        return evaluate(*scope.arguments[name])
    for function in scope.list_functions():
        if name in [parameter.arg for parameter in function.args.args + function.args.kwonlyargs]:
            if not function.name.startswith("_"):
                raise DynamicQueryError(name)
            callers = [call for module, call in find_calls(function.name) if module == scope.module_name]
            bindings = [_bind_arguments(function, call, Scope(scope.module_name, call)) for call in callers]
            if not bindings or not all(name in arguments for arguments in bindings):
                raise DynamicQueryError(name)
            return [value for arguments in bindings for value in evaluate(*arguments[name])]
        stores = [
            node
            for node in ast.walk(function)
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
        ]
        assignments = [
            node for node in ast.walk(function) if isinstance(node, ast.Assign) and node.targets[0] in stores
        ]
        loops = [node for node in ast.walk(function) if isinstance(node, ast.For) and node.target in stores]
        if len(assignments) + len(loops) < len(stores):
            raise DynamicQueryError(name)
        if stores:
            values = [value for node in assignments for value in evaluate(node.value, scope)]
            return values + [value for node in loops for items in evaluate(node.iter, scope) for value in items]
    return None


def _evaluate_call(function, call, scope):
    for module_name, definition in filter_nodes(FUNCTION_NODES):
        if (module_name, definition.name) == (function.__module__, function.__name__):
            callee = Scope(module_name, definition, _bind_arguments(definition, call, scope))
            returns = [node.value for node in ast.walk(definition) if isinstance(node, ast.Return)]
            return [value for node in returns for value in evaluate(node, callee)]
    raise DynamicQueryError(function.__name__)


def _bind_arguments(function, call, scope):
    names = [parameter.arg for parameter in function.args.posonlyargs + function.args.args if parameter.arg != "self"]
    expressions = dict(zip(names, call.args, strict=False)) | {item.arg: item.value for item in call.keywords}
    return {name: (expression, scope) for name, expression in expressions.items()}
