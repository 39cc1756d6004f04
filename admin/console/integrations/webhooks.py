"""The webhook list and detail pages."""

from litestar.params import FromPath

from admin.console.paging import PAGE_SIZE, decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from admin.console.section import Banner
from shop.db.connection import Connection
from shop.db.paging import MAX_BIGINT
from shop.gateways.errors import GatewayError
from shop.gateways.standard_webhooks import get_url_host, validate_webhook_url
from shop.i18n import LazyText
from shop.notifications import webhook_deliveries, webhooks
from shop.notifications.credentials import clear_worker_key_failure
from shop.notifications.rows import WebhookRow

PATH = "/admin/integrations/webhooks"
_DETAIL_ROUTE = "/integrations/webhooks/{webhook_id:int}"


@declare_page("/integrations/webhooks", "integrations.manage")
async def list_webhooks(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_list(request)


@declare_action("/integrations/webhooks", "integrations.manage")
async def create_webhook(request: ConsoleRequest) -> ConsoleResponse:
    form = request.form
    with form.capture_errors():
        url = await _read_url(request)
        async with request.context.pool.begin() as db:
            webhook, secret = await webhooks.add_webhook(
                db, request.actor, request.context.cipher, url, form.get_all("types")
            )
        return await _render_detail(request, webhook.id, secret)
    return await _render_list(request)


@declare_page(_DETAIL_ROUTE, "integrations.manage")
async def show_webhook(request: ConsoleRequest, webhook_id: FromPath[int]) -> ConsoleResponse:
    return await _render_detail(request, webhook_id)


@declare_action(f"{_DETAIL_ROUTE}/types", "integrations.manage")
async def save_event_types(request: ConsoleRequest, webhook_id: FromPath[int]) -> ConsoleResponse:
    webhook = await _load_webhook(request, webhook_id)
    async with request.context.pool.begin() as db:
        await webhooks.set_event_types(db, request.actor, webhook, request.form.get_all("types"))
    return request.redirect(f"{PATH}/{webhook_id}", LazyText("The settings are saved."))


@declare_action(f"{_DETAIL_ROUTE}/switch", "integrations.manage")
async def toggle_webhook(request: ConsoleRequest, webhook_id: FromPath[int]) -> ConsoleResponse:
    webhook, is_enabled = await _load_webhook(request, webhook_id), request.form.get_flag("on")
    async with request.context.pool.begin() as db:
        await webhooks.set_webhook_enabled(db, request.actor, webhook, is_enabled=is_enabled)
    return request.redirect(f"{PATH}/{webhook_id}", LazyText("Turned on") if is_enabled else LazyText("Turned off"))


@declare_action(f"{_DETAIL_ROUTE}/secret", "integrations.manage")
async def rotate_secret(request: ConsoleRequest, webhook_id: FromPath[int]) -> ConsoleResponse:
    webhook = await _load_webhook(request, webhook_id)
    async with request.context.pool.begin() as db:
        secret = await webhooks.rotate_secret(db, request.actor, request.context.cipher, webhook)
    return await _render_detail(request, webhook_id, secret)


@declare_action(f"{_DETAIL_ROUTE}/credentials", "integrations.manage")
async def replace_credentials(request: ConsoleRequest, webhook_id: FromPath[int]) -> ConsoleResponse:
    with request.form.capture_errors():
        url, raw_secret = await _read_url(request), request.form.get_raw("secret").strip()
        async with request.context.pool.begin() as db:
            secret = await webhooks.replace_credentials(
                db, request.actor, request.context.cipher, webhook_id, url, raw_secret
            )
            await clear_worker_key_failure(db)
        if raw_secret:
            return request.redirect(f"{PATH}/{webhook_id}", LazyText("The settings are saved."))
        return await _render_detail(request, webhook_id, secret)
    return await _render_detail(request, webhook_id)


@declare_action(f"{_DETAIL_ROUTE}/remove", "integrations.manage")
async def remove_webhook(request: ConsoleRequest, webhook_id: FromPath[int]) -> ConsoleResponse:
    webhook = await _load_webhook(request, webhook_id)
    async with request.context.pool.begin() as db:
        await webhooks.remove_webhook(db, request.actor, webhook)
        await clear_worker_key_failure(db)
    return request.redirect(PATH, LazyText("The webhook is removed."))


@declare_action(f"{_DETAIL_ROUTE}/test", "integrations.manage")
async def send_test_delivery(request: ConsoleRequest, webhook_id: FromPath[int]) -> ConsoleResponse:
    try:
        await webhook_deliveries.send_test_delivery(request.context, await _load_webhook(request, webhook_id))
    except GatewayError as error:
        return request.redirect(f"{PATH}/{webhook_id}", error.message, "bad")
    return request.redirect(f"{PATH}/{webhook_id}", LazyText("The test was delivered."))


@declare_action(f"{_DETAIL_ROUTE}/replay", "integrations.manage")
async def replay_deliveries(request: ConsoleRequest, webhook_id: FromPath[int]) -> ConsoleResponse:
    webhook = await _load_webhook(request, webhook_id)
    delivery_id = request.form.get_integer("delivery", high=MAX_BIGINT, default=None)
    async with request.context.pool.begin() as db:
        count = await webhook_deliveries.replay_deliveries(db, webhook, delivery_id)
    return request.redirect(f"{PATH}/{webhook_id}", LazyText("Queued to be sent again: {count}", count=count))


async def build_disabled_webhook_banner(db: Connection, request: ConsoleRequest) -> Banner | None:
    if request.has_permission("integrations.manage") and (webhook := await webhooks.find_auto_disabled_webhook(db)):
        message = LazyText("The webhook to {site} kept failing, so it is off.", site=get_url_host(webhook.url))
        return Banner(message, link=f"{PATH}/{webhook.id}")
    return None


async def _read_url(request: ConsoleRequest) -> str:
    raw_url = request.form.get_text("url", max_length=2000, required=True)
    return await validate_webhook_url(raw_url, request.context.config.webhook_networks)


async def _load_webhook(request: ConsoleRequest, webhook_id: int) -> WebhookRow:
    async with request.context.pool.acquire() as db:
        return await webhooks.read_webhook(db, webhook_id)


async def _render_list(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        rows = await webhooks.list_webhooks(db)
    return request.render(
        "integrations/webhooks.html", webhooks=rows, types=webhooks.EVENT_TYPES, get_url_host=get_url_host
    )


async def _render_detail(request: ConsoleRequest, webhook_id: int, new_secret: str | None = None) -> ConsoleResponse:
    webhook = await _load_webhook(request, webhook_id)
    async with request.context.pool.acquire() as db:
        deliveries = await webhook_deliveries.list_deliveries(
            db, webhook_id, decode_cursor(request, int), PAGE_SIZE + 1
        )
    return request.render(
        "integrations/webhook.html",
        webhook=webhook,
        host=get_url_host(webhook.url),
        types=webhooks.EVENT_TYPES,
        new_secret=new_secret,
        is_readable=webhooks.decrypt_credentials(request.context.cipher, webhook) is not None,
        deliveries=paginate_rows(request, deliveries, lambda delivery: delivery.id),
        format_message_id=webhook_deliveries.format_message_id,
    )


ROUTES = [
    list_webhooks,
    create_webhook,
    show_webhook,
    save_event_types,
    toggle_webhook,
    rotate_secret,
    replace_credentials,
    remove_webhook,
    send_test_delivery,
    replay_deliveries,
]
