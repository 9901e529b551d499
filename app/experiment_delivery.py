"""Brings a store up to date with `.auto/`. A store that is away costs a warning, and never the step."""

import hashlib
import os
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext, suppress
from http.client import HTTPException

import orjson

from ..models.errors import BadInput, ProbandaError, Unavailable
from ..models.events import Event, decode_event, encode_event
from ..models.experiments.steps import result_event, start_event
from ..workspace.study import append_line, read_lines
from .experiment_bench import Bench

QUICK_SECONDS = 5
PATIENT_SECONDS = 120
_REST_SECONDS = 60
_BATCH = 200


def deliver(bench: Bench, *, everything: bool = False) -> int:
    """Sends what this store has not had yet. Returns how many events still wait."""
    folder = bench.folder
    if not (folder.path / "study.json").exists() and not any(folder.finished()):
        return 0
    waiting: list[Event] = []
    try:
        key = hashlib.blake2b(_destination(bench).encode(), digest_size=6).hexdigest()
        receipts, rest = folder.local(f"sent-{key}"), folder.local(f"away-{key}")
        sent = set[str]() if everything else set(read_lines(receipts))
        waiting = [event for event in _events(bench) if event.id not in sent]
        if not waiting:
            return 0
        # After a store has kept us waiting, the next steps do not wait for it again.
        if not everything and rest.exists() and 0 <= time.time() - rest.stat().st_mtime < _REST_SECONDS:
            raise Unavailable("the store did not answer a moment ago")
        try:
            send(bench, waiting, PATIENT_SECONDS if everything else QUICK_SECONDS)
        except TimeoutError:
            rest.touch()
            raise Unavailable("the store does not answer") from None
        append_line(receipts, "\n".join(event.id for event in waiting))
        rest.unlink(missing_ok=True)
    except (ProbandaError, OSError) as error:
        bench.warn(f"{len(waiting)} event(s) wait in .auto/ and go with a later command: {error}")
        return len(waiting)
    return 0


def _events(bench: Bench) -> Iterator[Event]:
    for folder in (*bench.folder.finished(), bench.folder):
        with suppress(BadInput):  # One damaged study must not hold up the others.
            if study := folder.study():
                yield start_event(study)
                yield from (result_event(study, result) for result in folder.results()[0])
    for line in read_lines(bench.folder.local("steps.jsonl")):
        with suppress(BadInput):
            yield decode_event(line.encode(errors="replace"))


def _server() -> str:
    return os.environ.get("PROBANDA_URL", "").strip().rstrip("/")


def _destination(bench: Bench) -> str:
    kafka = bench.settings.kafka
    return _server() or (
        f"{kafka.brokers} {kafka.namespace}" if kafka else str(bench.settings.home.absolute())
    )


def send(bench: Bench, events: Sequence[Event], seconds: float) -> None:
    """Returns once they are visible. Raises TimeoutError after `seconds`, when they may yet arrive."""
    if server := _server():
        for start in range(0, len(events), _BATCH):
            _post(server, events[start : start + _BATCH], seconds)
        return
    from ..streams.log import ends_of  # A server's clients do not pay for the store's imports.
    from .instance import Probanda

    app = bench.app or Probanda.wired(bench.settings)
    outcome: list[Exception | None] = []
    durable = threading.Event()

    def store() -> None:
        try:
            with nullcontext() if bench.app else closing(app):
                if not bench.app:
                    app.prepare()
                ends = ends_of(app.pipeline.publish(events))
                durable.set()
                app.pipeline.settle(ends)
            outcome.append(None)
        except Exception as error:
            outcome.append(error)

    # The drivers have long timeouts of their own. A thread can be left behind; a call cannot.
    worker = threading.Thread(target=store, daemon=True)
    worker.start()
    worker.join(seconds if bench.settings.kafka else PATIENT_SECONDS)
    if durable.is_set():
        worker.join(PATIENT_SECONDS)
    elif not outcome:
        raise TimeoutError
    else:
        raise Unavailable(str(outcome[0]))


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the token elsewhere, and turn the POST into a GET that succeeds."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _post(server: str, events: Sequence[Event], seconds: float) -> None:
    if not server.startswith(("http://", "https://")):
        raise BadInput("PROBANDA_URL: expected http://... or https://...")
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get("PROBANDA_TOKEN", "").strip():
        headers["Authorization"] = f"Bearer {token}"
    body = b"[" + b",".join(map(encode_event, events)) + b"]"
    try:
        request = urllib.request.Request(f"{server}/v1/events", body, headers)
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=seconds) as response:
            reply = orjson.loads(response.read(1_000_000))
        rejected = reply["rejected"]
    except urllib.error.HTTPError as error:
        with error:
            raise Unavailable(
                f"the server answered {error.code}: {error.read(300).decode(errors='replace')}"
            ) from None
    except urllib.error.URLError as error:
        if isinstance(error.reason, TimeoutError):
            raise error.reason from None
        raise Unavailable(f"cannot reach PROBANDA_URL: {error.reason}") from None
    except (HTTPException, ValueError, KeyError, TypeError):
        raise Unavailable("PROBANDA_URL and PROBANDA_TOKEN do not lead to a Probanda server") from None
    if rejected:
        raise Unavailable(f"the server set {rejected} aside: {str(reply.get('problems'))[:300]}")
