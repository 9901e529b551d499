"""The part of a repository that an instruction file speaks for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import yaml

from .. import limits
from ..claims.tables import names
from ..roles.globs import matches_path
from ..text.json_object import Json
from ..text.lazy_pattern import lazy_pattern
from .markdown import front_matter

_BRACES = lazy_pattern(r"\{([^{}]*)\}")
_COMMA = lazy_pattern(r",(?![^{}]*\})")
_EVERYTHING = ("*", "**", "**/*")
# Many folders have one of these, so a rule that names one means the one beside it.
_COMMON = names("""
    README.md README.rst README CHANGELOG.md CONTRIBUTING.md AGENTS.md CLAUDE.md LICENSE Makefile Dockerfile
    package.json tsconfig.json pyproject.toml Cargo.toml .gitignore index.ts index.js index.html
    docs doc src lib app api pkg internal cmd bin scripts tools test tests spec examples config data assets
    public static types
""")
_ROOT = "./"


@dataclass(frozen=True)
class Scope:
    folder: str = ""
    """From the repository's root, which is the empty one."""
    globs: tuple[str, ...] = ()
    """From the file's front matter, within the folder."""
    present: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The names of the files and folders in the folder."""

    @property
    def folders(self) -> tuple[str, ...]:
        """Where a command has to run to fall within it. Empty when it is not bound to folders."""
        fixed = [re.sub(r"(?:^|/)[^/]*[*?\[.].*", "", f"/{glob}").strip("/") for glob in self.globs]
        inner = fixed if fixed and all(fixed) else [""]
        return tuple(dict.fromkeys(path for each in inner if (path := f"{self.folder}/{each}".strip("/"))))

    def is_anchored(self, path: str) -> bool:
        """Whether it means the one in the scope's own folder, and no deeper one."""
        return not path.startswith("*") and ("/" in path or path in _COMMON or path in self.present)

    def paths(self, named: Sequence[str]) -> list[str]:
        """The paths that a rule names, or else all of its own, as patterns. `./` is the repository's root."""
        if not self.folder:
            return [_ROOT + path if self.is_anchored(path) else path for path in named] or list(self.globs)
        return [self._inside(path) for path in named or self.globs] or [self.folder]

    def _inside(self, path: str) -> str:
        if path.startswith(f"{self.folder}/"):
            return path
        return f"{self.folder}/{path}" if self.is_anchored(path) else f"{self.folder}/**/{path}"


def anchored(probe: Json, root: str, project: str = "") -> Json:
    """Calls hold absolute paths, from any checkout. So the root is known by the name of its folder."""
    own = [name.replace("[", "[[]") for name in dict.fromkeys([root.rpartition("/")[2], project]) if name]
    checkouts = [*own, *(f"{name}[-_.]*" for name in own), "*worktrees/*"]

    def spellings(glob: str) -> list[str]:
        if glob.startswith(_ROOT):
            return [f"{checkout}/{glob.removeprefix(_ROOT)}" for checkout in checkouts]
        # `build` would match all of a repository at `~/build/shop`.
        return [f"{own[0]}/**/{glob}" if own and matches_path(glob, root) else glob]

    def inside(matcher: Json) -> Json:
        placed = {
            key: [each for glob in matcher[key] for each in spellings(glob)][: limits.MAX_PATTERNS]
            for key in ("path", "cwd")
            if key in matcher
        }
        # A package that is named after its repository is no checkout.
        nested = [f"{name}/**/{name}*" for name in own if not matches_path(f"{name}/**/{name}*", root)]
        rooted = [glob.removeprefix(_ROOT) for glob in matcher.get("path", ()) if glob.startswith(_ROOT)]
        deeper = [f"{at}/{path}" for at in nested for path in rooted if not path.startswith(tuple(own))]
        if deeper:
            unless: list[Json] = [matcher["unless"]] if "unless" in matcher else []
            return matcher | placed | {"unless": [*unless, {"path": deeper[: limits.MAX_PATTERNS]}]}
        return matcher | placed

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
