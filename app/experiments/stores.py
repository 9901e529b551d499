"""Sends events to the server at PROBANDA_URL, or to the store. It soon gives up on an unreachable one."""

import socket
import threading
from collections.abc import Iterable, Sequence
from contextlib import closing, nullcontext
from http import HTTPStatus
from urllib.parse import urlsplit

import orjson

from ...models.errors import Refused, Unavailable
from ...models.events import Event
from ..remote import ErrorReply, Server, TimedOut, server_url
from .bench import Bench, login

ANSWER_SECONDS = 5
_CONNECT_SECONDS = 2
_STORE_SECONDS = 30
_PATIENT_SECONDS = 120
_BATCH = 200


def destination(bench: Bench) -> str:
    kafka = bench.settings.kafka
    return server_url() or (
        f"{kafka.brokers} {kafka.namespace}" if kafka else str(bench.settings.home.absolute())
    )


def send(bench: Bench, events: Sequence[Event], *, patient: bool) -> None:
    """One agent's events. Returns once they are visible. After a TimeoutError they may yet arrive."""
    if not server_url():
        _store(bench, events, _PATIENT_SECONDS if patient else _STORE_SECONDS)
        return
    server = Server.from_environment(_PATIENT_SECONDS if patient else ANSWER_SECONDS)
    for start in range(0, len(events), _BATCH):
        batch = events[start : start + _BATCH]
        try:
            _post(server, batch)
        except Refused:
            if batch[0].agent != login():
                raise
            _post(server, batch, without={"agent"})  # Nobody named an agent, so the token does.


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


def _post(server: Server, events: Sequence[Event], without: set[str] | None = None) -> None:
    try:
        receipt = server.publish(
            orjson.dumps([event.model_dump(exclude=without, exclude_none=True) for event in events])
        )
    except TimedOut:
        raise TimeoutError from None
    except ErrorReply as error:
        if error.status == HTTPStatus.FORBIDDEN:
            raise Refused(str(error)) from None
        raise
    if receipt["rejected"]:
        raise Refused(f"the server set {receipt['rejected']} aside: {str(receipt.get('problems'))[:300]}")
