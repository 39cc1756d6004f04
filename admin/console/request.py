"""`ConsoleRequest`: the member, language and input of one request, and the responses that it can produce."""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self
from urllib.parse import quote, unquote, urlencode, urlsplit

import msgspec
from litestar import MediaType, Request, Response
from litestar.connection import ASGIConnection
from litestar.datastructures import Cookie

from admin.console.forms import FormData
from admin.console.rendering import render_template
from admin.console.section import Banner, NavEntry, Section, Severity
from shop.context import AppContext
from shop.core.actor import Actor
from shop.i18n import Language, LazyText, get_translator, parse_language_tag
from shop.orders.clients import identify_client
from shop.staff.roles import Member, Permission
from shop.staff.sessions import MAX_SESSION_AGE, generate_session_token

CONSOLE_PATH = "/admin"
SESSION_COOKIE = "naqd_session"
THEMES = ("system", "light", "dark")
_FLASH_COOKIE = "naqd_flash"
_MAX_FLASH_LENGTH = 700  # characters; a cookie holds 4 KB
_LANDING_PAGES = {"operator": "/admin/calls", "dispatcher": "/admin/dispatch", "courier": "/admin/courier"}
_STATUSES = {
    "conflict": 409,
    "not_found": 404,
    "order_not_found": 404,
    "rate_limited": 429,
    "unavailable": 503,
}


