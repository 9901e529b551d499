"""The tool calls and tokens in OTLP messages. The file reader and the receiver both come through here."""

from collections.abc import Callable
from functools import partial

from pydantic import ValidationError

from ...models.errors import BadInput, describe
from ...models.events import Event
from ...models.masking import redact
from ..reader import Record
from . import claude_code, model_spans, tool_spans
from .envelopes import log_records_in, spans_in
from .lineage import Lineage, SpanKey, link_of
from .senders import SOURCE, named_agent, service_of
from .values import first_text


def in_one_line(faults: list[str]) -> str:
    return "; ".join(faults[:5]) + (f"; and {len(faults) - 5:,} more" if len(faults) > 5 else "")


class Harvest:
    """`agent` names those senders that set no `probanda.agent`."""

    def __init__(self, agent: str | None, now: int, lineage: Lineage | None = None) -> None:
        self._agent = agent
        self._now = now
        self.lineage = lineage or Lineage()
        self.calls: list[tuple[Event, SpanKey | None]] = []
        """Those that have not been taken, each with its span."""

    def add(self, message: Record) -> list[str]:
        """Returns why each unusable call was left out. Raises BadInput if the envelope is malformed."""
        faults: list[str] = []
        for span in spans_in(message):
            self.lineage.note(link := link_of(span, self._agent or ""))
            if link.is_tool or link.has_tokens:
                event_of = tool_spans.call_of if link.is_tool else model_spans.usage_in
                own = service_of(span.resource) or first_text(span.attributes, "gen_ai.agent.name")
                agent = named_agent(span.resource) or self._agent or own or SOURCE
                if fault := self._keep(partial(event_of, span, agent), (link.trace, link.id)):
                    faults.append(f"span {span.id or 'with no id'}: {fault}")
        for number, record in enumerate(log_records_in(message), 1):
            agent = named_agent(record.resource) or self._agent or claude_code.HARNESS
            if fault := self._keep(partial(claude_code.event_of, record, agent), None):
                faults.append(f"log record {number}: {fault}")
        return faults

    def _keep(self, make: Callable[[int], Event | None], key: SpanKey | None) -> str | None:
        try:
            call = make(self._now)
        except ValidationError as error:
            return describe(error)
        except BadInput as error:
            return str(error)
        if call is not None:
            self.calls.append((redact(call), key))
        return None

    def take(self, waiting_since: int | None = None) -> list[Event]:
        """In the order they began. Take them late: a span is exported before the spans around it.

        Calls from `waiting_since` on stay behind while a span above them is missing.
        """
        calls, ready = self.calls, list[Event]()
        self.calls = []
        for call, key in calls:
            if (
                key
                and waiting_since is not None
                and call.at >= waiting_since
                and not self.lineage.is_whole(key)
            ):
                self.calls.append((call, key))
            elif not (key and call.type == "usage" and self.lineage.has_tokens_below(key)):
                ready.append(self.lineage.placed(call, key) if key else call)
        return sorted(ready, key=lambda call: call.at)
