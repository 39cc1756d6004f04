"""The AI channel's status page: quota usage, rejection counts and the pause switch."""

from datetime import timedelta

from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from admin.console.section import Banner
from admin.console.settings.saving import save_values
from shop.core import clock
from shop.db.connection import Connection
from shop.i18n import LazyText
from shop.orders.clients import get_daily_ai_quota, get_host_quota
from shop.orders.rejection_counts import count_rejections_since

CHANNEL_PATH = "/admin/ai"
_HOST_NAMES = {"claude": "Claude", "openai": "ChatGPT"}
_PERIOD_LABELS = {1: LazyText("Today"), 7: LazyText("7 days"), 30: LazyText("30 days")}
_REJECTION_LABELS = {
    "invalid_argument": LazyText("The assistant sent a wrong request"),
    "invalid_phone": LazyText("Not an Uzbek mobile number"),
    "unknown_region": LazyText("The region was not understood"),
    "ambiguous_region": LazyText("Tashkent: city or region?"),
    "region_not_served": LazyText("No delivery to the region"),
    "product_not_found": LazyText("No such product"),
    "variant_required": LazyText("No variant was chosen"),
    "out_of_stock": LazyText("Out of stock"),
    "duplicate_order": LazyText("Duplicate order"),
    "too_many_products": LazyText("Too many products for one phone"),
    "order_total_too_high": LazyText("The total is over the limit"),
    "rate_limited": LazyText("A limit was reached"),
    "channel_paused": LazyText("AI orders were paused"),
    "confirmation_invalid": LazyText("The confirmation had expired or was wrong"),
    "price_changed": LazyText("The price changed before the tap"),
    "order_not_found": LazyText("No such order"),
    "unavailable": LazyText("The shop is not answering"),
}


@declare_page("/ai", "settings.write")
async def show_channel(request: ConsoleRequest) -> ConsoleResponse:
    limits, today = request.context.settings.limits, clock.get_today()
    days = request.query.get_choice("days", _PERIOD_LABELS, default=1)
    async with request.context.pool.acquire() as db:
        return request.render(
            "ai/channel.html",
            daily_usage=await get_daily_ai_quota(limits, today).get_usage(db),
            usage_by_host={
                name: await get_host_quota(host, limits).get_usage(db) for host, name in _HOST_NAMES.items()
            },
            rejection_counts=await count_rejections_since(db, today - timedelta(days=days - 1)),
            rejection_labels=_REJECTION_LABELS,
            period_labels=_PERIOD_LABELS,
            days=days,
        )


@declare_action("/ai/pause", "settings.write")
async def submit_pause(request: ConsoleRequest) -> ConsoleResponse:
    is_paused = request.form.get_flag("paused")
    await save_values(request, {"ai.paused": is_paused})
    message = LazyText("AI orders are paused.") if is_paused else LazyText("AI orders are taken again.")
    return request.redirect(CHANNEL_PATH, message)


async def find_channel_banner(db: Connection, request: ConsoleRequest) -> Banner | None:
    """Warn the owner on every page while the channel rejects all orders, which is otherwise easy to miss."""
    if not request.has_permission("settings.write"):
        return None
    if request.context.settings.ai.paused:
        return Banner(LazyText("AI orders are paused."), link=CHANNEL_PATH)
    quota = get_daily_ai_quota(request.context.settings.limits, clock.get_today())
    if await quota.get_usage(db) >= quota.limit:
        message = LazyText("Today's limit of AI orders is used up. New ones are refused until midnight.")
        return Banner(message, link=CHANNEL_PATH)
    return None
