"""Claude Code's tool inputs and results, which its transcripts and hooks spell alike."""

import re
from typing import Any

from ..fields import as_record, blocks_in, texts_in
from ..outcomes import Result, lines_read, telling_line
from ..reader import Record

_EXIT_LINE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b\s*")
_WRAPPER = re.compile(r"</?(?:tool_use_error|error)>")
_INTERRUPTED = "[Request interrupted"
# The error flag is set for these too. Only the words show that the tool was stopped and did not fail.
_STOPPED = re.compile(
    r"The user doesn['\u2019]t want to|\[Request interrupted|Claude requested permissions|User rejected"
    r"|Sibling tool call errored|Cancelled: parallel tool call|Interrupted by user"
    r"|Permission (?:to use|for this) .{0,2000}\bdenied"
    r"|This .{0,2000}\brequires? (?:\w+ )?approval"
    r"|.{0,2000}\bwas blocked\. For security, Claude Code"
)


def args_of(tool_input: Record) -> dict[str, Any]:
    """The arguments worth keeping. The event model drops one of the wrong type."""
    args = {name: tool_input[name] for name in ("path", "command") if name in tool_input}
    if file_path := tool_input.get("file_path") or tool_input.get("notebook_path"):
        args["file_path"] = file_path
        args |= {name: tool_input[name] for name in ("offset", "limit") if name in tool_input}
    return args


def result_of(output: str, *, flagged: bool, details: Record, at: int | None) -> Result:
    """`flagged` is the result's `is_error`, and `details` its `toolUseResult`."""
    if flagged:
        return _flagged(_WRAPPER.sub("", output).strip(), at)
    if details.get("interrupted") is True:
        return Result(ok=None, at=at)
    launched = "backgroundTaskId" in details or output.startswith("Command running in background")
    return Result(ok=True, at=at, lines=_lines_read(as_record(details.get("file"))), still_running=launched)


def _flagged(text: str, at: int | None) -> Result:
    exited = _EXIT_LINE.match(text)
    body = text[exited.end() :] if exited else text
    if body.startswith(_INTERRUPTED) or (not exited and _STOPPED.match(text)):
        # The text itself may go on with the user's own words, or a whole command.
        return Result(ok=None, at=at, error=_why_stopped(body))
    code = int(exited[1]) if exited else None
    return Result(ok=False, at=at, exit_code=code or None, error=telling_line(body or text))


def _why_stopped(opening: str) -> str:
    if opening.startswith((_INTERRUPTED, "Interrupted")):
        return "interrupted"
    return "cancelled" if opening.startswith(("Sibling", "Cancelled")) else "refused"


def _lines_read(file: Record) -> tuple[int, int | None] | None:
    return lines_read(file.get("startLine"), file.get("numLines"), file.get("totalLines"))


def output_of(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(texts_in(blocks_in(content)))
