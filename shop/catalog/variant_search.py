"""Filters the variants of one product, for products with too many to list at once."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

from shop.catalog.options import parse_options
from shop.core.text import normalize_text

_normalize_cached = lru_cache(maxsize=8192)(normalize_text)  # option names and values repeat across variants


class _Variant(Protocol):
    @property
    def sku(self) -> str: ...
    @property
    def options(self) -> str: ...


def filter_variants[V: _Variant](variants: Sequence[V], query: str) -> list[V]:
    """Return the variants that match `query`, in catalog order, after the one whose SKU equals it.

    `query` has parts separated by semicolons. A `name: value` part must equal that option. Every other word
    must be a word of the SKU or options; if no variant satisfies that, a substring is enough.
    """
    candidates = [(variant, _normalize_options(variant.options)) for variant in variants]
    option_names = {name for _, options in candidates for name in options}
    words: set[str] = set()
    for part in set(query.split(";")):
        name, _, value = map(_normalize_cached, part.partition(":"))
        if ":" in part and name in option_names:
            candidates = [(variant, options) for variant, options in candidates if options.get(name) == value]
        else:
            words.update(normalize_text(part).split())
    matches = [variant for variant, _ in candidates]
    if words:
        texts = [
            (variant, " ".join([normalize_text(variant.sku), *options, *options.values()]))
            for variant, options in candidates
        ]
        matches = [variant for variant, text in texts if words.issubset(text.split())] or [
            variant for variant, text in texts if all(word in text for word in words)
        ]
    exact_match = [variant for variant in variants if variant.sku == query]
    return exact_match + [variant for variant in matches if variant.sku != query]


def collect_option_values(variants: Sequence[_Variant]) -> dict[str, list[str]]:
    """Return the distinct values of each option, in catalog order."""
    values_by_name: dict[str, dict[str, None]] = {}
    for variant in variants:
        for name, value in parse_options(variant.options).items():
            values_by_name.setdefault(name, {})[value] = None
    return {name: list(values) for name, values in values_by_name.items()}


def _normalize_options(options: str) -> dict[str, str]:
    return {_normalize_cached(name): _normalize_cached(value) for name, value in parse_options(options).items()}
