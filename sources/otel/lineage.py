"""A call's session and depth, from the spans around it."""

from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from ...models import limits
from ...models.errors import BadInput
from ...models.events import Event
from ..fields import derived_id
from .envelopes import Span
from .model_spans import has_tokens
from .tool_spans import is_tool
from .values import first_text, milliseconds, nanoseconds_of

SpanKey = tuple[str, str]
Value = TypeVar("Value")

_SESSION = ("gen_ai.conversation.id", "session.id")
_WHOLE_TRACE = "*"


class Link(NamedTuple):
    """Bookmarks store these."""

    trace: str
    id: str
    parent: str
    session: str
    is_tool: bool
    invokes: str | None
    """The name of the agent that this span runs."""
    has_remote_parent: bool
    ended: int
    has_tokens: bool = False


def link_of(span: Span, sender: str = "") -> Link:
    """The spans of one `sender` never place the calls of another."""
    attributes, invokes, ended = span.attributes, None, 0
    session = derived_id(first_text(attributes, *_SESSION) or first_text(span.resource, *_SESSION))
    if attributes.get("gen_ai.operation.name") == "invoke_agent":
        invokes = derived_id(first_text(attributes, "gen_ai.agent.name") or span.name)
    with suppress(BadInput):
        ended = milliseconds(nanoseconds_of(span.end, "end time") or 0)
    place = f"{span.trace}/{sender}", span.id, span.parent
    return Link(*place, session, is_tool(span), invokes, span.has_remote_parent, ended, has_tokens(span))


class Lineage:
    """Remembers the latest spans, so it can outlast a request or a visit to a file."""

    def __init__(self) -> None:
        self._links = OrderedDict[SpanKey, Link]()
        self._beside = OrderedDict[SpanKey, str]()
        """The session that was first named under each parent, and in each whole trace."""
        self._nameless = OrderedDict[SpanKey, bool]()
        """The traces with calls that were placed before any span had named their session."""
        self._above_tokens = OrderedDict[SpanKey, bool]()

    def note(self, link: Link) -> None:
        key = link.trace, link.id
        _keep(self._links, key, link)
        if link.has_tokens or key in self._above_tokens:
            for each in self._chain(key):
                _keep(self._above_tokens, (each.trace, each.parent), True)
        if link.session:
            # A model call names its conversation, and ends before the tool calls that it asked for.
            is_model_call = not link.is_tool and link.invokes is None
            for under in (_WHOLE_TRACE, link.parent) if is_model_call else (_WHOLE_TRACE,):
                _keep(self._beside, (link.trace, under), self._beside.get((link.trace, under), link.session))

    def is_whole(self, key: SpanKey) -> bool:
        """Whether every span above it that this sender will ever export has been seen."""
        return _reaches_the_top(self._chain(key))

    def has_tokens_below(self, key: SpanKey) -> bool:
        """Then its own only repeat them: it is an agent's sum, or a second layer of instrumentation."""
        return key in self._above_tokens

    def placed(self, call: Event, key: SpanKey) -> Event:
        """A call made inside another call, or by an agent that another invoked, is a subagent's."""
        chain = self._chain(key)
        root = self._session(chain) or call.session
        session, depth = _subagent(root, chain[1:])
        outer = (_subagent(root, chain[start:]) for start in range(2, len(chain) + 1))
        parent = next((name for name, level in outer if level < depth), None) if depth else None
        return call.model_copy(update={"session": session, "depth": depth, "parent_session": parent})

    def worth_keeping(self, waiting: Iterable[SpanKey], since: int) -> list[Link]:
        """The spans above these calls, and the latest of the others."""
        recent = [link for link in self._links.values() if link.ended >= since]
        kept = {link for key in waiting for link in self._chain(key)}.union(recent[-limits.MAX_KEPT_SPANS :])
        return [link for link in self._links.values() if link in kept]

    def _session(self, chain: list[Link]) -> str:
        if not chain or chain[0].session:
            return chain[0].session if chain else ""
        trace = chain[0].trace, _WHOLE_TRACE
        if trace in self._nameless:
            return ""  # A name that comes late must not tear the last calls of a turn from the first.
        beside = (self._beside.get((link.trace, link.parent)) for link in chain if link.parent)
        session = next(filter(None, (*(link.session for link in chain), *beside)), "")
        if not session and not _reaches_the_top(chain) and not (session := self._beside.get(trace, "")):
            _keep(self._nameless, trace, True)
        return session

    def _chain(self, key: SpanKey) -> list[Link]:
        """The span itself, and then those above it."""
        chain: dict[str, Link] = {}
        link = self._links.get(key)
        while link and link.id not in chain and len(chain) <= limits.MAX_SPAN_ANCESTORS:
            chain[link.id] = link
            link = self._links.get((link.trace, link.parent)) if link.parent else None
        return list(chain.values())


def _subagent(root: str, above: list[Link]) -> tuple[str, int]:
    """The session and depth of what happens under these spans."""
    tools = [link.id for link in above if link.is_tool]
    # Several layers of instrumentation may each record the same invocation.
    agents = {link.invokes: link.id for link in above if link.invokes is not None}
    if not (depth := max(len(tools), len(agents) - 1)):
        return root, 0
    owners = {*tools, *agents.values()}
    return derived_id(f"{root}/{next(link.id for link in above if link.id in owners)}"), depth


def _reaches_the_top(chain: list[Link]) -> bool:
    return not chain or not chain[-1].parent or chain[-1].has_remote_parent


def _keep(latest: OrderedDict[SpanKey, Value], key: SpanKey, value: Value) -> None:
    latest[key] = value
    if len(latest) > limits.MAX_OTLP_ITEMS:
        latest.popitem(last=False)
