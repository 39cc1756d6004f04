from admin.console.paging import PAGE_SIZE, decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_page
from admin.console.section import NavEntry, Section
from shop.i18n import LazyText
from shop.staff.audit_log import list_audit_events
from shop.staff.members import get_staff_names

# The log's filters: a label and the event code prefixes of each.
_AREAS = {
    "settings": (LazyText("Settings"), ("settings.",)),
    "staff": (LazyText("Staff"), ("staff.",)),
    "catalog": (LazyText("Products"), ("catalog.", "product.", "stock.", "search.")),
    "customers": (LazyText("Customers"), ("customer", "orders.")),
    "cash": (LazyText("Couriers and cash"), ("cash.", "courier.")),
    "integrations": (LazyText("Integrations"), ("api", "webhook", "sms.", "telegram.", "job")),
}


@declare_page("/audit", "audit.read")
async def show_audit_log(request: ConsoleRequest) -> ConsoleResponse:
    area = request.query.get_choice("area", _AREAS, default=None)
    async with request.context.pool.acquire() as db:
        names = await get_staff_names(db)
        member_id = request.query.get_choice("member", names, default=None)
        events = await list_audit_events(
            db,
            member_id=member_id,
            code_prefixes=_AREAS[area][1] if area else (),
            before=decode_cursor(request, int),
            limit=PAGE_SIZE + 1,
        )
    return request.render(
        "audit/log.html",
        page=paginate_rows(request, events, lambda event: event.id),
        names=names,
        member_id=member_id,
        area=area,
        areas={code: label for code, (label, _) in _AREAS.items()},
    )


SECTION = Section(
    routes=[show_audit_log], nav=[NavEntry(LazyText("Audit log"), "/admin/audit", "history", "audit.read", 135)]
)
