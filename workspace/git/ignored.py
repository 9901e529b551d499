"""What a revert must know about ignored files, which no snapshot holds."""

import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from .repository import GitFailed, listed
from .snapshots import Snapshots, above, stamp_of


def is_ignore_file(path: str) -> bool:
    return path.rpartition("/")[2] == ".gitignore"


def newly_hidden(snapshots: Snapshots, kept: str, kept_files: Collection[str]) -> list[str]:
    """Files that are ignored now, and that the `.gitignore` files of the kept state would not ignore."""
    git, hidden = snapshots.repository, snapshots.ignored_files()
    with TemporaryDirectory(dir=git.private / "probanda") as scratch:
        # A tool's cache ignores itself, and a study in a subfolder is under rules from above it.
        outer = [f"{folder}/.gitignore".lstrip("/") for folder in ("", *above(f"{snapshots.prefix}x"))]
        for path in filter(is_ignore_file, (*hidden, *outer)):
            if (path in hidden or not path.startswith(snapshots.prefix)) and (git.root / path).is_file():
                Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(git.root / path, Path(scratch, path))
        snapshots.write_out(kept, filter(is_ignore_file, kept_files), Path(scratch))
        ignored_then = ""
        with suppress(GitFailed):  # It fails when none is ignored.
            ignored_then = git.git(
                *("-C", scratch, "check-ignore", "--no-index", "-z", "--stdin"),
                feed=listed(f"./{path}" for path in hidden),
                env={"GIT_DIR": str(git.private), "GIT_WORK_TREE": scratch},
            )
    return sorted(hidden - {path.removeprefix("./") for path in ignored_then.split("\0")})


def moved(root: Path, stamps: Mapping[str, list[int]], added: Collection[str]) -> dict[str, str]:
    """From the new name of each ignored file or folder that was renamed, to its old one."""
    gone = {tuple(stamp): path for path, stamp in stamps.items() if stamp_of(root / path) != stamp}
    candidates = sorted({each for path in added for each in (path, *above(path))}) if gone else ()
    return {path: old for path in candidates if (old := gone.pop(tuple(stamp_of(root / path)), None))}
