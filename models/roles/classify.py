"""Gives each tool call its role, from the built-in tables and the user's additions."""

import re
from fnmatch import translate
from functools import lru_cache
from itertools import repeat
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from .. import limits
from ..events import Name, ToolCall
from ..shell import CommandJudge
from .acts import NO_ACT, Act, Read
from .names import ToolRole
from .paths import resolve
from .tools import COMMON_TOOLS, EDITORS, HARMLESS, HARNESS_TOOLS, ONLY_THEIR_OWN

Names = Annotated[tuple[Name, ...], Field(max_length=limits.MAX_ROLE_NAMES)]

_INVENTORY = re.compile(r"(?i)(?:^|/)(?:tools\.md$|skill\.md$|skills(?:/|$))")
_PLAIN_ACTS: dict[ToolRole, Act] = {
    "probing": Act("probing", probing=True),
    "planning": Act("planning"),
    "ask": Act("ask"),
    "delegate": Act("delegate", may_change_anything=True),
    "unknown": Act("unknown", may_change_anything=True),
}
_DOUBTFUL = Act("neutral", may_change_anything=True)
_SEARCH = Act("search")
_INVENTORY_SEARCH = Act("search", probing=True)


class _NamesByRole(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    probing: Names = ()
    mutating: Names = ()
    planning: Names = ()
    ask: Names = ()
    delegate: Names = ()
    neutral: Names = ()

    def by_name(self) -> dict[str, ToolRole]:
        return {name: role for role in _ROLES for name in getattr(self, role, ())}

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        last = self.by_name()
        for role in _ROLES:
            for name in getattr(self, role, ()):
                if not name.strip():
                    raise ValueError(f"a name under {role} is blank")
                if last[name] != role:
                    raise ValueError(f"{name!r} is listed under both {role} and {last[name]}")
        return self


_ROLES: tuple[ToolRole, ...] = (
    *("shell", "read", "search", "probing", "mutating"),
    *("planning", "ask", "delegate", "neutral"),
)


class CommandNames(_NamesByRole):
    """Shell programs by role, each with any subcommands: `"tofu plan"`."""

    @model_validator(mode="after")
    def _few_subcommands(self) -> Self:
        for name in self.by_name():
            if len(name.split()) > 1 + limits.MAX_SUBCOMMANDS:
                raise ValueError(f"{name!r}: give a program and at most {limits.MAX_SUBCOMMANDS} subcommands")
        return self


class ToolNames(_NamesByRole):
    """Tool names by role. `*` stands for any text, and `?` for one character."""

    shell: Names = ()
    read: Names = ()
    search: Names = ()


class RoleSettings(ToolNames):
    """The `[roles]` table of the configuration. It wins over the built-in tables."""

    harness: Annotated[dict[Name, ToolNames], Field(max_length=limits.MAX_LABELS)] = {}
    """For events with this `harness` label only."""
    commands: CommandNames = CommandNames()


class _Table:
    """An exact name wins over a glob, and a longer glob over a shorter."""

    def __init__(self, roles: dict[str, ToolRole]) -> None:
        self._exact = roles
        globs = sorted((name for name in roles if "*" in name or "?" in name), key=len, reverse=True)
        self._globs = {re.compile(translate(glob)): glob for glob in globs}

    def get(self, tool: str) -> ToolRole | None:
        if tool in self._exact:
            return self._exact[tool]
        return next((self._exact[glob] for pattern, glob in self._globs.items() if pattern.match(tool)), None)


def _by_name(*tables: dict[ToolRole, str]) -> dict[str, ToolRole]:
    return {name: role for table in tables for role, names in table.items() for name in names.split()}


_BUILT_IN = {harness: _Table(_by_name(table)) for harness, table in HARNESS_TOOLS.items()}
_SHARED = [table for harness, table in HARNESS_TOOLS.items() if harness not in ONLY_THEIR_OWN]
_ANY_HARNESS = _Table(_by_name(COMMON_TOOLS, *_SHARED))
_NO_ADDITIONS = RoleSettings()


class Roles:
    def __init__(self, settings: RoleSettings = _NO_ADDITIONS) -> None:
        self.settings = settings
        self._added = _Table(settings.by_name())
        self._added_for = {harness: _Table(names.by_name()) for harness, names in settings.harness.items()}
        self._role = lru_cache(maxsize=4096)(self._look_up)
        self._commands = CommandJudge(
            {name: role for name, role in settings.commands.by_name().items() if role != "shell"}
        )

    def is_shell(self, tool: str, harness: str | None = None) -> bool:
        """Whether the tool takes its role from its command."""
        return self._role(tool, harness) == "shell"

    def classify(self, call: ToolCall) -> Act:
        act, most = self._act(call), limits.MAX_PATHS
        if len(act.reads) <= most and len(act.changes) <= most:
            return act
        doubtful = act.may_change_anything or len(act.changes) > most
        return Act(act.role, act.probing, act.reads[:most], act.changes[:most], doubtful)

    def _act(self, call: ToolCall) -> Act:
        role = self._role(call.tool, call.labels.get("harness"))
        if act := _PLAIN_ACTS.get(role):
            return act
        command = call.args.get("command")
        if role == "shell":
            return self._commands.classify(command, call.cwd) if command else _DOUBTFUL
        if role == "neutral":
            return NO_ACT if call.tool in HARMLESS else _DOUBTFUL
        paths = _paths(call)
        if role == "mutating" and not (command == "view" and call.tool in EDITORS):
            return Act("mutating", changes=paths, may_change_anything=not paths)
        inventory = any(map(_is_inventory, paths, repeat(call.cwd)))
        if role == "search":
            return _INVENTORY_SEARCH if inventory else _SEARCH
        first, limit = call.args.get("offset") or 1, call.args.get("limit")
        last = first + limit - 1 if limit else None
        return Act("read", inventory, tuple([Read(path, first, last) for path in paths]))

    def _look_up(self, tool: str, harness: str | None) -> ToolRole:
        tables = (self._added_for.get(harness or ""), self._added, _BUILT_IN.get(harness or ""), _ANY_HARNESS)
        for table in tables:
            if table and (role := table.get(tool)):
                return role
        return "unknown"


@lru_cache(maxsize=4096)
def _is_inventory(path: str, cwd: str | None) -> bool:
    """A skills folder above the working folder is only where the project lives."""
    if not _INVENTORY.search(path):
        return False
    return not cwd or _INVENTORY.search(path.removeprefix(resolve(".", cwd) + "/")) is not None


def _paths(call: ToolCall) -> tuple[str, ...]:
    path = call.args.get("file_path") or call.args.get("path")
    if more := call.args.get("paths"):
        return tuple(dict.fromkeys(resolve(each, call.cwd) for each in (path, *more) if each))
    return (resolve(path, call.cwd),) if path else ()
