"""A span as a tool call, under the GenAI or the OpenInference conventions.

Only the attributes named here are read, so those about a person never reach an event.
"""

import re
from typing import Any

from ...models.errors import BadInput
from ...models.events import Event, ToolCall
from ...models.outcomes import OutcomeSettings
from ...models.roles.tools import COMMON_TOOLS, HARNESS_TOOLS, ONLY_THEIR_OWN
from ..claiming import concluded, key_in
from ..claude_code.tools import args_of
from ..fields import as_record, derived_id, digest, with_json
from ..outcomes import Result, returned, stopped, telling_line
from ..reader import Record, refuse_future
from .envelopes import Span
from .senders import labels_of
from .tool_output import Output, output_in
from .values import REDACTED, first_text, milliseconds, nanoseconds_of

_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value")
_SPELLINGS = {"filePath": "file_path", "cmd": "command"}
_UNIQUE_ID = re.compile(r"[A-Za-z0-9]{12}")
_EXCEPTION_NAME = re.compile(r"(?:\w{1,80}\.){0,10}(\w{1,80})")
_PAUSES = ("GraphInterrupt", "NodeInterrupt", "ApprovalRequired")
_DEFERRAL = "pydantic_ai.tool.deferral.name"
_OPENAI_AGENTS = "openinference.instrumentation.openai_agents"
_HANDOFF = "handoff to "
# LangChain records a tool's only argument without its name.
_ONLY_ARGUMENT = {
    tool: "command" if role == "shell" else "path"
    for harness, roles in (*HARNESS_TOOLS.items(), ("", COMMON_TOOLS))
    for role, tools in roles.items()
    if role in ("shell", "read") and harness not in ONLY_THEIR_OWN
    for tool in tools.split()
}
_BATCH_SUMMARY = "(merged tools)"  # Google's ADK adds this span beside those of parallel calls.


def is_tool(span: Span) -> bool:
    attributes = span.attributes
    return attributes.get("gen_ai.tool.name") != _BATCH_SUMMARY and (
        attributes.get("gen_ai.operation.name") == "execute_tool"
        or first_text(attributes, "openinference.span.kind").upper() == "TOOL"
    )


def is_mcp_call(span: Span) -> bool:
    """A client's or a server's span. A framework's own may carry MCP's attributes too."""
    attributes = span.attributes
    return attributes.get("mcp.method.name") == "tools/call" and "openinference.span.kind" not in attributes


def name_of(span: Span) -> str:
    if name := first_text(span.attributes, "gen_ai.tool.name", "tool.name"):
        return name
    if _is_handoff(span):  # The name under which the model called it, unless the program chose another.
        return "transfer_to_" + re.sub(r"[^a-z0-9]", "_", span.name.removeprefix(_HANDOFF).lower())
    return span.name.rpartition(" ")[2] if is_mcp_call(span) else span.name.removeprefix("execute_tool ")


def error_of(span: Span) -> str | None:
    kind = first_text(span.attributes, "error.type")
    return telling_line(span.message or kind) or "error" if span.failed or kind else None


def may_be_paused(span: Span) -> bool:
    """The OpenAI Agents SDK shows a wait for approval only as a call with no result."""
    is_unanswered = "input.value" in span.attributes and "output.value" not in span.attributes
    return span.scope == _OPENAI_AGENTS and is_unanswered and not span.failed


def events_in(span: Span, agent: str, now: int, outcomes: OutcomeSettings) -> list[Event]:
    """The call and its proofs. Their session is their trace, until they are placed."""
    start, end = nanoseconds_of(span.start, "start time"), nanoseconds_of(span.end, "end time")
    if start is None:
        raise BadInput("start time: missing")
    refuse_future("start time", milliseconds(start), now)
    output = output_in(span.attributes)
    if (result := _result(span, output, outcomes)) is None:
        return []
    tool, given = name_of(span), _given(span)
    fields = {
        "id": _id_of(span),
        "agent": agent,
        "session": span.trace or "default",
        "at": milliseconds(start),
        "labels": labels_of(span.resource),
        "tool": tool,
        "args": _args(tool, given),
        "duration_ms": None if end is None else max(0, end - start) / 1e6,
        "result_chars": len(output.text) or None,
        "fingerprint": None if given is None else digest(given),
        "key": key_in(tool, given),
    }
    return concluded(ToolCall.model_validate(fields), result, output.text)


def _result(span: Span, output: Output, outcomes: OutcomeSettings) -> Result | None:
    """None for the pause of a call that has an id or arguments: it runs anew, in another span."""
    kind = first_text(span.attributes, "error.type")
    failed = span.failed or bool(kind)  # A span that went well usually leaves its status unset.
    texts = first_text(span.attributes, _DEFERRAL), kind, span.exception_type, span.message
    raised = {found[1] for text in texts if (found := _EXCEPTION_NAME.match(text))}
    if not raised.isdisjoint(_PAUSES):
        return None if _call_id(span) or _given(span) is not None else Result(ok=None)
    if "CallDeferred" in raised:  # It runs elsewhere, and no span tells how that went.
        return Result(ok=None)
    if failed and ("CancelledError" in raised or span.message.startswith("Function span cancelled")):
        return stopped("cancelled", None)
    if failed and span.scope == _OPENAI_AGENTS and "was manually rejected by user" in span.message:
        return stopped("refused", None)
    if failed and "ParentCommand" not in raised:  # Which is how a LangGraph tool hands over.
        return Result(ok=False, error=telling_line(span.message or kind))
    if output.is_error:
        return Result(ok=False, error=telling_line(output.text))
    return returned(output.text, None, outcomes) if output.text else Result(ok=True)


def _is_handoff(span: Span) -> bool:
    return span.name.startswith(_HANDOFF) and "openinference.span.kind" in span.attributes


def _given(span: Span) -> object:
    """Its arguments, or its only one. None where they were hidden or cut short: such calls may differ."""
    values = [with_json(span.attributes[name]) for name in _ARGUMENTS if name in span.attributes]
    given = next((value for value in values if as_record(value) is value), next(iter(values), None))
    is_cut = isinstance(given, str) and given.startswith(('{"', "{'"))
    return None if is_cut or given in ("", REDACTED) else given


def _call_id(span: Span) -> str:
    return first_text(span.attributes, "gen_ai.tool.call.id", "tool.id", "tool_call.id")


def _id_of(span: Span) -> str:
    """Some models count `call_0`, `call_1` anew in each reply, and a repeated id would be dropped."""
    call_id = _call_id(span)
    if _UNIQUE_ID.search(call_id.replace("-", "")) or (call_id and not span.id):
        return derived_id(call_id)
    if not span.id:
        raise BadInput("span id: missing")
    return derived_id(call_id or span.trace, span.id)


def _args(tool: str, arguments: object) -> dict[str, Any]:
    if isinstance(arguments, str):
        return {_ONLY_ARGUMENT[tool]: arguments} if tool in _ONLY_ARGUMENT else {}
    given: Record = as_record(as_record(arguments).get("kwargs")) or as_record(arguments)
    return args_of({**{new: given[old] for old, new in _SPELLINGS.items() if old in given}, **given})
