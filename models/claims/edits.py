"""What counts as an edit: a change to the files that checks run on.

Committing, making a folder, formatting, saving a log or updating the README does not undo a test run.
"""

import re
from functools import lru_cache

from ..roles.acts import Act
from ..roles.paths import contains
from ..shell import Part
from .tables import names

_NOT_SOURCE = re.compile(
    r"(?i)\.(?:md|markdown|rst|adoc|log|out|bak|orig|tmp|pid|sock|pyc)$"
    r"|(?:^|/)(?:\.git|\.claude/plans|\.claude/projects|\.local/share)/"
    r"|(?:^|/)(?:license|notice|changelog|authors|readme|\.gitignore|\.gitkeep|commit_editmsg)(?:\.txt)?$"
)
_TEMPORARY = re.compile(
    r"(?i)(?:/private)?/(?:tmp|var/tmp|var/folders|dev)(?:/|$)|.*/appdata/local/temp(?:/|$)"
)
_GENERATED = re.compile(
    r"(?:^|/)(?:build|dist|target|out|bin|obj|node_modules|__pycache__|\.\w+_cache|\.cache|\.?venv|\.tox"
    r"|\.?coverage|htmlcov|\.next|\.build|tmp|results|reports|artifacts|logs)(?:/|$)"
)
_SCRATCH = re.compile(
    r"(?i)\$\{?\w*(?:te?mp|scratch)"
    r"|(?:^|/)(?:\.?scratch|\.te?mp|test-results|playwright-report|\.[\w-]+/(?:results|logs|tmp|cache))(?:/|$)"
)
_WRITERS = names(
    "sed gsed perl awk ed ex sd tee cp mv rm unlink ln truncate dd rsync install del copy move "
    "set-content add-content out-file copy-item move-item remove-item rename-item"
)
_PRINTERS = names("cat echo printf sed awk head tail grep sort tr jq envsubst write-output")
_PATCHERS = frozenset({"patch", "apply_patch", "applypatch"})
_GIT_REWRITES = names("apply am checkout switch restore merge pull rebase cherry-pick revert stash rm mv")
_GIT_LEAVES_FILES = names("-b -B -c --staged --cached --check --stat --dry-run list show drop clear")


def tool_edits(act: Act, cwd: str | None) -> bool:
    """For a tool that is not a shell."""
    return act.role == "mutating" and (not act.changes or any(_is_source(path, cwd) for path in act.changes))


def part_edits(part: Part, act: Act, folder: str | None, cwd: str | None) -> bool:
    """For one command of a shell line, run in `folder` by a call that started in `cwd`."""
    program = part.name
    if program in _PATCHERS or program == "git":
        rewrites = _git_rewrites(part.arguments) if program == "git" else "--dry-run" not in part.arguments
        return rewrites and any(_is_source(path, cwd) for path in act.changes or [f"{folder or '.'}/"])
    if program not in _WRITERS and program not in _PRINTERS:
        return False
    if not act.changes:  # As in `xargs sed -i`.
        return act.role == "mutating" and program in ("sed", "gsed", "perl", "sd")
    return any(_is_source(path, cwd) and not _is_generated(path, cwd) for path in act.changes)


def _git_rewrites(arguments: tuple[str, ...]) -> bool:
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
    if arguments[:1] == ("reset",):
        return "--hard" in arguments
    return bool(arguments) and arguments[0] in _GIT_REWRITES and _GIT_LEAVES_FILES.isdisjoint(arguments)


@lru_cache(maxsize=4096)
def _is_source(path: str, cwd: str | None) -> bool:
    scratch = cwd is not None and _TEMPORARY.match(path) and not _TEMPORARY.match(cwd)
    inside = path[len(cwd) :] if cwd and contains(cwd, path) else path
    return not scratch and not _NOT_SOURCE.search(path) and not _SCRATCH.search(inside)


def _is_generated(path: str, cwd: str | None) -> bool:
    inside = path[len(cwd) :] if cwd and contains(cwd, path) else path
    return _GENERATED.search(inside) is not None
