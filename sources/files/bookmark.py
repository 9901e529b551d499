"""Where the reading of one file stopped."""

import os
from typing import Literal

from pydantic import BaseModel, ConfigDict

from .layouts import Layout, Position


class Bookmark(BaseModel):
    """Stored between runs, so it holds metadata only. Losing one is harmless: the file is read again."""

    model_config = ConfigDict(frozen=True)

    v: Literal[1] = 1
    stamp: str
    """From the file system. While it is the same, the file need not be opened."""
    size: int = 0
    fingerprint: str = ""
    """Of the first `size` bytes. If it differs, the file was replaced and is read from its start."""
    format: str | None = None
    skipped: str | None = None
    """Why the file has no format."""
    formats_tried: tuple[str, ...] = ()
    """A release that knows other formats looks at a skipped file again."""
    layout: Layout = "lines"
    position: Position = Position()
    unfinished: int | None = None
    """The line on which a half-written last record starts."""
    agent: str | None = None
    waiting: int = 0
    """How many calls `memory` holds back."""
    untimed: int = 0
    """How many of its calls have no time of their own."""
    not_understood: dict[str, int] = {}
    """By kind, how many of its records the reader did not understand."""
    has_usage: bool = False
    """False if it was left by a release that read no tokens."""
    memory: str | None = None
    """The reader's own."""


def stamp_of(status: os.stat_result) -> str:
    """The change time is in it because a copy can set the modification time back."""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
