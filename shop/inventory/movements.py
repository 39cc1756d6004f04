"""Builds the statements that change a stock level and record the change in the ledger."""

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import ConcurrentUpdateError
from shop.db.statements import PREVIOUS_RESULT, Statement


def build_movement_statements(
    actor: Actor,
    variant_id: int,
    reason: str,
    *,
    on_hand: int = 0,
    reserved: int = 0,
    order_id: int | None = None,
    note: str = "",
) -> list[Statement]:
    """`on_hand` and `reserved` are signed changes.

    The guard raises `ConcurrentUpdateError` if `reserved` exceeds the available units or `on_hand` would become
    negative. Chain variants in id order, which is the lock order. Call `lock_levels` before changing `on_hand`.
    """
    return [
        Statement(
            t"""UPDATE stock_levels SET on_hand = on_hand + {on_hand}, reserved = reserved + {reserved}
                WHERE variant_id = {variant_id} AND CASE
                    WHEN {reserved} <= 0 THEN (on_hand + {on_hand} >= 0) IS NOT FALSE
                    WHEN EXISTS (SELECT FROM pending_counts WHERE variant_id = {variant_id})
                        THEN (read_available_stock({variant_id}) >= {reserved}) IS NOT FALSE
                    ELSE NOT missed AND (on_hand IS NULL OR on_hand >= reserved + {reserved}) END
                RETURNING variant_id, {reserved} AS reserved_change,
                    CASE WHEN on_hand IS NULL THEN 0 ELSE {on_hand} END AS on_hand_change""",
            ConcurrentUpdateError(),
        ),
        Statement(
            t"""INSERT INTO stock_movements
                    (variant_id, on_hand_change, reserved_change, at, reason, note, order_id, actor_kind, actor_id)
                SELECT variant_id, on_hand_change, reserved_change,
                    {clock.get_now()}, {reason}, {note}, {order_id}, {actor.kind}, {actor.id}
                FROM {PREVIOUS_RESULT:sql}"""
        ),
    ]
