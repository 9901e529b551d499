"""A DSH call as a ToolCall. The plugin must derive the same ids and sessions."""

from typing import Any

from ...models.events import ToolCall
from ..claiming import key_in
from ..fields import as_folder, as_record, as_text, derived_id, digest, whole_number, with_json
from ..reader import Record
from .calls import args_of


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
    own: Record = {"id": id_of(common["session"], call_id), "tool": tool, "args": args_of(tool, fields)}
    own["key"] = key_in(tool, given)
    cwd = as_folder(as_text(fields.get("workdir")), common.get("cwd"))
    return ToolCall.model_validate({**common, **own, "cwd": cwd, "fingerprint": digest(given)})
