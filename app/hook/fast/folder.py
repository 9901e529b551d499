"""The folder through which the hooks of one agent and their background process talk."""

import os
import sys

from ....models.text.digests import sha256
from ....workspace.drafts import Draft

DESTINATION = ("URL", "BROKER", "NAMESPACE")


def setting(name: str) -> str:
    return os.environ.get(f"PROBANDA_{name}", "").strip()


def name_for(text: str) -> str:
    """A file name that stands for any text."""
    return sha256(text.encode("utf-8", "surrogatepass"))[:24]


def home() -> str:
    """The same folder as `Settings.home`."""
    if given := setting("HOME"):
        return os.path.abspath(os.path.expanduser(given))
    chosen = os.environ.get("XDG_DATA_HOME", "").strip()
    if sys.platform in ("linux", "darwin"):  # There, the small client installs no platformdirs.
        data = "~/.local/share" if sys.platform == "linux" else "~/Library/Application Support"
        return os.path.expanduser(os.path.join(chosen if os.path.isabs(chosen) else data, "probanda"))
    from platformdirs import user_data_dir

    return user_data_dir("probanda")


class Folder:
    def __init__(self, path: str) -> None:
        self.path = path

    @classmethod
    def of(cls, agent: str) -> "Folder":
        """Each destination has its own, so events never go to a server that they were not meant for."""
        key = "\n".join((agent, *(setting(name).rstrip("/") for name in DESTINATION)))
        return cls(os.path.join(home(), "hooks", name_for(key)))

    def __truediv__(self, name: str) -> str:
        return os.path.join(self.path, name)

    def make(self) -> None:
        if not os.path.isdir(self / "spool"):
            os.makedirs(self.path, mode=0o700, exist_ok=True)
            for name in ("outbox", "notices", "answers", "spool"):
                os.makedirs(self / name, exist_ok=True)

    def names(self, part: str) -> list[str]:
        """Of the files that are written to their end."""
        try:
            return sorted(name for name in os.listdir(self / part) if not name.endswith(".tmp"))
        except FileNotFoundError:
            return []

    def read(self, name: str) -> bytes | None:
        try:
            with open(self / name, "rb") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def write(self, name: str, data: bytes, *, durable: bool = False) -> None:
        """A reader finds all of it or none."""
        with Draft(self / name, durable=durable) as file:
            file.write(data)

    def create(self, name: str) -> bool:
        """An empty file. Of several processes that try, one gets True."""
        try:
            os.close(os.open(self / name, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            return False
        return True

    def remove(self, name: str) -> None:
        try:  # noqa: SIM105
            os.unlink(self / name)
        except FileNotFoundError:
            pass

    def changed_at(self, name: str) -> float:
        """0 when there is no such file."""
        try:
            return os.stat(self / name).st_mtime
        except FileNotFoundError:
            return 0
