"""How a call ended, for any harness: its result as metadata, and the finished event."""

import re

from pydantic import BaseModel, ConfigDict

from ..models import limits
from ..models.events import ToolCall
from ..models.masking import mask
from ..models.shell import exit_is_failure

_SCANNED_CHARS = 20_000
_MASKED_CHARS = 4000  # Masked before it is shortened, so that no secret is cut past recognition.
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_TROUBLE = re.compile(
    r"error|fail|fatal|panic|exception|denied|not found|no such|cannot|can't|conflict|timed out",
    re.IGNORECASE,
)
_ONLY_A_HEADING = re.compile(r"[\W_]*(?:errors?|failures?)?[\W_]*|Traceback \(.*", re.IGNORECASE)
_SOURCE_OR_PASS = re.compile(r'\s|File "|ok\s|=== RUN|.*\bPASSED\b')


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
    still_running: bool = False
    """Only the launch succeeded."""


def telling_line(output: str) -> str | None:
    """The first line that speaks of trouble, or else the first that says anything; secrets masked."""
    lines = _COLOUR.sub("", output[:_SCANNED_CHARS]).splitlines()
    said = [line for line in lines if not _ONLY_A_HEADING.fullmatch(line[:200])]
    troubled = (line for line in said if _TROUBLE.search(line) and not _SOURCE_OR_PASS.match(line))
    line = next(troubled, None) or next(iter(said), output[:_MASKED_CHARS].strip().partition("\n")[0])
    return mask(line.strip()[:_MASKED_CHARS])[: limits.MAX_TEXT_CHARS].strip() or None


def exited(code: int, output: str, at: int | None) -> Result:
    error = (telling_line(output) or f"Exit code {code}") if code else None
    return Result(ok=code == 0, at=at, exit_code=code, error=error)


def stopped(why: str, at: int | None) -> Result:
    """`why` is refused, interrupted or cancelled. The harness's own text may quote the user."""
    return Result(ok=None, at=at, error=why)


def lines_read(first: object, count: object, total: object) -> tuple[int, int | None] | None:
    """A read stops at the end of the file, and of a long file it may return less than was asked for."""
    if not (isinstance(first, int) and isinstance(count, int) and 0 <= first < 2**31 and 0 < count < 2**31):
        return None
    first = max(first, 1)
    return first, None if isinstance(total, int) and first + count > total else count


def finished(call: ToolCall, result: Result) -> ToolCall:
    ok = result.ok
    if result.exit_code is not None:
        ok = not exit_is_failure(call.args.get("command", ""), result.exit_code)
    changes: dict[str, object] = {"ok": ok, "error": None if ok else result.error}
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
