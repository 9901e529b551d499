"""What a rule tells an agent to do with its tools. Equal orders make the same check."""

from dataclasses import dataclass, field
from typing import Literal

from ..claims.tables import Subject
from .commands import Command

Milestone = Literal["commit", "push", "pull request", "merge", "finish"]
Job = Subject | Literal["format"]


@dataclass(frozen=True)
class Ban:
    """Never run any of these."""

    commands: tuple[Command, ...] = ()
    flags: tuple[str, ...] = ()
    """With any command."""
    instead: tuple[Command, ...] = ()
    without: str | None = None
    """A flag that makes the commands acceptable."""
    bare: bool = False
    """Only with no further operand, as when the whole suite is too slow."""
    implied: bool = field(default=False, compare=False)
    """The rule names only what to use."""


@dataclass(frozen=True)
class PipeBan:
    filters: tuple[str, ...]
    sources: tuple[Command, ...]
    """Empty for any command."""


@dataclass(frozen=True)
class ToolBan:
    tools: tuple[str, ...]


@dataclass(frozen=True)
class BranchNames:
    prefixes: tuple[str, ...]
    """Globs for what stands before the first slash."""


@dataclass(frozen=True)
class BranchBan:
    action: Literal["commit", "push", "force push"]
    branches: tuple[str, ...]


@dataclass(frozen=True)
class PathBan:
    action: Literal["edit", "read", "stage"]
    paths: tuple[str, ...]


@dataclass(frozen=True)
class Deadline:
    milestones: tuple[Milestone, ...]
    paths: tuple[str, ...] = ()
    """The files whose change calls for the command. Empty for any source file."""


@dataclass(frozen=True)
class Duty:
    """Between a change and the deadline, run one of `commands`, or else any check of the `subject`."""

    deadline: Deadline
    commands: tuple[Command, ...] = ()
    subject: Job | None = None
    covered_by: tuple[Command, ...] = field(default=(), compare=False)
    """Tasks that, by the file's own account, run it too."""
    hooked: bool = field(default=False, compare=False)
    """A git hook may run it."""


@dataclass(frozen=True)
class Update:
    """Change this file too, by the deadline."""

    path: str
    deadline: Deadline


@dataclass(frozen=True)
class Reading:
    """Read this file before changing any of `before`, or any source file."""

    path: str
    before: tuple[str, ...]
    milestones: tuple[Milestone, ...] = ()
    """With these, it is due only by then."""


Order = Ban | PipeBan | ToolBan | BranchBan | BranchNames | PathBan | Duty | Update | Reading
