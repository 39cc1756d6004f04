from litestar.exceptions import NotFoundException
from litestar.params import FromPath

from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from admin.console.settings.inputs import Setting, list_section_settings
from admin.console.settings.saving import get_form_fingerprint, save_edits
from shop.i18n import LazyText
from shop.settings.model import Settings
from shop.settings.store import load_settings

_MAX_FORM_BYTES = 2 * 1024 * 1024  # three long texts in three languages
_GATEWAY_SECTIONS = ("sms", "telegram")
_NAMED_TABS = {
    "shop": (LazyText("Shop"), ("shop",)),
    "delivery": (LazyText("Delivery"), ("delivery",)),
    "calls": (LazyText("Calls"), ("calls",)),
    "limits": (LazyText("Limits"), ("limits", "phones")),
    "ai": (LazyText("AI channel"), ("ai", "reviewer")),
}
_ASSIGNED_SECTIONS = {*_GATEWAY_SECTIONS, *(name for _, sections in _NAMED_TABS.values() for name in sections)}
TABS = _NAMED_TABS | {
    "other": (
        LazyText("Stock and data"),
        tuple(name for name in Settings.model_fields if name not in _ASSIGNED_SECTIONS),
    )
}


@declare_page(["/settings", "/settings/{tab:str}"], "settings.write")
async def show_settings(request: ConsoleRequest, tab: FromPath[str] = "shop") -> ConsoleResponse:
    return await _render_tab(request, tab)


@declare_action("/settings/{tab:str}", "settings.write", request_max_body_size=_MAX_FORM_BYTES)
async def save_settings(request: ConsoleRequest, tab: FromPath[str]) -> ConsoleResponse:
    with request.form.capture_errors():
        async with request.context.pool.begin() as db:
            inputs = [
                field_input
                for setting in _list_tab_settings(await load_settings(db), tab)
                for field_input in setting.inputs
            ]
            is_edited = await save_edits(db, request, inputs)
        await request.context.reload_settings()
        message = LazyText("The settings are saved.") if is_edited else LazyText("There was nothing new to save.")
        return request.redirect(f"/admin/settings/{tab}", message)
    return await _render_tab(request, tab)


async def _render_tab(request: ConsoleRequest, tab: str) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        stored = await load_settings(db)  # the cached settings may be stale
    return request.render(
        "settings/tab.html",
        tabs=TABS,
        tab=tab,
        settings=stored,
        tab_settings=_list_tab_settings(stored, tab),
        get_fingerprint=lambda field_input: get_form_fingerprint(field_input, request.form),
    )


def _list_tab_settings(settings: Settings, tab: str) -> list[Setting]:
    if tab not in TABS:
        raise NotFoundException
    return [setting for section in TABS[tab][1] for setting in list_section_settings(settings, section)]
