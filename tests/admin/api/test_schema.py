"""Schemathesis sends valid and invalid requests, and validates each response against the OpenAPI document."""

import asyncio
import sys
from pathlib import Path

from tests.support.factories import add_order, add_product
from tests.support.parcels import add_confirmed_order, add_dispatched_order, create_courier

CHECKS = [
    *("not_a_server_error", "status_code_conformance", "content_type_conformance"),
    *("response_schema_conformance", "negative_data_rejection", "missing_required_header", "ignored_auth"),
]


async def test_responses_conform_to_the_openapi_document(api, server, context, tmp_path):
    await add_product(context, "SOAT-05", variants=[("SOAT-05-1", "Rang: Qora", 9000, None)])
    order_ids = [
        await add_order(context),
        await add_confirmed_order(context),
        await add_dispatched_order(context, await create_courier(context)),
    ]
    (tmp_path / "schemathesis.toml").write_text(
        f"""
        [dictionaries.orders]
        values = {[str(order_id) for order_id in order_ids]}
        [parameters]
        "path.order_id" = {{ dictionary = "orders", probability = 0.8 }}
        """
    )
    process = await asyncio.create_subprocess_exec(
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{server}/api/v1/openapi.json"),
        *("--header", f"Authorization: {api.headers['authorization']}", "--checks", ",".join(CHECKS)),
        *("--phases", "examples,coverage,fuzzing", "--max-examples", "15", "--seed", "8", "--no-color"),
        *("--suppress-health-check", "all", "--generation-database", "none", "--request-timeout", "60"),
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output, _ = await process.communicate()
    assert process.returncode == 0, output.decode()
