"""Routes of the report pages and their XLSX export."""

import asyncio
from dataclasses import replace

from litestar.params import FromPath

from admin.console.downloads import build_download_response
from admin.console.reports import periods
from admin.console.reports.contents import REPORTS, ReportQuery, ReportResult
from admin.console.reports.tables import COLUMNS
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_page
from admin.console.section import NavEntry, Section
from shop.core.errors import NotFoundError
from shop.i18n import LazyText
from shop.reports.aggregation import open_report_snapshot
from shop.reports.measures import MEASURES
from shop.spreadsheets.writing import encode_sheet

PATH = "/admin/reports"
MAX_PRODUCTS_PER_PAGE = 50


@declare_page(["/reports", "/reports/{name:str}"], "reports.read")
async def show_report(request: ConsoleRequest, name: FromPath[str] = "overview") -> ConsoleResponse:
    query = replace(_parse_report_query(request), max_products=MAX_PRODUCTS_PER_PAGE)
    result = await _load_report(request, name, query)
    return request.render(
        f"reports/{REPORTS[name].template}.html",
        name=name,
        query=query,
        tables=result.tables,
        preset_periods=periods.list_preset_periods(),
        step_names={step: periods.STEP_NAMES[step] for step in periods.list_valid_steps(query.period)},
        reports=REPORTS,
        columns=COLUMNS,
        sortable_columns=MEASURES,
        **result.template_context,
    )


@declare_page("/reports/{name:str}/export", "reports.read")
async def export_report(request: ConsoleRequest, name: FromPath[str]) -> ConsoleResponse:
    """Write all of the report's tables to one sheet, separated by blank rows."""
    query = _parse_report_query(request)
    tables = (await _load_report(request, name, query)).tables

    def encode_workbook() -> bytes:
        header, *rows = [row for table in tables for row in (*table.iter_sheet_rows(request._), [])]
        return encode_sheet("xlsx", list(map(str, header)), rows)

    filename = f"{name}-{query.period.first}-{query.period.last}.xlsx"
    return build_download_response(await asyncio.to_thread(encode_workbook), filename)


def _parse_report_query(request: ConsoleRequest) -> ReportQuery:
    period = periods.parse_period(request.query)
    order_by = request.query.get_choice("sort", MEASURES, default="placed")
    return ReportQuery(period, periods.parse_step(request.query, period), request.language, order_by)


async def _load_report(request: ConsoleRequest, name: str, query: ReportQuery) -> ReportResult:
    if name not in REPORTS:
        raise NotFoundError
    async with open_report_snapshot(request.context.pool) as db:
        return await REPORTS[name].load(db, query)


SECTION = Section(
    routes=[show_report, export_report], nav=[NavEntry(LazyText("Reports"), PATH, "chart", "reports.read", 35, key="r")]
)
