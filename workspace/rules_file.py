"""The file that carries confirmed rules to an agent: lock, back up, then replace."""

import contextlib
import os
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from ..models.errors import BadInput, Refused, Unavailable
from ..models.limits import MAX_RULES_FILE_BYTES
from ..models.rules.block import DamagedBlock, Rule, edit_rules, read_old_rules, read_rules
from ..models.text.encodings import Encoding
from .atomic import explained, make_ignored_folder, read_file, real_path, replace_file, text_of
from .backups import Backups
from .reach import warning_for

LOCK_SECONDS = 30


@dataclass(frozen=True)
class Change:
    path: Path
    added: tuple[Rule, ...] = ()
    removed: tuple[Rule, ...] = ()
    backup: Path | None = None  # None when nothing was written, or the file is new.
    written: bool = False


class RulesFile:
    def __init__(self, workspace: Path, name: str = "AGENTS.md", budget_bytes: int = 32768) -> None:
        relative = Path(name)
        if relative.anchor or not relative.parts or ".." in relative.parts or not name.isprintable():
            raise BadInput(
                f"the rules file must be a path inside the workspace, such as AGENTS.md, not {name!r}"
            )
        self.workspace = workspace.absolute()
        self.name = relative.as_posix()
        self.path = self.workspace / relative
        self.budget_bytes = min(budget_bytes, MAX_RULES_FILE_BYTES)
        self._backups = Backups(self.workspace, self.name)

    def rules(self) -> list[Rule]:
        return self._parse(self._read())

    def old_rules(self) -> list[str] | None:
        return read_old_rules(text_of(self._read() or b"", self.path))

    def apply(self, add: Sequence[Rule] = (), remove: Sequence[Rule] = ()) -> Change:
        """All or nothing. A rule in both `add` and `remove` stays."""
        before = self._read()
        if self._edit(before, add, remove) == (before or b""):  # Not even a lock file is left behind.
            return Change(self.path)
        with self._locked():
            before = self._read()
            after = self._edit(before, add, remove)
            return Change(self.path) if after == (before or b"") else self._write(before, after)

    def backups(self) -> list[Path]:
        """Oldest first."""
        return self._backups.all()

    def restore(self, backup: Path | None = None) -> Change:
        """Puts a whole backup (by default the latest) in the file's place, after backing that up."""
        self._backups.find(backup)  # Refuse before making a lock file.
        with self._locked():
            source = self._backups.find(backup)
            before, after = self._read(), read_file(source, MAX_RULES_FILE_BYTES)
            if after is None:
                raise Unavailable(f"the backup {source} has gone")
            return Change(self.path) if after == before else self._write(before, after)

    def reach_warning(self, harness: str | None) -> str | None:
        """Why that harness will not read this file, and the fix. None when no obstacle is known."""
        return warning_for(harness, self.workspace, self.name)

    def _read(self) -> bytes | None:
        with explained(f"cannot read the workspace {self.workspace}"):
            if not self.workspace.is_dir():
                raise BadInput(f"the workspace {self.workspace} is not a folder")
        return read_file(self.path, MAX_RULES_FILE_BYTES)

    def _parse(self, data: bytes | None) -> list[Rule]:
        with self._naming_the_file():
            return read_rules(text_of(data or b"", self.path))

    def _edit(self, data: bytes | None, add: Sequence[Rule], remove: Sequence[Rule]) -> bytes:
        before = data or b""
        encoding = Encoding.of(before)
        with self._naming_the_file():
            after = encoding.encode(edit_rules(text_of(before, self.path), add, remove))
        if Encoding.of(after) != encoding or (encoding.codec == "utf-8" and b"\0" in before[:2]):
            raise BadInput(f"{self.path} does not look like text")
        if len(after) > max(self.budget_bytes, len(before)):
            raise Refused(
                f"{self.path} would grow to {len(after):,} bytes, past its budget of {self.budget_bytes:,}. "
                "Withdraw a rule, shorten the file, or raise budgetBytes under [rules]."
            )
        return after

    def _write(self, before: bytes | None, after: bytes) -> Change:
        if before is not None and not os.access(self.path, os.W_OK):  # A rename would ignore this.
            raise Refused(f"{self.path} is read-only")
        old, new = self._readable_rules(before), self._readable_rules(after)
        backup = None if before is None else self._backups.save(before)
        if self._read() != before:  # Editors do not take our lock.
            raise Unavailable(
                f"another program has just changed {self.path}. Nothing was written; try again."
            )
        with explained(f"cannot write {self.path}"):
            replace_file(self.path, after)
        added = tuple(rule for rule in new if rule not in old)
        removed = tuple(rule for rule in old if rule not in new)
        return Change(self.path, added, removed, backup, written=True)

    def _readable_rules(self, data: bytes | None) -> dict[Rule, None]:
        """A restore must work on a damaged file: that is what it is for."""
        try:
            return dict.fromkeys(self._parse(data))
        except BadInput:
            return {}

    @contextlib.contextmanager
    def _naming_the_file(self) -> Generator[None]:
        try:
            yield
        except DamagedBlock as error:
            raise BadInput(f"{self.path}, {error}") from None

    @contextlib.contextmanager
    def _locked(self) -> Generator[None]:
        # Beside the real file, so that workspaces which link to one file share one lock.
        folder = real_path(self.path).parent / ".probanda" / "locks"
        lock = FileLock(folder / "rules.lock", timeout=LOCK_SECONDS)
        with explained(f"{self.name} was not changed, because no lock can be taken in {folder}"):
            make_ignored_folder(folder)
            try:
                lock.acquire()
            except Timeout:
                raise Unavailable(f"another process has held {self.path} for {LOCK_SECONDS} s") from None
        try:
            yield
        finally:
            lock.release()
