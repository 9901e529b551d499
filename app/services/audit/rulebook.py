"""A repository's rules as they stand on disk, with their checks. No store is needed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ....models import limits
from ....models.audit.corrections import FILE_NAME, Correction, corrections_from
from ....models.audit.entries import Entry, entries_of
from ....models.audit.scopes import Scope
from ....models.errors import BadInput, ProbandaError
from ....models.text.json import storable
from ....sources.files.text import whole_text
from ....sources.repositories import project_at
from ....workspace.atomic import real_path
from ....workspace.git.repository import Repository
from ....workspace.instruction_files import InstructionFile, find_files, hooks_text, read_files
from ...textfiles import parse_toml, read_text


@dataclass(frozen=True)
class Rulebook:
    root: Path
    repository: Repository | None
    files: list[InstructionFile]
    entries: list[Entry]
    corrections: list[Correction]
    is_whole: bool
    """It holds all of the repository's files: none was named, and none was unreadable."""
    warnings: list[str]


def read_rulebook(folder: Path, named: Sequence[Path] = ()) -> Rulebook:
    """The repository is that of the first named file, or else the one around `folder`."""
    for path in named:
        if not os.path.lexists(path):
            raise BadInput(f"{path}: no such file or folder")
    start = folder if not named else named[0] if named[0].is_dir() else named[0].absolute().parent
    repository = _repository_around(start)
    if repository is None and named and named[0].is_file() and (own := _repository_around(folder)):
        repository = own  # As for a user's own ~/.claude/CLAUDE.md.
    root = repository.root if repository else real_path(start)
    paths = [each for path in named or [root] for each in _files_at(path, root, repository)]
    problems: list[str] = []

    def unreadable(path: Path, error: BadInput) -> None:
        if path in named:
            raise error
        problems.append(str(error))

    files = read_files(root, paths, _read, unreadable)
    if problems and not files:
        raise BadInput(problems[0])
    corrections, hooks = read_corrections(root), hooks_text(root)
    place, project = storable(root.as_posix()), storable(project_at(str(root)))
    entries = [
        each
        for file in files
        for each in entries_of(file.name, file.text, _scope(root, file), corrections, hooks, place, project)
    ]
    if len({(each.key, each.scope) for each in entries if each.probe}) > limits.MAX_AUDIT_CHECKS:
        raise BadInput(f"these files give more than {limits.MAX_AUDIT_CHECKS} checks; name fewer of them")
    is_whole = not problems and all(real_path(path) == root for path in named)
    warnings = [f"{problem}; its rules are left out" for problem in problems]
    warnings += [
        f"{FILE_NAME}: no rule has the text {correction.text[:80]!r}"
        for correction in corrections
        if is_whole and not any(correction.is_for(each.file, each.text) for each in entries)
    ]
    return Rulebook(root, repository, files, entries, corrections, is_whole, warnings)


def read_corrections(root: Path) -> list[Correction]:
    path = root / FILE_NAME
    document = parse_toml(read_text(path), path) if path.exists() else {}
    try:
        return corrections_from(document)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def _scope(root: Path, file: InstructionFile) -> Scope:
    return replace(file.scope, present=frozenset(each.name for each in (root / file.scope.folder).glob("*")))


def _repository_around(folder: Path) -> Repository | None:
    try:
        return Repository.around(folder)
    except ProbandaError:  # There is none, or no git.
        return None


def _files_at(path: Path, root: Path, repository: Repository | None) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [each for each in find_files(root, repository) if each.is_relative_to(real_path(path))]


def _read(path: Path) -> str:
    return storable(whole_text(path, limits.MAX_INSTRUCTION_BYTES))
