"""The records in which Codex tells its own interface how a call ended. Only newer releases write them."""

import re
from typing import Any
from urllib.parse import unquote

from ...models.events import ToolCall
from ..fields import as_record, as_text, whole_number
from ..outcomes import Result, exited, stopped, telling_line
from ..reader import Record
from .tools import call_of, output_of, paths_as_args

_END_EVENTS = {"exec_command_end": "CommandExecution", "patch_apply_end": "FileChange"}
_FILE_URI = re.compile(r"file://(?:/(?=[A-Za-z]:))?")


def item_in(event: Record) -> Record:
    """The finished item that an `event_msg` tells of, if any."""
    kind = as_text(event.get("type"))
    if kind in _END_EVENTS:
        return {**event, "type": _END_EVENTS[kind], "id": event.get("call_id")}
    return as_record(event.get("item")) if kind == "item_completed" else {}


def result_of_item(item: Record, at: int | None) -> tuple[Result, str] | None:
    """The outcome and the output. None for an item that is no call, or does not say."""
    kind, status = item.get("type"), item.get("status")
    if kind not in ("CommandExecution", "FileChange", "McpToolCall", "Plan"):
        return None
    if status == "declined":
        return stopped("refused", at), ""
    output = (
        as_text(item.get("aggregated_output") or item.get("stderr") or item.get("stdout"))
        or as_text(as_record(item.get("error")).get("message"))
        or output_of(item.get("result"))
    )
    if (code := whole_number(item.get("exit_code"))) is not None:
        return exited(code, output, at), output
    if status == "failed" or item.get("success") is False or as_record(item.get("result")).get("isError"):
        return Result(ok=False, at=at, error=telling_line(output)), output
    if status == "completed" or item.get("success") is True or kind == "Plan":
        return Result(ok=True, at=at), output
    return None


def call_of_item(item: Record, common: dict[str, Any]) -> ToolCall:
    """For a call that has no record of its own: a plan, or one that a script made."""
    kind, named = item.get("type"), {"call_id": item.get("id")}
    if kind == "CommandExecution":
        folder = as_text(item.get("cwd"))
        if uri := _FILE_URI.match(folder):
            folder = unquote(folder[uri.end() :]).replace("\0", "")
        arguments = {"command": item.get("command"), "workdir": folder}
        return call_of({**named, "name": "exec_command", "input": arguments}, common)
    if kind == "FileChange":
        changes = as_record(item.get("changes"))
        call = call_of({**named, "name": "apply_patch", "input": changes}, common)
        return ToolCall.model_validate({**dict(call), "args": paths_as_args(list(changes))})
    if kind == "McpToolCall":
        name = f"mcp__{as_text(item.get('server'))}__{as_text(item.get('tool'))}"
        return call_of({**named, "name": name, "input": item.get("arguments")}, common)
    return call_of({**named, "name": "Plan", "input": item.get("text")}, common)
