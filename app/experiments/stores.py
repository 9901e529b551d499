"""Sends events to the server at PROBANDA_URL, or else to the store. It gives up soon on one that is away."""

import os
import socket
import threading
import urllib.error
import urllib.request
from collections.abc import Iterable, Sequence
from contextlib import closing, nullcontext
from http import HTTPStatus
from http.client import HTTPException
from urllib.parse import urlsplit

import orjson

from ...models.errors import BadInput, Refused, Unavailable
from ...models.events import Event
from .bench import Bench, login

ANSWER_SECONDS = 5
_CONNECT_SECONDS = 2
_STORE_SECONDS = 30
_PATIENT_SECONDS = 120
_BATCH = 200


def _server() -> str:
    return os.environ.get("PROBANDA_URL", "").strip().rstrip("/")


def destination(bench: Bench) -> str:
    kafka = bench.settings.kafka
    return _server() or (
        f"{kafka.brokers} {kafka.namespace}" if kafka else str(bench.settings.home.absolute())
    )


def send(bench: Bench, events: Sequence[Event], *, patient: bool) -> None:
    """One agent's events. Returns once they are visible. After a TimeoutError they may yet arrive."""
    if not (server := _server()):
        _store(bench, events, _PATIENT_SECONDS if patient else _STORE_SECONDS)
        return
    seconds = _PATIENT_SECONDS if patient else ANSWER_SECONDS
    for start in range(0, len(events), _BATCH):
        batch = events[start : start + _BATCH]
        try:
            _post(server, batch, seconds)
        except Refused:
            if batch[0].agent != login():
                raise
            _post(server, batch, seconds, without={"agent"})  # Nobody named an agent, so the token does.


def _knock(what: str, addresses: Iterable[str]) -> None:
    """Raises unless one takes a connection. What is no host and port is left to the driver."""
    failure: OSError | None = None
    for address in addresses:
        try:
            place = urlsplit(address)
            if not (place.hostname and place.port):
                return
            socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
        except ValueError:
            pass
        except OSError as error:
            failure = error
            continue
        return
    if failure:
        raise failure if isinstance(failure, TimeoutError) else Unavailable(f"cannot reach {what}: {failure}")


def _store(bench: Bench, events: Sequence[Event], seconds: float) -> None:
    if bench.settings.kafka:
        _knock("Kafka", (f"//{broker}" for broker in bench.settings.kafka.brokers))
        _knock("Postgres", [bench.settings.database_url or ""])
    from ...streams.log.base import ends_of  # A server's clients do not pay for the store's imports.
    from ..wiring import Probanda

    app = bench.app or Probanda.wired(bench.settings)
    failures: list[Exception] = []
    durable = threading.Event()

    def work() -> None:
        try:
            with nullcontext() if bench.app else closing(app):
                if not bench.app:
                    app.prepare()
                ends = ends_of(app.pipeline.publish(events))
                durable.set()
                app.pipeline.settle(ends)
        except Exception as error:
            failures.append(error)

    # The drivers have long timeouts of their own. A thread can be left behind; a call cannot.
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(seconds)
    if not durable.is_set():
        raise Unavailable(str(failures[0])) if failures else TimeoutError()


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the token elsewhere, and turn the POST into a GET that succeeds."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _post(server: str, events: Sequence[Event], seconds: float, without: set[str] | None = None) -> None:
    if not server.startswith(("http://", "https://")):
        raise BadInput("PROBANDA_URL: expected http://... or https://...")
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get("PROBANDA_TOKEN", "").strip():
        headers["Authorization"] = f"Bearer {token}"
    body = orjson.dumps([event.model_dump(exclude=without, exclude_none=True) for event in events])
    try:
        request = urllib.request.Request(f"{server}/v1/events", body, headers)
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=seconds) as response:
            reply = orjson.loads(response.read(1_000_000))
        rejected = reply["rejected"]
    except urllib.error.HTTPError as error:
        kind = Refused if error.code == HTTPStatus.FORBIDDEN else Unavailable
        with error:
            raise kind(
                f"the server answered {error.code}: {error.read(300).decode(errors='replace')}"
            ) from None
    except urllib.error.URLError as error:
        if isinstance(error.reason, TimeoutError):
            raise error.reason from None
        raise Unavailable(f"cannot reach PROBANDA_URL: {error.reason}") from None
    except (HTTPException, ValueError, KeyError, TypeError):
        raise Unavailable("PROBANDA_URL and PROBANDA_TOKEN do not lead to a Probanda server") from None
    if rejected:
        raise Refused(f"the server set {rejected} aside: {str(reply.get('problems'))[:300]}")
