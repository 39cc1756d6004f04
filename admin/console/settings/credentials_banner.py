"""The banner that asks for credentials which cannot be decrypted."""

from admin.console.request import ConsoleRequest
from admin.console.section import Banner
from shop.db.connection import Connection
from shop.gateways.standard_webhooks import get_url_host
from shop.i18n import LazyText
from shop.notifications.credentials import has_worker_key_failure
from shop.notifications.webhooks import find_unreadable_webhooks
from shop.settings.model import SETTING_METADATA


async def build_credentials_banner(db: Connection, request: ConsoleRequest) -> Banner | None:
    if not request.has_permission("integrations.manage"):
        return None
    if key := min(request.context.unreadable_settings, default=None):
        message = LazyText(
            "Enter “{setting}” again: the saved one cannot be decrypted on this server. Messages wait until then.",
            setting=SETTING_METADATA[key].label,
        )
        return Banner(message, "bad", f"/admin/integrations/{key.partition('.')[0]}")
    if webhooks := await find_unreadable_webhooks(db, request.context.cipher):
        message = LazyText(
            "Enter the address of the webhook to {site} again: the saved one cannot be decrypted on this server. "
            "Messages wait until then.",
            site=get_url_host(webhooks[0].url),
        )
        return Banner(message, "bad", f"/admin/integrations/webhooks/{webhooks[0].id}")
    if await has_worker_key_failure(db):
        message = LazyText(
            "The worker cannot decrypt the saved passwords and tokens, so messages wait. "
            "Give every server the same credentials.key file."
        )
        return Banner(message, "bad")
    return None
