"""How a page asks for a result that is worked out in the background."""

from pathlib import Path
from typing import TypeVar

from ...projections.queries import browsing
from ..http.access import Caller
from ..http.slow_work import Job, Worked
from .view import Viewing

_Value = TypeVar("_Value")

PATIENCE_SECONDS = 0.15  # Enough for a small store, whose pages then come whole.
FILES_SECONDS = 30  # No pulse tells that a rules file was edited.


def worked(
    view: Viewing, caller: Caller, job: Job[_Value], patience: float = PATIENCE_SECONDS
) -> Worked[_Value]:
    return caller.service.slow_work.result(caller.app, job, browsing.pulse(*view.snapshot), patience)


def workspace_of(caller: Caller) -> Path | None:
    """An agent's token reads none of the server's files."""
    return caller.service.workspace if caller.agent is None else None
