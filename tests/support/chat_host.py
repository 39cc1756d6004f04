"""A test MCP Apps host that mounts the real view under AppBridge and relays its tool calls."""

import asyncio

from tests.support.chat import build_modern_request
from tests.support.node_tools import build_host_script

CAPABILITIES = {
    "serverTools": {},
    "openLinks": {},
    "message": {"text": {}},
    "updateModelContext": {"text": {}, "structuredContent": {}},
    "viewState": {"maxBytes": 16384},
}
CONTEXT = {
    "theme": "light",
    "locale": "en-US",
    "displayMode": "inline",
    "availableDisplayModes": ["inline", "fullscreen"],
}
PAGE = """<!doctype html><html lang="en"><title>Chat</title><style>
body { margin: 0 } body.dark { background: #131514 }
iframe { display: block; width: 100%; border: 0 } iframe.fullscreen { height: 100vh !important }
</style><body>"""


def apply_content_security_policy(resource):
    """The resource's HTML under the policy that the Apps specification derives from its metadata."""
    policy = resource["_meta"]["ui"]["csp"]
    origins = " ".join(policy["resourceDomains"])
    connections = " ".join(policy["connectDomains"]) or "'none'"
    rules = (
        f"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
        f"img-src data: {origins}; media-src data: {origins}; "
        f"connect-src {connections}"
    )
    return resource["text"].replace("<head>", f'<head><meta http-equiv="Content-Security-Policy" content="{rules}">')


class ChatHost:
    """The host's Python driver. A test may replace `relay` to simulate host failures."""

    def __init__(self, page, shop):
        self.page, self.shop = page, shop
        self.view = page.frame_locator("iframe")
        self.calls = []
        self.relay = shop.call

    async def start(self):
        await self.page.expose_function("relayCall", self._relay_call)
        # Chromium allows loopback image requests only from a page with a loopback origin.
        await self.page.goto(str(self.shop.http.base_url.join("/healthz")))
        await self.page.set_content(PAGE)
        await self.page.add_script_tag(content=await asyncio.to_thread(build_host_script))
        return self

    async def _relay_call(self, name, arguments):
        self.calls.append((name, arguments))
        return await self.relay(name, arguments)

    async def mount(self, loading="srcdoc", without=(), **context):
        """Load a new instance of the view, omitting the host capabilities in `without`."""
        capabilities = {name: value for name, value in CAPABILITIES.items() if name not in without}
        html = apply_content_security_policy(await self.shop.read_view_resource())
        options = {"html": html, "loading": loading, "capabilities": capabilities, "context": CONTEXT | context}
        await self.page.evaluate("(options) => chat.mount(options)", options)

    async def send(self, method, params):
        """Call the bridge's `method`, such as sendToolResult, after the view has initialized."""
        script = "([method, params]) => chat.initialized.then(() => chat.bridge[method](params))"
        return await self.page.evaluate(script, [method, params])

    async def deliver(self, arguments, result):
        await self.send("sendToolInput", {"arguments": arguments})
        await self.send("sendToolResult", result)

    async def simulate_tool_call(self, name, arguments, **options):
        result = await self.shop.call(name, arguments)
        await self.mount(**options)
        await self.deliver(arguments, result)
        return result

    async def reject_requests(self, *kinds):
        """Reject these `kinds`: "calls", "snapshots", "messages", "links", "handshake". Pass none to reset."""
        await self.page.evaluate("(kinds) => { chat.rejectedKinds = kinds }", kinds)

    async def get_log(self, kind):
        return await self.page.evaluate("(kind) => chat.log[kind]", kind)

    async def wait_for_log_entry(self, kind):
        handle = await self.page.wait_for_function("(kind) => chat.log[kind].at(-1)", arg=kind)
        return await handle.json_value()

    async def wait_for_snapshot(self, condition="true"):
        """The assistant's latest snapshot, `s`, once it meets this JavaScript condition."""
        script = f"() => {{ const s = chat.log.snapshots.at(-1)?.structuredContent; return s && ({condition}) && s }}"
        return await (await self.page.wait_for_function(script)).json_value()

    def get_button(self, name, exact=False):
        return self.view.get_by_role("button", name=name, exact=exact)

    def get_heading(self, name):
        return self.view.get_by_role("heading", name=name)

    def get_call_arguments(self, name):
        return [arguments for tool_name, arguments in self.calls if tool_name == name]

    @property
    def frame(self):
        return self.page.main_frame.child_frames[-1]


class RawMcpClient:
    """An MCP client that returns raw results, as a host receives them."""

    def __init__(self, http):
        self.http = http

    async def request(self, method, **params):
        body, headers = build_modern_request(method, params)
        return (await self.http.post("/mcp", json=body, headers=headers)).json()["result"]

    async def call(self, name, arguments):
        return await self.request("tools/call", name=name, arguments=arguments)

    async def read_view_resource(self, key="ui/resourceUri"):
        tool = (await self.request("tools/list"))["tools"][0]
        return (await self.request("resources/read", uri=tool["_meta"][key]))["contents"][0]
