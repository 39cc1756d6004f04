"""What a section of the console declares. The types are generic in the request class, which imports them."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from litestar.handlers import HTTPRouteHandler

from shop.db.connection import Connection
from shop.i18n import LazyText
from shop.staff.roles import Permission

Severity = Literal["neutral", "info", "good", "warn", "bad"]
EventFormatter = LazyText | Callable[[dict[str, Any]], LazyText]  # receives the event's data
_HEADINGS = ((100, LazyText("Running the shop")), (50, LazyText("Catalog")), (40, LazyText("Delivery")))


@dataclass(frozen=True)
class NavEntry[RequestT = Any]:
    label: LazyText
    path: str  # absolute: /admin/orders
    icon: str
    permission: Permission
    order: int  # also selects the heading
    count: Callable[[Connection, RequestT], Awaitable[int]] | None = None  # runs on every page load
    key: str = ""  # the keyboard shortcut, pressed after "g"
    hide_when_empty: bool = False  # hidden while `count` returns 0

    @property
    def heading(self) -> LazyText | None:
        return next((name for first, name in _HEADINGS if self.order >= first), None)


@dataclass(frozen=True)
class Banner:
    """A warning displayed above every page."""

    message: LazyText
    tone: Severity = "warn"
    link: str = ""


@dataclass(frozen=True)
class Section[RequestT = Any]:
    routes: Sequence[HTTPRouteHandler] = ()
    nav: Sequence[NavEntry[RequestT]] = ()
    events: Mapping[str, EventFormatter] = field(default_factory=dict)
    banners: Sequence[Callable[[Connection, RequestT], Awaitable[Banner | None]]] = ()
