"""Claude Code's background commands and subagents: which one a call concerns, and how it ended.

A hook loads this, so it works on plain values.
"""

from ...models.light_typing import Any
from ...models.text.lazy_pattern import lazy_pattern

Record = dict[str, Any]

_MAX_ID_CHARS = 100
_ID = rf"[\w-]{{1,{_MAX_ID_CHARS}}}"
_LAUNCHED = lazy_pattern(rf"Command running in background with ID: ({_ID})")
_NOTIFICATION = lazy_pattern(
    rf"(?s)\s*<task-notification>\s*<task-id>(?P<task>{_ID})</task-id>"
    r".{0,5000}?<status>(?P<status>\w+)</status>\s*"
    r"(?:<summary>Background command .{0,2000}?exit code (?P<code>-?\d+)\)?</summary>)?"
)
_FINISHED = ("completed", "failed")


def task_fields(output: str, details: Record) -> Record:
    """For a `Result`: the task that the call started or asked about, and that task's exit status."""
    asked: Any = details.get("task")
    told: Record = asked if hasattr(asked, "get") else details
    ids = (told.get(name) for name in ("backgroundTaskId", "agentId", "task_id", "shellId"))
    task = next((each for each in ids if isinstance(each, str) and 0 < len(each) <= _MAX_ID_CHARS), None)
    if task is None and output.startswith("Command running") and (launched := _LAUNCHED.match(output)):
        task = launched[1]
    if task is None:
        return {}
    if told.get("status") in _FINISHED and isinstance(code := told.get("exitCode"), int):
        return {"task": task, "reported": {"exit": "failed" if code else "passed"}}
    return {"task": task}


def task_end_in(text: str, session: str) -> Record | None:
    """The own fields of a `task_end`, if the text is a notification that a task is over."""
    if "<task-notification>" not in text[:100] or not (found := _NOTIFICATION.match(text)):
        return None
    code = found["code"] if found["status"] in _FINISHED else None
    ok = None if code is None else not code.strip("0")
    return {
        "type": "task_end",
        "id": f"{session[:_MAX_ID_CHARS]}:{found['task']}:end",
        "task": found["task"],
        "ok": ok,
    }
