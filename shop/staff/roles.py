"""Roles and their permissions. Routes and use cases check a permission, never a role."""

from dataclasses import dataclass
from typing import Literal, get_args

from shop.core.actor import Actor
from shop.i18n import LazyText

Role = Literal["owner", "operator", "dispatcher", "courier"]
Permission = Literal[
    "account.own",  # one's own password and preferences
    "calls.take",
    "orders.read",
    "orders.write",  # enter, edit, confirm, cancel and reopen
    "orders.export",
    "discounts.unlimited",
    "customers.read",
    "customers.block",
    "customers.export",
    "customers.erase",
    "catalog.read",
    "catalog.write",  # products, prices, imports and exports
    "stock.write",  # receipts, corrections and write-offs
    "search.manage",
    "dispatch.run",  # packing, handing over, outcomes and returns
    "couriers.manage",
    "cash.settle",
    "cash.reverse",
    "parcels.own",  # a courier's own parcels
    "reports.read",
    "settings.write",
    "integrations.manage",  # SMS, Telegram, webhooks, API keys and jobs
    "staff.manage",
    "audit.read",
]

GRANTS: dict[str, frozenset[Permission]] = {
    "owner": frozenset(get_args(Permission)) - {"parcels.own"},
    "operator": frozenset(
        {
            "account.own",
            "calls.take",
            "orders.read",
            "orders.write",
            "customers.read",
            "customers.block",
            "catalog.read",
        }
    ),
    "dispatcher": frozenset(
        {
            "account.own",
            "orders.read",
            "catalog.read",
            "stock.write",
            "dispatch.run",
            "couriers.manage",
            "cash.settle",
        }
    ),
    "courier": frozenset({"account.own", "parcels.own"}),
}
ROLE_NAMES: dict[str, LazyText] = {
    "owner": LazyText("Owner"),
    "operator": LazyText("Operator"),
    "dispatcher": LazyText("Dispatcher"),
    "courier": LazyText("Courier"),
}


@dataclass(frozen=True, slots=True)
class Member:
    id: int
    name: str
    role: str

    @property
    def actor(self) -> Actor:
        return Actor("staff", self.id)

    def can(self, permission: Permission) -> bool:
        return permission in GRANTS[self.role]
