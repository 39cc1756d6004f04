"""Reads Yandex YML feeds. An offer is a variant, its id is the SKU, and `group_id` identifies the product."""

import re
from collections.abc import Iterator
from decimal import Decimal
from html import unescape
from itertools import takewhile

from shop.catalog.limits import MAX_OPTIONS_LENGTH
from shop.i18n import LazyText
from shop.importing.formats.cells import build_record, format_options, mark_decimal_cell, normalize_currency_code
from shop.importing.formats.markup import build_description
from shop.importing.formats.skus import SkuAllocator, generate_sku, normalize_product_code
from shop.importing.formats.yml_feed import Offer, YmlFeedParser
from shop.importing.report import ImportReport
from shop.importing.template import PUBLISHED, UNPUBLISHED, Record

_XML_START = re.compile(rb"[\s\xef\xbb\xbf\xff\xfe]*<[?!a-zA-Z]")
_STOCK_FIELDS = ("count", "quantity", "stock_quantity", "quantity_in_stock", "instock")
_CODE_PARAM = re.compile("артикул|штрих|код|sku|barcode", re.IGNORECASE)


def is_xml(data: bytes) -> bool:
    return _XML_START.match(data[:200].replace(b"\x00", b"")) is not None


def iter_records(data: bytes, report: ImportReport) -> Iterator[Record]:
    report.format = "yml"
    feed, sku_allocator = YmlFeedParser(), SkuAllocator(report)
    feed.parse(data)
    products: dict[str, list[tuple[str, Offer]]] = {}
    group_ids = {offer.fields.get("group_id") for offer in feed.offers}
    has_prices = any("price" in offer.fields for offer in feed.offers)  # false for a stock-only feed
    for offer in feed.offers:
        offer_id = offer.fields.get("id", "")
        sku = sku_allocator.allocate(offer.line_number, offer_id, offer_id, _get_offer_name(offer))["sku"]
        code = offer.fields.get("group_id") or (generate_sku(sku, "offer") if sku in group_ids else sku)
        products.setdefault(code, []).append((sku, offer))
        if has_prices:
            old_price = offer.fields.get("old_price") or offer.fields.get("price_old", "0")
            offer.fields = {"price": "0", "oldprice": old_price} | offer.fields
    _convert_to_base_currency(feed)
    feed.offers.clear()
    sku_allocator.report_missing()
    for code in list(products):
        yield from _iter_product_records(normalize_product_code(code), products.pop(code), feed.categories, report)


def _convert_to_base_currency(feed: YmlFeedParser) -> None:
    """Convert offers in mixed currencies to the feed's base currency, using the feed's numeric rates."""
    rates = {code: rate for code, text in feed.rates.items() if (rate := _parse_decimal(text))}
    base_currency = next((code for code, rate in rates.items() if rate == 1), None)
    if not base_currency or len({offer.fields.setdefault("currencyId", base_currency) for offer in feed.offers}) < 2:
        return
    for fields in (offer.fields for offer in feed.offers):
        if (rate := rates.get(fields["currencyId"])) and rate != 1:
            fields["currencyId"] = base_currency
            for name in ("price", "oldprice"):
                if amount := _parse_decimal(fields.get(name, "")):
                    fields[name] = f"{amount * rate:.2f}"


def _parse_decimal(text: str) -> Decimal | None:
    return Decimal(text.replace(",", ".")) if re.fullmatch(r"\d{1,12}([.,]\d{1,12})?", text) else None


def _iter_product_records(
    code: str, variants: list[tuple[str, Offer]], categories: dict[str, str], report: ImportReport
) -> Iterator[Record]:
    offers = [offer for _, offer in variants]
    first_offer, name = offers[0], _find_common_name([_get_offer_name(offer) for offer in offers])
    option_names = _find_varying_params(offers)
    attribute_lines = (f"{title}: {value}" for title, value in first_offer.params.items() if title not in option_names)
    markup = first_offer.fields.get("description", "")
    product_cells = {
        "name": name,
        "description": build_description(markup, first_offer.line_number, report, attribute_lines),
        "category": categories.get(first_offer.fields.get("categoryId", ""), ""),
        "brand": first_offer.fields.get("vendor", ""),
        "images": "\n".join(picture for offer in offers for picture in offer.pictures),
    }
    for sku, offer in variants:
        fields = offer.fields
        options = format_options((title, offer.params.get(title, "")) for title in option_names)
        if not options and len(offers) > 1:
            options = _get_offer_name(offer).removeprefix(name).strip(" ,.-()").replace(";", ",")
        yield build_record(
            offer.line_number,
            sku=sku,
            product_id=code,
            options=options[:MAX_OPTIONS_LENGTH],
            price=mark_decimal_cell(fields.get("price", "")),
            old_price=mark_decimal_cell(fields.get("oldprice", "")),
            currency=normalize_currency_code(fields["currencyId"]) if "currencyId" in fields else "",
            stock=_extract_stock(sku, offer, report),
            variant_status=UNPUBLISHED if _is_disabled(offer) else PUBLISHED if "price" in fields else "",
            **product_cells,
        )
        product_cells = {}


def _get_offer_name(offer: Offer) -> str:
    parts = (offer.fields.get(part) for part in ("typePrefix", "vendor", "model", "artist", "title"))
    return unescape(offer.fields.get("name") or " ".join(filter(None, parts)))


def _find_common_name(names: list[str]) -> str:
    """Return `Shirt` for `Shirt, S` and `Shirt, M`, or the first name if the common prefix is at most half of it."""
    common_words = takewhile(lambda words: len(set(words)) == 1, zip(*map(str.split, names), strict=False))
    prefix = " ".join(words[0] for words in common_words).rstrip(" ,-(")
    return prefix if len(prefix) * 2 > len(names[0]) else names[0]


def _find_varying_params(offers: list[Offer]) -> list[str]:
    values_by_title: dict[str, set[str]] = {}
    for offer in offers:
        for title, value in offer.params.items():
            values_by_title.setdefault(title, set()).add(value)
    return [title for title, values in values_by_title.items() if len(values) > 1 and not _CODE_PARAM.search(title)]


def _extract_stock(sku: str, offer: Offer, report: ImportReport) -> str:
    count = next((offer.fields[name] for name in _STOCK_FIELDS if name in offer.fields), "")
    available = _parse_flag(offer, "available")
    if not count and available is False:
        message = LazyText("{sku} is not available at its source, so its stock is zero.", sku=sku)
        report.add_warning(offer.line_number, "", message)
        return "no"
    return mark_decimal_cell(count) or ("yes" if available else "")


def _parse_flag(offer: Offer, name: str) -> bool | None:
    return {"true": True, "1": True, "false": False, "0": False}.get(offer.fields.get(name, "").lower())


def _is_disabled(offer: Offer) -> bool:
    return _parse_flag(offer, "disabled") or _parse_flag(offer, "archived") or _parse_flag(offer, "enabled") is False
