"""`naqd demo` as a user gets it: from a wheel, outside the checkout, with no development library."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from admin.cli.main import main
from shop.core.config import Config
from tests.support.chat import McpClient
from tests.support.processes import run_naqd, start_service
from tests.support.serving import create_http_client

CHECKOUT = Path(__file__).parents[3]


@pytest.fixture
def installed_program(tmp_path):
    environment = os.environ | {"UV_PROJECT_ENVIRONMENT": str(tmp_path / "venv")}
    install = ["uv", "sync", "--quiet", "--frozen", "--no-dev", "--no-editable", "--reinstall-package=naqd"]
    subprocess.run([*install, "--extra=demo", "--python", sys.executable], cwd=CHECKOUT, env=environment, check=True)
    return [tmp_path / "venv" / "bin" / "naqd"]


async def test_the_installed_demo_accepts_an_order_and_an_owner_sign_in(installed_program, tmp_path):
    config = Config(data_dir=tmp_path / "data", database_url="postgresql://never:used@/real", redis_url="")
    # The environment has no bytecode yet, and each command would compile its own.
    options = {"program": installed_program, "PYTHONDONTWRITEBYTECODE": ""}
    async with start_service(config, "demo", "--port", 0, **options) as demo, create_http_client(demo.url) as http:
        chat = McpClient(http)
        card = (await chat.call("search_products"))["items"][0]
        product = await chat.call("get_product", product_id=card["product_id"])
        sku = next(variant["sku"] for variant in product["variants"] if variant["stock"] != 0)
        order = await chat.order({"product_id": card["product_id"], "sku": sku})
        assert (await http.get(card["image_url"])).status_code == 200

        form = await http.get("/admin/sign-in")
        fields = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form.text))
        password = demo.output.split()[-1]
        await http.post("/admin/sign-in", data=fields | {"name": "owner", "password": password})
        assert (await http.get("/admin", follow_redirects=True)).url.path != "/admin/sign-in"
        for url in re.findall(r"http\S+", demo.output):
            assert (await http.get(url, follow_redirects=True)).status_code == 200 or "/mcp" in url

        assert order["order_id"] in (await run_naqd(config, "--demo", "export", "orders", **options))[1]
        assert await demo.stop() == 0
    assert [path.name for path in config.data_dir.iterdir()] == ["demo"]


@pytest.mark.parametrize("arguments", [["demo", "--port", 0], ["--demo", "export", "orders"]])
async def test_without_the_demo_extra_one_line_says_what_to_install(arguments, tmp_path):
    config = Config(data_dir=tmp_path / "data", database_url="", redis_url="")
    script = f"import sys; sys.modules['resvg'] = None; from {main.callback.__module__} import main; main()"

    exit_code, output, errors = await run_naqd(config, *arguments, program=[sys.executable, "-c", script])

    assert (exit_code, output) == (1, "")
    [message] = errors.splitlines()
    assert "pip install '.[demo]'" in message
    assert not config.data_dir.exists()
