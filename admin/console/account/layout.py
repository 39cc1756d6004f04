"""Routes and banners of the page layout: language and theme preferences, and the navigation status."""

from urllib.parse import urlsplit

from admin.console.guard import load_navigation_state
from admin.console.request import THEMES, ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from admin.console.section import Banner
from shop.db.connection import Connection
from shop.events.schedule import is_worker_running
from shop.i18n import LANGUAGES, LazyText

_COOKIE_MAX_AGE_SECONDS = 365 * 24 * 3600


@declare_action("/preferences", "public")
async def set_preferences(request: ConsoleRequest) -> ConsoleResponse:
    if language := request.form.get_choice("language", LANGUAGES, default=None):
        request.set_cookie("naqd_language", language, _COOKIE_MAX_AGE_SECONDS)
    if theme := request.form.get_choice("theme", THEMES, default=None):
        request.set_cookie("naqd_theme", theme, _COOKIE_MAX_AGE_SECONDS)
    return request.redirect(request.sanitize_console_url(request.form.get_raw("next")))


@declare_page("/pulse", "account.own")
async def poll_navigation_status(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        await load_navigation_state(db, request)
    return request.render("account/pulse.html")


async def build_worker_banner(db: Connection, request: ConsoleRequest) -> Banner | None:
    if not request.has_permission("orders.read") or await is_worker_running(db):
        return None
    return Banner(
        LazyText(
            "The worker is not running. Orders are safe, but they do not reach the call queue and no "
            "messages are sent until it is started (naqd worker)."
        ),
        "bad",
    )


async def build_proxy_banner(_db: Connection, request: ConsoleRequest) -> Banner | None:
    if not request.has_permission("settings.write"):
        return None
    if proxy := dict(request.http.scope).get("untrusted_proxy"):
        return Banner(
            LazyText(
                "Requests come through a proxy or CDN at {address} that is not trusted, so shoppers share one "
                "limit. If it is yours, add its address, or all the CDN's ranges, to NAQD_TRUSTED_PROXIES.",
                address=proxy,
            )
        )
    # Naqd does not serve HTTPS itself, so a request from one of its HTTPS pages has passed through a proxy.
    headers = request.http.headers
    own_pages = tuple(
        f"https://{host}/" for host in (headers.get("host"), urlsplit(request.context.build_url("")).netloc)
    )
    if "x-forwarded-for" not in headers and headers.get("referer", "").startswith(own_pages):
        return Banner(
            LazyText(
                "Your proxy does not send X-Forwarded-For, so shoppers share one limit. Make it send that "
                "header, and add its address to NAQD_TRUSTED_PROXIES."
            )
        )
    return None
