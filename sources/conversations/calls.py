"""A call of any tool and its result, for logs that are not tied to one set of tools."""

import re
import shlex
from typing import Any

from ...models.claims.comments import edit_changes_only_comments
from ...models.events import ToolCall
from ...models.outcomes import OutcomeSettings
from ...models.roles.classify import Roles
from ..claiming import key_in
from ..claude_code.calls import outcome_of
from ..codex.tools import args_of as patch_args_of
from ..fields import (
    as_folder,
    as_list,
    as_record,
    as_text,
    blocks_in,
    digest,
    first_of,
    whole_number,
    with_json,
)
from ..outcomes import Result, exited, returned
from ..reader import Record

_ROLES = Roles()
_END_CHARS = 1000
# How shell tools state an exit code: OpenHands, mini-SWE-agent, Codex, and results in JSON.
_EXIT = re.compile(
    r"^\[(?:The command completed|Command finished) with exit code (-?\d{1,3})\.?\]"
    r"|\A\s*<returncode>(-?\d{1,3})<"
    r"|^(?:Process exited with code|Exit [Cc]ode:?) (-?\d{1,3})\r?$"
    r'|"(?:exit_code|returncode)": ?(-?\d{1,3})\b',
    re.MULTILINE,
)


def call_of(tool: object, arguments: object, common: dict[str, Any]) -> ToolCall:
    name, given = as_text(tool), with_json(arguments)
    fields = as_record(given)
    own: Record = {"tool": name, "args": _args_of(name, given), "fingerprint": digest(given)}
    own["key"] = key_in(name, given)
    own["comments_only"] = _changes_only_comments(own["args"], fields) or None
    if is_shell(name, common):
        own["cwd"] = as_folder(as_text(first_of(fields, "workdir dir_path directory")), common.get("cwd"))
    return ToolCall.model_validate(common | own)


def is_shell(tool: str, common: dict[str, Any]) -> bool:
    return _ROLES.is_shell(tool, common["labels"]["harness"])


def _args_of(tool: str, given: object) -> dict[str, Any]:
    fields = as_record(given)
    if tool == "apply_patch":
        return patch_args_of(tool, fields.get("patchText") or given)
    command = first_of(fields, "command cmd keystrokes")
    args = {
        "command": as_text(command).strip() or shlex.join(map(as_text, as_list(command))) or None,
        "path": None if tool == "run_shell_command" else first_of(fields, "path dir_path"),
        "file_path": first_of(fields, "file_path filePath absolute_path"),
    }
    lines = [*as_list(fields.get("view_range")), fields.get("start_line"), fields.get("end_line")]
    first, last = whole_number(lines[0]), whole_number(lines[1])
    if (args["file_path"] or args["path"]) and (first or last):
        first = first or 1
        args |= {"offset": first, "limit": last - first + 1 if last and last >= first else None}
    elif args["file_path"]:
        args |= {"offset": fields.get("offset"), "limit": fields.get("limit")}
    return {name: value for name, value in args.items() if value is not None}


def _changes_only_comments(args: Record, fields: Record) -> bool:
    path = first_of(args, "file_path path")
    old, new = (
        first_of(fields, "old_string oldString old_str"),
        first_of(fields, "new_string newString new_str"),
    )
    return edit_changes_only_comments({"file_path": path, "old_string": old, "new_string": new})


def text_of(content: object) -> str:
    """The words of a message or result, which is a string or a list of parts. Thoughts are left out."""
    spoken = (part for part in blocks_in(content) or [as_record(content)] if not part.get("thought"))
    return "\n".join(filter(None, (as_text(part.get("text")) for part in spoken)))


def result_of(output: str, failed: object, outcomes: OutcomeSettings, *, shell: bool) -> Result:
    """`failed` is the log's own flag, if it has one. A command's outcome is unknown unless it is stated."""
    ends = output if len(output) < 2 * _END_CHARS else f"{output[:_END_CHARS]}\n{output[-_END_CHARS:]}"
    if failed is True:
        result = Result.model_validate(outcome_of(output, flagged=True, details={}))
    elif not shell:
        result = returned(output, None, outcomes)
    elif failed is False:
        result = Result(ok=True)
    elif len(codes := {int("".join(found)) for found in _EXIT.findall(ends)}) == 1 and min(codes) >= 0:
        result = exited(min(codes), _EXIT.sub("", output), None)
    else:
        result = Result(ok=None)
    return result.model_copy(update={"chars": len(output)})
