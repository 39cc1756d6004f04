"""The request and result types of a search."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from shop.i18n import Language

Sort = Literal["relevance", "price_asc", "price_desc", "newest"]
Status = Literal["active", "hidden", "archived"]


@dataclass(frozen=True, slots=True)
class SearchRequest:
    query: str = ""
    min_price: int | None = None
    max_price: int | None = None
    category: str | None = None
    sort: Sort = "relevance"
    limit: int = 12
    cursor: str | None = None
    language: Language = "uz"
    for_staff: bool = False  # also matches products that are not on sale, and SKU substrings
    statuses: tuple[Status, ...] = ()  # empty means all
    in_stock: bool | None = None


class Card(msgspec.Struct, frozen=True, gc=False):  # gc=False: each process holds one per product
    id: int
    code: str
    names: dict[str, str]
    price: int
    old_price: int | None
    price_varies: bool
    in_stock: bool
    picture: str | None  # a media key


class SearchResults(msgspec.Struct, frozen=True):
    cards: list[Card]
    total: int
    next_cursor: str | None = None
    corrected_query: str | None = None
    categories: list[str] = msgspec.field(default_factory=list)  # suggested when browsing or with no results
    partial: bool = False  # no result matches every clause of the query
