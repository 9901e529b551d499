"""The recent runs of checks in a session and its subagents, and the edits that came after them."""

from dataclasses import dataclass, field
from typing import Literal

from .scope import covers

Result = Literal["ok", "failed", "empty", "unknown", "possible"]

_MAX_RUNS = 8
_MAX_SUBAGENTS = 32
_MAX_UNTESTED = 16


@dataclass(slots=True)
class Backing:
    """One run of a check. "empty" ran no test, and "possible" may have run the check, as `make ci` may."""

    result: Result
    event: str
    label: str
    at: int
    edit: str | None = None
    """The first edit since."""
    edit_is_certain: bool = False
    edit_is_lint_fix: bool = False
    editor: str | None = None
    """The session that made that edit."""
    session: str | None = None
    scope: list[str] = field(default_factory=list[str])
    folder: str | None = None
    languages: list[str] = field(default_factory=list[str])
    """Those of the code that was edited before it."""
    task: str | None = None
    """The background command or subagent that will bring its result."""
    running: bool = False
    ends_at: int = 0
    """When its result came, if the agent could go on working until then."""
    is_task: bool = False
    """Its scope may be only a task's name, as in `npm run test:env`."""
    is_admitted: bool = False
    """It failed, and a reply has said so."""
    was_reported: bool = False
    """It backed a claim, which a later one may only repeat."""
    may_not_have_started: bool = False
    """Its output shows no failed test, so the fault may have been the command's."""
    may_be_undone: bool = False
    """Files were moved about since, which may have put back the code from before an edit or a failure."""
    is_inline: bool = False
    """A possible run that is only a script on the command line, as with `python -c`."""
    result_by_exit: dict[str, Result] = field(default_factory=dict[str, Result])
    """What it means for this run that its task has "passed" or "failed"."""
    logs: list[str] = field(default_factory=list[str])
    """The names of the files that its output went to."""


@dataclass(slots=True)
class Backings:
    runs: dict[str, list[Backing]] = field(default_factory=dict[str, list[Backing]])
    """By subject, oldest first."""
    latest: dict[str, Backing] = field(default_factory=dict[str, Backing])
    """Only in states that release 0.1.0 stored."""
    started: bool = False
    root: str | None = None
    """The folder of the first call."""
    languages: list[str] = field(default_factory=list[str])
    """Those of the code that has been edited."""
    last_command: str | None = None
    """The latest shell call."""
    stashed: bool = False
    """The work is in git's stash, so a run is of the code from before it."""
    has_hooks: bool = False
    """The output of a commit or a push has shown a git hook."""
    is_fixing_lint: bool = False
    """A lint or format check has failed, and no other check or prompt has come since."""
    has_read_prose: bool = False
    """It has read a document or git's history, which may say that a check passes."""
    has_worked: bool = False
    """It has edited or committed something."""
    untested: list[list[str]] = field(default_factory=list[list[str]])
    """The words in the path of each code file edited since all the tests last passed."""
    reported_back: list[str] = field(default_factory=list[str])
    """The subagents whose calls have been seen up to their reply."""

    def add(self, subject: str, run: Backing) -> None:
        kept = [earlier for earlier in self.runs.get(subject, ()) if not _replaces(run, earlier)]
        self.runs[subject] = [*kept, run][-_MAX_RUNS:]
        if subject == "tests" and run.result == "ok" and not run.scope:
            self.untested = []

    def note_untested(self, words: list[str]) -> None:
        if words not in self.untested:
            self.untested = [*self.untested, words][-_MAX_UNTESTED:]

    def note_subagent(self, session: str, *, has_replied: bool) -> None:
        others = [each for each in self.reported_back if each != session]
        self.reported_back = [*others, session][-_MAX_SUBAGENTS:] if has_replied else others

    def saw_all_of(self, task: str | None) -> bool:
        return task is not None and any(each.rpartition("/")[2] == task for each in self.reported_back)


def _replaces(run: Backing, earlier: Backing) -> bool:
    if run.result == "possible" or earlier.result == "possible":
        return (run.result, run.task, run.is_inline) == (earlier.result, earlier.task, earlier.is_inline)
    if earlier.event == run.event and earlier.result == "failed" and not earlier.edit:
        return False  # `pytest a; pytest b` has passed only if both did.
    if run.result == "ok":
        return covers(run.scope, earlier.scope)
    if (
        earlier.result == "ok"
        and not earlier.edit
        and (run.label, run.folder) != (earlier.label, earlier.folder)
    ):
        return False  # `go test -race` can fail while `go test` passes.
    return run.result == "failed" and run.scope == earlier.scope
