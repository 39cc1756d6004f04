"""The product editor: localized texts, ordered media and a table of variants."""

import re
from math import ceil

from litestar.di import NamedDependency
from litestar.params import FromPath

from admin.console.catalog.labels import STATUS_LABELS
from admin.console.forms import FormData
from admin.console.paging import Page
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.catalog import limits
from shop.catalog.editing import MediaDraft, ProductDraft, VariantDraft, read_product
from shop.catalog.queries import list_categories
from shop.catalog.suspicious_prices import DIGEST_FIELD, SuspiciousPricesError
from shop.i18n import LANGUAGES, LazyText
from shop.inventory.listing import get_product_stock_levels
from shop.inventory.products import StockEdit, save_product_with_stock
from shop.media.store import MediaStore
from shop.search.service import SearchService

_ROW_KEY_PATTERN = re.compile(r"new[0-9]{1,9}|[1-9][0-9]{0,17}")  # a row added in the form, or a variant's id
_VARIANT_FIELDS = ("sku", "options", "price", "old_price", "stock")
VARIANTS_PER_PAGE = 200  # rendering takes about a millisecond per variant, on the event loop


@declare_page("/products/new", "catalog.write")
async def show_new_product(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_editor(request, ProductDraft())


@declare_page("/products/{product_id:int}", "catalog.read")
async def show_product(request: ConsoleRequest, product_id: FromPath[int]) -> ConsoleResponse:
    return await _render_editor(request, await _load_product(request, product_id))


@declare_action("/products/new", "catalog.write")
async def create_product(request: ConsoleRequest, search_service: NamedDependency[SearchService]) -> ConsoleResponse:
    return await _submit_product(request, search_service, ProductDraft())


@declare_action("/products/{product_id:int}", "catalog.write")
async def update_product(
    request: ConsoleRequest, search_service: NamedDependency[SearchService], product_id: FromPath[int]
) -> ConsoleResponse:
    return await _submit_product(request, search_service, await _load_product(request, product_id))


async def _load_product(request: ConsoleRequest, product_id: int) -> ProductDraft:
    async with request.context.pool.acquire() as db:
        return await read_product(db, product_id)


async def _submit_product(
    request: ConsoleRequest, search_service: SearchService, stored: ProductDraft
) -> ConsoleResponse:
    form = request.form
    with form.capture_errors():
        draft = _parse_draft(request, stored)
        stock = {variant.row_key: _parse_stock_edit(form, variant.row_key) for variant in draft.variants}
        async with request.context.pool.begin() as db:
            product_id = await save_product_with_stock(db, request.actor, draft, form.get_raw("revision"), stock)
        await search_service.refresh_products(product_id)
        return request.redirect(request.build_url(f"/admin/products/{product_id}"), LazyText("The product is saved."))
    return await _render_editor(request, stored)


async def _render_editor(request: ConsoleRequest, product: ProductDraft) -> ConsoleResponse:
    """After a validation error, render the submitted rows and media instead of the stored ones."""
    async with request.context.pool.acquire() as db:
        levels = await get_product_stock_levels(db, product.id) if product.id else {}
        categories = await list_categories(db)
    variants = {variant.row_key: variant for variant in product.variants}
    error = request.form.first_error
    variant_page = _paginate_row_keys(request, list(variants))
    row_keys = list(dict.fromkeys([*(_parse_row_keys(request.form) if error else []), *variant_page.rows])) or ["new0"]
    return request.render(
        "catalog/editor.html",
        product=product,
        # After a conflict is reported, the next submission overwrites the other change.
        revision=request.form.get_raw("revision") if error and error.code != "conflict" else product.compute_revision(),
        review=error.review if isinstance(error, SuspiciousPricesError) else None,
        row_keys=row_keys,
        variant_page=variant_page,
        variants=variants,
        levels=levels,
        media=_parse_media(request, product) if error else product.media,
        categories=categories,
        limits=limits,
        STATUS_LABELS=STATUS_LABELS,
    )


def _paginate_row_keys(request: ConsoleRequest, row_keys: list[str]) -> Page[str]:
    page_count = max(1, ceil(len(row_keys) / VARIANTS_PER_PAGE))
    page_number = min(request.query.get_integer("page", low=1, default=1), page_count)
    return Page(
        row_keys[(page_number - 1) * VARIANTS_PER_PAGE : page_number * VARIANTS_PER_PAGE],
        request.build_url(page=page_number - 1) if page_number > 1 else None,
        request.build_url(page=page_number + 1) if page_number < page_count else None,
    )


def _parse_draft(request: ConsoleRequest, stored: ProductDraft) -> ProductDraft:
    form = request.form

    def parse_localized_text(name: str, max_length: int) -> dict[str, str]:
        multiline = name == "description"
        texts = {
            code: form.get_text(f"{name}_{code}", max_length=max_length, multiline=multiline) for code in LANGUAGES
        }
        return {code: text for code, text in texts.items() if text}

    return ProductDraft(
        id=stored.id,
        code=stored.code or form.get_text("code", max_length=limits.MAX_CODE_LENGTH),
        names=parse_localized_text("name", limits.MAX_NAME_LENGTH),
        descriptions=parse_localized_text("description", limits.MAX_DESCRIPTION_LENGTH),
        category=form.get_text("category", max_length=limits.MAX_LABEL_LENGTH),
        brand=form.get_text("brand", max_length=limits.MAX_LABEL_LENGTH),
        status=form.get_choice("status", STATUS_LABELS),
        variants=[_parse_variant(form, row_key) for row_key in _parse_row_keys(form)],
        media=_parse_media(request, stored),
        accepted_price_digest=form.get_raw(DIGEST_FIELD),
    )


def _parse_row_keys(form: FormData) -> list[str]:
    """Skip added rows that are blank."""
    keys = dict.fromkeys(filter(_ROW_KEY_PATTERN.fullmatch, form.get_all("row")))
    return [key for key in keys if key.isdigit() or any(form.get_raw(f"{name}-{key}") for name in _VARIANT_FIELDS)]


def _parse_variant(form: FormData, row_key: str) -> VariantDraft:
    return VariantDraft(
        id=int(row_key) if row_key.isdigit() else None,
        sku=form.get_text(f"sku-{row_key}", max_length=limits.MAX_CODE_LENGTH, required=True),
        options=form.get_text(f"options-{row_key}", max_length=limits.MAX_OPTIONS_LENGTH),
        price=form.get_money(f"price-{row_key}", high=limits.MAX_PRICE),
        old_price=form.get_money(f"old_price-{row_key}", high=limits.MAX_PRICE, default=None) or None,
        status=form.get_choice(f"status-{row_key}", STATUS_LABELS),
        row_key=row_key,
    )


def _parse_stock_edit(form: FormData, row_key: str) -> StockEdit:
    names = (f"shown-{row_key}", f"stock-{row_key}")
    return StockEdit(*(form.get_integer(name, high=limits.MAX_STOCK_UNITS, default=None) for name in names))


def _parse_media(request: ConsoleRequest, stored: ProductDraft) -> list[MediaDraft]:
    """Each `media` value is the id of a stored item, or the key of a newly uploaded file."""
    store = MediaStore(request.context.config.media_dir)
    stored_items = {str(item.id): item for item in stored.media}
    return [
        stored_items.get(value) or MediaDraft(None, "video" if "." in value else "picture", value)
        for value in dict.fromkeys(request.form.get_all("media"))
        if value in stored_items or store.has(value)
    ]


ROUTES = [show_new_product, show_product, create_product, update_product]
