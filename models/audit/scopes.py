"""The part of a repository that an instruction file speaks for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import yaml

from .. import limits
from ..roles.globs import matches_path
from ..text.json_object import Json
from .markdown import front_matter

_BRACES = re.compile(r"\{([^{}]*)\}")
_COMMA = re.compile(r",(?![^{}]*\})")
_EVERYTHING = ("*", "**", "**/*")


@dataclass(frozen=True)
class Scope:
    folder: str = ""
    """From the repository's root, which is the empty one."""
    globs: tuple[str, ...] = ()
    """From the file's front matter, within the folder."""

    @property
    def folders(self) -> tuple[str, ...]:
        """Where a command has to run to fall within it. Empty when it is not bound to folders."""
        fixed = [re.sub(r"(?:^|/)[^/]*[*?\[.].*", "", f"/{glob}").strip("/") for glob in self.globs]
        inner = fixed if fixed and all(fixed) else [""]
        return tuple(dict.fromkeys(path for each in inner if (path := f"{self.folder}/{each}".strip("/"))))

    def paths(self, named: Sequence[str]) -> list[str]:
        """The paths that a rule names, or else all of its own, as patterns."""
        if not self.folder:
            return list(named or self.globs)
        inside = [
            path if path.startswith(f"{self.folder}/") else f"{self.folder}/**/{path}"
            for path in named or self.globs
        ]
        return inside or [self.folder]


def anchored(probe: Json, root: str) -> Json:
    """`src` would match all of a repository at `~/src/shop`, so there it becomes `shop/**/src`."""
    name = root.rpartition("/")[2].replace("[", "[[]")

    def inside(matcher: Json) -> Json:
        return matcher | {
            field: [f"{name}/**/{glob}" if matches_path(glob, root) else glob for glob in matcher[field]]
            for field in ("path", "cwd")
            if field in matcher
        }

    return {
        key: list(map(inside, cast(list[Json], value))) if isinstance(value, list) else value
        for key, value in probe.items()
    }


def scope_of(folder: str, text: str) -> Scope:
    """Claude Code's `paths`, Cursor's `globs` and Copilot's `applyTo` all narrow a file."""
    # People leave a glob that starts with * unquoted, and YAML would read it as an alias.
    header = re.sub(r"(?m)^([ \t]*(?:-|\w+:) +)(\*.*?)[ \t]*$", r'\1"\2"', front_matter(text))
    try:
        fields = yaml.load(header[: limits.MAX_FRONT_MATTER_CHARS], yaml.BaseLoader)  # Builds only text.
    except (yaml.YAMLError, RecursionError):
        fields = None
    given = cast(dict[str, Any], fields) if isinstance(fields, dict) else {}
    value: object = given.get("paths") or given.get("globs") or given.get("applyTo") or []
    listed = (
        cast(list[object], value)
        if isinstance(value, list)
        else _COMMA.split(value)
        if isinstance(value, str)
        else []
    )
    globs = [glob for each in listed if isinstance(each, str) for glob in expanded(each.strip())]
    everywhere = given.get("alwaysApply") == "true" or any(glob in _EVERYTHING for glob in globs)
    return Scope(folder, () if everywhere else tuple(globs[: limits.MAX_PATTERNS]))


def expanded(glob: str) -> list[str]:
    """`*.{ts,tsx}` is two globs."""
    globs = [glob.removeprefix("./").lstrip("/")[: limits.MAX_PATTERN_CHARS]]
    while len(globs) <= limits.MAX_PATTERNS and (found := _BRACES.search(globs[0])):
        whole = globs.pop(0)
        globs += [whole[: found.start()] + choice + whole[found.end() :] for choice in found[1].split(",")]
    return [each for each in globs if each]
