"""Signed-in staff, without the cost of hashing a password."""

from contextlib import AsyncExitStack
from html.parser import HTMLParser
from itertools import count

import pytest

from admin.console.request import SESSION_COOKIE, build_csrf_token
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.events.schedule import WORKER_HEARTBEAT, claim_scheduled_run
from shop.staff.members import insert_member
from shop.staff.sessions import start_session
from tests.support.serving import create_http_client

_member_numbers = count(1)


async def add_staff(context, role="operator", name=None):
    """A Member (id, name, role, actor) with no usable password."""
    async with context.pool.acquire() as db:
        return await insert_member(db, SYSTEM, name or f"{role.title()} {next(_member_numbers)}", role, "none")


async def _create_session(context, role_or_member, name):
    member = await add_staff(context, role_or_member, name) if isinstance(role_or_member, str) else role_or_member
    async with context.pool.acquire() as db:
        await claim_scheduled_run(db, WORKER_HEARTBEAT, clock.get_now())  # suppresses the worker warning
        return member, await start_session(db, member.id)


@pytest.fixture
async def console(server, context):
    """`await console("operator")`, or a Member: an httpx client with `.member`, that sends the CSRF token and
    follows redirects. `await console(None)` is anonymous."""
    async with AsyncExitStack() as clients:

        async def sign_in(role_or_member="owner", name=None):
            client = create_http_client(server, follow_redirects=True, headers={"accept-language": "en"})
            if role_or_member:
                client.member, token = await _create_session(context, role_or_member, name)
                client.cookies.set(SESSION_COOKIE, token, "127.0.0.1", "/admin")
                client.headers["x-csrf-token"] = build_csrf_token(context, token)
            return await clients.enter_async_context(client)

        yield sign_in


@pytest.fixture
def console_page(server, context, new_page):
    """`await console_page("operator", viewport=...)`: a browser page with `.member`. `goto` takes a path."""

    async def sign_in(role_or_member="owner", name=None, **options):
        page = await new_page(**{"base_url": server, "locale": "en", **options})
        page.member, token = await _create_session(context, role_or_member, name)
        cookie = {"name": SESSION_COOKIE, "value": token, "domain": "127.0.0.1", "path": "/admin"}
        await page.context.add_cookies([cookie])
        return page

    return sign_in


def extract_form_values(response, action=None):
    """Return {name: [values]} that a browser would submit for the unmodified form with `action`."""
    reader = _FormReader(action)
    reader.feed(response.text)
    return reader.values


class _FormReader(HTMLParser):
    def __init__(self, action):
        super().__init__()
        self.action, self.values, self.is_inside, self.open = action, {}, False, None

    def handle_starttag(self, tag, attributes):
        attribute_map = dict(attributes)
        is_unchecked = attribute_map.get("type") in ("checkbox", "radio") and "checked" not in attribute_map
        if tag == "form":
            self.is_inside = attribute_map.get("action") == self.action
        elif not self.is_inside:
            return
        elif tag in ("select", "textarea"):
            self.open = tag, attribute_map["name"]
            self.values[attribute_map["name"]] = [""]
        elif tag == "option" and "selected" in attribute_map:
            self.values[self.open[1]] = [attribute_map["value"]]
        elif tag == "input" and "name" in attribute_map and not is_unchecked:
            self.values.setdefault(attribute_map["name"], []).append(attribute_map.get("value") or "")

    def handle_data(self, text):
        if self.open and self.open[0] == "textarea":
            self.values[self.open[1]] = [text.replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        self.is_inside &= tag != "form"
        if self.open and tag == self.open[0]:
            self.open = None
