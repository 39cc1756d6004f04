"""Stock reserved for orders."""

from collections.abc import Mapping

from shop.core import clock
from shop.core.actor import Actor
from shop.db.connection import Connection
from shop.db.statements import Statement, build_insert
from shop.inventory.movements import build_movement_statements


async def get_reserved_units(db: Connection, order_id: int) -> dict[int, int]:
    """Return the reserved units by variant id. The result stays valid while the order's row is locked."""
    return await db.fetch_dict(
        int,
        int,
        t"""SELECT variant_id, sum(reserved_change) FROM stock_movements
            WHERE order_id = {order_id} GROUP BY variant_id HAVING sum(reserved_change) <> 0""",
    )


def build_reservation_statements(
    actor: Actor, order_id: int, *, current_units: Mapping[int, int], target_units: Mapping[int, int]
) -> list[Statement]:
    """Change the order's reservation from `current_units` to `target_units`, both by variant id."""
    statements = []
    for variant_id in sorted(current_units.keys() | target_units.keys()):
        if change := target_units.get(variant_id, 0) - current_units.get(variant_id, 0):
            reason = "reserved" if change > 0 else "released"
            statements += build_movement_statements(actor, variant_id, reason, reserved=change, order_id=order_id)
    return statements


def build_transfer_statements(
    actor: Actor, units: Mapping[int, int], *, source_order_id: int, target_order_id: int
) -> list[Statement]:
    """Move reserved `units`, by variant id, between two locked orders. No level changes, so a shortage allows it."""
    return [
        build_insert(
            "stock_movements",
            at=clock.get_now(),
            variant_id=variant_id,
            on_hand_change=0,
            reserved_change=sign * quantity,
            reason=reason,
            order_id=order_id,
            actor_kind=actor.kind,
            actor_id=actor.id,
        )
        for variant_id, quantity in sorted(units.items())
        for order_id, reason, sign in ((source_order_id, "released", -1), (target_order_id, "reserved", 1))
    ]
