"""Saves a folder's files, byte for byte, in the repository's object store.

The work is done through a second git folder, which shares only the objects. It has an index of its own, so
the user's is never touched, and no filters or line-ending rules, so a file comes back as it was.
"""

import glob
import json
import os
import shutil
import stat
import tempfile
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from ...models.limits import MAX_SNAPSHOT_FILE_BYTES
from .modes import Modes
from .repository import Environment, GitFailed, Repository, listed, literal, run_git

_RAW = "* -text -crlf -eol -filter -ident -working-tree-encoding\n"


class Scene(BaseModel):
    """What a git tree cannot say about a state. It is the body of the snapshot's commit message."""

    v: int = 1
    head: str | None = None
    ignored: list[str] = []
    unsaved: list[str] = []
    """Nested repositories, submodules, and files that are too large or unreadable."""
    empty_folders: list[str] = []
    ignored_stamps: dict[str, list[int]] = {}
    """By which an ignored file or folder is known again under another name."""
    file_modes: Modes = Modes()
    folder_modes: Modes = Modes()
    private_modes: dict[str, int] = {}
    """Stands for `file_modes` in older snapshots."""


def stamp_of(path: Path) -> list[int]:
    """What a rename leaves as it was. Empty for a missing file."""
    try:
        status = path.lstat()
    except OSError:
        return []
    return [status.st_ino, status.st_size, status.st_mtime_ns]


def above(path: str) -> list[str]:
    """The folders that hold it, innermost first."""
    return [str(parent) for parent in PurePosixPath(path).parents][:-1]


