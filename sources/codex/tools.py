"""One Codex call and its result as a ToolCall: `finished(call_of(item, common), result_of(output, at))`."""

import re
import shlex
from typing import Any

from ...models.claims.comments import patch_changes_only_comments
from ...models.events import ToolCall
from ..claiming import key_in
from ..fields import as_folder, as_list, as_record, as_text, digest, whole_number, with_json
from ..outcomes import Result, exited, stopped, telling_line
from ..reader import Record

SHELLS = frozenset({"shell", "shell_command", "exec_command", "local_shell", "container.exec"})
# Items that are calls, and the tool's name where the item has none.
CALL_ITEMS = {
    "function_call": None,
    "custom_tool_call": None,
    "local_shell_call": "local_shell",
    "tool_search_call": "tool_search",
    "web_search_call": "web_search",
}

_HEADER_CHARS = 2000
_BODY = re.compile(r"^Output:\r?$\n?", re.MULTILINE)
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})\r?$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d{1,10})", re.MULTILINE)
_CELL = re.compile(r"Script running with cell ID (\w{1,40})")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*)", re.MULTILINE)
_INTERRUPTED = re.compile(r"(?:Wall time: .*\n)?aborted(?: by user|\s*\Z)")
_BY_THE_USER = re.compile(r"rejected by (?:the )?user|user (?:rejected|cancelled) MCP")
_REJECTED = re.compile(
    r"(?:exec command|patch) rejected|rejected by user|user (?:rejected|cancelled) MCP"
    r"|(?:Command|Tool call) blocked by PreToolUse hook|approval policy is \w+; reject"
    r"|(?:\w+ failed.{0,1000}?)?\bRejected\(\\*\"(?!Failed to)"
)
# Codex answers with a bare sentence when it could not run the call.
_NOT_RUN = re.compile(
    r"(?:apply_patch verification|\w+) failed\b|(?:failed|unable) to |unsupported (?:custom tool )?call"
    r"|execution error|invalid (?:patch|image)|command timed out|tool call error|err: |error: "
    r"|\w+ is (?:unavailable|not (?:allowed|supported))",
    re.IGNORECASE,
)


def call_of(item: Record, common: dict[str, Any]) -> ToolCall:
    """`item` is a response item of one of the `CALL_ITEMS`. The event's id is its `call_id`."""
    tool = tool_of(item)
    given = arguments_of(item)
    fields = as_record(given)
    folder = as_text(fields.get("workdir") or fields.get("working_directory"))
    own = {"id": item.get("call_id") or item.get("id"), "tool": tool, "args": args_of(tool, given)}
    own["comments_only"] = (tool == "apply_patch" and patch_changes_only_comments(_patch_in(given))) or None
    own["key"] = key_in(tool, given)
    cwd = as_folder(folder, common.get("cwd"))
    return ToolCall.model_validate({**common, **own, "cwd": cwd, "fingerprint": digest(given)})


def tool_of(item: Record) -> str:
    name, namespace = as_text(item.get("name")), as_text(item.get("namespace"))
    if name and namespace.startswith("mcp__"):
        return f"{namespace.removesuffix('__')}__{name}"
    return name or CALL_ITEMS.get(as_text(item.get("type"))) or ""


def arguments_of(item: Record) -> object:
    return with_json(item["arguments"]) if "arguments" in item else item.get("input", item.get("action"))


def _patch_in(given: object) -> str:
    fields = as_record(given)
    return as_text(given) or as_text(fields.get("input") or fields.get("command") or fields.get("patch"))


def args_of(tool: str, given: object) -> dict[str, Any]:
    """The arguments worth keeping. The paths in a shell line are found later, in its `command`."""
    fields = as_record(given)
    if tool == "apply_patch":
        return paths_as_args([path.strip() for path in _PATCHED.findall(_patch_in(given))])
    if tool in SHELLS:
        command = fields.get("cmd") or fields.get("command")
        line = as_text(command) or shlex.join(map(as_text, as_list(command)))
        return {"command": line} if line else {}
    if "file_path" in fields:
        return {name: fields[name] for name in ("file_path", "offset", "limit") if name in fields}
    path = fields.get("path") or fields.get("dir_path")
    return {"path": path} if path else {}


def paths_as_args(paths: list[str]) -> dict[str, Any]:
    paths = list(dict.fromkeys(paths))[:200]
    return {"paths": paths} if len(paths) > 1 else {"file_path": paths[0]} if paths else {}


def output_of(output: object) -> str:
    """The text of a `function_call_output`, in any of its shapes."""
    content = as_record(output).get("content", output)
    return as_text(content) or "".join(as_text(as_record(block).get("text")) for block in as_list(content))


def result_of(output: str, at: int | None) -> tuple[Result, str]:
    """There is no success flag, so the outcome is read from the text. Also gives the text past its header."""
    if output.startswith("{"):
        wrapped = as_record(with_json(output))
        code = whole_number(as_record(wrapped.get("metadata")).get("exit_code"))
        body = as_text(wrapped.get("output"))
        if code is not None:
            return (stopped("interrupted", at) if body == "aborted" else exited(code, body, at)), body
    header, body = _split(output)
    if code_line := _EXIT.search(header):
        return exited(int(code_line[1]), body, at), body
    if _RUNNING.search(header) or header.startswith("Script running"):
        return Result(ok=True, at=at, still_running=True), body
    script_failed = header.startswith("Script failed")
    cause = body.rpartition("Script error:")[2].lstrip() if script_failed else output
    if _INTERRUPTED.match(cause) or header.startswith("Script terminated"):
        return stopped("interrupted", at), ""
    if _REJECTED.match(cause):
        return stopped("refused" if _BY_THE_USER.search(cause[:_HEADER_CHARS]) else "blocked", at), ""
    if script_failed or _NOT_RUN.match(output):
        return Result(ok=False, at=at, error=telling_line(cause)), body
    return Result(ok=True, at=at), body


def process_of(output: str) -> str | None:
    """The number under which a command that is still running can be polled."""
    running = _RUNNING.search(_split(output)[0])
    return running[1] if running else None


def cell_of(output: str) -> str | None:
    """The name under which a script that is still running can be waited for."""
    running = _CELL.match(output)
    return running[1] if running else None


def blocks_of(output: object) -> list[str]:
    """Each thing that a script printed."""
    content = as_record(output).get("content", output)
    first, *rest = [as_text(as_record(block).get("text")) for block in as_list(content)] or [as_text(content)]
    return [block for block in (_split(first)[1], *rest) if block.strip()]


def _split(output: str) -> tuple[str, str]:
    """Only the header says how the call went: the body can quote any log."""
    marker = _BODY.search(output, 0, _HEADER_CHARS)
    return (output[: marker.start()], output[marker.end() :]) if marker else ("", output)
