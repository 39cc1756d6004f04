"""Template variables for delivery/card.html, which the order page includes."""

from typing import Any

from admin.console.delivery.responses import DISPLAY_NAMES
from shop.db.connection import Connection
from shop.delivery.listings import find_parcel
from shop.delivery.packing import get_packing_time
from shop.inventory.reservations import get_reserved_units
from shop.inventory.shortages import describe_shortage, read_shortages


async def load_parcel_card(db: Connection, order_id: int) -> dict[str, Any]:
    shortages = await read_shortages(db, await get_reserved_units(db, order_id))
    return {
        "shipment": await find_parcel(db, order_id),
        "packed_at": await get_packing_time(db, order_id),
        "shortage_messages": {variant_id: describe_shortage(level) for variant_id, level in shortages.items()},
        **DISPLAY_NAMES,
    }
