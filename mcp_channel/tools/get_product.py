"""The `get_product` tool."""

from itertools import islice
from typing import Annotated

from pydantic import Field

from mcp_channel.links import build_product_path
from mcp_channel.tools import schemas
from mcp_channel.tools.tool import Arguments, Id, RejectBoolean, Tool, ToolCall, ToolResult
from shop.catalog.limits import VARIANT_PAGE_SIZE
from shop.catalog.options import parse_options
from shop.catalog.variant_search import collect_option_values, filter_variants
from shop.core.money import format_money
from shop.geo.regions import REGIONS
from shop.i18n import Translator, select_translation
from shop.inventory.on_sale import ProductOnSale, build_product_not_found_error
from shop.media.paths import build_video_path
from shop.orders.rules import validate_region
from shop.settings.delivery import DeliverySettings

MAX_LISTED_OPTIONS = 5
MAX_LISTED_OPTION_VALUES = 50


class ProductArguments(Arguments):
    product_id: Id = Field(description="From search_products.")
    region: Id = Field(default="", description="Delivery region, by name or ISO code, for the exact fee.")
    variant_query: str = Field(
        default="",
        max_length=600,
        description="Lists only matching variants: a sku, words, or options such as `Rang: Qora; Oʻlcham: M`.",
    )
    variant_offset: Annotated[int, Field(ge=0), RejectBoolean] = Field(
        default=0, description="The last result's next_variant_offset, with the same variant_query."
    )


async def get_product(call: ToolCall, arguments: ProductArguments) -> ToolResult:
    context, delivery = call.context, call.context.settings.delivery
    region = validate_region(arguments.region, context.settings) if arguments.region else None
    cached_products = await call.product_cache.get_products([arguments.product_id])
    if not cached_products:
        raise build_product_not_found_error(arguments.product_id)
    product, is_fresh = cached_products[0]
    matches = (
        filter_variants(product.variants, arguments.variant_query) if arguments.variant_query else product.variants
    )
    page_end = arguments.variant_offset + VARIANT_PAGE_SIZE
    variants = [
        schemas.Variant(
            sku=variant.sku,
            options=parse_options(variant.options),
            price=variant.price,
            old_price=variant.old_price,
            stock=variant.available,
            total_to_pay=variant.price + delivery.get_fee(region, variant.price),
        )
        for variant in matches[arguments.variant_offset : page_end]
    ]
    cheapest = product.cheapest
    fee = delivery.get_fee(region, cheapest.price)
    data = schemas.ProductOutput(
        view="product",
        shop_name=context.settings.shop.name,
        product_id=product.code,
        name=select_translation(product.names, call.language),
        description=select_translation(product.descriptions, call.language),
        brand=product.brand,
        category=product.category,
        url=context.build_url(build_product_path(product.code)),
        images=[call.build_picture_url(key, "full") for key in product.pictures],
        video=context.build_url(build_video_path(product.video)) if product.video else None,
        price=cheapest.price,
        price_varies=any(variant.price != cheapest.price for variant in product.variants),
        in_stock=cheapest.available != 0,
        variants=variants,
        variant_count=len(product.variants),
        variant_query=arguments.variant_query,
        matching_variant_count=len(matches),
        next_variant_offset=page_end if page_end < len(matches) else None,
        options=_summarize_options(product) if len(variants) < len(product.variants) else None,
        region=region,
        delivery_fee=fee,
        delivery_days=delivery.get_days(region),
        delivery_note=_format_delivery_note(call.translator, delivery, region, fee),
        total_to_pay=cheapest.price + fee,
        max_quantity=context.settings.limits.quantity_per_product,
        max_products=context.settings.limits.products_per_phone,
    )
    return ToolResult(_format_text(call.translator, data), data, is_fresh=is_fresh)


def _summarize_options(product: ProductOnSale) -> list[schemas.OptionValues]:
    return [
        schemas.OptionValues(name=name, values=values[:MAX_LISTED_OPTION_VALUES], value_count=len(values))
        for name, values in islice(collect_option_values(product.variants).items(), MAX_LISTED_OPTIONS)
    ]


def _describe_pagination(_: Translator, product: schemas.ProductOutput) -> list[str]:
    if product["options"] is None:
        return []
    lines = [
        _(
            "Variants listed: {listed}; matching: {matching}; in all: {total}.",
            listed=len(product["variants"]),
            matching=product["matching_variant_count"],
            total=product["variant_count"],
        ),
        _("To find one, call get_product with variant_query: a sku, words, or “name: value; name: value”."),
    ]
    for option in product["options"]:
        ellipsis = ["…"] if option["value_count"] > len(option["values"]) else []
        lines.append(f"{option['name']}: {', '.join(option['values'] + ellipsis)}")
    if offset := product["next_variant_offset"]:
        lines.append(_("For more, repeat the call with variant_offset {offset}.", offset=offset))
    return lines


def _format_delivery_note(_: Translator, delivery: DeliverySettings, region: str | None, fee: int) -> str:
    terms = _("{fee}, in {days} days", fee=format_money(fee), days=delivery.get_days(region))
    if region:
        return _("Delivery to {region}: {terms}.", region=REGIONS[region], terms=terms)
    if delivery.regions:
        return _("Delivery: {terms}. Some regions differ; give the region for the exact total.", terms=terms)
    return _("Delivery: {terms}.", terms=terms)


def _format_text(_: Translator, product: schemas.ProductOutput) -> str:
    lines = [f"{product['name']} (product_id {product['product_id']})", product["description"]]
    for variant in product["variants"]:
        options = "".join(f"{name}: {value}, " for name, value in variant["options"].items())
        if variant["stock"] is None:
            stock = _("in stock")
        else:
            stock = _("{count} in stock", count=variant["stock"]) if variant["stock"] else _("sold out")
        total = _("{total} with delivery", total=format_money(variant["total_to_pay"]))
        lines.append(f"- {options}{_(format_money(variant['price']))} ({total}), {stock} (sku {variant['sku']})")
    lines += _describe_pagination(_, product)
    lines += [product["delivery_note"], _("Payment is in cash on delivery."), product["url"]]
    return "\n".join(filter(None, lines))


TOOL = Tool(
    "get_product",
    "Show a product",
    "One product in full: description, pictures, each variant's price and stock, and the total with delivery. "
    f"Lists up to {VARIANT_PAGE_SIZE} variants at a time.",
    ProductArguments,
    (schemas.ProductOutput,),
    get_product,
)
