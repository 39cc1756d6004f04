"""Configures Litestar's OpenAPI document, and renders it as the reference page."""

import re
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Environment, FileSystemLoader
from litestar import MediaType, Request, Router, get
from litestar._openapi.schema_generation import SchemaCreator
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin, OpenAPIRenderPlugin
from litestar.openapi.spec import Components, OpenAPIResponse, Operation, Schema, SecurityScheme
from litestar.plugins import OpenAPISchemaPlugin
from litestar.typing import FieldDefinition
from markupsafe import Markup, escape

from admin.api import BASE_PATH
from admin.api.guards import SECURITY_SCHEME
from admin.api.problems import PROBLEM_MEDIA_TYPE

_DESCRIPTION = (
    "For the shop's website and accounting. Call it from a server: a key must never reach a browser. "
    "Money is whole soums, ids are strings, and times are UTC. `Accept-Language` (uz, ru, en) chooses the "
    "language of names and messages. Every failure is `application/problem+json` with a stable `code`."
)
_DIRECTORY = Path(__file__).parent


@dataclass
class ApiOperation(Operation):
    """Publishes the first paragraph of the handler's docstring as `summary`, and the rest as `description`."""

    def __post_init__(self) -> None:
        self.summary, _, description = (self.description or "").partition("\n\n")
        self.description = " ".join(description.split())
        responses, self.responses = self.responses or {}, {}
        for status, response in sorted(responses.items()):
            assert isinstance(response, OpenAPIResponse)
            if HTTPStatus(int(status)).is_success:
                response.description = HTTPStatus(int(status)).phrase
            elif PROBLEM_MEDIA_TYPE not in (response.content or {}):
                continue  # Litestar's default 400, which `build_problem_response` never sends
            self.responses[status] = response


class StructSchemaPlugin(OpenAPISchemaPlugin):
    """Uses msgspec's JSON Schema: Litestar's omits docstrings, `additionalProperties` and nested constraints."""

    def is_plugin_supported_field(self, field_definition: FieldDefinition) -> bool:
        return not field_definition.is_union and field_definition.is_subclass_of(msgspec.Struct)

    def to_openapi_schema(self, field_definition: FieldDefinition, schema_creator: SchemaCreator) -> Schema:
        struct_type = field_definition.annotation
        _, components = msgspec.json.schema_components([struct_type], ref_template="#/components/schemas/{name}")
        definition = components[struct_type.__name__]
        # Passing the fields registers the Structs nested in them as components.
        fields = {
            name: FieldDefinition.from_annotation(hint) for name, hint in field_definition.get_type_hints().items()
        }
        schema = schema_creator.create_component_schema(field_definition, definition["required"], fields)
        schema.properties = definition["properties"]
        schema.description = definition.get("description")
        schema.additional_properties = definition.get("additionalProperties")
        return schema


class ReferenceRenderPlugin(OpenAPIRenderPlugin):
    """Renders static HTML. Each of Litestar's own HTML plugins needs a third-party script bundle."""

    def __init__(self) -> None:
        super().__init__(path=["/", "/docs"])
        self._environment = Environment(loader=FileSystemLoader(_DIRECTORY), autoescape=True)
        self._environment.filters["inline_code"] = _render_inline_code

    def render(self, request: Request[Any, Any, Any], openapi_schema: dict[str, Any]) -> bytes:
        return self._environment.get_template("reference.html").render(openapi_schema, base_path=BASE_PATH).encode()

    def receive_router(self, router: Router) -> None:
        # Remove Litestar's catch-all HTML 404, so that an unknown path gets problem+json.
        router.routes = [route for route in router.routes if not route.path_parameters]
        router.register(get_stylesheet)


@get("/docs.css", media_type=MediaType.CSS, sync_to_thread=True)
def get_stylesheet() -> str:
    return (_DIRECTORY / "reference.css").read_text()


def build_openapi_config() -> OpenAPIConfig:
    scheme = SecurityScheme("http", "From the console, or `naqd api-key create`.", scheme="bearer")
    return OpenAPIConfig(
        title="Naqd API",
        version=version("naqd"),
        description=_DESCRIPTION,
        components=Components(security_schemes={SECURITY_SCHEME: scheme}),
        operation_id_creator=lambda handler, _method, _path: handler.handler_name,
        use_handler_docstrings=True,
        path="/",
        render_plugins=[ReferenceRenderPlugin(), JsonRenderPlugin(media_type=MediaType.JSON)],
    )


def _render_inline_code(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))
