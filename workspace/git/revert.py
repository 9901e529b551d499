"""Returns a folder to a snapshot.

1. Snapshot the present, and refuse if anything that could not be saved is in the way.
2. Save it under a ref.
3. Only then touch files, each in one rename or unlink. After a kill, reverting again finishes the work.
"""

import os
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...models.errors import Refused
from ...models.text.wording import some_of
from . import ignored
from .repository import GitFailed, Repository, listed, literal
from .snapshots import Scene, Snapshots, above


class Change(NamedTuple):
    path: str
    new_object: str
    kind: str


@dataclass
class Reverted:
    ref: str | None = None
    """None when there was nothing to revert."""
    restored: list[str] = field(default_factory=list[str])
    removed: list[str] = field(default_factory=list[str])
    moved_back: list[str] = field(default_factory=list[str])
    """Ignored files and folders that the idea had renamed."""
    left_alone: list[str] = field(default_factory=list[str])
    warnings: list[str] = field(default_factory=list[str])


class Difference(NamedTuple):
    changes: list[Change]
    tree: str
    then: Scene
    now: Scene
    moved: dict[str, str]
    """From the new name of something ignored to its old one. It is in no tree, and never removed."""


def changes_since(snapshots: Snapshots, kept: str) -> Difference:
    git, then = snapshots.repository, snapshots.scene(kept)
    kept_files = git.fields("ls-tree", "-r", "-z", "--name-only", kept)
    # What was ignored then is no work of this idea, even if the idea has changed .gitignore.
    also, but = kept_files, (*then.ignored, *then.unsaved)
    tree, now = snapshots.take(also, but)
    changes = _changes(git, "diff-tree", "-r", kept, tree)
    if any(ignored.is_ignore_file(change.path) for change in changes):
        hidden = ignored.newly_hidden(snapshots, kept, kept_files)
        also = [*also, *(path for path in hidden if {path, *above(path)}.isdisjoint(but))]
    added = [change.path for change in changes if change.kind == "A"] + also[len(kept_files) :]
    moved = ignored.moved(git.root, then.ignored_stamps, added)
    if moved or also != kept_files:
        also = [path for path in also if {path, *above(path)}.isdisjoint(moved)]
        tree, now = snapshots.take(also, (*but, *moved))
        changes = _changes(git, "diff-tree", "-r", kept, tree)
    changes += _mode_changes(git.root, set(kept_files) - {change.path for change in changes}, then, now)
    return Difference(changes, tree, then, now, moved)


def _mode_changes(root: Path, same_content: set[str], then: Scene, now: Scene) -> list[Change]:
    before, after = then.file_modes, now.file_modes
    differing = (path for path in sorted(same_content) if before.of(path) not in (None, after.of(path)))
    return [Change(path, "", "M") for path in differing if not (root / path).is_symlink()]


def revert_to(snapshots: Snapshots, kept: str, ref: str, subject: str, scratch: Path) -> Reverted:
    """`ref` gets a suffix. `scratch` is an ignored folder on the same file system, which is emptied."""
    git = snapshots.repository
    changes, tree, then, now, moved = changes_since(snapshots, kept)
    done = Reverted(left_alone=sorted({*then.unsaved, *now.unsaved}))
    _move_back(git.root, moved, done)
    if not changes:
        return done
    done.removed = [change.path for change in changes if change.kind == "A"]
    done.restored = [change.path for change in changes if change.kind != "A"]
    _refuse_obstacles(git.root, [change.path for change in changes if change.kind == "D"], set(done.removed))

    saved = git.commit(tree, kept, subject + "\n")
    done.ref = f"{ref}-{saved[:8]}"
    git.git("update-ref", done.ref, saved)

    try:
        shutil.rmtree(scratch, ignore_errors=True)
        snapshots.write_out(kept, done.restored, scratch)
        _remove(git.root, done.removed, then)
        for path in done.restored:
            _make_folders(git.root, path, then)
            _put_back(
                scratch / path, git.root / path, then.file_modes.of(path) or then.private_modes.get(path)
            )
    except OSError as error:
        raise Refused(
            f"the revert stopped at {error.filename}: {error.strerror}. All is saved in {done.ref}"
        ) from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    done.warnings += _unstage(git, changes) + _committed_since(git, then, changes)
    return done


