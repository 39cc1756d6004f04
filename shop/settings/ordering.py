"""Settings for order limits, the AI channel, the reviewer and phone validation."""

import json
from collections.abc import Callable
from functools import cached_property, lru_cache
from ipaddress import ip_address
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, IPvAnyNetwork

from shop.core.phones import is_mobile, normalize_phone
from shop.i18n import LazyText
from shop.settings.fields import CommaSeparated, Count, SettingMetadata, SettingsSection, SingleLineText

OPENAI_RANGES_URL = "https://openai.com/chatgpt-connectors.json"


def _extract_prefixes(value: Any) -> Any:
    """Also accept OpenAI's published JSON document of IP ranges."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = json.loads(value)
    if isinstance(value, dict) and isinstance(value.get("prefixes"), list):
        return [net for entry in value["prefixes"] for key, net in dict(entry).items() if key.endswith("Prefix")]
    return value


def _validate_reviewer_phone(raw_phone: str) -> str:
    number = normalize_phone(raw_phone)
    if raw_phone and number is None:
        raise ValueError(LazyText("must be +998 and nine digits"))
    if number and is_mobile(number):  # its subscriber's orders would be treated as test orders
        raise ValueError(LazyText("could be somebody's real number. Choose one that begins with +998 00"))
    return number or ""


Networks = Annotated[tuple[IPvAnyNetwork, ...], CommaSeparated, BeforeValidator(_extract_prefixes)]
_SHARED_LIMIT_HELP = LazyText("Shoppers who come through these addresses share the AI host's hourly limit.")


class Limits(SettingsSection):
    products_per_phone: Annotated[Count, SettingMetadata(LazyText("Different products per phone in 24 hours"))] = 3
    quantity_per_product: Annotated[Count, SettingMetadata(LazyText("Units of one product in an order"))] = 5
    order_total: Annotated[
        Count,
        SettingMetadata(LazyText("Largest order total"), LazyText("The law allows at most 25 000 000 soums in cash.")),
    ] = 25_000_000
    orders_per_ip_per_hour: Annotated[Count, SettingMetadata(LazyText("Orders per IP address in an hour"))] = 10
    orders_per_network_per_day: Annotated[Count, SettingMetadata(LazyText("Orders per network in a day"))] = 50
    orders_per_host_per_hour: Annotated[Count, SettingMetadata(LazyText("Orders per AI host in an hour"))] = 200
    unconfirmed_value_per_address: Annotated[
        Count,
        SettingMetadata(
            LazyText("Unconfirmed goods per IP address, in soums"),
            LazyText("Keep it at or above the largest order total. An AI host gets 25 times this."),
        ),
    ] = 25_000_000
    ai_orders_per_day: Annotated[Count, SettingMetadata(LazyText("AI orders in a day"))] = 500
    requests_per_ip_per_minute: Annotated[
        Count,
        SettingMetadata(
            LazyText("Chat requests per IP address in a minute"), LazyText("An AI host gets 25 times this.")
        ),
    ] = 1200


class AiSettings(SettingsSection):
    paused: Annotated[
        bool,
        SettingMetadata(LazyText("Pause AI orders"), LazyText("Browsing and order status keep working.")),
    ] = False
    allow_text_confirmation: Annotated[
        bool,
        SettingMetadata(
            LazyText("Take the assistant's word"),
            LazyText("An order is placed without the shopper's tap. Expect more false orders."),
        ),
    ] = False
    confirm_on_site: Annotated[
        bool,
        SettingMetadata(
            LazyText("Confirm on the shop's site"),
            LazyText("The in-chat button opens the confirmation page."),
        ),
    ] = False
    claude_ranges: Annotated[Networks, SettingMetadata(LazyText("Claude's addresses"), _SHARED_LIMIT_HELP)] = Field(
        default=("160.79.104.0/21", "153.61.208.0/20"), validate_default=True
    )
    openai_ranges: Annotated[Networks, SettingMetadata(LazyText("ChatGPT's addresses"), _SHARED_LIMIT_HELP)] = ()
    openai_ranges_url: Annotated[
        SingleLineText,
        SettingMetadata(
            LazyText("Where ChatGPT's addresses are published"),
            LazyText("Read hourly once the shop is public. Clear it to keep a list of your own."),
        ),
    ] = OPENAI_RANGES_URL
    openai_challenge: Annotated[SingleLineText, SettingMetadata(LazyText("OpenAI's domain verification token"))] = ""
    allowed_origins: Annotated[
        tuple[SingleLineText, ...],
        CommaSeparated,
        SettingMetadata(
            LazyText("Sites that may call the chat endpoint"),
            LazyText("Only browsers are asked. * allows any site."),
        ),
    ] = ("https://claude.ai", "https://claude.com", "https://chatgpt.com", "https://chat.openai.com")

    @cached_property
    def find_host(self) -> Callable[[str], str | None]:
        """A function from an IP address to its AI host, memoized because there are hundreds of ranges."""
        ranges = {"claude": self.claude_ranges, "openai": self.openai_ranges}

        @lru_cache(maxsize=10_000)
        def find_host(ip: str) -> str | None:
            address = ip_address(ip)
            return next((host for host, networks in ranges.items() if any(address in net for net in networks)), None)

        return find_host


class ReviewerSettings(SettingsSection):
    phone: Annotated[
        str,
        AfterValidator(_validate_reviewer_phone),
        SettingMetadata(
            LazyText("Reviewer's test number"),
            LazyText("Its orders are tests: nobody is called, nothing is sent."),
        ),
    ] = "+998000000001"


class PhoneSettings(SettingsSection):
    extra_prefixes: Annotated[
        tuple[Annotated[str, Field(pattern="^[1-9][0-9]$")], ...],
        CommaSeparated,
        SettingMetadata(LazyText("New mobile codes"), LazyText("Two digits after +998 that are not recognised yet.")),
    ] = ()
