"""Generates SKUs and product codes for rows that have no usable one."""

import re
from hashlib import sha256
from unicodedata import normalize

from shop.catalog.limits import MAX_CODE_LENGTH
from shop.core.text import normalize_text
from shop.i18n import LazyText
from shop.importing.report import ImportReport

_TYPOGRAPHY_TRANSLATION = str.maketrans("–—−ёЁ", "---еЕ", "'ʻʼ‘’`´\"“”«»?")  # cp1251 encodes ʻ as "?"
ROUNDED_CODE_PATTERN = re.compile(r"\d[.,]\d+[eE]\+\d+")  # a barcode converted to scientific notation


def generate_sku(*parts: str) -> str:
    """Derive a SKU from `parts` alone, ignoring case, spacing and variants of quotes and dashes."""
    text = normalize("NFKC", " ".join(parts).translate(_TYPOGRAPHY_TRANSLATION))
    canonical = " ".join(text.casefold().split())
    slug = "-".join(normalize_text(canonical).split())[:40].strip("-")
    return f"{slug}-{sha256(canonical.encode()).hexdigest()[:6]}".lstrip("-")


def generate_variant_sku(article: str, options: str) -> str:
    """Derive the SKU of one variant of an article that has several sizes or colours."""
    return generate_sku(article, *(option.rpartition(":")[2] for option in options.split(";")))


def normalize_product_code(raw_code: str) -> str:
    return raw_code if len(raw_code) <= MAX_CODE_LENGTH else generate_sku(raw_code)


class SkuAllocator:
    """Assigns each variant of a file a unique SKU that is stable across imports."""

    def __init__(self, report: ImportReport) -> None:
        self._report = report
        self._use_counts: dict[str, int] = {}
        self._missing_count = 0

    def allocate(self, row_number: int, source_sku: str, *identity: str) -> dict[str, str]:
        if len(source_sku) > MAX_CODE_LENGTH or ROUNDED_CODE_PATTERN.fullmatch(source_sku):
            source_sku = ""
        generated_sku = generate_sku(*identity)
        sku = source_sku if source_sku and source_sku not in self._use_counts else generated_sku
        self._use_counts[sku] = use_count = self._use_counts.get(sku, 0) + 1
        sku = sku if use_count == 1 else f"{sku}-{use_count}"
        if not source_sku:
            self._missing_count += 1
        elif sku != source_sku:
            message = LazyText("The SKU {given} is repeated, so this variant gets {sku}.", given=source_sku, sku=sku)
            self._report.add_warning(row_number, "", message)
        return {"sku": sku, "source_sku": source_sku, "generated_sku": generated_sku if sku == source_sku else sku}

    def report_missing(self) -> None:
        if self._missing_count:
            message = LazyText("Variants with no SKU, which are given one: {count}.", count=self._missing_count)
            self._report.add_file_warning(message)
