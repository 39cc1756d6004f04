"""Client for the Telegram Bot API. Every URL contains the token, so none may be logged or shown."""

from typing import Any

from shop.gateways.errors import (
    GatewayError,
    GatewayRateLimitedError,
    GatewayRejectedError,
    build_unreadable_response_error,
    describe_http_error,
)
from shop.gateways.json_client import get_nested_value, post_request
from shop.i18n import LazyText
from shop.settings.gateways import TelegramSettings

SERVICE = "Telegram"
MAX_MESSAGE_LENGTH = 4096
_UPDATE_PAGE_SIZE = 100  # Telegram's maximum
_MAX_UPDATE_PAGES = 30


class ChatMigratedError(GatewayError):
    """A group that becomes a supergroup gets a new id."""

    def __init__(self, chat_id: int) -> None:
        super().__init__(LazyText("The chat has a new id: {id}.", id=chat_id))
        self.chat_id = chat_id


async def send_message(bot: TelegramSettings, html: str) -> None:
    preview_options = {"is_disabled": True}
    await _call_api(
        bot, "sendMessage", chat_id=bot.chat_id, text=html, parse_mode="HTML", link_preview_options=preview_options
    )


async def list_recent_chats(bot: TelegramSettings) -> dict[int, str]:
    """Return the titles, by id and newest first, of the chats in the bot's pending updates."""
    chats = (
        get_nested_value(update, kind, "chat")
        for update in reversed(await _fetch_pending_updates(bot))
        for kind in ("message", "channel_post", "my_chat_member")
    )
    titles: dict[int, str] = {}
    for chat in chats:
        if isinstance(get_nested_value(chat, "id"), int):
            titles.setdefault(chat["id"], str(chat.get("title") or chat.get("first_name") or chat["id"]))
    return titles


async def _fetch_pending_updates(bot: TelegramSettings) -> list[object]:
    """Telegram deletes the updates before `offset`, so only the last page can be fetched again."""
    updates: list[object] = []
    offset = 0
    for _ in range(_MAX_UPDATE_PAGES):
        page = await _fetch_update_page(bot, offset)
        updates += page
        if len(page) < _UPDATE_PAGE_SIZE:
            return updates
        # Not the next id: the newest update must remain pending if this page is the last.
        offset = get_nested_value(page[-1], "update_id")
    return updates + await _fetch_update_page(bot, -_UPDATE_PAGE_SIZE)  # skip to the newest page


async def _fetch_update_page(bot: TelegramSettings, offset: int) -> list[object]:
    page = await _call_api(bot, "getUpdates", offset=offset, limit=_UPDATE_PAGE_SIZE)
    if not isinstance(page, list):
        raise build_unreadable_response_error(SERVICE)
    return page


async def _call_api(bot: TelegramSettings, method: str, **arguments: object) -> Any:
    response = await post_request(SERVICE, f"{bot.api_url}/bot{bot.token}/{method}", json=arguments)
    if response.get_field("ok") is True:
        return response.get_field("result")
    if response.status == 429:
        retry_after = response.get_field("parameters", "retry_after") or response.retry_after
        raise GatewayRateLimitedError(describe_http_error(SERVICE, 429), retry_after)
    if isinstance(new_chat_id := response.get_field("parameters", "migrate_to_chat_id"), int):
        raise ChatMigratedError(new_chat_id)
    if response.get_field("ok") is False and response.status in (401, 404):
        raise GatewayRejectedError(LazyText("Telegram does not accept this bot token."))
    if response.get_field("ok") is False and response.status < 500:
        raise GatewayRejectedError(
            LazyText("{service} refused: {reason}", service=SERVICE, reason=response.get_sanitized_text("description"))
        )
    if response.status == 200:
        raise build_unreadable_response_error(SERVICE)
    raise GatewayError(describe_http_error(SERVICE, response.status))
