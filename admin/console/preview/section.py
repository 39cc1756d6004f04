from litestar import MediaType, Response

from admin.console.preview.examples import build_example_results
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_page
from admin.console.section import NavEntry, Section
from shop.i18n import LANGUAGES, LazyText

# As in a real host, an empty page of another origin takes the view's HTML and writes it over itself.
_SANDBOX = """<!doctype html><title>Naqd</title><script>
addEventListener("message", ({ source, data }) => {
  if (source !== parent || data.method !== "ui/notifications/sandbox-resource-ready") return;
  document.open();
  document.write(data.params.html);
  document.close();
});
parent.postMessage({ jsonrpc: "2.0", method: "ui/notifications/sandbox-proxy-ready", params: {} }, "*");
</script>"""


@declare_page("/preview", "catalog.read")
async def show_preview(request: ConsoleRequest) -> ConsoleResponse:
    return request.render("preview/chat.html")


@declare_page("/preview/gallery", "catalog.read")
async def show_gallery(request: ConsoleRequest) -> ConsoleResponse:
    examples = {language: build_example_results(request.context.settings.calls, language) for language in LANGUAGES}
    return request.render("preview/gallery.html", examples=examples)


@declare_page("/preview/sandbox", "catalog.read")
async def show_sandbox(request: ConsoleRequest) -> ConsoleResponse:
    """The view's inline code cannot run under the console's policy, so its frame has the hosts' policy."""
    public_url = request.context.config.public_url
    policy = (
        "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
        f"img-src {public_url}; media-src {public_url}; frame-ancestors 'self'"
    )
    headers = {"content-security-policy": policy, "x-frame-options": "SAMEORIGIN"}
    return Response(_SANDBOX, media_type=MediaType.HTML, headers=headers)


SECTION = Section(
    routes=[show_preview, show_gallery, show_sandbox],
    nav=[NavEntry(LazyText("Chat preview"), "/admin/preview", "chat", "catalog.read", 62)],
)
