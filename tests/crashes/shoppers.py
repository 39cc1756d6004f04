"""Simulated shoppers that retry each request until it gets a definitive response."""

import asyncio
from collections import Counter

import httpx

from tests.support.chat import McpClient, build_order_arguments
from tests.support.factories import generate_phone

PRODUCTS = [f"item-{number}" for number in range(8)]
SCARCE_PRODUCT = "scarce"
SHARED_IP = "203.0.113.7"
SHARED_PHONE = "+998909999999"
RETRY_SECONDS = 0.05


class Shoppers:
    def __init__(self, http, random):
        self.http = http
        self.chat = McpClient(http)
        self.random = random
        self.acknowledged = []  # (order id, phone, address)
        self.refusals = Counter()
        self.retries = 0
        self.server_errors = 0

    async def attempt_order(self):
        """Attempt one order. Some attempts contend for SHARED_IP, SHARED_PHONE or SCARCE_PRODUCT."""
        random = self.random
        address = f"10.{random.randrange(256)}.{random.randrange(256)}.1"
        ip = SHARED_IP if random.random() < 0.15 else address
        phone = SHARED_PHONE if random.random() < 0.05 else generate_phone()
        order = build_order_arguments(*random.sample([*PRODUCTS, SCARCE_PRODUCT], random.randint(1, 2)), phone=phone)
        is_confirmed_by_link = random.random() < 0.2

        result = await self.call("prepare_order", ip=ip, **order)
        if not result.code:
            if is_confirmed_by_link:
                await self.retry_request(lambda: self.submit_confirmation(result["confirm_url"], ip))
                result = await self.call("get_order_status", ip=ip, checkout_id=result["checkout_id"])
            else:
                confirmation = {"customer_confirmed": True, "confirmation_token": result.token}
                result = await self.call("place_order", ip=ip, **order, **confirmation)
        if number := result.data.get("order_id"):
            self.acknowledged.append((int(number), phone, ip))
        else:
            self.refusals[result.code or "refused on the page"] += 1

    async def call(self, tool, **arguments):
        async def send_request():
            result = await self.chat.call(tool, **arguments)
            return result.code != "unavailable" and result

        return await self.retry_request(send_request)

    async def submit_confirmation(self, link, ip):
        response = await self.http.post(link, headers={"x-forwarded-for": ip})
        self.server_errors += response.status_code == 500
        return response.status_code < 500

    async def retry_request(self, send_request):
        while True:
            try:
                if result := await send_request():
                    return result
            except httpx.TransportError:
                pass
            self.retries += 1
            await asyncio.sleep(RETRY_SECONDS)
