"""The import pages: upload, column questions, preview and apply. The worker parses the file."""

from decimal import Decimal

from litestar.params import FromPath

from admin.console.catalog.labels import STATUS_LABELS, get_column_label
from admin.console.downloads import build_download_response
from admin.console.forms import FormData
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from shop.catalog.suspicious_prices import DIGEST_FIELD
from shop.core.errors import InvalidArgumentError
from shop.core.text import sanitize_text
from shop.i18n import LazyText
from shop.importing import uploads
from shop.importing.amounts import parse_rate
from shop.importing.formats.column_mapping import SELECTABLE_COLUMNS
from shop.importing.importer import ImportOptions
from shop.importing.template import COLUMNS, EXAMPLE_ROWS
from shop.spreadsheets.cells import MAX_FILE_MEGABYTES, MAX_ROW_COUNT
from shop.spreadsheets.writing import encode_sheet

_FORMAT_LABELS = {
    "template": LazyText("Naqd's template"),
    "price_list": LazyText("Price list"),
    "shopify": "Shopify",
    "woocommerce": "WooCommerce",
    "yml": "Yandex YML",
}
_STATE_BADGES = {
    "checking": (LazyText("Being checked"), "info"),
    "ready": (LazyText("Ready to apply"), "warn"),
    "refused": (LazyText("Needs attention"), "bad"),
    "applying": (LazyText("Being applied"), "info"),
    "done": (LazyText("Imported"), "good"),
    "failed": (LazyText("Not imported"), "bad"),
    "expired": (LazyText("Not imported"), "neutral"),
}
_DEFAULT_COLUMNS = ("price", "old_price", "stock", "category", "brand", "images")
_HIDDEN_COLUMNS = ("export_mark", "product_status", "variant_status")


@declare_page("/import", "catalog.write")
async def show_import_form(request: ConsoleRequest) -> ConsoleResponse:
    return await _render_import_form(request)


@declare_page("/import/template", "catalog.write")
async def download_template(request: ConsoleRequest) -> ConsoleResponse:
    rows = [[example.get(column) for column in COLUMNS] for example in EXAMPLE_ROWS]
    return build_download_response(encode_sheet("xlsx", COLUMNS, rows), "naqd-template.xlsx")


@declare_action("/import", "catalog.write", request_max_body_size=(MAX_FILE_MEGABYTES + 1) << 20)
async def create_upload(request: ConsoleRequest) -> ConsoleResponse:
    with request.form.capture_errors():
        if not (files := request.form.get_files("file")):
            raise InvalidArgumentError(LazyText("Choose a file."), "file")
        name = sanitize_text(files[0].filename[:200], max_length=200)
        options = ImportOptions(images=request.form.get_flag("images"))
        upload_id = await uploads.receive_upload(request.context, request.actor, name, files[0].file, options)
        return request.redirect(f"/admin/import/{upload_id}")
    return await _render_import_form(request)


@declare_page("/import/{upload_id:str}", "catalog.write")
async def show_upload(request: ConsoleRequest, upload_id: FromPath[str]) -> ConsoleResponse:
    return await _render_upload(request, upload_id)


@declare_action("/import/{upload_id:str}", "catalog.write")
async def submit_upload_action(request: ConsoleRequest, upload_id: FromPath[str]) -> ConsoleResponse:
    form = request.form
    with form.capture_errors():
        async with request.context.pool.begin() as db:
            if form.get_choice("do", ("check", "apply")) == "apply":
                await uploads.apply_upload(db, request.actor, upload_id, form.get_raw(DIGEST_FIELD))
            else:
                previous_options = uploads.get_import_options(await uploads.get_upload(db, upload_id))
                await uploads.restart_preview(db, upload_id, _parse_options(form, previous_options))
        return request.redirect(f"/admin/import/{upload_id}")
    return await _render_upload(request, upload_id)


async def _render_import_form(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        recent_uploads = await uploads.list_recent_uploads(db)
    limits = {"megabytes": MAX_FILE_MEGABYTES, "rows": MAX_ROW_COUNT}
    return request.render(
        "catalog/import.html", recent_uploads=recent_uploads, limits=limits, STATE_BADGES=_STATE_BADGES
    )


async def _render_upload(request: ConsoleRequest, upload_id: str) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        upload = await uploads.get_upload(db, upload_id)
    report, options = upload.report, uploads.get_import_options(upload)
    questions = {question["field"]: question["titles"] for question in report.get("questions", [])}
    mapped_columns = {
        column: title
        for column, title in report.get("columns", {}).items()
        if column in SELECTABLE_COLUMNS and column not in _HIDDEN_COLUMNS
    }
    names = [column for column in mapped_columns if column.startswith("name_")] or ["name"]
    columns = dict.fromkeys(["sku", *names, *_DEFAULT_COLUMNS, *questions], "") | mapped_columns
    return request.render(
        "catalog/upload.html",
        upload=upload,
        report=report,
        review=uploads.get_price_review(upload),
        options=options,
        questions=questions,
        columns=columns,
        get_column_label=get_column_label,
        to_select_options=lambda titles: [(title, title) for title in titles],
        FORMAT_LABELS=_FORMAT_LABELS,
        STATUS_LABELS=STATUS_LABELS,
        STATE_BADGES=_STATE_BADGES,
    )


def _parse_options(form: FormData, previous_options: ImportOptions) -> ImportOptions:
    sheet = form.get_raw("sheet")
    columns = previous_options.columns | _parse_changed_columns(form) if sheet == previous_options.sheet else {}
    return ImportOptions(
        _parse_rate_field(form), columns, form.get_flag("images"), sheet=sheet, known_only=form.get_flag("known_only")
    )


def _parse_rate_field(form: FormData) -> Decimal | None:
    try:
        return parse_rate(raw_rate) if (raw_rate := form.get_text("rate")) else None
    except InvalidArgumentError as error:
        raise InvalidArgumentError(error.message, "rate") from None


def _parse_changed_columns(form: FormData) -> dict[str, str]:
    submitted = {
        column: form.get_text(f"column-{column}") for column in SELECTABLE_COLUMNS if f"column-{column}" in form
    }
    # `read-` is the previous mapping. An open question has none, so any answer to it is a change.
    return {
        column: title
        for column, title in submitted.items()
        if f"read-{column}" not in form or title != form.get_text(f"read-{column}")
    }


ROUTES = [show_import_form, download_template, create_upload, show_upload, submit_upload_action]
