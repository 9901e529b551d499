"""Whole copies of one workspace file, taken before each change. None is ever deleted."""

import re
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from ..models.errors import BadInput, Refused
from .atomic import explained, make_ignored_folder, real_path, replace_file


class Backups:
    def __init__(self, workspace: Path, name: str) -> None:
        self.folder = workspace / ".probanda" / "backups"
        self._name = name
        self._prefix = re.sub(r"[%/\\]", lambda separator: quote(separator[0], safe=""), name)
        self._pattern = re.compile(re.escape(self._prefix) + r"\.([0-9]+)\.[0-9]{8}T[0-9]{6}Z\.bak")

    def all(self) -> list[Path]:
        """Oldest first."""
        return [path for _, path in self._numbered()]

    def save(self, data: bytes) -> Path:
        """The caller holds the file's lock."""
        # The number gives the order, since clocks step back. The time is for people.
        number = max((number for number, _ in self._numbered()), default=0) + 1
        path = self.folder / f"{self._prefix}.{number:04}.{datetime.now(UTC):%Y%m%dT%H%M%SZ}.bak"
        with explained(f"{self._name} was not changed, because it cannot be backed up in {self.folder}"):
            make_ignored_folder(self.folder)
            replace_file(path, data, new_mode=0o600)
        return path

    def find(self, wanted: Path | None) -> Path:
        """The backup with that path or file name, or else the latest."""
        backups = self.all()
        if not backups:
            raise Refused(f"there is no backup of {self._name} in {self.folder}")
        if wanted is None:
            return backups[-1]
        for backup in backups:
            if str(wanted) == backup.name or real_path(wanted) == real_path(backup):
                return backup
        raise BadInput(f"{wanted} is not a backup of {self._name}; `probanda rules backups` lists them")

    def _numbered(self) -> list[tuple[int, Path]]:
        with explained(f"cannot list the backups in {self.folder}"):
            paths = list(self.folder.iterdir()) if self.folder.is_dir() else []
        return sorted(
            (int(match[1]), path) for path in paths if (match := self._pattern.fullmatch(path.name))
        )
