"""A workspace that is open for experiments: its repository, its study's files and its lock."""

import getpass
import secrets
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from ...models.errors import BadInput, NotFound, Refused
from ...models.events import encode_event
from ...models.experiments.records import Result, Run, Study
from ...models.experiments.steps import step_event
from ...workspace.atomic import explained, real_path
from ...workspace.git.repository import Repository
from ...workspace.git.snapshots import Snapshots
from ...workspace.study import StudyFolder, append_line, read_model, read_text
from ...workspace.study_place import find_workspace
from ..config import load_config
from ..settings import Settings

if TYPE_CHECKING:
    from ..wiring import Probanda


def new_id() -> str:
    return secrets.token_hex(6)


def login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


class Bench:
    def __init__(self, app: "Probanda | None", here: Path, agent: str | None, *, new: bool = False) -> None:
        """Commands run in `here`. The study is there if `new`, and otherwise there or above."""
        if not here.is_dir():
            raise BadInput(f"{here} is not a folder")
        self.app, self.here = app, real_path(here)
        self.settings = app.settings if app else Settings.from_environment()
        self.config = (app.config if app else load_config(self.settings)).experiments
        self.agent = agent or self.settings.agent
        self.workspace = (None if new else find_workspace(here)) or self.here
        self.folder = StudyFolder(self.workspace / ".auto")
        self.warnings: list[str] = []

    def now(self) -> int:
        return self.app.now() if self.app else time.time_ns() // 1_000_000

    def warn(self, *messages: str) -> None:
        self.warnings += [message for message in messages if message not in self.warnings]

    @cached_property
    def repository(self) -> Repository:
        return Repository.around(self.workspace)

    @cached_property
    def prefix(self) -> str:
        """The workspace within its repository: empty, or with a slash at its end."""
        return "".join(f"{part}/" for part in self.workspace.relative_to(self.repository.root).parts)

    @cached_property
    def snapshots(self) -> Snapshots:
        return Snapshots(self.repository, self.prefix)

    @cached_property
    def study(self) -> Study:
        if study := self.folder.study():
            return study
        if self.folder.has_log():
            raise NotFound(
                f"no study: {self.folder.log} has no study.json beside it. If it is another tool's, read it "
                "with `probanda experiment import`, and put it away with `probanda experiment finish`"
            )
        raise NotFound(f"no study in {self.here}; start one with `probanda experiment init`")

    def checks(self) -> str | None:
        """The command to execute, with any secret in it."""
        if not self.study.checks_masked:
            return self.study.checks
        file = self.folder.checks_of(self.study)
        if command := read_text(file).strip():
            return command
        raise NotFound(
            f"the checks hold a secret that was not committed: write `{self.study.checks}` in full to {file}"
        )

    def results(self) -> list[Result]:
        results, damaged = self.folder.results()
        self.warn(*damaged[:10], *([f"{len(damaged) - 10} more lines are damaged."] if damaged[10:] else ()))
        return results

    def pending(self) -> Run | None:
        """The last run, unless it has been logged."""
        with suppress(BadInput):
            run = read_model(self.folder.path / "local" / "run.json", Run)
            if run and all(each.id != run.id for each in self.folder.results()[0]):
                return run
        return None

    def forget(self, name: str) -> None:
        (self.folder.path / "local" / name).unlink(missing_ok=True)

    def note(self, step: str, **fields: Any) -> None:
        """Keeps a step that `log.jsonl` does not hold, until a store has it."""
        event = step_event(self.study, step, new_id(), self.now(), self.agent or self.study.agent, **fields)
        append_line(self.folder.local("steps.jsonl"), encode_event(event).decode())

    @contextmanager
    def locked(self) -> Generator[None]:
        """One step at a time in a working tree. The system frees the lock of a process that dies."""
        with explained(f"cannot work in {self.workspace}"):
            lock = FileLock(self.repository.private / "probanda" / "lock", blocking=False)
            try:
                lock.acquire()
            except Timeout:
                raise Refused(f"another experiment is already running in {self.repository.root}") from None
            try:
                self.repository.refuse_unfinished_work()
                yield
            finally:
                lock.release()
