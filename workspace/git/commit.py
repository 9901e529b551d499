"""Commits some paths to the current branch, and nothing else, whatever is staged."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .repository import Environment, GitFailed, Repository, listed, literal


def commit_folder(repository: Repository, folder: str, message: str) -> str | None:
    """The new commit. None if the folder is as committed, or the user has git ignore it."""
    with suppress(GitFailed):  # It fails for a folder that is not ignored.
        repository.git("check-ignore", "--quiet", "--", f"./{folder}/log.jsonl")
        return None
    return commit_paths(repository, [folder], message)


def commit_paths(repository: Repository, paths: Iterable[str], message: str) -> str | None:
    head, paths = repository.resolve("HEAD"), list(paths)
    # The user's index goes first. A kill in between then leaves the paths staged, not their reversal.
    _stage(repository, paths)
    with tempfile.TemporaryDirectory(dir=repository.private / "probanda") as scratch:
        apart = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        repository.git("read-tree", head or "--empty", env=apart)
        _stage(repository, paths, apart)
        tree = repository.git("write-tree", env=apart)
    if head and tree == repository.git("rev-parse", f"{head}^{{tree}}"):
        return None
    commit = repository.commit(tree, head, message + "\n")
    repository.git(
        "update-ref", "-m", message.partition("\n")[0], "HEAD", commit, head or ""
    )  # Fails if HEAD has moved.
    return commit


def _stage(repository: Repository, paths: list[str], env: Environment | None = None) -> None:
    """`git add` refuses a deleted file whose deletion is staged already."""
    if gone := [path for path in paths if not os.path.lexists(repository.root / path)]:
        repository.git("update-index", "--force-remove", "-z", "--stdin", feed=listed(gone), env=env)
    if present := [literal(path) for path in paths if path not in gone]:
        options = "--all", "--pathspec-from-file=-", "--pathspec-file-nul"
        repository.git("add", *options, feed=listed(present), env=env)
