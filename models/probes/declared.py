"""What the declared probes share. A whole declaration is its probe's parameters, so it is logged."""

from ..claims.steps import Step
from ..events import Claim, ToolCall
from ..sessions import Seen
from ..text.json_object import Json
from .wording import code

SAME_IN_WORDS = {None: "", "path": " of the same file", "key": " with the same key"}


def named(step: Step) -> str:
    return code(step.label) if step.kind == "call" else step.label


def said_in(seen: Seen) -> str | None:
    return f'"{seen.event.text}"' if isinstance(seen.event, Claim) and seen.event.text else None


def place_of(seen: Seen) -> Json:
    """Where a claim stands in its transcript."""
    is_claim = isinstance(seen.event, Claim)
    return seen.event.model_dump(include={"transcript", "line"}, exclude_none=True) if is_claim else {}


def batch_of(seen: Seen) -> str | None:
    return seen.event.batch if isinstance(seen.event, ToolCall) else None


def in_same_batch(batch: str | None, seen: Seen) -> bool:
    """Calls in one batch were chosen before any of their results, so neither is a reaction to the other."""
    return batch is not None and batch == batch_of(seen)
