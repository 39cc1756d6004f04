import re
from io import BytesIO

from openpyxl import load_workbook
from prometheus_client.parser import text_string_to_metric_families

from admin.server.app import create_app
from tests.support.chat import McpClient, build_modern_request, build_order_arguments
from tests.support.serving import create_http_client, serve_app


async def test_openapi_document(server, assert_snapshot):
    async with create_http_client(server) as http:
        response = (await http.get("/api/v1/openapi.json")).raise_for_status()
    assert_snapshot("openapi.json", response.json(object_hook=lambda item: replace_origin(item, server)))


async def test_mcp_tools(chat, server, assert_snapshot):
    body, headers = build_modern_request("tools/list", {})
    response = (await chat.http.post("/mcp", json=body, headers=headers)).raise_for_status()
    tools = response.json(object_hook=lambda item: replace_origin(item, server))["result"]["tools"]
    assert_snapshot("mcp_tools.json", tools)


def replace_origin(json_object, origin):
    """Masks what differs between runs or builds: the server's port, and the view's content hash."""
    return {
        key: re.sub(r"(?<=ui://naqd/)(.*?)[0-9a-f]{8,}", r"\1*", value.replace(origin, "https://shop.example"))
        if isinstance(value, str)
        else value
        for key, value in json_object.items()
    }


def test_routes(built_app, assert_snapshot):
    # A path parameter's name is a Python identifier, and no client sends it.
    routes = {
        (re.sub(r"\{\w+:", "{", route.path), method)
        for route in built_app.routes
        for method in route.methods - {"OPTIONS"}
    }
    assert_snapshot("routes.txt", [f"{method:<6} {path}" for path, method in sorted(routes)])


async def test_metrics(config, listener, assert_snapshot):
    app = create_app(config.model_copy(update={"metrics_token": "scraper"}))
    async with serve_app(app, listener, lifespan="on"), create_http_client(config.public_url) as http:
        await McpClient(http).call("prepare_order", **build_order_arguments(phone="12"))  # gives every counter a sample
        response = await http.get("/metrics", headers={"authorization": "Bearer scraper"})
    series = {
        f"{sample.name}{{{','.join(sorted(sample.labels))}}} {family.type}"
        for family in text_string_to_metric_families(response.raise_for_status().text)
        for sample in family.samples
        if not sample.name.endswith("_created")  # absent when several processes share the counters
    }
    assert_snapshot("metrics.txt", sorted(series))


async def test_import_template_columns(console, assert_snapshot):
    response = await (await console()).get(
        "/admin/import/template",
    )
    sheet = load_workbook(BytesIO(response.raise_for_status().content)).active
    assert_snapshot("import_columns.txt", next(sheet.values))


async def test_webhook_types(console, assert_snapshot):
    page = (await (await console()).get("/admin/integrations/webhooks")).raise_for_status()
    assert_snapshot("webhook_types.txt", sorted(set(re.findall(r'name="types"[^>]*value="([^"]+)"', page.text))))
