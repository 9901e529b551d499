"""One spelling for each file, worked out from text alone. Symbolic links are not followed."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import lru_cache

_DRIVE = re.compile(r"[A-Za-z]:(?:/|$)")
_MOUNTED_DRIVE = re.compile(r"(?:/mnt|/cygdrive)?/([A-Za-z])(?:/|$)")
_UNTIDY = re.compile(r"\\|//|/\.\.?(?:/|$)|./$")


def is_absolute(path: str) -> bool:
    """Whether the path means the same in every folder. `~` counts as a root."""
    path = path[:3].replace("\\", "/")
    return path.startswith(("/", "~/")) or path == "~" or _DRIVE.match(path) is not None


@lru_cache(maxsize=4096)
def resolve(path: str, cwd: str | None) -> str:
    """The path as seen from `cwd`, with forward slashes and without `.` and `..`.

    Windows ignores case, so its paths are put in lower case. Without a `cwd`, a relative path stays relative.
    """
    on_posix = cwd is not None and cwd.startswith("/") and not cwd.startswith("//")
    if path.startswith("/") and (on_posix or not cwd) and not _UNTIDY.search(path):
        return path
    path, cwd = _with_slashes(path), _with_slashes(cwd or "")
    if on_posix and path.startswith("//"):
        path = "/" + path.lstrip("/")  # A doubled slash, not a network share.
    if not is_absolute(path):
        return _tidy(f"{cwd.rstrip('/')}/{path}" if cwd else path)
    if _DRIVE.match(cwd) and (mounted := _MOUNTED_DRIVE.match(path)):  # Git Bash, Cygwin and WSL.
        path = f"{mounted[1]}:/{path[mounted.end() :]}"
    return _tidy(path)


def contains(folder_or_file: str, path: str) -> bool:
    """Whether `path` is that file, or lies in that folder. Both come from `resolve`."""
    if folder_or_file == ".":
        return not is_absolute(path) and not contains("..", path)
    return path == folder_or_file or path.startswith(folder_or_file.rstrip("/") + "/")


def within(folders_or_files: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether any of them `contains` a path, without trying each."""
    names, prefixes = set(folders_or_files), list[str]()
    for prefix in sorted(name.rstrip("/") + "/" for name in names):
        if not (prefixes and prefix.startswith(prefixes[-1])):  # So that only the nearest can match.
            prefixes.append(prefix)

    def holds(path: str) -> bool:
        if path in names or ("." in names and contains(".", path)):
            return True
        index = bisect_right(prefixes, path)
        return index > 0 and path.startswith(prefixes[index - 1])

    return holds


def _with_slashes(path: str) -> str:
    path = path.replace("\\", "/")
    return "//" + path[8:] if path.startswith("//?/UNC/") else path.removeprefix("//?/")


def _tidy(path: str) -> str:
    root = ""
    if _DRIVE.match(path):
        root, path = path[:2].lower() + "/", path[2:].lower()
    elif path.startswith("//") and path[2:3] not in ("", "/"):
        root, path = "//", path.lower()
    elif path.startswith("/"):
        root = "/"
    names: list[str] = []
    for name in path.split("/"):
        if name == ".." and names and names[-1] != ".." and (root or names != ["~"]):
            names.pop()
        elif name not in ("", ".") and not (name == ".." and root):
            names.append(name)
    if not names:
        return "/" if root == "//" else root or "."
    return root + "/".join(names)


def is_same_checkout(folder: str | None, cwd: str | None) -> bool:
    if folder is None or folder == cwd:
        return True
    home, folder = resolve(".", cwd), resolve(folder, cwd)
    return contains(home, folder) and not any(mark in folder[len(home) :] for mark in ("worktree", "$"))
