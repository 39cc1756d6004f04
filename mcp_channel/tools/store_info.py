"""The `store_info` tool."""

from mcp_channel import links, policies
from mcp_channel.tools import schemas
from mcp_channel.tools.tool import Arguments, Tool, ToolCall, ToolResult
from shop.core.money import format_money
from shop.geo.regions import REGIONS
from shop.i18n import Translator


async def get_store_info(call: ToolCall, _arguments: Arguments) -> ToolResult:
    _, settings = call.translator, call.context.settings
    delivery, limits = settings.delivery, settings.limits
    data = schemas.StoreOutput(
        view="store",
        name=settings.shop.name,
        regions=[
            {"code": code, "name": _(REGIONS[code]), "fee": delivery.get_fee(code), "days": delivery.get_days(code)}
            for code in delivery.served_regions
        ],
        free_delivery_from=delivery.free_from or None,
        payment=_(policies.PAYMENT),
        returns=policies.get_returns_policy(settings, _.language),
        hours=_(policies.describe_calling_hours(settings.calls)),
        limits=_(
            "One phone can order {products} different products in 24 hours, each once, "
            "up to {quantity} units of each and {total} in an order.",
            products=limits.products_per_phone,
            quantity=limits.quantity_per_product,
            total=format_money(limits.order_total),
        ),
        contacts=settings.shop.contacts,
        legal_name=settings.shop.legal_name,
        tax_id=settings.shop.tax_id,
        accepting_orders=not settings.ai.paused,
        terms_url=call.context.build_url(links.TERMS_PATH),
        privacy_url=call.context.build_url(links.PRIVACY_PATH),
    )
    return ToolResult(_format_text(_, data), data)


def _format_text(_: Translator, store: schemas.StoreOutput) -> str:
    lines = [", ".join(filter(None, [store["name"], store["legal_name"], store["tax_id"]]))]
    if not store["accepting_orders"]:
        lines.append(_("The shop is not taking orders from chats right now. Try later, or contact the shop."))
    lines += [store["payment"], store["returns"], store["hours"], store["limits"], _("Delivery by region:")]
    regions_by_terms: dict[tuple[int, str], list[str]] = {}
    for region in store["regions"]:
        regions_by_terms.setdefault((region["fee"], region["days"]), []).append(f"{region['name']} ({region['code']})")
    for (fee, days), regions in regions_by_terms.items():
        terms = _("{fee}, in {days} days", fee=format_money(fee), days=days)
        lines.append(f"- {terms}: {', '.join(regions)}")
    if store["free_delivery_from"]:
        lines.append(
            _("Delivery is free for goods worth {amount} or more.", amount=format_money(store["free_delivery_from"]))
        )
    if store["contacts"]:
        lines.append(_("Contacts: {contacts}", contacts=", ".join(store["contacts"].values())))
    lines.append(_("Terms: {terms} Privacy: {privacy}", terms=store["terms_url"], privacy=store["privacy_url"]))
    return "\n".join(lines)


TOOL = Tool(
    "store_info",
    "Delivery, payment and returns",
    "The shop's delivery regions with fees and days, how payment and returns work, its hours and contacts.",
    Arguments,
    (schemas.StoreOutput,),
    get_store_info,
)