class ConsoleRequest:
    def __init__(self, http: Request[Any, Any, Any]) -> None:
        self.http = http
        self.context: AppContext = http.app.state.context
        self.path: str = http.scope["path"]
        self.language: Language = (
            parse_language_tag(http.cookies.get("naqd_language"))
            or parse_language_tag(http.headers.get("accept-language"))
            or self.context.settings.shop.language
        )
        self._ = get_translator(self.language)
        self.query = FormData(http.query_params.multi_items(), use_default_on_error=True)
        self.form = FormData()
        self.token = http.cookies.get(SESSION_COOKIE, "")
        self.current_member: Member | None = None
        self.sections: Sequence[Section[ConsoleRequest]] = ()  # set by the guard
        self.counts: dict[str, int] = {}
        self.banners: list[Banner] = []
        self.rendered_error_fields: set[str] = set()
        self._cookies: list[Cookie] = []

    @classmethod
    def from_connection(cls, connection: ASGIConnection[Any, Any, Any, Any]) -> Self:
        state = connection.scope.setdefault("state", {})
        if "console_request" not in state:
            state["console_request"] = cls(Request(connection.scope, connection.receive))
        request: Self = state["console_request"]
        return request

    @property
    def member(self) -> Member:
        assert self.current_member, "current_member is None on a public route"
        return self.current_member

    @property
    def actor(self) -> Actor:
        return self.member.actor

    def has_permission(self, permission: Permission) -> bool:
        return self.current_member is not None and self.current_member.can(permission)

    @property
    def address_hash(self) -> str:
        client = identify_client(self.context, self.http.client.host if self.http.client else "")
        return client.address_hash or client.network_hash

    @property
    def is_background(self) -> bool:
        """Whether the request is a script's fetch rather than a navigation."""
        return "x-background" in self.http.headers

    @property
    def theme(self) -> str:
        theme = self.http.cookies.get("naqd_theme", "")
        return theme if theme in THEMES else "system"

    @cached_property
    def nav(self) -> list[NavEntry[ConsoleRequest]]:
        entries = [entry for section in self.sections for entry in section.nav if self.has_permission(entry.permission)]
        return sorted(entries, key=lambda entry: entry.order)

    @property
    def nav_path(self) -> str:
        """The path of the navigation entry to highlight."""
        parent_paths = (e.path for e in self.nav if e.path != CONSOLE_PATH and f"{self.path}/".startswith(f"{e.path}/"))
        return max(parent_paths, key=len, default=self.path)

    @property
    def landing_path(self) -> str:
        paths = [entry.path for entry in self.nav if not entry.hide_when_empty or self.counts.get(entry.path)]
        preferred_path = _LANDING_PAGES.get(self.member.role)
        return preferred_path if preferred_path in paths else next(iter(paths), "/admin/account")

    @cached_property
    def csrf(self) -> str:
        if not self.token:  # the sign-in form's CSRF token is bound to a cookie that has no session yet
            self.set_session_token(generate_session_token())
        return build_csrf_token(self.context, self.token)

    def has_valid_csrf_token(self) -> bool:
        sent = self.http.headers.get("x-csrf-token") or self.form.get_raw("csrf")
        return bool(self.token) and sent.isascii() and hmac.compare_digest(sent, self.csrf)

    def set_session_token(self, token: str) -> None:
        self.token = token
        self.set_cookie(SESSION_COOKIE, token, int(MAX_SESSION_AGE.total_seconds()) if token else 0)

    def set_cookie(self, name: str, value: str, seconds: int) -> None:
        secure = self.http.scope["scheme"] == "https"
        self._cookies.append(Cookie(name, CONSOLE_PATH, value, seconds, secure=secure, httponly=True))

    def get_field_error(self, name: str) -> LazyText | None:
        return self.form.errors.get(name) or self.query.errors.get(name)

    def get_field_value(self, name: str, value: object) -> object:
        """Return `value`, or the submitted input if the form or this filter was rejected."""
        if self.form.first_error and name in self.form:
            return self.form.get_raw(name)
        return self.query.get_raw(name) if name in self.query.errors else value

    def build_url(self, path: str | None = None, /, **changes: object) -> str:
        """Return this URL with `changes` applied to its query (None removes a parameter), without the page cursor."""
        current = {name: self.query.get_all(name) for name in self.query.get_names() if name != "after"}
        parameters = {name: value for name, value in (current | changes).items() if value not in (None, "", [""])}
        query = urlencode(parameters, doseq=True, errors="replace")
        return (path or quote(self.path)) + (query and f"?{query}")

    @property
    def referrer_path(self) -> str:
        """The console page that the request was sent from."""
        return self.sanitize_console_url(self.http.headers.get("referer", ""))

    @staticmethod
    def sanitize_console_url(url: str) -> str:
        """Keep only the path and query of a console URL, which prevents open redirects."""
        try:
            parts = urlsplit(url)
        except ValueError:
            return CONSOLE_PATH
        local = parts.path + (parts.query and f"?{parts.query}")
        is_console_path = f"{parts.path}/".startswith(f"{CONSOLE_PATH}/") and ".." not in unquote(parts.path)
        return quote(local, safe="/?&=%+,:", errors="replace") if is_console_path else CONSOLE_PATH

    def render(self, template: str, /, *, status: int | None = None, **values: object) -> Response[Any]:
        """`template` is "<section>/<file>". The default status follows the form's first error."""
        if status is None:
            status = get_http_status(self.form.first_error.code) if self.form.first_error else 200
        html = render_template(self, template, values)
        headers = {"cache-control": "no-store"}
        return Response(html, media_type=MediaType.HTML, status_code=status, headers=headers, cookies=self._cookies)

    def redirect(self, to: str, message: LazyText | str | None = None, tone: Severity = "good") -> Response[Any]:
        """`message` is a flash message, displayed once on the next page."""
        if message:
            text = (message if isinstance(message, str) else self._(message))[:_MAX_FLASH_LENGTH]
            encoded = urlsafe_b64encode(msgspec.json.encode([tone, text])).decode().rstrip("=")
            self.set_cookie(_FLASH_COOKIE, self.context.signer.sign("flash", encoded), 60)
        return Response("", media_type=MediaType.TEXT, status_code=303, headers={"location": to}, cookies=self._cookies)

    def redirect_back(self, message: LazyText | str | None = None, tone: Severity = "good") -> Response[Any]:
        return self.redirect(self.referrer_path, message, tone)

    def pop_flash(self) -> tuple[str, str] | None:
        """Return and clear the flash message, as (severity, text)."""
        encoded = self.context.signer.verify("flash", self.http.cookies.get(_FLASH_COOKIE, ""))
        if not encoded or self.is_background:
            return None
        self.set_cookie(_FLASH_COOKIE, "", 0)
        return msgspec.json.decode(urlsafe_b64decode(encoded + "=="), type=tuple[str, str])


def build_csrf_token(context: AppContext, session_token: str) -> str:
    return context.signer.sign("csrf", quote(session_token, errors="replace")).rpartition(".")[2]


def get_http_status(code: str) -> int:
    return _STATUSES.get(code, 422)
