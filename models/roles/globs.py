"""Users' globs over names, commands and paths.

None can hang a worker. `fnmatch` never returns to a `*` that it has passed, and the path matcher never
returns to a `**`, so a match costs at most the text's length times the pattern's, which is capped.
"""

from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, Field

from .. import limits


def _usable(pattern: str) -> str:
    if not pattern.strip():
        raise ValueError("a pattern cannot be blank")
    if not pattern.isprintable():
        raise ValueError("a pattern cannot hold control characters")
    if pattern.startswith("^") or pattern.endswith(".*$") or "|" in pattern.replace("[|]", ""):
        raise ValueError("patterns are globs (*, ? and [abc]), not regular expressions; list alternatives")
    return pattern


Glob = Annotated[str, Field(max_length=limits.MAX_PATTERN_CHARS), AfterValidator(_usable)]


def matches_name(pattern: str, name: str) -> bool:
    """The whole name, in any case: one harness has `Bash` where another has `bash`."""
    return fnmatchcase(name.lower(), pattern.lower())


def matches_command(pattern: str, command: str) -> bool:
    """The first words: `git commit` matches `git commit -a`, and not `git commit-tree`."""
    return fnmatchcase(f"{command} ", f"{' '.join(pattern.split())} *")


def matches_path(pattern: str, path: str) -> bool:
    """`*` stays within a name and `**` spans folders. A folder matches everything inside it.

    The match may start in any folder, unless the pattern starts with `/`.
    """
    names = path.replace("\\", "/").split("/")
    position = 0
    for run in _runs(pattern):
        # The root's empty name is matched by a leading `/` and by nothing else.
        first = position if run[0] == "" or names[0] else max(position, 1)
        starts = range(first, len(names) - len(run) + 1)
        if run[0] == "":
            starts = starts[:1]
        found = next((at for at in starts if all(map(fnmatchcase, names[at : at + len(run)], run))), None)
        if found is None:
            return False
        position = found + len(run)
    return True


@lru_cache(maxsize=1024)
def _runs(pattern: str) -> list[list[str]]:
    """The names between one `**` and the next. A leading empty name is the root."""
    runs: list[list[str]] = [[""] if pattern.startswith("/") else []]
    for name in pattern.replace("\\", "/").split("/"):
        if name == "**":
            runs.append([])
        elif name not in ("", "."):
            runs[-1].append(name)
    return [run for run in runs if run]
