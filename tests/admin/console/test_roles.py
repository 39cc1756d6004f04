"""Every console route against every role. The routes are read from the console, so none can be left out."""

import re
from fnmatch import fnmatch

import pytest
from litestar import get
from litestar.exceptions import ImproperlyConfiguredException

from admin.console.app import SECTIONS, create_guarded_router
from shop.staff.roles import GRANTS

ROLES = set(GRANTS)
OWNER, OPERATORS, DISPATCHERS = {"owner"}, {"owner", "operator"}, {"owner", "dispatcher"}
OFFICE = OPERATORS | DISPATCHERS
PUBLIC_ROUTES = ("* /sign-in", "* /welcome/1", "POST /preferences")
# The roles that each route may allow, independent of GRANTS. The first match applies; the default is OWNER.
ALLOWED_ROLES = {
    "* /account*": ROLES,
    "* /pulse": ROLES,
    "* /sign-out": ROLES,
    "GET /": ROLES,
    "* */export*": OWNER,
    "* */erase": OWNER,
    "* /calls*": OPERATORS,
    "* /customers*": OPERATORS,
    "GET /orders": OFFICE,
    "GET /orders/1": OFFICE,
    "POST /orders/1/notes": OFFICE,
    "* /orders/*": OPERATORS,
    "GET /test-orders": OFFICE,
    "GET /products": OFFICE,
    "GET /products/1": OFFICE,
    "GET /preview*": OFFICE,
    "GET /stock*": OFFICE,
    "POST /stock*": DISPATCHERS,
    "POST /parcels/1/payment": OWNER,
    "POST /cash/1/adjust": OWNER,
    "POST /cash/reverse": OWNER,
    "* /dispatch*": DISPATCHERS,
    "* /parcels*": DISPATCHERS,
    "* /returns*": DISPATCHERS,
    "* /cash*": DISPATCHERS,
    "* /couriers*": DISPATCHERS,
    "* /courier*": {"courier"},
}


def list_guarded_routes():
    """Return (method, path) for every non-public route."""
    routes = {
        (method, re.sub(r"{[^}]*}", "1", path))
        for section in SECTIONS
        for route in section.routes
        for path in route.paths
        for method in route.http_methods
    }
    return sorted(route for route in routes if not any(fnmatch(" ".join(route), pattern) for pattern in PUBLIC_ROUTES))


def get_allowed_roles(method, path):
    return next((roles for pattern, roles in ALLOWED_ROLES.items() if fnmatch(f"{method} {path}", pattern)), OWNER)


async def request_routes(client, routes):
    return {
        (method, path): await client.request(method, f"/admin{path}", follow_redirects=False) for method, path in routes
    }


async def test_an_anonymous_request_to_any_route_redirects_to_sign_in(console):
    responses = await request_routes(await console(None), list_guarded_routes())
    assert len(responses) > 100
    assert [
        route for route, response in responses.items() if "/admin/sign-in" not in response.headers.get("location", "")
    ] == []


@pytest.mark.parametrize("role", sorted(ROLES))
async def test_every_route_rejects_unauthorized_roles(console, role):
    forbidden = [route for route in list_guarded_routes() if role not in get_allowed_roles(*route)]
    responses = await request_routes(await console(role), forbidden)
    assert responses
    assert [route for route, response in responses.items() if "not for your role" not in response.text] == []
    assert {response.status_code for response in responses.values()} == {403}


@pytest.mark.parametrize("role", sorted(ROLES))
async def test_every_entry_of_a_roles_menu_opens(console, role):
    client = await console(role)
    menu = re.search(r'<nav id="sidebar".*?</nav>', (await client.get("/admin")).text, re.DOTALL)[0]
    statuses = {path: (await client.get(path)).status_code for path in re.findall(r'href="([^"]+)"', menu)}
    assert set(statuses.values()) == {200}, statuses


async def test_every_post_requires_the_csrf_token(console):
    clients = {role: await console(role) for role in ("owner", "courier")}
    for client in clients.values():
        del client.headers["x-csrf-token"]
    accepted_paths = []
    for path in (path for method, path in list_guarded_routes() if method == "POST"):
        client = clients["owner" if "owner" in get_allowed_roles("POST", path) else "courier"]
        if "This form is out of date" not in (await client.post(f"/admin{path}")).text:
            accepted_paths.append(path)
    assert accepted_paths == []


def test_a_route_without_a_permission_fails_at_startup():
    @get("/forgotten")
    async def show_unguarded_page() -> None: ...

    with pytest.raises(ImproperlyConfiguredException):
        create_guarded_router([show_unguarded_page])
