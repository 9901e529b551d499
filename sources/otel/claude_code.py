"""Claude Code's log events as calls, prompts and usage, with the ids that its transcripts give them.

Only the attributes named here are read, so `user.email` and its kin never reach an event.
"""

from typing import Any

from ...models import limits
from ...models.errors import BadInput
from ...models.events import Event, Message, ToolCall, Usage
from ..claude_code.calls import args_of, outcome_of
from ..fields import derived_id, digest
from ..outcomes import Result, finished, stopped
from ..reader import Record, refuse_future, time_in
from ..usage import Tokens, usage_of
from .envelopes import LogRecord
from .senders import labels_of
from .values import first_text, milliseconds, nanoseconds_of, number_in, object_in

HARNESS = "claude-code"
_PREFIX = "claude_code."
_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens")
_MAX_DURATION_MS = 1e15


def kind_of(record: LogRecord) -> str:
    """Other programs, Codex among them, have a `tool_result` event of another shape."""
    name = first_text(record.attributes, "event.name")
    if prefixed := next((each for each in (record.name, name) if each.startswith(_PREFIX)), None):
        return prefixed.removeprefix(_PREFIX)
    return name if "session.id" in record.attributes and "tool_name" in record.attributes else ""


def event_of(record: LogRecord, agent: str, now: int) -> Event | None:
    """A refused call has a decision and no result. Old releases give it no id, nor one to a prompt."""
    attributes, kind = record.attributes, kind_of(record)
    if kind == "user_prompt" and (prompt_id := derived_id(first_text(attributes, "message.uuid"))):
        return Message(id=prompt_id, role="user", **_common(record, agent, now))
    if kind == "api_request":
        return _usage(attributes, _common(record, agent, now))
    refused = first_text(attributes, "decision", "decision_type") == "reject"
    if kind == "tool_result" or (kind == "tool_decision" and refused and "tool_use_id" in attributes):
        call = _call(attributes, _common(record, agent, now))
        by_a_setting = first_text(attributes, "source", "decision_source") in ("config", "hook")
        why = "blocked" if by_a_setting else "refused"
        return finished(call, stopped(why, None) if refused else _result(attributes))
    return None


def _common(record: LogRecord, agent: str, now: int) -> dict[str, Any]:
    session = first_text({**record.resource, **record.attributes}, "session.id") or "default"
    subagent = first_text(record.attributes, "agent_id")
    return {
        "agent": agent,
        "session": derived_id(f"{session}/{subagent}" if subagent else session),
        "depth": 1 if subagent else 0,
        "parent_session": derived_id(session) if subagent else None,
        "at": _time_of(record, now),
        "labels": labels_of(record.resource, harness=HARNESS, model=first_text(record.attributes, "model")),
    }


def _usage(attributes: Record, common: dict[str, Any]) -> Usage | None:
    tokens = Tokens.of(*map(attributes.get, _TOKENS))
    unnamed = common["session"], common["at"], first_text(attributes, "event.sequence")
    request = derived_id(first_text(attributes, "request_id")) or derived_id(*unnamed)
    cost = number_in(attributes.get("cost_usd"), limits.MAX_COST_USD)
    return usage_of(request, tokens, common, cost_usd=cost) if any(tokens) else None


def _call(attributes: Record, common: dict[str, Any]) -> ToolCall:
    given, parameters = (object_in(attributes.get(name)) for name in ("tool_input", "tool_parameters"))
    tool = _tool(first_text(attributes, "tool_name"), parameters or {})
    duration = number_in(attributes.get("duration_ms"), _MAX_DURATION_MS)
    size = number_in(attributes.get("tool_result_size_bytes"), limits.MAX_AMOUNT)
    args = args_of(given or {})
    if command := first_text(parameters or {}, "full_command"):  # In `tool_input` a long one is cut short.
        args["command"] = command
    unnamed = common["session"], common["at"], first_text(attributes, "event.sequence"), tool, given, duration
    own = {
        "id": derived_id(first_text(attributes, "tool_use_id")) or digest(unnamed),
        "at": max(0, common["at"] - round(duration or 0)),  # The event is written when the call ends.
        "tool": tool,
        "args": args,
        "duration_ms": duration,
        "result_chars": None if size is None else int(size),
        "fingerprint": None if given is None else digest(given),
    }
    return ToolCall.model_validate(common | own)


def _time_of(record: LogRecord, now: int) -> int:
    if "event.timestamp" in record.attributes:
        return time_in(record.attributes, "event.timestamp", now)
    if (time := nanoseconds_of(record.time, "timeUnixNano")) is None:
        raise BadInput("timeUnixNano: missing")
    refuse_future("timeUnixNano", milliseconds(time), now)
    return milliseconds(time)


def _tool(name: str, parameters: Record) -> str:
    server, tool = first_text(parameters, "mcp_server_name"), first_text(parameters, "mcp_tool_name")
    return f"mcp__{server}__{tool}" if name == "mcp_tool" and server and tool else name


def _result(attributes: Record) -> Result:
    success = str(attributes.get("success")).lower()
    if success == "false":
        return Result(**outcome_of(first_text(attributes, "error", "error_type"), flagged=True, details={}))
    return Result(ok=True if success == "true" else None)
