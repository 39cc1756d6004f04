"""Order factory that applies the per-client quotas."""

from shop.core.actor import SHOPPER
from shop.orders.clients import identify_client
from shop.orders.placement.pipeline import PlacementContext, place_order
from tests.support.factories import build_order_request, generate_phone


async def add_order_from(context, ip, *items, subject=None, **recipient):
    """Like `add_order`, under the limits of `ip` and its `openai/subject`."""
    order = build_order_request(*items, **{"phone": generate_phone(), **recipient})
    placement = PlacementContext(SHOPPER, "ai", "app", identify_client(context, ip, subject))
    async with context.pool.acquire() as db:
        return (await place_order(db, context.settings, order, placement)).order_id
