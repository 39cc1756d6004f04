"""Receives Eskiz's delivery reports, authenticated by the secret in the path instead of an API key."""

from typing import Any

from litestar import Request, post

from shop.core.errors import NotFoundError
from shop.gateways.json_client import get_nested_value
from shop.notifications.sms_log import record_delivery_report, verify_report_secret


@post("/sms-reports/{secret:str}", status_code=200, request_max_body_size=16 * 1024, include_in_schema=False)
async def receive_sms_report(request: Request[Any, Any, Any]) -> dict[str, bool]:
    """Eskiz does not document the encoding of a report, so both JSON and form data are accepted."""
    context = request.state.context
    if (message_id := verify_report_secret(context, request.path_params["secret"])) is None:
        raise NotFoundError
    is_json = request.content_type[0] == "application/json"
    report = await request.json() if is_json else dict(await request.form())
    async with context.pool.acquire() as db:
        await record_delivery_report(db, message_id, str(get_nested_value(report, "status")))
    return {"ok": True}
