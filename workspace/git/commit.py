"""Commits one folder to the current branch, and nothing else, whatever is staged."""

import tempfile
from contextlib import suppress
from pathlib import Path

from .repository import GitFailed, Repository, literal


def commit_folder(repository: Repository, folder: str, message: str) -> str | None:
    """The new commit. None if the folder is as committed, or the user has git ignore it."""
    with suppress(GitFailed):  # It fails for a folder that is not ignored.
        repository.git("check-ignore", "--quiet", "--", f"./{folder}/log.jsonl")
        return None
    head, path = repository.resolve("HEAD"), literal(folder)
    # The user's index goes first. A kill in between then leaves the folder staged, not its reversal.
    repository.git("add", "--all", "--", path)
    with tempfile.TemporaryDirectory(dir=repository.private / "probanda") as scratch:
        apart = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        repository.git("read-tree", head or "--empty", env=apart)
        repository.git("add", "--all", "--", path, env=apart)
        tree = repository.git("write-tree", env=apart)
    if head and tree == repository.git("rev-parse", f"{head}^{{tree}}"):
        return None
    commit = repository.commit(tree, head, message + "\n")
    repository.git("update-ref", "-m", message, "HEAD", commit, head or "")  # Fails if HEAD has moved.
    return commit
