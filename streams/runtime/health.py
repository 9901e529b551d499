"""What a worker tells its operators: health, Prometheus metrics, and a log of JSON lines."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TypeVar

import orjson
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from ...models.backoff import pause_after
from ...models.errors import Unavailable
from ...models.text.json import storable
from ...models.text.times import format_time
from ...projections.changes import Changes

Result = TypeVar("Result")

_LOOP_SECONDS = 5

logger = logging.getLogger(__name__)


class Monitor:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        ours: dict[str, Any] = {"namespace": "probanda", "registry": self.registry}
        self._records = Counter("records", "Records committed, by outcome.", ["outcome"], **ours)
        self._commit_seconds = Histogram("batch_seconds", "Time to step and commit a batch.", **ours)
        self._healthy = Gauge("healthy", "1 when nothing is holding the worker up.", **ours)
        self.lag = Gauge(
            "lag_records", "Records not yet committed, by owned partition.", ["partition"], **ours
        )
        self.fenced = Counter("fenced", "Commits that another process beat.", **ours)
        self.changelog_failures = Counter("changelog_failures", "Changelog writes that failed.", **ours)
        self.table_entries = Gauge("table_entries", "States held in the Faust tables.", **ours)
        self.states_loaded = Counter("states_loaded", "States read for use, by source.", ["source"], **ours)
        for source in ("changelog", "database"):
            self.states_loaded.labels(source)
        self.problems: dict[str, str] = {"start": "starting"}
        self._healthy.set_function(lambda: not self.problems)

    def committed(self, steps: Sequence[Changes], seconds: float) -> None:
        self._records.labels("accepted").inc(sum(len(each.accepted) for each in steps))
        self._records.labels("duplicate").inc(sum(each.duplicates for each in steps))
        self._records.labels("set_aside").inc(sum(len(each.set_aside) for each in steps))
        self._commit_seconds.observe(seconds)

    async def patiently(self, task: str, work: Callable[[], Awaitable[Result]]) -> Result:
        """Tries until Kafka and Postgres can be reached."""
        failures = 0
        while True:
            try:
                result = await work()
            except Unavailable as error:
                self.waiting(task, str(error))
                await asyncio.sleep(pause_after(failures := failures + 1, 0.2, 2))
            else:
                self.working(task)
                return result

    def waiting(self, task: str, problem: str) -> None:
        """Logs each problem once, however many tasks meet it and however often."""
        if problem not in list(self.problems.values()):
            logger.warning("Waiting: %s", problem)
        self.problems[task] = problem

    def working(self, task: str) -> None:
        if self.problems.pop(task, None) and not self.problems:
            logger.info("Working")

    def serve(self, host: str, port: int, loop: asyncio.AbstractEventLoop) -> None:
        monitor = self

        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                path = self.path.partition("?")[0]
                status, kind, body = _liveness(loop) if path == "/livez" else monitor.answer(path)
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: Any) -> None:  # noqa: A002
                pass

        try:
            server = ThreadingHTTPServer((host, port), Handler)
        except OSError as error:
            raise Unavailable(f"cannot listen on {host}:{port}: {error.strerror}") from error
        threading.Thread(target=server.serve_forever, name="monitor", daemon=True).start()

    def answer(self, path: str) -> tuple[int, str, bytes]:
        if path == "/metrics":
            return 200, CONTENT_TYPE_LATEST, generate_latest(self.registry)
        if path == "/healthz":
            problems = sorted(set(self.problems.copy().values()))
            return (
                503 if problems else 200,
                "application/json",
                orjson.dumps({"ok": not problems, "problems": problems}),
            )
        return 404, "text/plain", b"try /healthz, /livez or /metrics\n"


def _liveness(loop: asyncio.AbstractEventLoop) -> tuple[int, str, bytes]:
    """A worker restarts itself when its stream hangs, but only if the loop that watches it still turns."""
    turned = threading.Event()
    loop.call_soon_threadsafe(turned.set)
    alive = turned.wait(_LOOP_SECONDS)
    return 200 if alive else 503, "application/json", orjson.dumps({"ok": alive})


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "at": format_time(int(record.created * 1000)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": storable(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = storable(self.formatException(record.exc_info))
        return orjson.dumps(line).decode()


def log_as_json(verbose: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.INFO if verbose else logging.ERROR, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("probanda").setLevel(logging.INFO)
    if not verbose:
        logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # It reports every retry.
        logging.getLogger(f"{__package__}.faust_patches").setLevel(logging.ERROR)  # Faust logs as it.
