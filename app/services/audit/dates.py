"""When each rule was written."""

from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

from ....models import limits
from ....models.audit.entries import Entry, keys_in
from ....models.audit.scopes import Scope
from ....models.errors import ProbandaError
from ....models.text.encodings import decode
from ....models.text.json import storable
from ....workspace.git.file_history import Version, blob_bytes, is_shallow, versions
from ....workspace.git.repository import literal
from ....workspace.instruction_files import PATHSPECS, folder_of
from .rulebook import Rulebook


class Written(NamedTuple):
    at: int | None
    source: Literal["commit", "shallow", "saved", "unknown", "given"]
    commit: str | None = None


def dates_of(book: Rulebook) -> dict[tuple[str, Scope], Written]:
    """For each check, the oldest commit since which some file of its scope has had it without a break."""
    checks = {(each.key, each.scope): each for each in reversed(book.entries) if each.probe}
    dates = {identity: _without_a_commit(book, entry) for identity, entry in checks.items()}
    if not (repository := book.repository) or not checks:
        return dates
    quoted = tuple(each.text for each in book.corrections)

    @cache
    def keys_of(blob: str) -> frozenset[str]:
        try:
            text = storable(decode(blob_bytes(repository, blob)))
        except ProbandaError:
            return frozenset()
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        return keys_in(text, quoted) if len(text) <= limits.MAX_INSTRUCTION_BYTES else frozenset()

    own = [literal(file.name) for file in book.files if file.path.is_relative_to(book.root)]
    source = "shallow" if is_shallow(repository) else "commit"
    for version in versions(repository, [*PATHSPECS, *own]):
        checks = {identity: each for identity, each in checks.items() if _has(version, each, keys_of)}
        if not checks:
            break
        dates |= dict.fromkeys(checks, Written(version.at, source, version.commit))
    return dates


def _has(version: Version, entry: Entry, keys_of: Callable[[str], frozenset[str]]) -> bool:
    """In its own file, or in one that spoke for its part of the tree."""
    others = (
        path
        for path in version.blobs
        if f"{entry.scope.folder}/".startswith(f"{folder_of(path)}/".lstrip("/"))
    )
    return any(
        entry.key in keys_of(version.blobs[path]) for path in (entry.file, *others) if path in version.blobs
    )


def _without_a_commit(book: Rulebook, entry: Entry) -> Written:
    path = book.root / entry.file
    if book.repository and path.is_relative_to(book.root):
        return Written(path.stat().st_mtime_ns // 1_000_000, "saved")
    return Written(None, "unknown")
