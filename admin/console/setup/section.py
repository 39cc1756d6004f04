from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_page
from admin.console.section import NavEntry, Section
from admin.console.setup.steps import list_setup_steps
from shop.db.connection import Connection
from shop.i18n import LazyText


@declare_page("/setup", "settings.write")
async def show_checklist(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        return request.render("setup/checklist.html", steps=await list_setup_steps(db, request.context))


async def _count_pending_steps(db: Connection, request: ConsoleRequest) -> int:
    """Return 0 once the required steps are done; the others are optional."""
    pending_steps = [step for step in await list_setup_steps(db, request.context) if not step.is_done]
    return len(pending_steps) if any(step.is_required for step in pending_steps) else 0


SECTION = Section(
    routes=[show_checklist],
    nav=[
        NavEntry(
            LazyText("Set-up"),
            "/admin/setup",
            "list",
            "settings.write",
            -1,
            _count_pending_steps,
            hide_when_empty=True,
        )
    ],
)
