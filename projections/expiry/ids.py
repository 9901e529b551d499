"""Eight characters for each expired event, by which a repeat of it is still known.

They are filed by the event's hour, so that only an event which is itself old costs a lookup, and a small one.
"""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

from sqlalchemy import Connection

from ...models.engine.admission import EventKey, Signature, signature_of
from ...models.engine.packed import Packed
from ...models.events import Event, Usage
from ...models.text.digests import fingerprint
from ...models.text.times import HOUR
from ..db import bulk
from ..db.columns import merged, numbers, texts
from ..horizon import expired_before
from ..tables import projection

expired_ids = projection(
    "expired_ids", "agent slot", *numbers("slot"), *texts("agent"), *merged("joined", texts("digests"))
)

_WIDTH = 8


class Trace(NamedTuple):
    agent: str
    slot: int
    digest: str


def trace_of(agent: str, session: str, name: str, at: int | None, is_usage: bool) -> Trace:
    """`at` is None if it only stands in, and so may differ next time. Usage is named by its request."""
    slot = -1 - int(fingerprint(session, 6), 16) if at is None else at // HOUR
    digest = blake2b(name.encode(), digest_size=6, person=b"request" * is_usage).digest()
    return Trace(agent, slot, b64encode(digest).decode())


def keep(connection: Connection, generation: int, traces: Iterable[Trace]) -> None:
    slots: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for agent, slot, digest in traces:
        slots[slot, agent].append(digest)
    rows = [(generation, *key, "".join(digests)) for key, digests in slots.items()]
    bulk.upsert(connection, expired_ids, rows, "add")


def repeats(
    connection: Connection, generation: int, events: Sequence[Event | Packed]
) -> dict[EventKey, Signature]:
    """Call it after looking among the stored events, so that one which expires meanwhile is not missed."""
    if not events or (before := expired_before(connection, generation)) is None:
        return {}
    old = [(event, _trace(event)) for event in events if event.untimed or event.at < before + HOUR]
    slots = list({slot for _, trace in old for slot in _slots_near(trace)})
    rows = bulk.lookup(connection, expired_ids, generation, slots, "t.agent, t.slot, t.digests")
    known = {
        (agent, slot): {digests[at : at + _WIDTH] for at in range(0, len(digests), _WIDTH)}
        for agent, slot, digests in rows
    }
    return {
        (event.agent, event.id): signature_of(event)
        for event, trace in old
        if any(trace.digest in known.get(slot, ()) for slot in _slots_near(trace))
    }


def _trace(event: Event | Packed) -> Trace:
    name = event.id
    if event.type == "usage":
        whole = event.unpacked() if isinstance(event, Packed) else event
        name = (isinstance(whole, Usage) and whole.request) or name
    at = None if event.untimed else event.at
    return trace_of(event.agent, event.session, name, at, event.type == "usage")


def _slots_near(trace: Trace) -> list[tuple[str, int]]:
    """A hook and a transcript date the same call a little differently."""
    return [(trace.agent, trace.slot + step) for step in ((0,) if trace.slot < 0 else (0, -1, 1))]
