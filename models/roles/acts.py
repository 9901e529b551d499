"""What a tool call does, as far as the probes care."""

from dataclasses import dataclass

from .names import Role as Role


# Both are shared, so never change one. They are not frozen, as that makes them five times as slow to build.
@dataclass(slots=True, unsafe_hash=True)
class Read:
    """Lines `first` to `last` of a file, inclusive and counted from 1."""

    path: str
    first: int = 1
    last: int | None = None  # None: to the end of the file.
    exact: bool = True  # False when the lines are not known, as with `tail` or a filtering pipe.


@dataclass(slots=True, unsafe_hash=True)
class Act:
    role: Role
    """The main role. `unknown` is a tool that no table lists."""
    probing: bool = False
    """Looks at the world by choice. A read can be probing too: `cat`, or reading TOOLS.md."""
    reads: tuple[Read, ...] = ()
    changes: tuple[str, ...] = ()
    """Files, or folders, that the call changes."""
    may_change_anything: bool = False
    """The call may have changed files that it does not name."""

    @property
    def looking(self) -> bool:
        return self.probing or self.role in ("read", "search")


NO_ACT = Act("neutral")
