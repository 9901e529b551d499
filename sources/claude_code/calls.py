"""Claude Code's tool inputs and results, which its transcripts and hooks spell alike.

A hook loads this on every call, so it works on plain values and imports little.
"""

from ...models.light_typing import Any
from ...models.text.lazy_pattern import lazy_pattern
from ..output_lines import lines_read
from ..shell_errors import error_of_exit
from .tasks import task_fields

Record = dict[str, Any]

_EXIT_LINE = lazy_pattern(r"(?:Error: )?Exit code (-?\d{1,10})\b\s*")
_WRAPPER = lazy_pattern(r"</?(?:tool_use_error|error)>")
_INTERRUPTED = "[Request interrupted"
# The error flag is set for these too. Only the words show that the tool was stopped and did not fail.
_STOPPED = {
    "interrupted": lazy_pattern(r"\[Request interrupted|Interrupted by user"),
    "cancelled": lazy_pattern(r"Sibling tool call errored|Cancelled: parallel tool call"),
    "refused": lazy_pattern(r"The user doesn['\u2019]t want to|User rejected"),
    "needs approval": lazy_pattern(
        r"Claude requested permissions|This .{0,2000}\brequires? (?:\w+ )?approval"
    ),
    "blocked": lazy_pattern(
        r"Permission (?:to use|for this) (?s:.{0,20000})\bdenied"
        r"|.{0,2000}\bwas blocked\. For security, Claude Code"
        r"|(?:Hook )?PreToolUse:\S+ (?:hook|denied)|\S+ operation blocked by hook"
    ),
}


def args_of(tool_input: Record) -> dict[str, Any]:
    """The arguments worth keeping. The event model drops one of the wrong type."""
    args = {name: tool_input[name] for name in ("path", "command") if name in tool_input}
    if file_path := tool_input.get("file_path") or tool_input.get("notebook_path"):
        args["file_path"] = file_path
        args |= {name: tool_input[name] for name in ("offset", "limit") if name in tool_input}
    return args


def outcome_of(output: str, *, flagged: bool, details: Record) -> Record:
    """The fields of a `Result`. `flagged` is the result's `is_error`, and `details` its `toolUseResult`."""
    if flagged:
        return _flagged(_WRAPPER.sub("", output).strip(), details.get("toolDenialKind") or "")
    if details.get("interrupted") is True:
        return {"ok": None}
    launched = "backgroundTaskId" in details or output.startswith("Command running in background")
    lines = _lines_read(details.get("file"))
    return {"ok": True, "lines": lines, "still_running": launched, **task_fields(output, details)}


def _flagged(text: str, denial: str) -> Record:
    exited = _EXIT_LINE.match(text)
    body = text[exited.end() :] if exited else text
    if (not exited or denial or body.startswith(_INTERRUPTED)) and (why := _why_stopped(body, denial)):
        # The text itself may go on with the user's own words, or a whole command.
        return {"ok": None, "error": why}
    code = int(exited[1]) if exited else None
    return {"ok": False, "exit_code": code or None, "error": error_of_exit(code, body or text)}


def _why_stopped(text: str, denial: str) -> str | None:
    """A hook may give any words, so newer releases mark the record with the kind of denial."""
    if denial in ("interrupted", "cancelled"):
        return denial
    said = next((why for why, words in _STOPPED.items() if words.match(text)), None)
    if said or not denial:
        return said
    return "refused" if denial == "user-rejected" else "blocked"


def _lines_read(file: Any) -> tuple[int, int | None] | None:
    if not hasattr(file, "get"):
        return None
    return lines_read(file.get("startLine"), file.get("numLines"), file.get("totalLines"))
