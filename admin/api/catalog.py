"""Handlers for products, prices, stock and delivery terms."""

from typing import Annotated
from urllib.parse import unquote

from litestar import get, patch
from litestar.handlers import BaseRouteHandler
from litestar.openapi.spec import Example
from litestar.params import Body, QueryParameter
from msgspec import Meta, Struct
from msgspec.structs import asdict

from admin.api.guards import HttpConnection, reject_unknown_query_parameters, require_scope
from admin.api.problems import BODY_ERROR_CODES, PATH_ERROR_CODES, describe_problems
from admin.api.request import ApiRequest, get_requested_language
from admin.api.schemas import (
    DEFAULT_PAGE_SIZE,
    Code,
    CodeParameter,
    CursorParameter,
    LimitParameter,
    Soums,
    StrictStruct,
)
from shop.catalog.limits import MAX_PRICE, MAX_STOCK_UNITS
from shop.catalog.options import parse_options
from shop.core.errors import DomainError
from shop.geo.regions import REGIONS
from shop.i18n import LANGUAGES, LazyText, select_translation
from shop.importing.importer import import_rows
from shop.inventory.on_sale import build_product_not_found_error
from shop.inventory.product_stock import ProductStockRow, find_product_stock, list_existing_skus, list_product_stock
from shop.media.paths import build_picture_path, build_video_path

MAX_VARIANT_CHANGES = 500  # up to this count, the importer sets stock in the request's transaction
_EXAMPLE = Example(value={"variants": [{"sku": "SOAT-05-1", "price": 450000, "stock": 12}]})


class Variant(Struct):
    sku: str
    options: dict[str, str]
    price: Soums
    old_price: Soums | None
    stock: Annotated[int | None, Meta(description="On hand. Null if it is not counted, and always sellable.")]
    available: Annotated[int | None, Meta(description="What can still be sold: `stock` less open orders.")]
    on_sale: bool


class Product(Struct):
    product_id: str
    name: Annotated[str, Meta(description="In the language of `Accept-Language`, or the nearest written.")]
    description: str
    names: Annotated[dict[str, str], Meta(description="By language: uz, ru, en.")]
    descriptions: dict[str, str]
    category: str
    brand: str
    images: list[str]
    video: str | None
    variants: list[Variant]


class ProductPage(Struct):
    items: list[Product]
    next_cursor: Annotated[str | None, Meta(description="Null on the last page.")]


class VariantChange(StrictStruct, frozen=True):
    """What is left out, or null, stays as it is."""

    sku: Code
    price: Annotated[int, Meta(ge=1, le=MAX_PRICE)] | None = None
    old_price: Annotated[int, Meta(ge=0, le=MAX_PRICE, description="0 removes it.")] | None = None
    stock: Annotated[int, Meta(ge=0, le=MAX_STOCK_UNITS, description="On hand, reserved units included.")] | None = None


class VariantChanges(StrictStruct, frozen=True):
    variants: Annotated[list[VariantChange], Meta(min_length=1, max_length=MAX_VARIANT_CHANGES)]
    dry_run: bool = False
    accept_price_changes: Annotated[
        bool,
        Meta(
            description="Apply prices under 1,000 soums, or at least five times higher or lower than the current ones."
        ),
    ] = False


class Remark(Struct):
    sku: str | None
    message: str


class Updated(Struct):
    updated: Annotated[int, Meta(description="How many variants changed.")]
    warnings: list[Remark]


class Region(Struct):
    region: Annotated[str, Meta(description="ISO 3166-2 code.")]
    names: dict[str, str]
    delivery_fee: Soums
    delivery_days: str


class Regions(Struct):
    items: list[Region]
    free_from: Annotated[int | None, Meta(description="Goods worth this much ship free.")]


@get(
    "/products",
    security=require_scope("catalog.read"),
    guards=[reject_unknown_query_parameters],
    responses=describe_problems("invalid_argument"),
)
async def list_products(
    request: ApiRequest,
    cursor: CursorParameter = "",
    limit: LimitParameter = DEFAULT_PAGE_SIZE,
    include_hidden: Annotated[bool, QueryParameter(description="Also what is hidden or archived.")] = False,
) -> ProductPage:
    """List products

    Those on sale, oldest first.
    """
    async with request.context.pool.acquire() as db:
        rows = await list_product_stock(db, int(cursor or 0), limit + 1, include_hidden=include_hidden)
    next_cursor = str(rows[limit - 1].id) if len(rows) > limit else None
    return ProductPage([_build_product(request, row) for row in rows[:limit]], next_cursor)


