"""The tools with which an agent writes the checks that an audit could not derive."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from ...models.audit.corrections import FILE_NAME
from ...models.errors import Refused
from ...models.text.json_object import Json
from ..services.audit import declaring, results
from ..services.audit.rulebook import read_rulebook
from ..wiring import Probanda
from .arguments import AuditCheck


@dataclass(frozen=True)
class Auditor:
    workspace: Path
    open_store: Callable[[], AbstractContextManager[Probanda]] | None
    """None where the sessions are on a server."""
    writes: bool

    def unchecked(self) -> Json:
        return declaring.unchecked(read_rulebook(self.workspace))

    def check(self, given: AuditCheck) -> Json:
        book = declaring.with_check(
            read_rulebook(self.workspace), given.file, given.line, given.text, given.probe
        )
        reply: Json = {"check": book.entries[0].words, "status": "not-measured"}
        if self.open_store is None:
            reply["reason"] = "The sessions are on a server, so it was validated and not backtested."
        else:
            with self.open_store() as app:
                [row] = results.audit(app, book, since=given.since).rows
            reply = {name: value for name, value in row.items() if name not in ("id", "probe")}
        if not given.save:
            return {**reply, "saved": False, "hint": "If it means what the rule says, call again with save."}
        if not self.writes:
            raise Refused("the workspace is read-only, so the check was not saved")
        declaring.save(book)
        return {**reply, "saved": True, "hint": f"It is in {FILE_NAME}, for the user to review and commit."}
