"""Which instruction files Claude Code will load in a workspace."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...models.errors import ProbandaError
from ...models.limits import MAX_RULES_FILE_BYTES
from ...models.rules.markdown import find_fences, split_lines
from ...models.text.encodings import decode
from ..atomic import read_file, real_path
from ..harness_homes import claude_code_home

CLAUDE_FILES = (".claude/CLAUDE.md", "CLAUDE.md", "CLAUDE.local.md")
RULES_LINK = ".claude/rules/probanda.md"

_IMPORT_HOPS = 4
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s\0\ud800-\udfff])+)")
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


@dataclass(frozen=True)
class ClaudeFiles:
    """The instruction files that Claude Code finds in and around a workspace."""

    workspace: Path
    name: str
    """Of the rules file."""
    ignored: frozenset[Path] = frozenset()

    @property
    def in_use(self) -> list[Path]:
        """Each CLAUDE.md here or above, but for the user's personal one."""
        folders = (self.workspace, *real_path(self.workspace).parents)
        paths = (path for folder in folders for path in self._claude_files(folder))
        return [
            path for path in paths if os.path.lexists(path) and path.parent != real_path(claude_code_home())
        ]

    @property
    def include_the_rules(self) -> bool:
        """Whether the rules file is loaded wherever a session starts, beside any CLAUDE.md."""
        own_folder = real_path(self.workspace) / Path(RULES_LINK).parent
        is_inside = self._rules.is_relative_to(own_folder) and self._rules.suffix == ".md"
        return is_inside or self._rules in map(real_path, self._claude_files(self.workspace))

    @property
    def import_the_rules(self) -> bool:
        inside = real_path(self.workspace)
        loaded = starts = set(map(real_path, self._claude_files(self.workspace)))
        seen = set(loaded)
        for _ in range(_IMPORT_HOPS):
            readable = (file for file in loaded if file in starts or file.is_relative_to(inside))
            loaded = {imported for file in readable for imported in _imports(file)} - seen
            seen |= loaded
        return self._rules in seen

    @property
    def link_to_the_rules(self) -> bool:
        return real_path(self.workspace / RULES_LINK) == self._rules

    @property
    def rules_are_agents_md(self) -> bool:
        return real_path(self.workspace / "AGENTS.md") == self._rules

    @property
    def other_agents_md(self) -> bool:
        above = (folder / "AGENTS.md" for folder in (self.workspace, *self.workspace.parents))
        return any(
            real_path(path) != self._rules
            for path in (*filter(os.path.isfile, above), *self.nested(["AGENTS.md"]))
        )

    def nested(self, names: Sequence[str]) -> list[Path]:
        """Those in subfolders. Outside git none is looked for."""
        top = real_path(self.workspace)
        below = [
            path
            for path in self._listed
            if path.is_relative_to(top) and path.parent not in (top, top / ".claude")
        ]
        return [path for path in below if path.name in names]

    @cached_property
    def _listed(self) -> list[Path]:
        from ..git.repository import Repository
        from ..instruction_files import find_files

        with suppress(ProbandaError, OSError):
            repository = Repository.around(self.workspace)
            return find_files(repository.root, repository)
        return []

    @property
    def _rules(self) -> Path:
        return real_path(self.workspace / self.name)

    def _claude_files(self, folder: Path) -> list[Path]:
        return [folder / name for name in CLAUDE_FILES if folder / name not in self.ignored]


def warning(workspace: Path, name: str) -> str | None:
    files = ClaudeFiles(workspace, name)
    in_use = files.in_use
    if files.include_the_rules:
        return None
    mend = f"Run `probanda install claude-code` in {files.workspace}"
    if files.rules_are_agents_md and not in_use:
        if not (nested := files.nested(CLAUDE_FILES)):
            return None
        mend = (
            f"Make {files.workspace / 'CLAUDE.md'} a link to it, which stops any other AGENTS.md from loading"
        )
        return f"Claude Code does not load {name} in a session that starts beside {nested[0]}. {mend}"
    if files.link_to_the_rules and not in_use:
        mend = f'Set file = "AGENTS.md" or "{RULES_LINK}" under [rules]'
    elif all(os.path.lexists(files.workspace / each) for each in CLAUDE_FILES):
        mend = f'Make one of {", ".join(CLAUDE_FILES)} a link to it, or set file = "CLAUDE.md" under [rules]'
    if files.import_the_rules or files.link_to_the_rules:
        return f"Claude Code does not load {name} when a headless session starts in a subfolder. {mend}"
    cause = f"reads {in_use[0]}, and so not {name}" if in_use else f"reads CLAUDE.md or AGENTS.md, not {name}"
    return f"Claude Code {cause}. {mend}"


def _imports(file: Path) -> list[Path]:
    try:
        data = read_file(file, MAX_RULES_FILE_BYTES) or b""
        lines = split_lines(decode(data))
    except ProbandaError:
        return []
    code = find_fences(lines).code
    prose = "".join(line for index, line in enumerate(lines) if index not in code)
    mentions = set(_IMPORT.findall(_COMMENT.sub(" ", _CODE_SPAN.sub(" ", prose))))
    # Path.expanduser raises on a mention such as @~nobody-here.
    paths = (os.path.expanduser(mention.replace("\\ ", " ")) for mention in mentions)  # noqa: PTH111
    return [real_path(file.parent / path) for path in paths]
