"""A finished call, from each harness's payload, as masked metadata."""

import json

from ....models import limits
from ....models.claims.check_output import may_show_checks, reported_in
from ....models.claims.comments import edit_changes_only_comments
from ....models.light_typing import Any
from ....models.text.digests import key_digest, sha256
from ....models.text.json_object import Json
from ....sources.claude_code.calls import args_of, outcome_of
from ....sources.output_lines import telling_line


def record(value: Any) -> Json:
    return value if hasattr(value, "get") else {}


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def items(value: Any) -> list[Any]:
    return value if hasattr(value, "append") else []


def number(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value < 1e15 else None


def claude_code_call(payload: Json, *, failed: bool) -> Json:
    given, response = payload.get("tool_input"), payload.get("tool_response")
    details = record(response)
    fetched = record(details.get("task")).get("output") or record(details.get("file")).get("content")
    streams = map(text, (fetched, details.get("stdout"), details.get("stderr")))
    output = text(payload.get("error")) if failed else text(response) or "\n".join(filter(None, streams))
    if payload.get("is_interrupt") is True:
        result: Json = {"ok": None, "error": "interrupted"}
    else:
        result = outcome_of(output, flagged=failed, details=details)
    if output or "stdout" in details:  # Other results are worded for the model after the hook.
        result["chars"] = len(output)
    call = masked_call(
        payload.get("tool_use_id"), payload.get("tool_name"), args_of(record(given)), result, output
    )
    if edit_changes_only_comments(given):
        call["comments_only"] = True
    return call | {"fingerprint": fingerprint_of(given), "duration_ms": number(payload.get("duration_ms"))}


def codex_call(payload: Json) -> Json:
    """The payload has no outcome. The rollout has, and this stands in only if that cannot be read."""
    tool = payload.get("tool_name")
    # A patch given to the shell is the shell's call in the rollout.
    outer = payload.get("parent_tool_use_id") if tool == "apply_patch" else None
    args = args_of(record(payload.get("tool_input")))
    tool = "exec_command" if tool == "Bash" or outer else tool
    output = "" if payload.get("transcript_path") else text(payload.get("tool_response"))
    call = masked_call(payload.get("tool_use_id"), tool, args, {"ok": None}, output)
    return call | ({"outer": text(outer)[: limits.MAX_ID_CHARS]} if outer else {})


def native_call(event: Json) -> Json:
    """Beside an event's fields, a plugin may give `exit_code` and `output` for the shared rules to judge."""
    ok, code, output = event.get("ok"), event.get("exit_code"), text(event.get("output"))
    result: Json = {
        "ok": ok if isinstance(ok, bool) else None,
        "exit_code": code if isinstance(code, int) else None,
        "still_running": event.get("background") is True,
    }
    if _is_count(event.get("result_chars")):
        result["chars"] = event["result_chars"]
    if ok is not True or code:
        result["error"] = telling_line(text(event.get("error")) or (output if ok is False or code else ""))
    call = masked_call(event.get("id"), event.get("tool"), record(event.get("args")), result, output)
    named = {
        name: text(event.get(name))[: limits.MAX_NAME_CHARS] or None
        for name in ("batch", "branch", "fingerprint")
    }
    if (key := event.get("key")) not in (None, ""):
        named["key"] = key_digest(str(key))
    return call | named | {"duration_ms": number(event.get("duration_ms"))}


def masked_call(call_id: object, tool: object, given: Json, result: Json, output: str) -> Json:
    args: Json = {name: given[name] for name in ("file_path", "path") if _is_path(given.get(name))}
    args |= {name: given[name] for name in ("offset", "limit") if _is_count(given.get(name))}
    if paths := items(given.get("paths")):
        args["paths"] = [path for path in paths[:200] if _is_path(path)]
    if command := text(given.get("command")):
        from ....models.shell.logged_form import condense

        args["command"] = condense(command)
    if output.strip() and may_show_checks(args, result.get("task")):
        result["reported"] = reported_in(output) | result.get("reported", {})
    names = {"id": text(call_id)[: limits.MAX_ID_CHARS + 1], "tool": text(tool)[: limits.MAX_NAME_CHARS + 1]}
    return {"type": "tool_call", **names, "args": args, "result": result}


def _is_path(value: object) -> bool:
    return isinstance(value, str) and len(value) <= limits.MAX_PATH_CHARS


def _is_count(value: object) -> bool:
    return number(value) is not None or (text(value).isdigit() and len(text(value)) < 10)


def fingerprint_of(given: object) -> str:
    spelled = json.dumps(given, sort_keys=True, ensure_ascii=False, separators=(",", ":"))
    return sha256(spelled)[:32]
