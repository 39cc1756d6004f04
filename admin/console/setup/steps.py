"""The checklist's steps. Completion is derived from the shop's state."""

from dataclasses import dataclass

from shop.context import AppContext
from shop.db.connection import Connection
from shop.i18n import LazyText
from shop.ops.setup_state import read_setup_state
from shop.settings.shop import ShopSettings


@dataclass(frozen=True)
class SetupStep:
    title: LazyText
    description: LazyText
    link: str
    is_done: bool
    is_required: bool = False  # before the first real order


async def list_setup_steps(db: Connection, context: AppContext) -> list[SetupStep]:
    state, shop_settings = await read_setup_state(db), context.settings.shop
    return [
        SetupStep(
            LazyText("Name your shop"),
            LazyText("Shoppers see its name and at least one way to reach you. Add the legal name and tax id too."),
            "/admin/settings/shop",
            shop_settings.name != ShopSettings.model_fields["name"].default and bool(shop_settings.contacts),
            is_required=True,
        ),
        SetupStep(
            LazyText("Add your products"),
            LazyText("Upload the price list that you already have, or type in a first product."),
            "/admin/products",
            state.has_products,
            is_required=True,
        ),
        SetupStep(
            LazyText("Say where you deliver"),
            LazyText("Until you do, every region is served for the same fee."),
            "/admin/settings/delivery",
            state.has_delivery_settings,
        ),
        SetupStep(
            LazyText("Set your calling hours"),
            LazyText("Shoppers are told when to expect your call."),
            "/admin/settings/calls",
            state.has_call_settings,
        ),
        SetupStep(
            LazyText("Add your staff"),
            LazyText("Operators, dispatchers and couriers each get their own sign-in."),
            "/admin/staff/new",
            state.has_staff,
        ),
        SetupStep(
            LazyText("Go on the internet"),
            LazyText("Claude and ChatGPT need a public HTTPS address. Put it in NAQD_PUBLIC_URL."),
            "/admin/ai",
            context.config.public_url.startswith("https:"),
        ),
        SetupStep(
            LazyText("Place a test order"),
            LazyText("Order with the test number to see what a shopper sees."),
            "/admin/preview",
            state.has_orders,
        ),
        SetupStep(
            LazyText("Turn on nightly backups"),
            LazyText("A backup holds the whole shop, pictures included."),
            "/admin/settings/other",
            context.settings.backup.keep_nightly > 0,
        ),
    ]
