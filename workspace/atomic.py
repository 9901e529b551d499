"""Reading and replacing a user's file, so that a crash leaves the old bytes or the new, never a mixture."""

import contextlib
import os
import shutil
import stat
from collections.abc import Generator
from pathlib import Path
from typing import BinaryIO

from ..models.errors import BadInput, Unavailable
from ..models.text.encodings import Encoding
from .drafts import Draft, sync_folder


def real_path(path: Path) -> Path:
    """Where the path leads, whether or not anything is there yet."""
    return Path(os.path.realpath(path))


def read_file(path: Path, limit: int) -> bytes | None:
    """None when there is no such file."""
    with explained(f"cannot read {path}"):
        try:
            if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would wait for ever.
                raise BadInput(f"{path} is not a regular file")
            with path.open("rb") as file:
                data = file.read(limit + 1)
        except FileNotFoundError:
            return None
    if len(data) > limit:
        raise BadInput(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def text_of(data: bytes, path: Path) -> str:
    try:
        return Encoding.of(data).decode(data)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def replace_file(path: Path, data: bytes, *, new_mode: int = 0o666) -> None:
    with replacing(path, new_mode=new_mode) as file:
        file.write(data)


@contextlib.contextmanager
def replacing(path: Path, *, new_mode: int = 0o666, private: bool = False) -> Generator[BinaryIO]:
    """Writes through a symlink, and keeps the mode, the extended attributes and, if allowed, the owner.

    A `private` file keeps none of them: only its writer can read it.
    """
    target = real_path(path)
    inherits = target.exists() and not private
    draft = Draft(target, 0o600 if inherits or private else new_mode)
    with draft as file:
        yield file
        if inherits:
            file.flush()
            _copy_permissions(target, Path(draft.path))


def make_ignored_folder(folder: Path) -> None:
    """A folder of ours inside a user's checkout, which git does not see."""
    folder.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(folder / ".gitignore"):
        replace_file(folder / ".gitignore", b"*\n")
        sync_folder(folder.parent)


@contextlib.contextmanager
def explained(what: str) -> Generator[None]:
    """Turns a failure of the file system into an error for the user."""
    try:
        yield
    except OSError as error:
        raise Unavailable(f"{what}: {error.strerror or error}") from error


def _copy_permissions(source: Path, draft: Path) -> None:
    if hasattr(os, "chown"):
        status = source.stat()
        for owner in ((-1, status.st_gid), (status.st_uid, -1)):  # Apart: only root may do the second.
            with contextlib.suppress(OSError):
                os.chown(draft, *owner)
    shutil.copystat(source, draft)
    os.utime(draft)  # copystat took the old time too, which would hide the change from editors and git.
