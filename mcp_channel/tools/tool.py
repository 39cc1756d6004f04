"""The types that define a tool, its call context and its result."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from mcp_channel.tools.schemas import ToolOutput
from shop.context import AppContext
from shop.i18n import Language, Translator, get_translator, parse_language_tag
from shop.inventory.product_cache import FreshnessCheck, ProductCache
from shop.media.paths import build_picture_path
from shop.orders.checkout.service import CheckoutService
from shop.orders.clients import ClientIdentity
from shop.search.service import SearchService


def _reject_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a whole number")
    return value


RejectBoolean = BeforeValidator(_reject_boolean)  # must follow the bounds, or the JSON schema omits them
Id = Annotated[str, Field(max_length=200)]


class StrictModel(BaseModel):
    """Rejects unknown arguments: ignoring a misspelled one would silently change the request."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Arguments(StrictModel):
    language: Annotated[
        Language | None,
        BeforeValidator(lambda tag: (parse_language_tag(tag) or tag or None) if isinstance(tag, str) else tag),
        Field(description="The shopper's language."),
    ] = None


@dataclass(slots=True)
class ToolCall:
    context: AppContext
    search_service: SearchService
    product_cache: ProductCache
    checkout_service: CheckoutService
    client: ClientIdentity
    requested_language: Language | None

    @property
    def translator(self) -> Translator:
        """Defaults to English, because the reader is a model that translates for the shopper."""
        return get_translator(self.requested_language or "en")

    @property
    def language(self) -> Language:
        """The language of product names, and of the order's pages and messages."""
        return self.requested_language or self.context.settings.shop.language

    def build_picture_url(self, key: str, size: Literal["card", "full"] = "card") -> str:
        return self.context.build_url(build_picture_path(key, size))


@dataclass(slots=True)
class ToolResult:
    """Hosts pass either `text` or `data` to the model, so each must be complete. Only the view reads `meta`."""

    text: str
    data: ToolOutput
    meta: dict[str, object] | None = None
    is_fresh: FreshnessCheck | None = None  # set only if the result may be cached and shared between clients
    error_code: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "content": [{"type": "text", "text": self.text}],
            "structuredContent": self.data,
            "isError": self.error_code is not None,
            **({"_meta": self.meta} if self.meta else {}),
        }


@dataclass(frozen=True)
class Tool[ArgumentsT: Arguments]:
    name: str
    title: str
    description: str
    arguments: type[ArgumentsT]
    output_types: tuple[type[ToolOutput], ...]
    run: Callable[[ToolCall, ArgumentsT], Awaitable[ToolResult]]
    is_read_only: bool = True
    # Called with the raw arguments if validation fails. A result that it returns replaces the validation error.
    on_invalid_arguments: Callable[[ToolCall, dict[str, Any]], Awaitable[ToolResult | None]] | None = None
