"""Finds a study. It imports almost nothing, as a hook asks at the start of every session."""

import os
from pathlib import Path


def find_workspace(start: Path) -> Path | None:
    """The nearest folder with an `.auto/`, from `start` up to the top of its repository."""
    start = Path(os.path.realpath(start))
    for folder in (start, *start.parents):
        if any(os.path.lexists(folder / ".auto" / name) for name in ("study.json", "log.jsonl", "studies")):
            return folder
        if os.path.lexists(folder / ".git"):
            break
    return None
