"""What a hook saw, as metadata. An observation is an event that may still lack its id, agent and outcome."""

from ....models import limits
from ....models.text.json_object import Json
from ....sources.claude_code.tasks import task_end_in
from .calls import claude_code_call, codex_call, items, native_call, record, text
from .switches import Switches

_SWITCH_OF = {"tool_call": "record_calls", "usage": "record_calls", "message": "record_messages"}
_COMMON = ("id", "session", "at", "depth", "parent_session", "cwd", "labels")


def session_of(harness: str, payload: Json) -> tuple[str, int]:
    """The session's name and depth, as the readers of the harness's files have them."""
    session, child = text(payload.get("session_id")) or "default", text(payload.get("agent_id"))
    if harness == "dsh":
        depth = payload.get("depth")
        return session, depth if isinstance(depth, int) else 0
    return (f"{session}/{child}", 1) if child and child != session else (session, 0)


def parent_of(harness: str, payload: Json) -> str:
    """Empty for a main session."""
    if not session_of(harness, payload)[1]:
        return ""
    return text(payload.get("parent_session" if harness == "dsh" else "session_id"))[: limits.MAX_PATH_CHARS]


def transcript_of(harness: str, payload: Json) -> str:
    """The session's own file. In a subagent, Claude Code names its parent's until the subagent ends."""
    path, child = text(payload.get("transcript_path")), text(payload.get("agent_id"))
    if path and child and harness == "claude-code":
        path = f"{path.removesuffix('.jsonl')}/subagents/agent-{child}.jsonl"
    return (text(payload.get("agent_transcript_path")) or path)[: limits.MAX_PATH_CHARS]


def observations_in(harness: str, payload: Json, switches: Switches) -> list[Json]:
    """Every one, whatever the switches say of recording it."""
    if harness == "dsh":
        seen = [_native(record(event), switches) for event in items(payload.get("events"))]
        return [_start(payload), *seen] if payload.get("hook_event_name") == "SessionStart" else seen
    return _own(harness, payload, switches)


def is_wanted(observation: Json, switches: Switches) -> bool:
    return switches.on(_SWITCH_OF.get(observation["type"], "enabled")) or bool(observation.get("claims"))


def _own(harness: str, payload: Json, switches: Switches) -> list[Json]:
    match payload.get("hook_event_name"):
        case "PostToolUse" if harness == "codex":
            return [_keyed(codex_call(payload), payload.get("tool_input"), switches)]
        case "PostToolUse" | "PostToolUseFailure" as name:
            call = claude_code_call(payload, failed=name != "PostToolUse")
            return [_keyed(call, payload.get("tool_input"), switches)]
        case "UserPromptSubmit" if not payload.get("agent_id") and _is_typed(harness, payload.get("prompt")):
            return [{"type": "message", "role": "user"}]
        case "UserPromptSubmit" if ended := task_end_in(
            text(payload.get("prompt")), text(payload.get("session_id"))
        ):
            return [ended]
        case "Stop":
            return [_reply(text(payload.get("last_assistant_message")), switches)]
        case "SessionStart":
            compacted = harness == "claude-code" and payload.get("source") == "compact"
            return [{"type": "compaction"}] * compacted + [_start(payload)]
        case "PostCompact":
            return [{"type": "compaction"}]
        case "SessionEnd" | "SubagentStop" as name if name == "SessionEnd" or payload.get("agent_id"):
            return [{"type": "session_end"}]
        case _:
            return []


def _is_typed(harness: str, prompt: object) -> bool:
    """Claude Code sends its own notifications as prompts too."""
    if harness != "claude-code" or not text(prompt).lstrip().startswith(("<", "[")):
        return True
    from ....sources.claude_code.prompts import is_prompt

    return is_prompt({}, [{"type": "text", "text": prompt}])


def _reply(said: str, switches: Switches) -> Json:
    claims: list[Json] = []
    if said and switches.on("record_claims"):
        from ....models.claims.replies import claims_of_reply
        from ....models.shell.secrets import excerpt

        for claim in claims_of_reply(switches.claims, _storable(said)):
            claim["text"] = excerpt(claim["text"], limits.MAX_TEXT_CHARS)
            claims.append({name: value for name, value in claim.items() if value is not None})
    return {"type": "message", "role": "assistant", "claims": claims}


def _keyed(call: Json, arguments: object, switches: Switches) -> Json:
    if call.get("key") or not (declared := switches.claims):
        return call
    from ....models.claims.declared import key_of_call

    return call | {"key": key_of_call(declared, call["tool"], arguments)}


def _storable(said: str) -> str:
    return said.encode("utf-8", "replace").decode().replace("\0", "")


def _start(payload: Json) -> Json:
    """The harness has not recorded yet which rules it loads."""
    return {"type": "session_start", "forked": payload.get("source") == "fork" or None}


def _native(event: Json, switches: Switches) -> Json:
    common = {name: event[name] for name in _COMMON if event.get(name) is not None}
    if text(event.get("type")).startswith("dsh/"):
        return _from_dsh(event, switches) | common
    if event.get("type") == "tool_call":
        return _keyed(native_call(event), event.get("args"), switches) | common
    if event.get("type") == "message" and event.get("role") == "assistant":
        return _reply(text(event.get("text")), switches) | common
    if event.get("type") == "message":
        return {"type": "message", "role": text(event.get("role"))[:20], **common}
    if event.get("type") in ("compaction", "session_end"):
        return {"type": event["type"], **common}
    return _any_other(event)


def _from_dsh(event: Json, switches: Switches) -> Json:
    from . import dsh_records

    match event["type"]:
        case "dsh/call":
            return _keyed(dsh_records.call(event), event.get("arguments"), switches)
        case "dsh/usage":
            return dsh_records.usage(event)
        case "dsh/instructions":
            return dsh_records.rules(event) if switches.on("record_rules") else {"type": "session_start"}
        case _:
            return _any_other(event)


def _any_other(event: Json) -> Json:
    """The event model leaves out what is not metadata."""
    from ....models.errors import BadInput
    from ....models.events import event_from
    from ....models.masking import redact

    try:
        checked = redact(event_from({"id": "-", "at": 0, **event, "agent": "-"}))
    except BadInput as error:
        return {"type": "unreadable", "place": "a hook", "reason": str(error)[: limits.MAX_PROSE_CHARS]}
    return checked.model_dump(include=set(event) - {"agent"}, exclude_none=True)
