"""One Copilot CLI call, and its result."""

import re
from typing import Any

from ...models.events import ToolCall
from ..claiming import key_in
from ..codex.tools import args_of as patch_args_of
from ..fields import as_list, as_record, as_text, digest, whole_number, with_json
from ..outcomes import Result, exited, stopped, telling_line
from ..reader import Record

SHELLS = frozenset({"bash", "powershell"})
POLLS = frozenset(
    {"read_bash", "write_bash", "read_powershell", "write_powershell", "stop_bash", "stop_powershell"}
)

_FILE_TOOLS = ("view", "create", "edit")
_TAIL_CHARS = 600
# Copilot appends these to a command's output, so only the end of the text counts.
_EXIT = re.compile(r"<(?:shellId: (?P<shell>\S+) completed|exited) with exit code (?P<code>-?\d{1,10})>\s*\Z")
_RUNNING = re.compile(
    r"<command (?:with \w+: (\S+) is still running|started in [^<>]*?\w+: ([\w-]+))[^<>]*>\s*\Z"
)
_KILLED = re.compile(r"<command with id: (\S+) stopped>")
_STOPPED_BY_CODE = {"rejected": "refused", "denied": "blocked", "aborted": "interrupted"}


def call_of(start: Record, common: dict[str, Any]) -> ToolCall:
    tool, given = as_text(start.get("toolName")), with_json(start.get("arguments"))
    own = {"tool": tool, "args": _args_of(tool, given), "fingerprint": digest(given)}
    return ToolCall.model_validate({**common, **own, "key": key_in(tool, given)})


def _args_of(tool: str, given: object) -> dict[str, Any]:
    fields = as_record(given)
    if tool == "apply_patch":
        return patch_args_of(tool, given)
    if tool not in _FILE_TOOLS:
        return {name: fields[name] for name in ("path", "command") if name in fields}
    args = {"file_path": fields.get("path")}
    first, last = ([whole_number(line) for line in as_list(fields.get("view_range"))] + [None, None])[:2]
    if first and last:
        args |= {"offset": first, "limit": last - first + 1 if last >= first else None}
    return args


def output_of(end: Record) -> str:
    return as_text(as_record(end.get("result")).get("content") or as_record(end.get("error")).get("message"))


def result_of(end: Record, at: int) -> Result:
    """As the tool saw it: `success` is true beside a command's non-zero exit."""
    if end.get("success") is not False:
        return Result(ok=True if end.get("success") is True else None, at=at)
    why = _STOPPED_BY_CODE.get(as_text(as_record(end.get("error")).get("code")))
    return stopped(why, at) if why else Result(ok=False, at=at, error=telling_line(output_of(end)))


def exit_in(output: str, at: int) -> tuple[str, Result] | None:
    """The shell in which a command has ended, and how it did."""
    if killed := _KILLED.match(output):
        return killed[1], stopped("interrupted", at)
    if not (found := _EXIT.search(output[-_TAIL_CHARS:])):
        return None
    return found["shell"] or "", exited(int(found["code"]), output[: -len(found[0])], at)


def running_shell(output: str) -> str | None:
    found = _RUNNING.search(output[-_TAIL_CHARS:])
    return (found[1] or found[2]) if found else None


def denial_of(answer: Record) -> str | None:
    """Why a request for permission stopped its call, if it did."""
    kind = as_text(as_record(answer.get("result")).get("kind"))
    if not kind.startswith("denied"):
        return None
    return "needs approval" if "could-not-request" in kind else "refused" if "by-user" in kind else "blocked"
