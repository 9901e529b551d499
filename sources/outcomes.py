"""How a call ended, for any harness: its result as metadata, and the finished event."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from ..models.events import ToolCall
from ..models.outcomes import OutcomeSettings
from ..models.shell import exit_is_failure
from ..models.text.lazy_pattern import lazy_pattern
from .output_lines import lines_read as lines_read
from .output_lines import telling_line as telling_line
from .shell_errors import error_of_exit, shell_error_in

_EXIT_CODE = lazy_pattern(r"(?i)exit (?:code|status):? (-?\d{1,3})")


class JudgesOutput:
    """A base for readers that call `returned`. An import gives them the user's `[outcomes]`."""

    outcomes: ClassVar[OutcomeSettings] = OutcomeSettings.model_construct()


class Result(BaseModel):
    """Holds no output, because a result that comes before its call may be stored in a bookmark."""

    model_config = ConfigDict(frozen=True)

    ok: bool | None
    at: int | None = None
    exit_code: int | None = None
    """Where it is known, it decides `ok` together with the command."""
    error: str | None = None
    lines: tuple[int, int | None] | None = None
    """For a read: the first line that came back, and how many. None for all that follow."""
    output_ok: bool | None = None
    """Only in spools and bookmarks from before `reported`."""
    reported: dict[str, str] = {}
    task: str | None = None
    still_running: bool = False
    """Only the launch succeeded."""
    chars: int | None = None
    """The size of what the model was given."""


def exited(code: int, output: str, at: int | None) -> Result:
    error = (error_of_exit(code, output) or f"Exit code {code}") if code else None
    return Result(ok=code == 0, at=at, exit_code=code, error=error)


def returned(output: str, at: int | None, outcomes: OutcomeSettings) -> Result:
    """A call that its log does not flag as failed. Many tools tell the model of a failure only in words."""
    first, _, rest = output.lstrip().partition("\n")
    first = first.rstrip()
    if stated := _EXIT_CODE.fullmatch(first):
        result = exited(int(stated[1]), rest, at)
    elif outcomes.means_failure(first):
        result = Result(ok=False, at=at, error=telling_line(output))
    else:
        result = Result(ok=True, at=at)
    return result.model_copy(update={"chars": len(output)})


def stopped(why: str, at: int | None) -> Result:
    """A call that neither worked nor failed. The harness's own text may quote the user.

    `why` is `refused` (by the user), `blocked` (by a hook or a setting), `needs approval`, `interrupted`
    or `cancelled`.
    """
    return Result(ok=None, at=at, error=why)


def finished(call: ToolCall, result: Result) -> ToolCall:
    ok = result.ok
    if result.exit_code is not None:
        ok = not exit_is_failure(call.args.get("command", ""), result.exit_code)
        if result.exit_code and shell_error_in(result.error or ""):
            ok = False
    changes: dict[str, object] = {"ok": ok, "error": None if ok else result.error}
    if result.chars is not None:
        changes["result_chars"] = result.chars
    if result.task:
        changes["task"] = result.task
    if result.still_running:
        changes["background"] = True
    if result.at is not None and not call.untimed:
        changes["duration_ms"] = float(max(0, result.at - call.at))
    if result.lines is not None and "file_path" in call.args:
        first, count = result.lines
        args = {name: value for name, value in call.args.items() if name not in ("offset", "limit")}
        if first > 1 or count is not None:
            args["offset"] = first
        if count is not None:
            args["limit"] = count
        changes["args"] = args
    return call.model_copy(update=changes)
