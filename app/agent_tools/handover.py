"""For a step that ran in a sandbox, where the store is out of reach: its events go back to the caller."""

from contextlib import suppress
from pathlib import Path

from ...models.errors import ProbandaError
from ...models.text.json_object import Json
from ..experiments.bench import Bench
from ..experiments.delivery import WAITING, events_in


def handed_over(reply: Json, workspace: Path, since: int) -> Json:
    """Even those that seem sent: a store under a sandbox's own /tmp takes them, and vanishes."""
    with suppress(ProbandaError):
        new = [event for event in events_in(Bench(None, workspace, None)) if event.at >= since]
        warnings = [each for each in reply["warnings"] if WAITING not in each]
        events = [event.model_dump(mode="json", exclude_none=True) for event in new]
        return {**{k: v for k, v in reply.items() if k != "unsent"}, "warnings": warnings, "events": events}
    return reply
