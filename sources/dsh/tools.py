"""One DSH call and its result as a ToolCall: `finished(call_of(...), result_of(...))`.

The plugin must derive the same ids, sessions and outcomes.
"""

import re
from typing import Any

from ...models.events import ToolCall
from ..fields import as_folder, as_list, as_record, as_text, derived_id, digest, whole_number, with_json
from ..outcomes import Result, exited, lines_read, stopped, telling_line
from ..reader import Record

SHELLS = frozenset({"bash", "pwsh", "wsl"})

_EDITOR_COMMANDS = ("view", "create", "str_replace", "insert", "undo_edit")
_STOPPED_BY_CODE = {
    "ABORTED": "interrupted",
    "ABORTED_BEFORE_DISPATCH": "cancelled",
    "TOOL_NOT_STARTED": "cancelled",
    "TOOL_OUTCOME_UNKNOWN": "interrupted",
}
_STOPPED_BY_WORDS = {
    "refused": re.compile(r"the user (?:rejected|declined|dismissed|chose to keep planning)", re.IGNORECASE),
    "needs approval": re.compile(
        r"approval for .{0,200} was cancelled|.{0,200}\brequires approval", re.IGNORECASE
    ),
}
# DSH appends these to a command's output, so only the end of the text counts.
_EXIT = re.compile(r"(?:\[exit code: (-?\d{1,10})\]|\[shell exited: code (-?\d{1,10})\](?:\n.*)?)\s*\Z")
_KILLED = re.compile(r"\[(timed out after \d+ ?ms|killed by signal: \w+)\](?:\n\[.*\])*\s*\Z")
_STOPPED = re.compile(r"\[stopped: .*\](?:\n\[.*\])*\s*\Z")
_LAUNCHED = re.compile(r"\Astarted background |^\[still running after ", re.MULTILINE)
_TAIL_CHARS = 600


def id_of(session: str, call_id: str) -> str:
    """`SESSION:CALL`, because some providers number their calls anew in each session."""
    return derived_id(session, call_id)


def depth_of(header: Record) -> int:
    """Every session, also a subagent's, is named by the `id` in its own header."""
    depth = whole_number(header.get("delegationDepth"))
    return min(max(depth or 0, int(header.get("origin") == "subagent")), 1000)


def call_of(call_id: str, tool: str, arguments: object, common: dict[str, Any]) -> ToolCall:
    """`arguments` is an object, or JSON text. `common` has the session and its `cwd`."""
    given = with_json(arguments)
    fields = as_record(given)
    own = {"id": id_of(common["session"], call_id), "tool": tool, "args": args_of(tool, fields)}
    cwd = as_folder(as_text(fields.get("workdir")), common.get("cwd"))
    return ToolCall.model_validate({**common, **own, "cwd": cwd, "fingerprint": digest(given)})


def args_of(tool: str, given: Record) -> dict[str, Any]:
    args = {name: given[name] for name in ("file_path", "path") if name in given}
    if "file_path" in given:
        args |= {name: given[name] for name in ("offset", "limit") if name in given}
    if tool in SHELLS or given.get("command") in _EDITOR_COMMANDS:
        args["command"] = given.get("command")
    elif tool == "terminal_send":
        args["command"] = given.get("text")
    first, last = ([whole_number(line) for line in as_list(given.get("view_range"))] + [None, None])[:2]
    if first and last:
        args |= {"offset": first, "limit": last - first + 1 if last >= first else None}
    return args


def result_of(
    tool: str, output: str, *, is_error: bool, code: str = "", meta: object = None, at: int | None = None
) -> Result:
    """`code` is the result's `error.code`. To DSH, a command's non-zero exit is no error."""
    if is_error:
        text = output.removeprefix("Error: ")
        said = (why for why, words in _STOPPED_BY_WORDS.items() if words.match(text))
        why = _STOPPED_BY_CODE.get(code) or next(said, None)
        if why is None and text.startswith("tool call aborted"):  # A nested call has no code.
            why = "cancelled" if "before dispatch" in text[:40] else "interrupted"
        return stopped(why, at) if why else Result(ok=False, at=at, error=telling_line(text))
    if tool in SHELLS:
        return _command_result(output, at)
    shown = as_record(meta)
    lines = lines_read(shown.get("offset"), len(as_list(shown.get("lines"))), shown.get("totalLines"))
    return Result(ok=True, at=at, lines=lines, still_running=tool == "terminal_send")


def _command_result(output: str, at: int | None) -> Result:
    tail = output[-_TAIL_CHARS:]
    if _STOPPED.search(tail):
        return stopped("interrupted", at)
    if killed := _KILLED.search(tail):
        return Result(ok=False, at=at, error=killed[1])
    if code := _EXIT.search(tail):
        body = output[: len(output) - len(code[0])].replace("[stderr]\n", "").removeprefix("(no output)")
        return exited(int(code[1] or code[2]), body, at)
    return Result(ok=True, at=at, still_running=_LAUNCHED.search(tail) is not None)
