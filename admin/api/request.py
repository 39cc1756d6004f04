"""The request class of the authenticated handlers."""

from typing import Any

from litestar import Request

from admin.api.validation import decode_body
from shop.context import AppContext
from shop.core.actor import Actor
from shop.i18n import Language, parse_language_tag


class ApiRequest(Request[Actor, Any, Any]):
    """`user` is the API key's actor, set by `authorize_request`."""

    @property
    def context(self) -> AppContext:
        context: AppContext = self.state.context
        return context

    @property
    def language(self) -> Language:
        return get_requested_language(self) or self.context.settings.shop.language

    async def json(self) -> Any:
        """Convert the body to the type of the handler's `data` strictly: Litestar would coerce "2" to 2."""
        data_field = self.route_handler.parsed_fn_signature.parameters["data"]
        return decode_body(await self.body(), data_field.annotation)


def get_requested_language(request: Request[Any, Any, Any]) -> Language | None:
    """A `language` field in the body, which the handler copies to `state`, overrides Accept-Language."""
    return request.state.get("language") or parse_language_tag(request.headers.get("accept-language"))
