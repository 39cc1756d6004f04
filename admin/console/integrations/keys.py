"""The API keys page."""

from litestar.params import FromPath

from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.api_access.keys import SCOPES, create_api_key, list_api_keys, revoke_api_key
from shop.i18n import LazyText

PATH = "/admin/integrations/keys"


@declare_page("/integrations/keys", "integrations.manage")
async def list_keys(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_page(request)


@declare_action("/integrations/keys", "integrations.manage")
async def create_key(request: ConsoleRequest) -> ConsoleResponse:
    key = None
    with request.form.capture_errors():
        async with request.context.pool.begin() as db:
            key = await create_api_key(db, request.actor, request.form.get_raw("name"), request.form.get_all("scopes"))
    return await _render_page(request, key)


@declare_action("/integrations/keys/{key_id:int}/revoke", "integrations.manage")
async def revoke_key(request: ConsoleRequest, key_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await revoke_api_key(db, request.actor, key_id)
    return request.redirect(PATH, LazyText("The key no longer works."))


async def _render_page(request: ConsoleRequest, new_key: str | None = None) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        return request.render("integrations/keys.html", keys=await list_api_keys(db), scopes=SCOPES, new_key=new_key)


ROUTES = [list_keys, create_key, revoke_key]
