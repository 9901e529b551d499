"""Finds a repository's instruction files, and the git hooks that may run commands for an agent."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..models import limits
from ..models.audit.markdown import imports_of
from ..models.audit.scopes import Scope, scope_of
from ..models.errors import BadInput, ProbandaError
from .atomic import read_file, real_path
from .git.repository import Repository

_NAMES = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")
_RULE_FOLDERS = (".claude/rules/**/*.md", ".cursor/rules/**/*.mdc", ".github/instructions/**/*.md")
_AT_THE_TOP = (*_NAMES, ".claude/CLAUDE.md", ".github/copilot-instructions.md", *_RULE_FOLDERS)
PATHSPECS = tuple(f":(glob)**/{pattern}" for pattern in _AT_THE_TOP)
_SETTINGS_FOLDER = re.compile(r"(?:^|/)\.(?:claude|cursor|github|codex|gemini)(?:/.*)?$")
_NOT_OURS = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|testdata|fixtures|templates?)/")
_HOOK_FILES = (
    *(".pre-commit-config.yaml", "prek.toml", "lefthook.y*ml", ".lefthook.y*ml", ".lintstagedrc*"),
    *(".husky/pre-*", ".githooks/pre-*", ".git/hooks/pre-commit", ".git/hooks/pre-push"),
)
_IMPORT_HOPS = 5


@dataclass(frozen=True)
class InstructionFile:
    path: Path
    name: str
    """From the root, if it lies within."""
    text: str
    scope: Scope


def find_files(root: Path, repository: Repository | None) -> list[Path]:
    """Outside git only the top folder is searched, as it may be a whole home."""
    top = [path for pattern in _AT_THE_TOP for path in sorted(root.glob(pattern))]
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *PATHSPECS)
    nested = [
        name for name in (repository.fields(*listing) if repository else ()) if not _NOT_OURS.search(name)
    ]
    return [
        path for path in dict.fromkeys([*top, *(root / name for name in sorted(nested))]) if _is_file(path)
    ]


def read_files(
    root: Path,
    paths: Sequence[Path],
    read: Callable[[Path], str],
    unreadable: Callable[[Path, BadInput], None],
) -> list[InstructionFile]:
    """Each file once, however it is linked or imported. An import is followed only within `root`."""
    files: dict[Path, InstructionFile] = {}
    seen: set[Path] = set()

    def visit(path: Path, folder: str, importer: Scope | None, hops: int) -> None:
        real = real_path(path)
        if real in seen:
            return None
        seen.add(real)
        if len(seen) > limits.MAX_INSTRUCTION_FILES:
            raise BadInput(
                f"{root} has more than {limits.MAX_INSTRUCTION_FILES} instruction files; name some"
            )
        try:
            text = read(path)
        except BadInput as error:
            return unreadable(path, error)
        scope = importer or scope_of(folder, text)
        files[real] = InstructionFile(real, _name(real, root), text, scope)
        for mention in imports_of(text) if hops < _IMPORT_HOPS else ():
            target = real_path(path.parent / mention.rstrip(".,;:)").replace("\0", ""))
            is_prose = target.suffix.lower() in (".md", ".mdc", ".markdown", ".txt", "")
            if is_prose and any(map(target.is_relative_to, (root, real.parent))) and _is_file(target):
                visit(target, folder, scope, hops + 1)
        return None

    for path in paths:
        place = real_path(path.absolute().parent) / path.name
        visit(path, folder_of(_name(place, root)) if place.is_relative_to(root) else "", None, 0)
    return list(files.values())


def folder_of(name: str) -> str:
    """The folder that a file speaks for. One such as `docs/style.md`, which no harness finds, has no own."""
    folder, _, base = name.rpartition("/")
    return _SETTINGS_FOLDER.sub("", folder) if base in _NAMES or _SETTINGS_FOLDER.search(folder) else ""


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - Path.is_file raises on a name that is too long.


def _name(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def hooks_text(root: Path) -> str:
    texts: list[bytes] = []
    for path in (path for pattern in _HOOK_FILES for path in root.glob(pattern)):
        with suppress(ProbandaError):
            texts.append(read_file(path, limits.MAX_INSTRUCTION_BYTES) or b"")
    return b"\n".join(texts).decode(errors="replace")
