"""Prometheus metrics at /metrics, authenticated with NAQD_METRICS_TOKEN."""

import hmac
import os
from collections.abc import Iterator
from typing import Any

from litestar import Request, Response, get
from litestar.di import NamedDependency
from litestar.handlers import HTTPRouteHandler
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from admin.server.health import query_with_timeout
from admin.server.http.request_log import RequestRecord
from shop.context import AppContext
from shop.core.disk import DiskSpace, measure_disk_space
from shop.ops.metrics import OperationalMetrics, read_operational_metrics

LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
GAUGE_DESCRIPTIONS = {
    "worker_running": "1 if a worker has shown life lately",
    "outbox_waiting": "Jobs not yet done",
    "outbox_failed": "Jobs that were given up",
    "outbox_lag_seconds": "How long the oldest due job has waited for a worker",
    "periodic_jobs_failing": "Periodic jobs that keep failing",
    "calls_due": "Call tasks that are due",
    "call_wait_seconds": "How long the oldest due call task has waited",
}


class Metrics:
    def __init__(self, token: str) -> None:
        self._authorization = f"Bearer {token}".encode()
        options: dict[str, Any] = {"namespace": "naqd", "registry": CollectorRegistry()}
        self._requests = Counter("http_requests", "HTTP requests", ["method", "route", "status"], **options)
        self._latency = Histogram(
            "http_request_seconds", "Time to answer", ["route"], buckets=LATENCY_BUCKETS, **options
        )
        self._calls = Counter("tool_calls", "MCP tool calls", ["tool"], **options)
        self._rejections = Counter("tool_refusals", "Refused MCP tool calls", ["tool", "code"], **options)
        self._call_latency = Histogram(
            "tool_call_seconds", "Time to answer", ["tool"], buckets=LATENCY_BUCKETS, **options
        )
        self._registry: CollectorRegistry = options["registry"]
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # any process then reports the totals of all processes
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def record(self, record: RequestRecord) -> None:
        self._requests.labels(record.method, record.route, record.status).inc()
        self._latency.labels(record.route).observe(record.seconds)
        if record.tool_call:
            tool, outcome = record.tool_call
            self._calls.labels(tool).inc()
            self._call_latency.labels(tool).observe(record.seconds)
            if outcome != "ok":
                self._rejections.labels(tool, outcome).inc()

    def build_route(self) -> HTTPRouteHandler:
        @get("/metrics", media_type="text/plain; version=0.0.4")
        async def show_metrics(
            request: Request[Any, Any, Any], context: NamedDependency[AppContext]
        ) -> Response[bytes]:
            authorization = request.headers.get("authorization", "").encode("latin-1")
            if not hmac.compare_digest(authorization, self._authorization):
                return Response(b"Send the metrics token.", status_code=401, headers={"www-authenticate": "Bearer"})
            operational_metrics = await query_with_timeout(context, read_operational_metrics)
            disk = measure_disk_space(context.config.data_dir)
            return Response(
                generate_latest(self._registry) + generate_latest(_GaugeCollector(operational_metrics, disk))
            )

        return show_metrics


class _GaugeCollector(Collector):
    def __init__(self, operational_metrics: OperationalMetrics | None, disk: DiskSpace | None) -> None:
        self._disk = disk
        self._operational_metrics = operational_metrics

    def collect(self) -> Iterator[Gauge]:
        yield Gauge("naqd_database_up", "1 if PostgreSQL answers", value=self._operational_metrics is not None)
        if self._disk:
            yield Gauge("naqd_disk_free_bytes", "Free space in the data directory", value=self._disk.free_bytes)
        if self._operational_metrics:
            for name, description in GAUGE_DESCRIPTIONS.items():
                yield Gauge(f"naqd_{name}", description, value=getattr(self._operational_metrics, name))
