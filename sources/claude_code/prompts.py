"""Which `user` records a person wrote. Most are tool results or text that Claude Code put in."""

import re

from ..fields import as_record, texts_in
from ..reader import Record

_INJECTED = re.compile(
    r"\s*(?:<(?:command-|local-command-|bash-|ide_|task-notification|system-reminder|teammate-message"
    r"|user-prompt-submit-hook|user-memory-input)"
    r"|\[Request interrupted|Caveat: The messages below|This session is being continued from|Warmup\Z|\Z)"
)
_OUTSIDE_TAG = re.compile(r"</?(?:bash-std(?:out|err)|teammate-message)[^<>]{0,500}>")
_FLAGS = ("isMeta", "isCompactSummary", "isSidechain")


def is_prompt(record: Record, blocks: list[Record]) -> bool:
    """For a record with no tool result."""
    if any(map(record.get, _FLAGS)):
        return False
    if as_record(record.get("origin")).get("kind") == "task-notification":
        return False
    return any(map(_is_from_a_person, blocks))


def follows_a_cleared_context(blocks: list[Record]) -> bool:
    """Accepting a plan can clear the context. The session then goes on with the plan as its prompt."""
    return any(text.startswith("Implement the following plan:") for text in texts_in(blocks))


def result_from_outside(text: str) -> str:
    """The output of a command that the user ran with `!`, or a teammate's message. Empty for other text."""
    return _OUTSIDE_TAG.sub("\n", text) if _OUTSIDE_TAG.match(text) else ""


def _is_from_a_person(block: Record) -> bool:
    text = block.get("text")
    return not _INJECTED.match(text) if isinstance(text, str) else block.get("type") in ("image", "document")