def _changes(git: Repository, command: str, *arguments: str) -> list[Change]:
    fields = git.fields(command, "--raw", "-z", "--no-renames", "--no-abbrev", *arguments)
    return [Change(path, *about.split()[3:]) for about, path in zip(fields[::2], fields[1::2], strict=True)]


def _refuse_obstacles(root: Path, missing: Collection[str], removed: set[str]) -> None:
    for path in missing:
        blocking = [each for each in above(path) if _is_leaf(root / each)][-1:] or _leaves(root, path)
        if obstacle := next((each for each in blocking if each not in removed), None):
            raise Refused(
                f"cannot restore {path}: {obstacle} is in the way and cannot be saved, as it is ignored, "
                "too large or another repository's; move it, and revert again"
            )


def _is_leaf(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not path.is_dir())


def _leaves(root: Path, path: str) -> list[str]:
    if _is_leaf(root / path):
        return [path]
    children = (root / path).iterdir() if (root / path).is_dir() else ()
    return [leaf for child in children for leaf in _leaves(root, f"{path}/{child.name}")]


def _remove(root: Path, paths: Collection[str], then: Scene) -> None:
    for path in paths:
        (root / path).unlink(missing_ok=True)
    for folder in sorted({each for path in paths for each in above(path)}, reverse=True):
        with suppress(OSError):  # It is not empty.
            if folder not in then.empty_folders and root / folder != Path.cwd():
                (root / folder).rmdir()


def _move_back(root: Path, moved: dict[str, str], done: Reverted) -> None:
    for new, old in moved.items():
        if os.path.lexists(root / old) or not (root / old).parent.is_dir():
            done.warnings.append(f"{new} is the former {old}, which git ignores. It was left where it is.")
        else:
            (root / new).rename(root / old)
            done.moved_back.append(old)


def _make_folders(root: Path, path: str, then: Scene) -> None:
    for folder in reversed(above(path)):
        if not (root / folder).is_dir():
            (root / folder).mkdir()
            if mode := then.folder_modes.of(folder):
                (root / folder).chmod(mode)


def _put_back(source: Path, target: Path, mode: int | None) -> None:
    if not _is_leaf(target) and target.is_dir():
        for folder, _, _ in os.walk(target, topdown=False):
            Path(folder).rmdir()
    if not source.is_symlink():
        if mode is not None:
            source.chmod(mode)
        elif target.is_file() and not target.is_symlink():  # An older snapshot has few modes.
            source.chmod(stat.S_IMODE(target.stat().st_mode) & 0o666 | source.stat().st_mode & 0o111)
    source.replace(target)


def _unstage(git: Repository, changes: Collection[Change]) -> list[str]:
    """Takes the reverted work out of the index. A staged version that the ref does not hold stays."""
    saved = {change.path: change.new_object for change in changes}
    base = git.resolve("HEAD") or git.git("mktree")
    staged = [each for each in _changes(git, "diff-index", "--cached", base) if each.path in saved]
    same = {each.path for each in staged if each.new_object == saved[each.path]}
    if same:
        with suppress(GitFailed):  # The index is locked. The warning covers it.
            paths = listed(literal(path) for path in same)
            git.git("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", feed=paths)
            staged = [each for each in staged if each.path not in same]
    return [f"Still staged, in another version: {some_of([each.path for each in staged])}"] if staged else []


def _committed_since(git: Repository, then: Scene, changes: Collection[Change]) -> list[str]:
    head = git.resolve("HEAD")
    if head is None or head == then.head:
        return []
    before = (then.head and git.resolve(then.head)) or git.git("mktree")
    committed = {each.path for each in _changes(git, "diff-tree", "-r", before, head)}
    undone = [change.path for change in changes if change.path in committed]
    note = "Commits since the last kept state stay in the history, and git may now show these as changed: "
    return [note + some_of(undone)] if undone else []
