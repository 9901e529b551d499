"""Takes secrets and free text out of an event before it is logged."""

from collections.abc import Callable

from . import limits
from .events import Claim, Event, Experiment, Proof, ToolCall, Unreadable
from .shell import condense
from .shell.secrets import mask, mask_secrets

__all__ = ["mask", "redact"]


def redact(event: Event) -> Event:
    """The event as it may be stored: the same object when it holds nothing to take out."""
    changes: dict[str, object] = {}
    if isinstance(event, ToolCall):
        changes = _masked("error", event.error, limits.MAX_TEXT_CHARS)
        command = event.args.get("command")
        if command and (condensed := condense(command)) != command:
            changes["args"] = {**event.args, "command": condensed}
    elif isinstance(event, Claim | Proof):
        changes = _masked("text", event.text, limits.MAX_TEXT_CHARS)
    elif isinstance(event, Experiment):
        changes = _masked("idea", event.idea, limits.MAX_PROSE_CHARS)
        changes |= _masked("command", event.command, limits.MAX_EXPERIMENT_COMMAND_CHARS, mask_secrets)
        changes |= _masked("error", event.error, limits.MAX_TEXT_CHARS)
    elif isinstance(event, Unreadable):
        changes = _masked("reason", event.reason, limits.MAX_PROSE_CHARS)
    return event.model_copy(update=changes) if changes else event


def _masked(
    field: str, text: str | None, limit: int, masker: Callable[[str], str] = mask
) -> dict[str, object]:
    if not text or (masked := masker(text)) == text:
        return {}
    masked = masked[:limit].rstrip()  # The mask can be longer than the secret.
    return {} if masked == text else {field: masked}
