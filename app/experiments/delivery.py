"""Brings a store up to date with `.auto/`. An unreachable store costs a warning, and never the step."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...models.errors import BadInput, ProbandaError, Refused, Unavailable
from ...models.events import Event, decode_event
from ...models.experiments.steps import result_event, start_event
from ...models.text.digests import fingerprint
from ...models.text.wording import counted
from ...workspace.study import append_line, read_lines
from .bench import Bench
from .stores import destination, send

REST_SECONDS = 30
WAITING = "wait in .auto/"


def deliver(bench: Bench, *, everything: bool = False) -> int:
    """Sends what this store has not had yet. Returns how many events still wait."""
    folder = bench.folder
    if not (folder.path / "study.json").exists() and not any(folder.finished()):
        return 0
    waiting, cause = 0, None
    try:
        key = fingerprint(destination(bench), 6)
        receipts, rest = folder.local(f"sent-{key}"), folder.local(f"unreachable-{key}")
        sent = set(read_lines(receipts))
        due = [event for event in events_in(bench) if everything or event.id not in sent]
        waiting = len(due)
        # After a store has kept us waiting, the next steps do not wait for it again.
        if (
            due
            and not everything
            and rest.exists()
            and 0 <= time.time() - rest.stat().st_mtime < REST_SECONDS
        ):
            raise Unavailable("the store did not answer a moment ago")
        for events in by_agent(due):
            try:
                send(bench, events, patient=everything)
            except Refused as error:  # A token may be for one agent, and the log may hold several.
                cause = error
                continue
            except TimeoutError:
                rest.touch()
                raise Unavailable("the store does not answer") from None
            append_line(receipts, "\n".join(event.id for event in events if event.id not in sent))
            rest.unlink(missing_ok=True)
            waiting -= len(events)
    except (ProbandaError, OSError) as error:
        cause = error
    if cause:
        bench.warn(f"{counted(waiting, 'event')} will {WAITING} and go with a later command: {cause}")
    return waiting


def by_agent(events: Iterable[Event]) -> Iterable[list[Event]]:
    groups: dict[str, list[Event]] = {}
    for event in events:
        groups.setdefault(event.agent, []).append(event)
    return groups.values()


def events_in(bench: Bench) -> Iterator[Event]:
    for folder in (*bench.folder.finished(), bench.folder):
        with suppress(BadInput):  # One damaged study must not hold up the others.
            if study := folder.study():
                yield start_event(study)
                yield from (result_event(study, result) for result in folder.results()[0])
    for line in read_lines(bench.folder.local("steps.jsonl")):
        with suppress(BadInput):
            yield decode_event(line.encode(errors="replace"))
