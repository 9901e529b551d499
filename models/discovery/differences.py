"""How a call that worked differs from a like one that failed."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from ..roles.paths import contains, resolve
from .commands import Command
from .history import Call
from .ordinary import blames_the_surroundings

_MAX_CHANGES = 3
_MAX_CHANGED_WORDS = 3
_MAX_WORDS = 40
_SETTING = re.compile(r"(?<!\S)([A-Z][A-Z0-9_]+)=")


class Change(NamedTuple):
    kind: Literal["use", "drop", "add", "set", "folder", "path", "range", "tool", "first", "read"]
    wrong: str = ""
    right: str = ""
    within: str = ""
    """The command whose flag or argument changed."""


def changes_between(failed: Call, worked: Call) -> Iterator[Change]:
    """Nothing for calls that are not alike."""
    if before := failed.command:
        beside = {each.head for each in failed.commands} - {before.head}  # They would have run anyway.
        for after in (each for each in worked.commands if each.head not in beside):
            yield from _of_commands(before, after, failed)
            if after.head == before.head:
                for name in set(_SETTING.findall(worked.line)) - set(_SETTING.findall(failed.line)):
                    yield Change("set", right=name, within=before.head)
    elif failed.tool != worked.tool:
        if _same_purpose(failed, worked):
            yield Change("tool", failed.tool, worked.name)
    elif failed.path != worked.path:
        if failed.path and worked.path and _alike(failed.path, worked.path):
            yield Change("path", right=inside(worked.path, worked.cwd))
    elif worked.ranged and not failed.ranged:
        yield Change("range", within=failed.tool)


def inside(path: str, cwd: str | None) -> str:
    """The path from the working folder, or its last two names if it lies elsewhere."""
    home = resolve(".", cwd)
    if cwd and path != home and contains(home, path):
        return path[len(home.rstrip("/")) + 1 :]
    return path if not path.startswith("/") else "/".join(path.split("/")[-2:]).lstrip("/")


def _alike(one: str, other: str) -> bool:
    first, second = one.rpartition("/"), other.rpartition("/")
    stems = first[2].rsplit(".", 1)[0], second[2].rsplit(".", 1)[0]
    return stems[0] == stems[1] or (first[0] == second[0] and SequenceMatcher(None, *stems).ratio() >= 0.6)


def _same_purpose(failed: Call, worked: Call) -> bool:
    if failed.role != "unknown" or worked.role != "unknown":
        looks = failed.role in ("read", "search") and worked.role in ("read", "search", "shell")
        return looks and bool(failed.path) and (failed.path == worked.path or failed.path in worked.line)
    names = [
        set(re.findall(r"[a-z]{3,}", call.tool.rpartition("__")[2].lower())) for call in (failed, worked)
    ]
    return bool(names[0] & names[1]) or (failed.key is not None and failed.key == worked.key)


def _of_commands(before: Command, after: Command, failed: Call) -> Iterator[Change]:
    old, new = before.words[:_MAX_WORDS], after.words[:_MAX_WORDS]
    if before.head == after.head and before.folder != after.folder:
        at_home = after.folder == resolve(".", failed.cwd) or contains(after.folder, before.folder)
        yield Change("folder", right="" if at_home else inside(after.folder, failed.cwd), within=before.head)
    edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    changed = [edit[1:] for edit in edits if edit[0] != "equal"]
    is_alike = len(changed) < len(edits) and len(changed) <= _MAX_CHANGES
    kept = sum(end - start for kind, start, end, _, _ in edits if kind == "equal")
    is_alike = is_alike and (old[0] == new[0] or 2 * kept >= len(old) - 1)
    same_job = bool(before.checks) and before.checks == after.checks
    name = old[0].rpartition("/")[2]
    is_absent = blames_the_surroundings(failed) and name in re.split(r"[\s:]", failed.error or "")
    renamed = old[0] != new[0] and (is_absent or new[0].rpartition("/")[2].startswith(name))
    if (
        before.head != after.head
        and (is_alike or same_job or renamed)
        and before.only_looks == after.only_looks
    ):
        yield Change("use", before.head, after.head)
    for start, end, new_start, new_end in changed if is_alike else ():
        gone, come = old[start:end], new[new_start:new_end]
        if start == 0 and len(gone) <= _MAX_CHANGED_WORDS >= len(come):
            program = () if gone and come else old[end : end + 1]  # A launcher was added or left out.
            yield Change("use", " ".join(gone + program), " ".join(come + program))
        elif before.head == after.head:
            yield from _of_arguments(gone, come, before.head)


def _of_arguments(gone: tuple[str, ...], come: tuple[str, ...], head: str) -> Iterator[Change]:
    dropped, added = ([word.partition("=")[0] for word in each if word[:1] == "-"] for each in (gone, come))
    if len(dropped) == len(added) == 1 and dropped != added:
        yield Change("use", dropped[0], added[0], head)
    yield from (Change("drop", flag, within=head) for flag in dropped if flag not in added)
    yield from (Change("add", right=flag, within=head) for flag in added if flag not in dropped)
    if 0 < len(gone) == len(come) <= _MAX_CHANGED_WORDS:
        for old, new in zip(gone, come, strict=True):
            if "…" not in old + new and (dropped == added):
                yield Change("use", old, new, head)
