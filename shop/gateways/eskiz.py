"""Client for Eskiz, an SMS provider in Uzbekistan that sends only texts approved by its moderators."""

from datetime import datetime, timedelta
from typing import Literal

from shop.core import clock
from shop.gateways.errors import (
    GatewayError,
    GatewayOutcomeUnknownError,
    GatewayRateLimitedError,
    GatewayRejectedError,
    build_unreadable_response_error,
    describe_http_error,
)
from shop.gateways.json_client import ProviderResponse, get_nested_value, post_request
from shop.i18n import LazyText
from shop.settings.gateways import SmsSettings

SERVICE = "Eskiz"
TEST_TEXT = "Bu Eskiz dan test"  # needs no approval, and trial accounts may send nothing else
# The final statuses of a delivery report.
IS_DELIVERED_BY_STATUS = {
    **dict.fromkeys(("DELIVRD", "DELIVERED"), True),
    **dict.fromkeys(("UNDELIV", "UNDELIVERABLE", "REJECTD", "REJECTED", "EXPIRED", "DELETED"), False),
}
_MAX_CLOCK_SKEW = timedelta(minutes=2)
_MAX_HISTORY_PAGES = 100

AccountFault = Literal["balance", "login"]
ACCOUNT_FAULT_MESSAGES: dict[AccountFault, LazyText] = {
    "balance": LazyText("Your Eskiz balance is empty. Top it up in your Eskiz account."),
    "login": LazyText("Eskiz does not accept this email and password."),
}


class AccountError(GatewayError):
    """The request was not executed, and none will be until the owner fixes the account."""

    def __init__(self, fault: AccountFault) -> None:
        super().__init__(ACCOUNT_FAULT_MESSAGES[fault])
        self.fault = fault


_token_cache: dict[tuple[str, str, str], str] = {}


async def send_sms(account: SmsSettings, phone: str, text: str, *, message_id: int, report_url: str) -> None:
    """Return once Eskiz has queued the SMS. `message_id` is our own id, of at most 12 digits."""
    form = {
        "mobile_phone": phone.removeprefix("+"),
        "message": text,
        "from": account.sender,
        "user_sms_id": str(message_id),
        "callback_url": report_url,
    }
    if not (await _call_api(account, "/message/sms/send", form)).get_field("id"):
        raise build_unreadable_response_error(SERVICE)


async def find_status_in_history(account: SmsSettings, phone: str, *, message_id: int, since: datetime) -> str | None:
    """Return the status of `message_id`, or None if no page of the history lists it."""
    start, end = (
        f"{clock.to_local_time(timestamp):%Y-%m-%d %H:%M}"
        for timestamp in (since - _MAX_CLOCK_SKEW, clock.get_now() + _MAX_CLOCK_SKEW)
    )
    # Eskiz documents the end as `to_date`, but its examples send `end_date`.
    form = {"start_date": start, "to_date": end, "end_date": end, "page_size": "200", "count": "0"}
    for page in range(1, _MAX_HISTORY_PAGES + 1):
        response = await _call_api(account, f"/message/sms/get-user-messages?page={page}", form)
        messages, last_page = response.get_field("data", "result"), response.get_field("data", "last_page")
        if not isinstance(messages, list):
            break
        for message in messages:
            if (
                f"{get_nested_value(message, 'user_sms_id')} +{get_nested_value(message, 'to')}"
                == f"{message_id} {phone}"
            ):
                return str(get_nested_value(message, "status"))
        if not messages or (isinstance(last_page, int) and page >= last_page):
            return None
    raise build_unreadable_response_error(SERVICE)


async def submit_template(account: SmsSettings, example: str) -> None:
    if (await _call_api(account, "/user/template", {"template": example})).body is None:
        raise build_unreadable_response_error(SERVICE)


async def _call_api(account: SmsSettings, path: str, form: dict[str, str]) -> ProviderResponse:
    async def post_with_token(token: str) -> ProviderResponse:
        headers = {"Authorization": f"Bearer {token}"}
        return await post_request(SERVICE, account.api_url + path, data=form, headers=headers)

    cache_key = account.api_url, account.email, account.password
    response = await post_with_token(_token_cache[cache_key]) if cache_key in _token_cache else None
    if response is None or response.status == 401:
        _token_cache.pop(cache_key, None)
        token = _token_cache[cache_key] = await _fetch_token(account)
        response = await post_with_token(token)
    _raise_for_status(response)
    if response.status in (400, 422) or response.get_field("status") == "error":
        # Only the message distinguishes an empty balance from a rejected text.
        if "fill the balance" in response.get_sanitized_text("message").lower():
            raise AccountError("balance")
        raise GatewayRejectedError(
            LazyText("{service} refused: {reason}", service=SERVICE, reason=response.get_sanitized_text("message"))
        )
    return response


async def _fetch_token(account: SmsSettings) -> str:
    form = {"email": account.email, "password": account.password}
    try:
        response = await post_request(SERVICE, f"{account.api_url}/auth/login", data=form)
    except GatewayOutcomeUnknownError as error:  # no SMS has been sent yet
        raise GatewayError(error.message) from None
    if response.status in (400, 401, 422):
        raise AccountError("login")
    _raise_for_status(response)
    token = response.get_field("data", "token")
    if not (isinstance(token, str) and token.isascii() and token.isprintable()):
        raise GatewayError(build_unreadable_response_error(SERVICE).message)
    return token


def _raise_for_status(response: ProviderResponse) -> None:
    if response.status == 429:
        raise GatewayRateLimitedError(describe_http_error(SERVICE, 429), response.retry_after)
    if response.status not in (200, 201, 400, 422):
        raise GatewayError(describe_http_error(SERVICE, response.status))
