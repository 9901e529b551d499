"""The experiment loop's front door. It is cheap to import, as a hook does so at every session's start."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...workspace.study_place import find_workspace

if TYPE_CHECKING:
    from ..wiring import Probanda


def act(app: "Probanda | None", workspace: Path | str, action: str, **parameters: Any) -> dict[str, Any]:
    """One step of the study in or above `workspace`. docs/experiments.md lists the actions.

    Only `run` executes a command. A caller that must execute it itself uses `plan`, then `record`.
    With no `app`, the settings come from the environment, and the store is opened only to take the events.
    Every reply has `text` for a reader, and `warnings`.
    """
    from .actions import perform

    return perform(app, Path(workspace), action, parameters)


def status_line(workspace: Path | str) -> str | None:
    """None if there is no study. It needs neither git nor a store, and never raises."""
    if (found := find_workspace(Path(workspace))) is None:
        return None
    from ...models.errors import ProbandaError
    from ...models.experiments.summary import summarise
    from ...workspace.study import StudyFolder

    folder = StudyFolder(found / ".auto")
    try:
        study = folder.study()
        return study and f"{summarise(study, folder.results()[0])['line']} Charter: {folder.charter}"
    except (ProbandaError, OSError):
        return None
