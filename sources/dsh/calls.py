"""DSH's tool arguments and results, from its logs and from the plugin.

A hook loads this on every step, so it works on plain values and imports little.
"""

from ...models.light_typing import Any
from ...models.text.lazy_pattern import lazy_pattern
from ..output_lines import lines_read, telling_line
from ..shell_errors import error_of_exit

Record = dict[str, Any]

_SHELLS = ("bash", "pwsh", "wsl")
_EDITOR_COMMANDS = ("view", "create", "str_replace", "insert", "undo_edit")
_STOPPED_BY_CODE = {
    "ABORTED": "interrupted",
    "ABORTED_BEFORE_DISPATCH": "cancelled",
    "TOOL_NOT_STARTED": "cancelled",
    "TOOL_OUTCOME_UNKNOWN": "interrupted",
}
_STOPPED_BY_WORDS = {
    "refused": lazy_pattern(r"(?i)the user (?:rejected|declined|dismissed|chose to keep planning)"),
    "needs approval": lazy_pattern(r"(?i)approval for .{0,200} was cancelled|.{0,200}\brequires approval"),
}
# DSH appends these to a command's output, so only the end of the text counts.
_EXIT = lazy_pattern(r"(?:\[exit code: (-?\d{1,10})\]|\[shell exited: code (-?\d{1,10})\](?:\n.*)?)\s*\Z")
_KILLED = lazy_pattern(r"\[(timed out after \d+ ?ms|killed by signal: \w+)\](?:\n\[.*\])*\s*\Z")
_STOPPED = lazy_pattern(r"\[stopped: .*\](?:\n\[.*\])*\s*\Z")
_LAUNCHED = lazy_pattern(r"(?m)\Astarted background |^\[still running after ")
_TAIL_CHARS = 600


def args_of(tool: str, given: Record) -> Record:
    args = {name: given[name] for name in ("file_path", "path") if name in given}
    if "file_path" in given:
        args |= {name: given[name] for name in ("offset", "limit") if name in given}
    if tool in _SHELLS or given.get("command") in _EDITOR_COMMANDS:
        args["command"] = given.get("command")
    elif tool == "terminal_send":
        args["command"] = given.get("text")
    match given.get("view_range"):
        case [int(first), int(last), *_] if first and last:
            args |= {"offset": first, "limit": last - first + 1 if last >= first else None}
        case _:
            pass
    return args


def counts_of(usage: Record) -> list[object]:
    """In the order of `Tokens`."""
    return [
        usage.get(name) for name in ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    ]


def blocks_a_call(hook_result: Record) -> bool:
    """Whether one of the user's own hooks refused a call. The call's result has only that hook's words."""
    is_around_a_call = hook_result.get("point") in ("PreToolUse", "PostToolUse")
    return is_around_a_call and hook_result.get("decision") in ("block", "deny")


def outcome_of(tool: str, output: str, *, is_error: bool, code: str, meta: Record, blocked: bool) -> Record:
    """The fields of a `Result`. `code` is the result's `error.code`."""
    if is_error:
        outcome = {"ok": None, "error": "blocked"} if blocked and not code else _error(output, code)
    elif tool in _SHELLS:
        outcome = _command(output)
    else:
        shown: Any = meta.get("lines")
        count = len(shown) if hasattr(shown, "append") else 0
        lines = lines_read(meta.get("offset"), count, meta.get("totalLines"))
        outcome = {"ok": True, "lines": lines, "still_running": tool == "terminal_send"}
    return {**outcome, "chars": len(output)}


def _error(output: str, code: str) -> Record:
    text = output.removeprefix("Error: ")
    said = (why for why, words in _STOPPED_BY_WORDS.items() if words.match(text))
    why = _STOPPED_BY_CODE.get(code) or next(said, None)
    if why is None and text.startswith("tool call aborted"):  # A nested call has no code.
        why = "cancelled" if "before dispatch" in text[:40] else "interrupted"
    return {"ok": None, "error": why} if why else {"ok": False, "error": telling_line(text)}


def _command(output: str) -> Record:
    """To DSH, a command's non-zero exit is no error."""
    tail = output[-_TAIL_CHARS:]
    if _STOPPED.search(tail):
        return {"ok": None, "error": "interrupted"}
    if killed := _KILLED.search(tail):
        return {"ok": False, "error": killed[1]}
    if exited := _EXIT.search(tail):
        body = output[: len(output) - len(exited[0])].replace("[stderr]\n", "").removeprefix("(no output)")
        code = int(exited[1] or exited[2])
        error = (error_of_exit(code, body) or f"Exit code {code}") if code else None
        return {"ok": code == 0, "exit_code": code, "error": error}
    return {"ok": True, "still_running": _LAUNCHED.search(tail) is not None}
