"""The earlier versions of some files, along the checked-out branch."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...models import limits
from .repository import Repository


class Version(NamedTuple):
    commit: str
    at: int
    blobs: dict[str, str]
    """Each file that existed after that commit, by its path."""


def versions(repository: Repository, pathspecs: Sequence[str]) -> Iterator[Version]:
    """One for each commit that changed them, the newest first. A merge stands for all that it brought."""
    if repository.resolve("HEAD") is None:
        return
    raw = ("--raw", "--no-abbrev", "--no-renames", "-z")
    nothing = repository.git("hash-object", "-t", "tree", "--stdin")
    fields = repository.fields("diff-tree", "-r", *raw, nothing, "HEAD", "--", *pathspecs)
    blobs = {path: change.split()[3] for change, path in zip(fields[::2], fields[1::2], strict=True)}
    log = repository.git(
        *("-c", "log.follow=false", "log", "--first-parent", "-m", "--root", "--no-show-signature", *raw),
        *(f"--max-count={limits.MAX_INSTRUCTION_VERSIONS}", "--format=%x01%H %at", "--", *pathspecs),
    )
    for record in log.split("\1")[1:]:
        header, *fields = record.split("\0")
        commit, seconds = header.split()
        yield Version(commit, int(seconds) * 1000, dict(blobs))
        for change, path in zip(fields[::2], fields[1::2], strict=False):
            before = change.split()[2]
            if before.strip("0"):
                blobs[path] = before
            else:
                blobs.pop(path, None)


def blob_bytes(repository: Repository, blob: str) -> bytes:
    return os.fsencode(repository.git("cat-file", "blob", blob))


def is_shallow(repository: Repository) -> bool:
    return repository.git("rev-parse", "--is-shallow-repository") == "true"
