"""The tool registry, and the declarations that `tools/list` returns."""

from functools import cache
from typing import Any

import mcp_types
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from mcp_channel.tools import get_order_status, get_product, ordering, schemas, search_products, store_info
from mcp_channel.tools.tool import Tool
from mcp_channel.view.resource import build_tool_meta

TOOLS: dict[str, Tool[Any]] = {
    tool.name: tool
    for tool in (
        search_products.TOOL,
        get_product.TOOL,
        store_info.TOOL,
        ordering.PLACE_ORDER,
        get_order_status.TOOL,
        ordering.PREPARE_ORDER,
    )
}


class _InputSchemaGenerator(GenerateJsonSchema):
    """Declares optional arguments as non-nullable, because some hosts cannot pass a union with null to the model."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default") in (None, ""):
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)


@cache
def build_tool_declaration(name: str) -> mcp_types.Tool:
    tool = TOOLS[name]
    output_schemas = [
        _flatten_schema(TypeAdapter(output_type).json_schema())
        for output_type in (*tool.output_types, schemas.ErrorOutput)
    ]
    return mcp_types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=_flatten_schema(tool.arguments.model_json_schema(schema_generator=_InputSchemaGenerator)),
        output_schema={"type": "object", "anyOf": output_schemas},
        annotations=mcp_types.ToolAnnotations(
            title=tool.title,
            read_only_hint=tool.is_read_only,
            destructive_hint=False,
            idempotent_hint=tool.is_read_only,
            # An order triggers a phone call; the other tools have no external effect.
            open_world_hint=tool is ordering.PLACE_ORDER,
        ),
        _meta=build_tool_meta(tool.name),
    )


def _flatten_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Inline `$ref`, which some hosts do not resolve, and drop the titles and docstrings of Python classes."""
    definitions = schema.pop("$defs", {})

    def flatten_node(node: Any) -> Any:
        if isinstance(node, list):
            return [flatten_node(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return flatten_node(definitions[node["$ref"].rpartition("/")[2]])
        dropped_keys = {"title", "description"} if node.get("type") == "object" else {"title"}
        return {
            key: flatten_node(value)
            for key, value in node.items()
            if key not in dropped_keys or isinstance(value, dict)
        }

    flat_schema: dict[str, Any] = flatten_node(schema)
    return flat_schema