class Snapshots:
    def __init__(self, repository: Repository, prefix: str) -> None:
        self.repository, self.prefix = repository, prefix
        self._scope = literal(prefix)
        self._shadow = repository.private / "probanda" / "shadow"

    def take(self, also: Iterable[str] = (), but: Iterable[str] = ()) -> tuple[str, Scene]:
        """The tree of the tracked and untracked files, with `also` even if ignored, and none under `but`."""
        git, scene, wanted, excluded = self.repository, Scene(), set(also), set(but)
        found = git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", self._scope)
        for path in (each.rstrip("/") for each in found):
            if not excluded or excluded.isdisjoint((path, *above(path))):
                wanted.add(path)
        files = self._files(sorted(path for path in wanted if ".auto" not in path.split("/")), scene)
        try:
            return self._tree(files), scene
        except GitFailed:  # The cached index may name objects that `git gc` has since dropped.
            shutil.rmtree(self._shadow, ignore_errors=True)
            return self._tree(files), scene

    def save(self, subject: str, also: Iterable[str] = ()) -> str:
        """The commit of the present state. Until `keep` gives it a ref, `git gc` may drop it."""
        git = self.repository
        tree, scene = self.take(also)
        scene.head = git.resolve("HEAD")
        options = (
            "--porcelain",
            "-z",
            "--ignored=matching",
            "-uall",
            "--no-renames",
            "--ignore-submodules=all",
        )
        entries = git.fields("status", *options, "--", self._scope)
        scene.ignored = [entry[3:].rstrip("/") for entry in entries if entry.startswith("!! ")]
        scene.empty_folders = list(self._empty_folders({*scene.ignored, *scene.unsaved}))
        scene.ignored_stamps = {path: stamp_of(git.root / path) for path in scene.ignored}
        return git.commit(tree, None, f"{subject}\n\n{json.dumps(scene.model_dump())}\n")

    def keep(self, ref: str, commit: str) -> None:
        """For good, under `ref` and a suffix."""
        self.repository.git("update-ref", f"{ref}-{commit[:8]}", commit)

    def scene(self, commit: str) -> Scene:
        fields = json.loads(self.repository.git("cat-file", "commit", commit).rpartition("\n")[2])
        # Not validated, as a file's name need not be valid text.
        modes = {
            name: Modes.model_construct(**fields.get(name, {})) for name in ("file_modes", "folder_modes")
        }
        return Scene.model_construct(**fields | modes)

    def differing(self, one: str, other: str, patterns: Sequence[str] = ()) -> list[str]:
        """The files in which two snapshots differ: all, or those that match a pattern."""
        options = "-r", "-z", "--name-only", "--no-renames"
        return self.repository.fields("diff-tree", *options, one, other, "--", *map(self._glob, patterns))

    def matching(self, pattern: str) -> list[str]:
        options = "-z", "--cached", "--others", "--exclude-standard"
        return self.repository.fields("ls-files", *options, "--", self._glob(pattern))

    def _glob(self, pattern: str) -> str:
        return f":(glob){glob.escape(self.prefix)}{pattern}"

    def ignored_files(self) -> set[str]:
        options = "-z", "--others", "--ignored", "--exclude-standard"
        return {each.rstrip("/") for each in self.repository.fields("ls-files", *options, "--", self._scope)}

    def write_out(self, commit: str, paths: Iterable[str], folder: Path) -> None:
        with self._apart() as (env, _):
            self.repository.git("read-tree", commit, env=env)
            options = "--force", f"--prefix={folder.as_posix()}/", "-z", "--stdin"
            self.repository.git("checkout-index", *options, feed=listed(paths), env=env)

    def _files(self, paths: Iterable[str], scene: Scene) -> list[str]:
        root, files, modes = str(self.repository.root), list[str](), dict[str, int]()

        @cache
        def is_real(folder: str) -> bool:
            return not folder or (is_real(folder.rpartition("/")[0]) and not Path(root, folder).is_symlink())

        for path in (each for each in paths if is_real(each.rpartition("/")[0])):
            full = f"{root}/{path}"
            try:
                status = os.lstat(full)
            except (FileNotFoundError, NotADirectoryError):
                continue
            mode, small = status.st_mode, status.st_size <= MAX_SNAPSHOT_FILE_BYTES
            if stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and small and os.access(full, os.R_OK)):
                files.append(path)
                if stat.S_ISREG(mode):
                    modes[path] = stat.S_IMODE(mode)
            elif not stat.S_ISDIR(mode) or os.path.lexists(f"{full}/.git"):
                scene.unsaved.append(path)
        parents = {path.rpartition("/")[0] for path in files} - {""}
        folders = parents.union(*map(above, parents))
        scene.file_modes = Modes.among(modes)
        scene.folder_modes = Modes.among(
            {folder: stat.S_IMODE(Path(root, folder).stat().st_mode) for folder in sorted(folders)}
        )
        return files

    def _tree(self, files: list[str]) -> str:
        git, cached = self.repository, self._shadow / "index"
        with self._apart() as (env, index):
            with suppress(FileNotFoundError):
                shutil.copy2(cached, index)  # With its time, by which git tells which entries to distrust.
            if gone := set(git.fields("ls-files", "-z", env=env)).difference(files):
                git.git("update-index", "--force-remove", "-z", "--stdin", feed=listed(gone), env=env)
            git.git("update-index", "--add", "--replace", "-z", "--stdin", feed=listed(files), env=env)
            tree = git.git("write-tree", env=env)
            with suppress(FileNotFoundError):
                index.replace(cached)
        return tree

    @contextmanager
    def _apart(self) -> Generator[tuple[Environment, Path]]:
        """Each use has an index file of its own, so nothing that a kill leaves behind is in the way."""
        git, attributes = self.repository, self._shadow / "info" / "attributes"
        plain = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        if not (attributes.is_file() and attributes.read_text() == _RAW):
            shutil.rmtree(self._shadow, ignore_errors=True)
            attributes.parent.mkdir(parents=True, exist_ok=True)
            hashing = f"--object-format={git.git('rev-parse', '--show-object-format')}"
            run_git(self._shadow, "init", "--quiet", "--bare", "--template=", hashing, env=plain)
            attributes.write_text(_RAW)
        with tempfile.TemporaryDirectory(dir=self._shadow) as scratch:
            index = Path(scratch, "index")
            places = {"DIR": self._shadow, "WORK_TREE": git.root, "OBJECT_DIRECTORY": git.objects}
            yield (
                plain | {f"GIT_{name}": str(path) for name, path in (places | {"INDEX_FILE": index}).items()},
                index,
            )

    def _empty_folders(self, skipped: set[str]) -> Generator[str]:
        git = self.repository
        for top in git.fields(
            "ls-files", "-z", "--others", "--directory", "--exclude-standard", "--", self._scope
        ):
            for folder, folders, files in os.walk(git.root / top):
                path = Path(folder).relative_to(git.root).as_posix()
                if path in skipped:
                    folders.clear()
                elif not folders and not files:
                    yield path
