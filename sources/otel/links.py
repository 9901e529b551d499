"""What is kept of any span, to place the events of the others."""

from contextlib import suppress
from typing import NamedTuple

from ...models import limits
from ...models.errors import BadInput
from ..fields import derived_id
from . import model_spans, tool_spans
from .envelopes import Span
from .values import first_text, milliseconds, nanoseconds_of, object_in

SpanKey = tuple[str, str]

# Pydantic AI gives a subagent a conversation of its own, and names the outer one beside it.
_SESSION = ("pydantic_ai.root_conversation_id", "gen_ai.conversation.id", "session.id")
_JUDGES = ("GUARDRAIL", "EVALUATOR")


class Link(NamedTuple):
    """Bookmarks and the database store these, so they hold metadata only, and new fields need defaults."""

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
    began_ns: int = 0
    kind: str = ""
    """`model`, `mcp`, `agent`, `judge`, or `stand-in` for a span that was waited for in vain."""
    name: str = ""
    """Of its tool or model."""
    agent: str = ""
    """The agent that it is a step of."""
    asked: tuple[str, ...] | None = None
    """The tools that a model called. None where its answer was not recorded."""
    has_tools: bool = False
    """The model was offered some."""
    error: str | None = None
    """Of an MCP call."""
    may_be_paused: bool = False

    @property
    def is_top(self) -> bool:
        """Whether its sender exports nothing above it. An MCP server's caller may well export here too."""
        return not self.parent or (self.has_remote_parent and self.kind != "mcp")


def link_of(span: Span, sender: str = "") -> Link:
    """The spans of one `sender` never place the calls of another."""
    attributes, invokes, began, ended = span.attributes, None, 0, 0
    session = derived_id(first_text(attributes, *_SESSION) or first_text(span.resource, *_SESSION))
    if attributes.get("gen_ai.operation.name") == "invoke_agent":
        invokes = derived_id(first_text(attributes, "gen_ai.agent.name") or span.name)
    with suppress(BadInput):
        began = nanoseconds_of(span.start, "start time") or 0
        ended = milliseconds(nanoseconds_of(span.end, "end time") or 0)
    is_tool, has_tokens = tool_spans.is_tool(span), model_spans.has_tokens(span)
    place = f"{span.trace}/{sender}", span.id, span.parent
    link = Link(*place, session, is_tool, invokes, span.has_remote_parent, ended, has_tokens, began)
    link = link._replace(kind=_kind(span), agent=_short(_agent(span)))
    if link.kind == "mcp":
        return link._replace(name=_short(tool_spans.name_of(span)), error=tool_spans.error_of(span))
    if is_tool:
        paused = tool_spans.may_be_paused(span)
        return link._replace(name=_short(tool_spans.name_of(span)), may_be_paused=paused)
    if link.kind == "model":
        answer = model_spans.answer_in(span)
        asked = answer and tuple(map(_short, answer.tools[: limits.MAX_PATTERNS]))
        name, has_tools = _short(model_spans.model_of(span)), model_spans.has_tools(span)
        return link._replace(name=name, asked=asked, has_tools=has_tools)
    return link


def stand_in(above: Link, session: str) -> Link:
    return Link(above.trace, above.parent, "", session, False, None, False, above.ended, kind="stand-in")


def _kind(span: Span) -> str:
    kind = first_text(span.attributes, "openinference.span.kind").upper()
    if tool_spans.is_mcp_call(span):
        return "mcp"
    if model_spans.is_model(span):
        return "model"
    return "agent" if kind == "AGENT" else "judge" if kind in _JUDGES else ""


def _agent(span: Span) -> str:
    if name := first_text(span.attributes, "gen_ai.agent.name", "agent.name"):
        return name
    metadata = first_text(span.attributes, "metadata")
    return first_text(object_in(metadata) or {}, "lc_agent_name") if "lc_agent_name" in metadata else ""


def _short(name: str) -> str:
    return name[: limits.MAX_NAME_CHARS]
