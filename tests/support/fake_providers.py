"""Local HTTP fakes of Eskiz, Telegram and a webhook receiver, written from their documentation."""

import asyncio
import math
import re
import socket
from collections import deque
from contextlib import asynccontextmanager
from itertools import count
from types import SimpleNamespace
from uuid import uuid4
from xml.etree import ElementTree

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from shop.core import clock
from tests.support.serving import create_http_client, serve_app

NO_RESPONSE = "no response"  # the request is processed, but no response is sent
MALFORMED_RESPONSE = Response("<html>Maintenance</html>", 200)


class Provider:
    """Base ASGI fake. Each entry in `failures` replaces the response to one request."""

    url = ""

    def __init__(self):
        self.failures, self.requests, self._closing = deque(), 0, asyncio.Event()

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        await request.body()
        self.requests += 1
        failure = self.failures.popleft() if self.failures and self.is_failure_injectable(request) else None
        response = failure if isinstance(failure, Response) else await self.handle_request(request)
        if failure is NO_RESPONSE:
            self.on_no_response()
            await self._closing.wait()
        await response(scope, receive, send)

    def is_failure_injectable(self, request):
        return True

    def on_no_response(self):
        pass

    @asynccontextmanager
    async def serve(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            async with serve_app(self, listener, lifespan="off", access_log=False):
                yield self
                self._closing.set()


class Eskiz(Provider):
    EMAIL, PASSWORD = "shop@example.uz", "eskiz-api-password"

    def __init__(self):
        super().__init__()
        self.tokens, self.logins, self.sent, self.submitted = set(), 0, [], []
        self.unapproved = None  # a pattern
        self.has_balance = True
        self.end_field = "to_date"  # Eskiz's collection documents this name; its examples use "end_date"
        self.history_failures = {}  # by page number: the response to the next request for that page

    @property
    def settings(self):
        return {"sms__email": self.EMAIL, "sms__password": self.PASSWORD, "sms__api_url": f"{self.url}/api"}

    @property
    def texts(self):
        return [message["message"] for message in self.sent]

    def is_failure_injectable(self, request):
        return request.url.path == "/api/message/sms/send"

    async def handle_request(self, request):
        form, path = dict(await request.form()), request.url.path
        if path == "/api/auth/login":
            if form != {"email": self.EMAIL, "password": self.PASSWORD}:
                return JSONResponse({"message": "Неверный Email или пароль"}, 401)
            self.logins += 1
            self.tokens.add(token := uuid4().hex)
            return JSONResponse({"message": "token_generated", "data": {"token": token}, "token_type": "bearer"})
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            return JSONResponse({"message": "Expired", "status": "token-invalid"}, 401)
        if path == "/api/user/template":
            self.submitted.append(form["template"])
            return JSONResponse({"template": form["template"]})
        if path == "/api/message/sms/get-user-messages":
            page = int(request.query_params.get("page", 1))
            return self.history_failures.pop(page, None) or self.get_history_page(form, page)
        assert path == "/api/message/sms/send"
        if not re.fullmatch(r"998\d{9} \d{1,12}", f"{form['mobile_phone']} {form['user_sms_id']}"):
            return JSONResponse({"status": "error", "message": "Неверные данные"}, 400)
        if not self.has_balance:
            return JSONResponse({"status": "error", "message": "Please, fill the balance"}, 400)
        if self.unapproved and re.search(self.unapproved, form["message"]):
            return JSONResponse({"status": "error", "message": "Этот смс текст еще не прошёл модерацию."}, 400)
        self.sent.append(form | {"at": f"{clock.to_local_time(clock.get_now()):%Y-%m-%d %H:%M}"})
        return JSONResponse({"id": str(uuid4()), "message": "Waiting for SMS provider", "status": "waiting"})

    def get_history_page(self, form, page):
        if self.end_field not in form:
            return JSONResponse({"status": "error", "message": f"{self.end_field} is required"}, 400)
        messages = [
            {"user_sms_id": message["user_sms_id"], "to": message["mobile_phone"], "status": "ACCEPTED"}
            for message in self.sent
            if form["start_date"] <= message["at"] <= form[self.end_field]
        ]
        page_size = min(int(form.get("page_size", 20)), 200)
        data = {
            "current_page": page,
            "last_page": max(1, math.ceil(len(messages) / page_size)),
            "per_page": page_size,
            "total": len(messages),
            "result": messages[(page - 1) * page_size : page * page_size],
        }
        return JSONResponse({"status": "success", "data": data})

    async def report(self, status, encoding="json"):
        """Send a delivery report with `status` for the latest message."""
        message = self.sent[-1]
        report = {"user_sms_id": message["user_sms_id"], "phone_number": message["mobile_phone"], "status": status}
        async with create_http_client() as http:
            return await http.post(message["callback_url"], **{encoding: report})


class Telegram(Provider):
    TOKEN, GROUP, SUPERGROUP = "123456:AAH-bot_token", -4001, -1001234567890

    def __init__(self):
        super().__init__()
        self.chat_id, self.sent = self.GROUP, []
        self.updates, self._update_ids = [], count(700_001)  # unconfirmed updates, oldest first
        self.add_update("my_chat_member", {"id": self.GROUP, "title": "Staff <room>", "type": "group"})

    def add_update(self, kind, chat):
        self.updates.append({"update_id": next(self._update_ids), kind: {"chat": chat}})

    def get_updates(self, offset=0, limit=100):
        """Telegram deletes every update before `offset`. A negative `offset` counts from the end."""
        if offset < 0:
            self.updates = self.updates[offset:]
        else:
            self.updates = [update for update in self.updates if update["update_id"] >= offset]
        return self.updates[: min(limit, 100)]

    @property
    def settings(self):
        return {"telegram__token": self.TOKEN, "telegram__chat_id": self.GROUP, "telegram__api_url": self.url}

    @staticmethod
    def build_error_response(status, description, **parameters):
        body = {"ok": False, "error_code": status, "description": description, "parameters": parameters}
        return JSONResponse(body, status)

    async def handle_request(self, request):
        bot, method = request.url.path.strip("/").split("/")
        if bot != f"bot{self.TOKEN}":
            return self.build_error_response(401, "Unauthorized")
        if method == "getUpdates":
            return JSONResponse({"ok": True, "result": self.get_updates(**await request.json())})
        message = await request.json()
        if str(message["chat_id"]) != str(self.chat_id):
            if str(message["chat_id"]) != str(self.GROUP):
                return self.build_error_response(400, "Bad Request: chat not found")
            description = "Bad Request: group chat was upgraded to a supergroup chat"
            return self.build_error_response(400, description, migrate_to_chat_id=self.chat_id)
        try:
            markup = ElementTree.fromstring(f"<b>{message['text']}</b>")
        except ElementTree.ParseError:
            markup = None
        if markup is None or {tag.tag for tag in markup.iter()} - {"a", "b"}:
            return self.build_error_response(400, "Bad Request: can't parse entities")
        if len("".join(markup.itertext())) > 4096:
            return self.build_error_response(400, "Bad Request: message is too long")
        self.sent.append(message["text"])
        return JSONResponse({"ok": True, "result": {"message_id": len(self.sent)}})


class Receiver(Provider):
    def __init__(self):
        super().__init__()
        self.received = []  # (body, headers)

    async def handle_request(self, request):
        self.received.append((await request.body(), dict(request.headers)))
        return Response(status_code=204)


@pytest.fixture
def config(config):
    """Allow webhooks to loopback addresses."""
    return config.model_copy(update={"webhook_networks": config.trusted_proxies})


@pytest.fixture
async def eskiz():
    async with Eskiz().serve() as provider:
        yield provider


@pytest.fixture
async def telegram():
    async with Telegram().serve() as provider:
        yield provider


@pytest.fixture
async def receiver():
    async with Receiver().serve() as provider:
        yield provider


@pytest.fixture
def run_with_expired_timeout(monkeypatch):
    """`await run_with_expired_timeout(operation)` expires the gateway timeout as soon as NO_RESPONSE occurs."""
    deadlines = []

    def create_timeout(seconds):
        deadlines.append(asyncio.timeout(seconds))
        return deadlines[-1]

    async def run_operation(operation):
        with monkeypatch.context() as patch:
            patch.setattr("shop.gateways.errors.asyncio", SimpleNamespace(timeout=create_timeout))
            patch.setattr(Provider, "on_no_response", lambda _: deadlines[-1].reschedule(0))
            return await operation

    return run_operation
