"""The attachments in which Claude Code records the instruction files that it gave the model."""

from ..fields import as_list, as_record, as_text
from ..instructions import Instructions
from ..reader import Record

_HEAD = "Contents of "


def take_attachment(attachment: Record, instructions: Instructions) -> bool:
    """Returns whether it tells which rules are in force."""
    kind = attachment.get("type")
    if kind == "instructions":
        if not attachment.get("changed"):
            instructions.start_over()
        for file in map(as_record, as_list(attachment.get("files"))):
            instructions.load(as_text(file.get("path")), as_text(file.get("content")))
        for path in as_list(attachment.get("removed")):
            instructions.load(as_text(path), "")
        return True
    # This follows the files' record, and without files there is none.
    if kind == "session_context" and not (instructions.known or attachment.get("changed")):
        instructions.start_over()
        return True
    changed = [instructions.load(path, text) for path, text in _nested_files(attachment)]
    return instructions.known and any(changed)


def _nested_files(attachment: Record) -> list[tuple[str, str]]:
    """A subfolder's CLAUDE.md or AGENTS.md, which comes when the agent first works there."""
    if attachment.get("type") == "nested_memory":
        return [
            (as_text(attachment.get("path")), as_text(as_record(attachment.get("content")).get("content")))
        ]
    if (attachment.get("type"), attachment.get("hookName")) != ("hook_additional_context", "tool.call"):
        return []
    parts = (as_text(each).partition(":\n") for each in as_list(attachment.get("content")))
    return [(head.removeprefix(_HEAD), text) for head, _, text in parts if head.startswith(_HEAD)]
