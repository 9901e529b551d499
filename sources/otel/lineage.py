"""A call's session and depth, from the spans above it."""

from collections import OrderedDict
from typing import NamedTuple

from ...models import limits
from ...models.events import Event
from ..fields import derived_id
from .envelopes import Span
from .tool_spans import is_tool
from .values import first_text

SpanKey = tuple[str, str]

_SESSION = ("gen_ai.conversation.id", "session.id")


class _Link(NamedTuple):
    parent: str
    session: str
    is_tool: bool
    invokes: str | None
    """The name of the agent that this span runs."""


class Lineage:
    def __init__(self) -> None:
        self._links = OrderedDict[SpanKey, _Link]()

    def note(self, span: Span) -> None:
        attributes = span.attributes
        session = derived_id(first_text(attributes, *_SESSION) or first_text(span.resource, *_SESSION))
        invokes = None
        if attributes.get("gen_ai.operation.name") == "invoke_agent":
            invokes = derived_id(first_text(attributes, "gen_ai.agent.name") or span.name)
        self._links[span.trace, span.id] = _Link(span.parent, session, is_tool(span), invokes)
        if len(self._links) > limits.MAX_OTLP_ITEMS:
            self._links.popitem(last=False)

    def placed(self, call: Event, key: SpanKey) -> Event:
        """A call made inside another call, or by an agent that another invoked, is a subagent's."""
        above = self._above(key)
        links = filter(None, (self._links.get(key), *above.values()))
        session = next((link.session for link in links if link.session), call.session)
        tools = [span for span, link in above.items() if link.is_tool]
        # Several layers of instrumentation may each record the same invocation.
        agents = {link.invokes: span for span, link in above.items() if link.invokes is not None}
        depth = max(len(tools), len(agents) - 1)
        if depth:
            owners = {*tools, *agents.values()}
            session = derived_id(f"{session}/{next(span for span in above if span in owners)}")
        return call.model_copy(update={"session": session, "depth": depth})

    def _above(self, key: SpanKey) -> dict[str, _Link]:
        """Nearest first."""
        trace, own = key
        above: dict[str, _Link] = {}
        link = self._links.get(key)
        while link and link.parent not in ("", own) and link.parent not in above:
            parent = link.parent
            if (link := self._links.get((trace, parent))) is None or len(above) == limits.MAX_SPAN_ANCESTORS:
                break
            above[parent] = link
        return above
