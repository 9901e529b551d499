"""The repository that a folder belongs to, from git's own files where the folder is still there."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..models.projects import checkout_of, project_name
from ..models.text.json import storable

_READ_CHARS = 256 * 1024
_REMOTE = re.compile(r'^\[remote "(.+)"\][^\[]*?^[ \t]*url[ \t]*=[ \t]*"?([^"\n]+)', re.MULTILINE)


class _Repository(NamedTuple):
    folder: str
    """Of its main worktree."""
    remote: str


def project_at(folder: str, remote: str = "") -> str:
    """The `project` label of a session in this folder. `remote` is its URL, where the log has one."""
    found = _repository_at(folder) or _repository_at(checkout_of(folder))
    return project_name(found.folder, remote or found.remote) if found else project_name(folder, remote)


def belongs_to(root: str, project: str | None, cwd: str | None) -> bool:
    """Whether a session with this `project` label and working folder worked on the repository at `root`."""
    name = project_at(root).casefold()
    if project and project.casefold() == name:
        return True
    if not cwd:
        return False
    is_plain_subfolder = Path(cwd).is_relative_to(root) and _repository_at(cwd) is None
    return is_plain_subfolder or project_at(cwd).casefold() == name


def folder_named_in(marker: str) -> str:
    """What a harness has noted of a project's place, in a file beside its logs."""
    with suppress(OSError, ValueError):
        return storable(_text(Path(marker)).strip())
    return ""


def _repository_at(folder: str) -> _Repository | None:
    path = Path(folder)
    if not path.is_absolute() or folder.startswith(("//", "\\\\")):  # A log must not lead to another host.
        return None
    with suppress(OSError, ValueError, RuntimeError):
        for each in (path, *path.parents) if path.is_dir() else ():
            # A home folder that is kept in git does not make one project of all that lies in it.
            if (each / ".git").exists() and (each == path or each != Path.home()):
                return _repository_of(each / ".git")
    return None


def _repository_of(git: Path) -> _Repository:
    own = git.parent / _text(git).removeprefix("gitdir:").strip() if git.is_file() else git
    shared = (own / _text(own / "commondir").strip()).resolve()
    remotes = dict(_REMOTE.findall(_text(shared / "config")))
    folder = str(shared.parent) if shared.name.startswith(".") else str(shared).removesuffix(".git")
    return _Repository(storable(folder), storable(remotes.get("origin") or next(iter(remotes.values()), "")))


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(_READ_CHARS)