async def _decode_product_id(connection: HttpConnection, _: BaseRouteHandler) -> None:
    """Take `product_id` from the raw path: it may contain % or /, which routing does not preserve."""
    raw_path = connection.scope["raw_path"].decode("latin-1").rstrip("/")
    connection.scope["path_params"] = {"product_id": unquote(raw_path.partition("/products/")[2])}


@get(
    "/products/{product_id:path}",
    security=require_scope("catalog.read"),
    guards=[_decode_product_id],
    responses=describe_problems("product_not_found", *PATH_ERROR_CODES, is_get=True),
)
async def get_product(request: ApiRequest, product_id: CodeParameter) -> Product:
    """Get a product that is on sale"""
    async with request.context.pool.acquire() as db:
        row = await find_product_stock(db, product_id)
    if row is None:
        raise build_product_not_found_error(product_id)
    return _build_product(request, row)


@patch(
    "/variants",
    security=require_scope("catalog.write"),
    responses=describe_problems("product_not_found", *BODY_ERROR_CODES),
)
async def update_variants(request: ApiRequest, data: Annotated[VariantChanges, Body(examples=[_EXAMPLE])]) -> Updated:
    """Set prices and stock

    All of the changes are made, or none. After a refusal, `facts.errors` lists each `sku` with its `message`.
    A suspicious price is refused unless `accept_price_changes` is true.
    """
    language = get_requested_language(request) or "en"
    skus = [change.sku.strip() for change in data.variants]
    async with request.context.pool.begin() as db:
        existing_skus = set(await list_existing_skus(db, skus))
        if unknown_skus := [sku for sku in skus if sku not in existing_skus]:
            errors = [Remark(sku, LazyText("There is no such record.").translate(language)) for sku in unknown_skus]
            message = LazyText("No variant has the SKU {sku}. Nothing was changed.", sku=unknown_skus[0])
            raise DomainError("product_not_found", message, field="sku", errors=errors)
        rows = map(asdict, data.variants)
        report = await import_rows(
            db, request.user, rows, dry_run=data.dry_run, accept_price_changes=data.accept_price_changes
        )
    errors, warnings = (
        [Remark(skus[issue.row - 1] if issue.row else None, issue.format_message(language)) for issue in issues]
        for issues in (report.errors, report.warnings)
    )
    if errors:
        message = LazyText("Nothing was changed. {sku}: {reason}", sku=errors[0].sku, reason=report.errors[0].text)
        field = "accept_price_changes" if report.needs_only_price_acceptance else "variants"
        raise DomainError("invalid_argument", message, field=field, errors=errors)
    return Updated(report.updated, warnings)


@get("/regions", security=require_scope("catalog.read"), responses=describe_problems())
async def list_regions(request: ApiRequest) -> Regions:
    """List the regions that the shop delivers to"""
    delivery, regions = request.context.settings.delivery, []
    for code in delivery.served_regions:
        names: dict[str, str] = {language: REGIONS[code].translate(language) for language in LANGUAGES}
        regions.append(Region(code, names, delivery.get_fee(code), delivery.get_days(code)))
    return Regions(regions, delivery.free_from or None)


def _build_product(request: ApiRequest, row: ProductStockRow) -> Product:
    build_url = request.context.build_url
    return Product(
        product_id=row.code,
        name=select_translation(row.names, request.language),
        description=select_translation(row.descriptions, request.language),
        names=row.names,
        descriptions=row.descriptions,
        category=row.category,
        brand=row.brand,
        images=[build_url(build_picture_path(key, "full")) for kind, key in row.media if kind == "picture"],
        video=next((build_url(build_video_path(key)) for kind, key in row.media if kind == "video"), None),
        variants=[
            Variant(
                sku, parse_options(options), price, old_price, stock, available, is_active and row.status == "active"
            )
            for sku, options, price, old_price, stock, available, is_active in row.variants
        ],
    )
