"""The audit itself: each rule's check, backtested from when the rule was written. Nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....models import limits
from ....models.audit.entries import Entry
from ....models.audit.scopes import Scope
from ....models.engine.collector import Evidence
from ....models.engine.judge import Judge
from ....models.hypotheses.hypothesis import Revision
from ....models.hypotheses.proposals import Proposal, moment, new_terms
from ....models.text.digests import fingerprint
from ....models.text.json_object import Json
from ....models.text.times import format_time
from ....streams.backtest import Backtested, backtest
from ...wiring import Probanda
from .dates import Written, dates_of
from .rulebook import Rulebook, read_rulebook
from .sessions import Sessions, sessions_of

_EXAMPLES = 3
_NO_SESSIONS = "No session belongs to this repository."
_NEVER_CAME_UP = "It never came up."


@dataclass(frozen=True)
class Result:
    entry: Entry
    id: str | None = None
    """Of its check, and of the hypothesis that keeps that."""
    written: Written | None = None
    judged: Backtested | None = None

    def count(self, verdict: str) -> int:
        return self.judged.counts[verdict] if self.judged else 0


@dataclass(frozen=True)
class Audit:
    book: Rulebook
    sessions: Sessions
    results: list[Result]

    @property
    def rows(self) -> list[Json]:
        return self.rows_with(_EXAMPLES)

    def rows_with(self, examples: int) -> list[Json]:
        return [_row(result, self.sessions, examples) for result in self.results]


def audit(app: Probanda, book: Rulebook, *, since: str | None = None, any_project: bool = False) -> Audit:
    return _audit(app, book, sessions_of(app, book, any_project), since)


def _audit(app: Probanda, book: Rulebook, sessions: Sessions, since: str | None) -> Audit:
    dates = {check: _from(written, since, app.now()) for check, written in dates_of(book).items()}
    checks = {_identity(each): each for each in reversed(book.entries) if each.probe}
    judges = [_judge(app, entry, dates[entry.key, entry.scope]) for entry in checks.values()]
    judged = (
        backtest(app.pipeline.backend, judges, app.progress, sessions.own) if judges and sessions.own else []
    )
    by_check = dict(zip(checks, judged, strict=False))
    results = [
        Result(each, _id(each, sessions), dates[each.key, each.scope], by_check.get(_identity(each)))
        if each.probe
        else Result(each)
        for each in book.entries
    ]
    return Audit(book, sessions, results)


def audit_of_latest(app: Probanda, book: Rulebook, most_calls: int, agent: str | None = None) -> Audit:
    return _audit(app, book, sessions_of(app, book, False, most_calls, agent), None)


def broken_rules(app: Probanda, folder: Path, agent: str | None = None) -> list[Json]:
    """For a report: the broken checks of the repository around `folder`, the most often broken first.

    So that it stays quick, a long history is cut to its latest sessions, and `latestSessions` counts those.
    """
    book = read_rulebook(folder)
    if not any(entry.probe for entry in book.entries):
        return []
    sessions = sessions_of(app, book, False, limits.MAX_REPORT_AUDIT_CALLS, agent)
    rows = most_broken(_audit(app, book, sessions, None).rows) if sessions.own else []
    return [{**row, "latestSessions": sessions.main} if sessions.is_cut else row for row in rows]


def most_broken(rows: Sequence[Json]) -> list[Json]:
    """A check that several lines state is given once."""
    first = {row["id"]: row for row in reversed(rows) if row["broken"]}
    return sorted(first.values(), key=lambda row: (-row["broken"], row["file"], row["line"]))


def proposal_for(entry: Entry, written: Written) -> Proposal:
    probe = entry.probe or {}
    return Proposal(
        statement=entry.text[:1900],
        prediction=f"Check: {entry.words}"[:1900],
        probe=probe,
        decide="never",
        # A subagent is bound by a ban too. But what it owes, its parent may have done.
        main_session_only=probe["kind"] != "never",
        since="all" if written.at is None else format_time(written.at),
        source="audit",
    )


def _identity(entry: Entry) -> tuple[str, Scope, str]:
    return entry.key, entry.scope, entry.words or ""


def _id(entry: Entry, sessions: Sessions) -> str:
    place = " ".join([entry.scope.folder, *entry.scope.globs])
    return f"{id_prefix(sessions)}{fingerprint(f'{place} {entry.key}', 4)}"


def id_prefix(sessions: Sessions) -> str:
    """Shared by the checks of one repository, in all of its clones."""
    return f"rule-{fingerprint(sessions.project, 3)}-"


def _from(written: Written, since: str | None, now: int) -> Written:
    """`since` cannot go back past the commit that brought a rule, unless it says `all`."""
    if since is None:
        return written
    at = moment(since, now, "--since")
    if at is not None and written.source == "commit" and (written.at or 0) >= at:
        return written
    return Written(at, "given")


def _judge(app: Probanda, entry: Entry, written: Written) -> Judge:
    terms = new_terms(proposal_for(entry, written), app.config.hypotheses, app.now())
    return Judge(Revision(hypothesis="audit", number=1, terms=terms, created_at=0))


def _row(result: Result, sessions: Sessions, examples: int) -> Json:
    entry, written = result.entry, result.written
    kept, broken, unsure = map(result.count, ("survived", "violated", "skipped"))
    if entry.probe is None:
        status, reason = "silenced" if entry.silenced else "unchecked", entry.reason
    elif not sessions.own:
        status, reason = "not-measured", _NO_SESSIONS
    elif kept or broken:
        status, reason = "broken" if broken else "kept", None
    else:
        status, reason = ("unsure", None) if unsure else ("never-came-up", _NEVER_CAME_UP)
    latest = result.judged.latest if result.judged else {}
    return {
        "file": entry.file,
        "line": entry.line,
        "text": entry.text,
        "id": result.id,
        "check": entry.words,
        "probe": entry.probe,
        "status": status,
        "kept": kept,
        "broken": broken,
        "unsure": unsure,
        "reason": reason,
        "since": format_time(written.at) if written and written.at is not None else None,
        "sinceSource": written and written.source,
        "commit": written and written.commit,
        "examples": [
            _example(piece)
            for verdict in ("violated", "survived")
            for piece in latest.get(verdict, [])[:examples]
        ],
    }


def _example(piece: Evidence) -> Json:
    event = piece.seen.event
    return {
        "at": format_time(piece.seen.at),
        "agent": event.agent,
        "session": event.session,
        "event": event.id,
        "kept": piece.verdict == "survived",
        "summary": piece.detail["summary"],
    }
