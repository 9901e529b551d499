"""A project's name: that of its repository, whichever clone or worktree a session ran in."""

import re

from . import limits

_HOME = r"(?:~|/root|(?:[A-Za-z]:)?/(?:home|Users)/[^/]+)"
# Where tools keep worktrees. Each match ends with the repository's name, and the first that fits counts.
_WORKTREE_PLACES = tuple(
    map(
        re.compile,
        (
            r".*?/\.codex/worktrees/[^/]+/[^/]+",
            rf"{_HOME}/(?:\.[\w-]+/worktrees|\.?worktrees|\.\w+-worktrees)/[^/]+",
            r".*?/conductor/workspaces/[^/]+",
            r".*?[^/](?=/(?:\.[\w-]+/worktrees|\.(?:\w+-)?worktrees|\.trees|\.conductor)/[^/])",
            r".*?[^/._-](?=[._-]{1,2}worktrees/[^/])",
        ),
    )
)


def checkout_of(folder: str) -> str:
    """The path up to the repository's name, for a folder in a known place for worktrees. Otherwise itself."""
    path = folder[: limits.MAX_PATH_CHARS].replace("\\", "/").rstrip("/")
    return next((found[0] for place in _WORKTREE_PLACES if (found := place.match(path))), path)


def project_name(folder: str, remote: str = "") -> str:
    """`remote` is a URL or `owner/name`. Hosts ignore its case, so the folder's spelling is kept."""
    local = checkout_of(folder).rpartition("/")[2]
    named = re.split(r"[/:\\]", re.split(r"[?#]", remote)[0].strip().rstrip("/"))[-1].removesuffix(".git")
    is_name = re.fullmatch(r"\.?\w[\w .-]*", named) and named.casefold() != local.casefold()
    return (named if is_name else local)[: limits.MAX_NAME_CHARS]
