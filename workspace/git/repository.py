"""Runs git, without the user's hooks and without a terminal to ask at."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...models.errors import Refused, Unavailable

# A hook that calls us would pass on its own repository and its half-built index.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_OPTIONS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", "--no-optional-locks")
# What a revert saves must be on the disk before it deletes anything.
_DURABLY = ("-c", "core.fsync=loose-object,reference", "-c", "core.fsyncMethod=batch")
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "git revert",
    "sequencer": "cherry-pick or git revert",
    "BISECT_LOG": "bisect",
}
Environment = Mapping[str, str]


class GitFailed(Unavailable):
    """With git's own words."""


def run_git(folder: Path, *arguments: str, feed: bytes = b"", env: Environment | None = None) -> str:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in _REDIRECTS and not name.endswith("_PATHSPECS")
    }
    try:
        # In a session of its own, git outlives a Ctrl-C or a kill of ours, and leaves no lock file behind.
        process = subprocess.Popen(
            ["git", *_OPTIONS, *_DURABLY, *arguments],
            cwd=folder,
            env={**inherited, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise Unavailable(f"cannot run git in {folder}: {error.strerror}") from None
    out, err = process.communicate(feed)
    if process.returncode:
        raise GitFailed(f"git {arguments[0]} failed: {' '.join(err.decode(errors='replace').split())[:400]}")
    return os.fsdecode(out).removesuffix("\n")


def listed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


@dataclass(frozen=True)
class Repository:
    """One working tree. Paths are relative to `root`, with forward slashes."""

    root: Path
    private: Path
    """Its own git folder. A linked worktree has another than the main one."""
    objects: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        try:
            found = run_git(
                folder, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-path", "objects"
            )
        except GitFailed as error:
            if "not a git repository" not in str(error):
                raise
            raise Refused(
                f"{folder} is not a git repository, and a revert needs one; run `git init`"
            ) from None
        root, private, objects = found.split("\n")
        return cls(Path(root).resolve(), Path(private), (folder / objects).resolve())

    def git(self, *arguments: str, feed: bytes = b"", env: Environment | None = None) -> str:
        return run_git(self.root, *arguments, feed=feed, env=env)

    def fields(self, *arguments: str, env: Environment | None = None) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.git(*arguments, env=env).split("\0")[:-1]

    def resolve(self, name: str) -> str | None:
        try:
            return self.git("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
        except GitFailed:
            return None

    def refuse_unfinished_work(self) -> None:
        for marker, what in _UNDER_WAY.items():
            # With reftable, these heads are refs and no files.
            is_ref = (
                marker.endswith("_HEAD") and (self.private / "reftable").is_dir() and self.resolve(marker)
            )
            if is_ref or (self.private / marker).exists():
                raise Refused(f"a {what} is in progress in {self.root}; finish or abort it first")
        if self.git("ls-files", "--unmerged"):
            raise Refused(f"{self.root} has unresolved merge conflicts; resolve them first")

    def commit(self, tree: str, parent: str | None, message: str) -> str:
        parents = ("-p", parent) if parent else ()
        return self.git(
            "commit-tree", "--no-gpg-sign", *parents, tree, feed=message.encode(), env=self._identity
        )

    @cached_property
    def _identity(self) -> Environment:
        """Stands in where git knows nobody, without a change to any configuration."""
        missing: dict[str, str] = {}
        for role in ("AUTHOR", "COMMITTER"):
            try:
                self.git("var", f"GIT_{role}_IDENT")
            except GitFailed:
                missing |= {f"GIT_{role}_NAME": "Probanda", f"GIT_{role}_EMAIL": "probanda@localhost"}
        return missing


def literal(path: str) -> str:
    """A pathspec that means just this file or folder."""
    return f":(literal){path}" if path else "."
