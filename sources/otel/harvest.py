"""The calls, tokens and claims in OTLP messages. The file reader and the receiver both come through here."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...models.errors import BadInput, describe
from ...models.events import Event
from ...models.masking import redact
from ...models.outcomes import OutcomeSettings
from ..outcomes import JudgesOutput
from ..reader import Record
from . import claude_code, model_spans, tool_spans
from .envelopes import LogRecord, log_records_in, spans_in
from .lineage import Lineage
from .links import Link, SpanKey, link_of
from .senders import SOURCE, named_agent, service_of
from .values import first_text


def in_one_line(faults: list[str]) -> str:
    return "; ".join(faults[:5]) + (f"; and {len(faults) - 5:,} more" if len(faults) > 5 else "")


class Waiting(BaseModel):
    """What bookmarks and the database keep of spans: masked events, and what places them."""

    model_config = ConfigDict(defer_build=True)

    v: Literal[1] = 1
    links: list[Link]
    calls: list[tuple[Annotated[Event, Field(discriminator="type")], SpanKey]]


class Harvest:
    """`agent` names those senders that set no `probanda.agent`."""

    def __init__(
        self, agent: str | None, now: int, outcomes: OutcomeSettings = JudgesOutput.outcomes
    ) -> None:
        self._agent = agent
        self._now = now
        self._outcomes = outcomes
        self.lineage = Lineage()
        self.calls: list[tuple[Event, SpanKey | None]] = []
        """The events that have not been taken, each with its span."""

    def add(self, message: Record) -> list[str]:
        """Returns why each unusable call was left out. Raises BadInput if the envelope is malformed."""
        faults: list[str] = []
        calls_in = partial(tool_spans.events_in, outcomes=self._outcomes)
        for span in spans_in(message):
            self.lineage.note(link := link_of(span, self._agent or ""))
            if link.is_tool or link.has_tokens or link.kind == "model":
                events_in = calls_in if link.is_tool else model_spans.events_in
                own = service_of(span.resource) or first_text(span.attributes, "gen_ai.agent.name")
                agent = named_agent(span.resource) or self._agent or own or SOURCE
                if fault := self._keep(partial(events_in, span, agent), (link.trace, link.id)):
                    faults.append(f"span {span.id or 'with no id'}: {fault}")
        for number, record in enumerate(log_records_in(message), 1):
            agent = named_agent(record.resource) or self._agent or claude_code.HARNESS
            if fault := self._keep(partial(_events_in_log, record, agent), None):
                faults.append(f"log record {number}: {fault}")
        return faults

    def _keep(self, make: Callable[[int], list[Event]], key: SpanKey | None) -> str | None:
        try:
            events = make(self._now)
        except ValidationError as error:
            return describe(error)
        except BadInput as error:
            return str(error)
        self.calls += ((redact(event), key) for event in events)
        return None

    def resume(self, earlier: Waiting) -> None:
        for link in earlier.links:
            self.lineage.note(link)
        self.calls += earlier.calls

    def waiting(self, links_since: int) -> Waiting:
        calls = [(call, key) for call, key in self.calls if key]
        return Waiting(links=self.lineage.worth_keeping((key for _, key in calls), links_since), calls=calls)

    def take(self, waiting_since: int | None = None) -> list[Event]:
        """In the order they began. Take them late: a span is exported before the spans around it.

        Events from `waiting_since` on stay behind while a span above them is missing.
        """
        calls, ready = sorted(self.calls, key=lambda each: each[0].at), list[Event]()
        traces, self.calls = self.lineage.traces({key[0] for _, key in calls if key}), []
        for call, key in calls:
            if key is None:
                ready.append(call)
                continue
            trace, span = traces[key[0]], key[1]
            if not trace.is_ready(span):
                if waiting_since is not None and call.at >= waiting_since:
                    self.calls.append((call, key))
                    continue
                if stand_in := trace.give_up(span):
                    self.lineage.note(stand_in)
            if placed := trace.placed(call, span):
                ready.append(placed)
        return ready


def _events_in_log(record: LogRecord, agent: str, now: int) -> list[Event]:
    event = claude_code.event_of(record, agent, now)
    return [event] if event else []
