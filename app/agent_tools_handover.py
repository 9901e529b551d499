"""For a step that ran in a sandbox, where the store is out of reach: its events go back to the caller."""

from contextlib import suppress
from pathlib import Path

from ..models.errors import ProbandaError
from .describing import Json
from .experiment_bench import Bench
from .experiment_delivery import _events  # pyright: ignore[reportPrivateUsage]


def handed_over(reply: Json, workspace: Path, since: int) -> Json:
    """Even those that seem sent: a store under a sandbox's own /tmp takes them, and vanishes."""
    with suppress(ProbandaError):
        new = [event for event in _events(Bench(None, workspace, None)) if event.at >= since]
        warnings = [each for each in reply["warnings"] if "wait in .auto/" not in each]
        events = [event.model_dump(mode="json", exclude_none=True) for event in new]
        return {**{k: v for k, v in reply.items() if k != "unsent"}, "warnings": warnings, "events": events}
    return reply
