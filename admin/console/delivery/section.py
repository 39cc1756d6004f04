"""Routes, navigation entries and event messages of the delivery section."""

from functools import partial

from admin.console.delivery import (
    cash,
    couriers,
    dispatch,
    handovers,
    own_parcels,
    parcel_detail,
    parcels,
    returns,
    status_sheet,
)
from admin.console.section import NavEntry, Section
from shop.delivery.event_messages import EVENT_MESSAGES, format_delivery_event
from shop.i18n import LazyText

_MODULES = (dispatch, parcels, parcel_detail, handovers, status_sheet, returns, cash, couriers, own_parcels)


SECTION = Section(
    routes=[route for module in _MODULES for route in module.ROUTES],
    nav=[
        NavEntry(LazyText("My parcels"), "/admin/courier", "truck", "parcels.own", 5),
        NavEntry(LazyText("Dispatch"), "/admin/dispatch", "box", "dispatch.run", 40, key="d"),
        NavEntry(LazyText("Parcels"), "/admin/parcels", "truck", "dispatch.run", 42),
        NavEntry(LazyText("Returns"), "/admin/returns", "undo", "dispatch.run", 44),
        NavEntry(LazyText("Cash"), "/admin/cash", "cash", "cash.settle", 46),
        NavEntry(LazyText("Couriers"), "/admin/couriers", "user", "couriers.manage", 48),
    ],
    events={code: partial(format_delivery_event, code) for code in EVENT_MESSAGES},
)
