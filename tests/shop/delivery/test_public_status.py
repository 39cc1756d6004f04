from datetime import timedelta

from shop.core import clock
from shop.delivery.outcomes import postpone_delivery, record_delivery, record_failed_attempt
from shop.delivery.returns import record_customer_return
from shop.orders.public_status import read_public_status
from tests.support.parcels import add_dispatched_order, run_on_locked_parcel


async def test_public_status_shows_each_outcome_and_the_net_amount_paid(context, db, courier):
    order = await add_dispatched_order(context, courier, "watch", "strap")
    tomorrow = clock.get_today() + timedelta(days=1)

    async def has_public_status(expected_text, total):
        status = await read_public_status(db, order)
        return expected_text in str(status.describe_status(context.settings.calls)) and status.total_to_pay == total

    await run_on_locked_parcel(context, order, record_failed_attempt, "not_home")
    assert await has_public_status("An operator will call", 150_000)
    await run_on_locked_parcel(context, order, postpone_delivery, tomorrow)
    assert await has_public_status(f"moved to {tomorrow:%d.%m.%Y}", 150_000)
    await run_on_locked_parcel(context, order, record_delivery, kept={"watch": 1})
    assert await has_public_status("You paid 130 000", 130_000)
    await run_on_locked_parcel(context, order, record_customer_return, reason="damaged", refund=100_000)
    assert await has_public_status("100 000 UZS was refunded", 30_000)
    assert [step.status for step in (await read_public_status(db, order)).build_timeline()][-2:] == [
        "delivered",
        "returned",
    ]
