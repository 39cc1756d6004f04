import json
import subprocess
import sys

FAILURE_SCRIPT = """
import logging, structlog
from admin.server.logs import configure_logging
configure_logging({level!r})
name, phone, link = "Dilnoza", "+998 90 123 45 67", "https://shop.example/track/12345678.c2VjcmV0"
try:
    raise ValueError(f"{{name}} {{phone}}")
except ValueError:
    structlog.get_logger().exception("ours")
    logging.getLogger("library").exception("Failed for %s", name)
logging.getLogger("library").warning(f"Bad value {{name!r}} from {{phone}} at {{link}}")
logging.getLogger("httpx").info("POST %s", link)
"""


def capture_failure_log(level):
    script = FAILURE_SCRIPT.format(level=level)
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr


def test_an_exception_is_logged_with_its_type_and_stack_but_no_message():
    log = capture_failure_log("info")

    own_event, library_event, warning = map(json.loads, log.splitlines())
    assert own_event["error"] == library_event["error"] == "ValueError"
    assert own_event["stack"] == ["<string>:7 <module>"]
    assert warning["event"] == "Bad value … from … at …"
    assert "Dilnoza" not in log


def test_debug_shows_the_messages():
    assert "ValueError: Dilnoza" in capture_failure_log("debug")
