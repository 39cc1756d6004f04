"""Structured logging to standard error: JSON lines, or columns on a terminal.

No line may contain a phone number, name, address, token or secret URL. Exception messages and library log lines can
quote any input, so they are omitted or masked unless the level is `debug`.
"""

import logging
import re
import sys
import traceback
from contextlib import suppress
from functools import cache
from typing import Any, TextIO, cast

import msgspec
import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from shop.core import clock

QUOTED_OR_SECRET = re.compile(r"""'.*'|".*"|\w+://\S+|[\w-]{20,}|\+?\d[\d ()-]{7,}\d""")
MAX_STACK_FRAMES = 12
MAX_LINES_PER_WRITE = 15  # pipe writes are atomic only up to 4 KB
FIRST_PARTY_PACKAGES = {"admin", "mcp_channel", "shop", "workers"}


class _LossyStream:
    """Standard error, dropping what cannot be written: a log file on a full disk must not stop the process."""

    def write(self, text: str) -> None:
        with suppress(OSError):
            sys.stderr.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            sys.stderr.flush()


_LOG_STREAM = _LossyStream()


def configure_logging(level_name: str) -> None:
    level = logging.getLevelNamesMapping()[level_name.upper()]
    should_mask = level > logging.DEBUG
    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        _describe_exception if should_mask else structlog.processors.format_exc_info,
        _get_renderer(),
    ]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(cast(TextIO, _LOG_STREAM)),
        cache_logger_on_first_use=True,
    )
    # Below WARNING, libraries log whole URLs, which include the Telegram bot token.
    logging.basicConfig(level=logging.WARNING, handlers=[_StructlogHandler(should_mask)], force=True)
    logging.captureWarnings(True)


def log_batch(events: list[EventDict]) -> None:
    """Log `events` at level `info` without masking. Much cheaper than one logger call per event."""
    if structlog.get_logger().is_enabled_for(logging.INFO):
        render, common_fields = _get_renderer(), {"level": "info", "time": f"{clock.get_now():%Y-%m-%dT%H:%M:%S.%f}Z"}
        lines = [f"{render(None, 'info', {**event, **common_fields})!s}\n" for event in events]
        for offset in range(0, len(lines), MAX_LINES_PER_WRITE):
            _LOG_STREAM.write("".join(lines[offset : offset + MAX_LINES_PER_WRITE]))


@cache
def _get_renderer() -> Processor:
    if sys.stderr.isatty():
        return structlog.dev.ConsoleRenderer(
            timestamp_key="time", sort_keys=False, exception_formatter=structlog.dev.plain_traceback
        )
    encode = msgspec.json.Encoder(enc_hook=str).encode

    def render(_logger: WrappedLogger, _level: str, event: EventDict) -> str:
        return encode(event).decode()

    return render


def _describe_exception(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    exc_info: Any = event.pop("exc_info", None)
    error = sys.exception() if exc_info is True else exc_info[1] if isinstance(exc_info, tuple) else exc_info
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BaseException):
        event["error"] = type(error).__name__
        for attribute in ("strerror", "sqlstate", "constraint_name"):
            if value := getattr(error, attribute, None):
                event[attribute] = value
        frames = traceback.extract_tb(error.__traceback__)[-MAX_STACK_FRAMES:]
        event["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return event


class _StructlogHandler(logging.Handler):
    def __init__(self, should_mask: bool) -> None:
        super().__init__()
        self.should_mask = should_mask

    def emit(self, record: logging.LogRecord) -> None:
        # The format string is masked too, because some libraries interpolate the arguments themselves.
        template = QUOTED_OR_SECRET.sub("…", str(record.msg).partition("\n")[0][:300])
        is_first_party = record.name.partition(".")[0] in FIRST_PARTY_PACKAGES
        text = record.getMessage() if is_first_party or not self.should_mask else template
        log_method = structlog.get_logger().error if record.levelno >= logging.ERROR else structlog.get_logger().warning
        log_method(text, logger=record.name, exc_info=record.exc_info)
