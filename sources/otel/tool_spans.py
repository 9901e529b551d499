"""A span as a tool call, under the GenAI or the OpenInference conventions.

Only the attributes named here are read, so those about a person never reach an event.
"""

import re
from typing import Any

from ...models.errors import BadInput
from ...models.events import ToolCall
from ..claude_code.tools import args_of
from ..fields import as_record, derived_id, digest
from ..outcomes import telling_line
from ..reader import Record, refuse_future
from .envelopes import Span
from .senders import labels_of
from .values import first_text, milliseconds, nanoseconds_of, object_in

_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value")
_RESULTS = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value")
_SPELLINGS = {"filePath": "file_path", "cmd": "command"}
_UNIQUE_ID = re.compile(r"[A-Za-z0-9]{12}")
_EXCEPTION_NAME = re.compile(r"(?:\w{1,80}\.){0,10}(\w{1,80})")
_NO_FAILURES = {
    "GraphInterrupt": "needs approval",
    "NodeInterrupt": "needs approval",
    "ApprovalRequired": "needs approval",
    "CancelledError": "cancelled",
    "ParentCommand": None,  # How a LangGraph tool hands over to another agent.
}
_BATCH_SUMMARY = "(merged tools)"  # Google's ADK adds this span beside those of parallel calls.


def is_tool(span: Span) -> bool:
    attributes = span.attributes
    return attributes.get("gen_ai.tool.name") != _BATCH_SUMMARY and (
        attributes.get("gen_ai.operation.name") == "execute_tool"
        or first_text(attributes, "openinference.span.kind").upper() == "TOOL"
    )


def call_of(span: Span, agent: str, now: int) -> ToolCall:
    """Its session is its trace, until `Lineage` has placed it."""
    attributes = span.attributes
    start, end = nanoseconds_of(span.start, "start time"), nanoseconds_of(span.end, "end time")
    if start is None:
        raise BadInput("start time: missing")
    refuse_future("start time", milliseconds(start), now)
    failure = first_text(attributes, "error.type")
    failed = span.failed or bool(failure)
    given = next(
        (found for name in _ARGUMENTS if (found := object_in(attributes.get(name))) is not None), None
    )
    fields = {
        "id": _id_of(span),
        "agent": agent,
        "session": span.trace or "default",
        "at": milliseconds(start),
        "labels": labels_of(span.resource),
        "tool": first_text(attributes, "gen_ai.tool.name", "tool.name")
        or span.name.removeprefix("execute_tool "),
        "ok": not failed,  # A span that went well usually leaves its status unset.
        "args": _args(given or {}),
        "error": telling_line(span.message or failure) if failed else None,
        "duration_ms": None if end is None else max(0, end - start) / 1e6,
        "result_chars": len(first_text(attributes, *_RESULTS)) or None,
        "fingerprint": None if given is None else digest(given),
    }
    if failed and (raised := _raised(failure, span.exception_type, span.message)):
        why = _NO_FAILURES[raised]
        fields |= {"ok": None if why else True, "error": why}
    return ToolCall.model_validate(fields)


def _raised(*texts: str) -> str | None:
    """The exception that a framework raised to steer its run, if one of these starts with its name."""
    names = (found[1] for text in texts if (found := _EXCEPTION_NAME.match(text)))
    return next((name for name in names if name in _NO_FAILURES), None)


def _id_of(span: Span) -> str:
    """Some models count `call_0`, `call_1` anew in each reply, and a repeated id would be dropped."""
    call_id = first_text(span.attributes, "gen_ai.tool.call.id", "tool.id", "tool_call.id")
    if _UNIQUE_ID.search(call_id.replace("-", "")) or (call_id and not span.id):
        return derived_id(call_id)
    if not span.id:
        raise BadInput("span id: missing")
    return derived_id(call_id or span.trace, span.id)


def _args(given: Record) -> dict[str, Any]:
    given = as_record(given.get("kwargs")) or given
    return args_of({**{new: given[old] for old, new in _SPELLINGS.items() if old in given}, **given})
