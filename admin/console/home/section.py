"""The route of the owner's dashboard."""

from admin.console.reports import charts
from admin.console.reports.contents import load_groups_over_time, load_total_group
from admin.console.reports.periods import DEFAULT_PERIOD_DAYS
from admin.console.reports.tables import COLUMNS
from admin.console.request import CONSOLE_PATH, ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_page
from admin.console.section import NavEntry, Section
from shop.core import clock
from shop.i18n import LazyText
from shop.ops.backup.status import get_backup_status
from shop.reports.aggregation import open_report_snapshot
from shop.reports.dashboard import read_dashboard
from shop.reports.metrics import Period

CHART_DAYS = 14


@declare_page("/", "account.own")
async def show_home(request: ConsoleRequest) -> ConsoleResponse:
    if not request.has_permission("reports.read"):
        return request.redirect(request.landing_path)
    today = clock.get_today()
    async with open_report_snapshot(request.context.pool) as db:
        days = await load_groups_over_time(db, Period.from_last_day(today, CHART_DAYS), "day")
        month = await load_total_group(db, Period.from_last_day(today, DEFAULT_PERIOD_DAYS))
        dashboard = await read_dashboard(db, request.context.settings)
        backup = await get_backup_status(db) if request.has_permission("settings.write") else None
    return request.render(
        "home/home.html",
        today=days[-1],
        month=month,
        dashboard=dashboard,
        backup=backup,
        chart=charts.build_column_chart(days, charts.OUTCOME_SERIES),
        columns=COLUMNS,
    )


SECTION = Section(
    routes=[show_home], nav=[NavEntry(LazyText("Home"), CONSOLE_PATH, "home", "reports.read", 0, key="h")]
)
