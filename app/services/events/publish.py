"""Appends events in bulk, and accounts for each of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ....models.engine.admission import clash, signature_of
from ....models.engine.packed import Packed, pack
from ....models.events import Event, Unreadable
from ....models.forgetting.selection import NO_SESSION
from ....projections.db import checkpoints
from ....projections.queries import facts, history
from ....streams.log.base import Place
from ....streams.retention.past import Past
from ...wiring import Probanda


@dataclass
class Receipt:
    accepted: int = 0
    duplicates: int = 0
    calls: int = 0
    """The accepted events that are tool calls."""
    problems: list[tuple[str, str]] = field(default_factory=list[tuple[str, str]])
    """The place and reason of each rejected one."""

    def json(self) -> dict[str, Any]:
        return {
            "accepted": self.accepted,
            "duplicates": self.duplicates,
            "rejected": len(self.problems),
            "calls": self.calls,
            "problems": [{"place": place, "reason": reason} for place, reason in self.problems[:100]],
        }


class Publication:
    def __init__(self, app: Probanda) -> None:
        self._app = app
        self._offered = 0
        self._receipt = Receipt()
        self._clashes: list[tuple[str, str]] = []
        self._spans: dict[int, list[range]] = {}
        self.withheld = 0
        """How many were forgotten earlier. The receipt has them among the duplicates."""
        self._their_names: set[str] = set()
        self._other_agents: set[str] = set()

    def forgotten_names(self, agents: Iterable[str]) -> set[str]:
        """Those of the withheld events, and these agents if they were forgotten. Not one that goes on."""
        gone = self._app.pipeline.forgotten()
        return {*self._their_names, *filter(gone.covers_agent, agents)} - self._other_agents - {NO_SESSION}

    def send(self, events: Sequence[Event]) -> None:
        self.send_packed([pack(event) for event in events])

    def send_packed(self, events: Sequence[Packed]) -> None:
        """Returns once they are durable. Those already stored are left out, to keep the log small."""
        self._offered += len(events)
        events = self._without_the_forgotten(events)
        with self._app.reading(partial=True) as snapshot:
            points = checkpoints.read_all(*snapshot)
            is_first = not any(
                point.position for part, point in points.items() if part != checkpoints.DECISIONS
            )
            stored = history.firsts(*snapshot, () if is_first else events)
        new: list[Packed] = []
        for event in events:
            if (first := stored.get((event.agent, event.id))) is None:
                new.append(event)
            elif first != signature_of(event):
                new.append(event)
                self._clashes.append(clash(event, first))
            elif event.type == "unreadable" and isinstance(bad := event.unpacked(), Unreadable):
                self._receipt.problems.append((bad.place, bad.reason))
        self._note(self._app.pipeline.publish_packed(new))

    def _without_the_forgotten(self, events: Sequence[Packed]) -> Sequence[Packed]:
        if not (gone := self._app.pipeline.forgotten()):
            return events
        kept: list[Packed] = []
        for event in events:
            if gone.covers_packed(event):
                self.withheld += 1
                self._their_names |= {event.agent, event.session, *gone.names_in(event.unpacked())}
            else:
                kept.append(event)
                self._other_agents.add(event.agent)
        return kept

    def _note(self, places: Iterable[Place]) -> None:
        for part, offset in places:
            spans = self._spans.setdefault(part, [])
            start = spans.pop().start if spans and spans[-1].stop == offset else offset
            spans.append(range(start, offset + 1))

    def finish(self, *, end_idle_sessions: bool = True) -> Receipt:
        """Waits until they count. A caller with a timer of its own need not look for idle sessions."""
        app, receipt = self._app, self._receipt
        app.pipeline.settle(
            {part: spans[-1].stop for part, spans in self._spans.items()}, progress=app.progress
        )
        if end_idle_sessions and (ends := app.pipeline.end_idle_sessions()):
            app.pipeline.settle(ends, progress=app.progress)
        types = Counter[str]()
        with app.reading(partial=True) as snapshot:
            past = Past(*snapshot, app.pipeline.backend.events)
            for part, spans in self._spans.items():
                for span in spans:
                    types.update(past.types_between(part, span.start, span.stop))
                    receipt.problems += facts.set_aside_between(*snapshot, part, span.start, span.stop)
        # A clash that was set aside before gets no second row, and its publisher must still hear of it.
        receipt.problems += (Counter(self._clashes) - Counter(receipt.problems)).elements()
        receipt.accepted, receipt.calls = types.total() - types["unreadable"], types["tool_call"]
        receipt.duplicates = self._offered - receipt.accepted - len(receipt.problems)
        return receipt
