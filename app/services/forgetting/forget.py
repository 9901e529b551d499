"""Forgets data: logs that it is to go, replays without it, and then erases its bytes.

Each step is logged once it is done, so after a crash the same command goes on from there.
"""

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from itertools import islice
from typing import Literal

from ....models import limits
from ....models.decisions import DataForgotten, ForgettingDone
from ....models.engine.admission import Record
from ....models.errors import Refused
from ....models.forgetting.forgotten import PREFIX
from ....models.forgetting.plan import Plan
from ....models.forgetting.selection import Request, Selection
from ....models.forgetting.subagents import subagents_of
from ....models.hypotheses.hypothesis import Status
from ....models.hypotheses.notices import FINDING, REVERSED, notice_id
from ....models.text.json_object import Json
from ....models.text.times import format_time
from ....projections.queries import facts
from ....streams import replay
from ....streams.log.base import Log
from ....streams.log.sqlite import SqliteLog
from ....streams.pipeline import new_id
from ...wiring import Probanda
from ..hypotheses.lookup import standings_of
from ..trials.delivery import refresh_local_offers
from . import leftovers

_KEYS_IN_A_DECISION = limits.MAX_DECISION_ITEMS
_SESSIONS_LISTED = 100

UNFINISHED = "A `probanda forget` was interrupted, and its data still counts. Run the same command again"
BYTES_REMAIN = (
    "Forgotten data counts nowhere, but its bytes remain in the log. To erase them: probanda log rewrite"
)


def problems(app: Probanda) -> list[str]:
    remains_in = app.pipeline.forgotten().remains_in
    return [] if remains_in is None else [UNFINISHED if remains_in == "results" else BYTES_REMAIN]


def plan_for(app: Probanda, request: Request, now: int | None = None, notices: Collection[str] = ()) -> Plan:
    """Reads both logs from their start, and changes nothing. The `notices` with these ids go too."""
    pipeline, events = app.pipeline, app.pipeline.backend.events
    pipeline.builder.refuse_lost_logs()
    pipeline.builder.check()
    for log in pipeline.backend.logs.values():  # What would stop the replay must stop it before it logs.
        for part, bounds in log.bounds().items():
            log.check(part, bounds, 0)
    pipeline.fold_decisions()
    now, already = app.now() if now is None else now, pipeline.forgotten().out_of_the_results()
    plan = Plan(request, now, already, subagents_of(request, _records(app, events)))
    plan.read(_records(app, events), _records(app, pipeline.backend.decisions), notices)
    return plan


def _records(app: Probanda, log: Log) -> Iterator[Record]:
    for _, record in log.records(lambda done, total: app.progress("Searching", done, total)):
        yield record


def preview(app: Probanda, plan: Plan) -> Json:
    """Raises Refused if there is nothing to remove, and nothing to finish."""
    waiting, remains_in = leftovers.count_waiting(app, plan), app.pipeline.forgotten().remains_in
    can_finish = remains_in == "results" or (remains_in and not app.pipeline.backend.has_workers)
    if not (plan or waiting or can_finish):
        more = [*_similar_agents(app, plan.request), *[BYTES_REMAIN] * bool(remains_in)]
        raise Refused(". ".join(["nothing matches, so nothing was removed", *more]))
    agents: list[Json] = [
        {
            "agent": agent,
            "events": share.events,
            "sessions": len(share.sessions),
            "first": format_time(share.first_at),
            "last": format_time(share.last_at),
        }
        for agent, share in sorted(plan.agents.items(), key=lambda each: (-each[1].events, each[0]))
    ]
    named, sessions = plan.mentions.counts()
    return {
        "events": sum(each["events"] for each in agents),
        "sessions": sum(each["sessions"] for each in agents),
        "agents": agents,
        "hypotheses": [{"id": name, "statement": statement} for name, statement in plan.hypotheses.items()],
        **{
            kind: plan.others[kind] for kind in ("trials", "notices", "reflections", "imported", "unreadable")
        },
        "waiting": waiting,
        "unmatched": plan.unmatched if plan.agents else [],
        "stillNamed": named.total(),
        "stillNamedIn": {kind: named[kind] for kind in ("events", "decisions", "tokens")},
        "sessionsThatNameIt": [session for session, _ in sessions.most_common(_SESSIONS_LISTED)],
    }


def _similar_agents(app: Probanda, request: Request) -> Iterator[str]:
    with app.reading() as snapshot:
        known = [each["agent"] for each in facts.agents(*snapshot)]
    for name in request.agents:
        if name not in known and (close := get_close_matches(name, known)):
            yield f"There is no agent {name}, but there is {' and '.join(close)}"


def forget(app: Probanda, plan: Plan) -> Json:
    with alone(app):
        if plan or leftovers.count_waiting(app, plan):
            leftovers.remove(app, plan)  # Also now, as only this command knows the names.
            findings = _finding_notices(app, "finding")
            _log(app, plan.now, plan.selections, plan.keys)
            _replay(app)
            # Until the switch, notices and ends were still being made of the old results.
            late = plan_for(app, plan.request, plan.now, findings & _finding_notices(app, "active"))
            if keys := late.keys - plan.keys:
                _log(app, plan.now, (), keys)
                _replay(app)
            leftovers.remove(app, late)
            log_done(app, "results")
        _finish_results(app)
        if not app.pipeline.backend.has_workers:
            erase(app)
    return {"bytesRemain": app.pipeline.forgotten().remains_in is not None}


@contextmanager
def alone(app: Probanda) -> Generator[None]:
    database = app.pipeline.database
    with database.exclusive("forget", wait=False) as taken:
        if not taken or database.is_held("replay"):
            raise Refused("a replay, a forget or a rewrite is running; try again when it has ended")
        yield


def _finding_notices(app: Probanda, status: Status) -> set[str]:
    """Possible ids. A finding that rested on the data must not be told, and may be told if it comes again."""
    with app.reading() as snapshot:
        found = [each for each in standings_of(snapshot) if not each.totals.catching_up]
    revisions = [each.revision for each in found if each.status == status]
    return {notice_id(kind, revision) for revision in revisions for kind in (FINDING, REVERSED)}


def _log(app: Probanda, at: int, selections: Sequence[Selection], keys: set[str]) -> None:
    """The selections go last, so that a crash never leaves one logged without what follows from it."""
    remaining, decisions = iter(sorted(keys)), list[DataForgotten]()
    while some := tuple(islice(remaining, _KEYS_IN_A_DECISION)):
        decisions.append(DataForgotten(id=f"{PREFIX}{new_id()}", at=at, keys=some))
    decisions += (DataForgotten(id=f"{PREFIX}{new_id()}", at=at, selection=each) for each in selections)
    app.pipeline.decide(decisions)


def log_done(app: Probanda, cleaned: Literal["results", "log"]) -> None:
    app.pipeline.decide([ForgettingDone(id=f"{PREFIX}{new_id()}", at=app.now(), cleaned=cleaned)])


def _replay(app: Probanda) -> None:
    roles = app.pipeline.builder.position().generation.roles.settings
    hand_on = partial(leftovers.hand_on_summaries, examples=False)
    replay.rebuild(app.pipeline.backend, roles, app.progress, hand_on=hand_on)


def _finish_results(app: Probanda) -> None:
    """Also those of a command that was interrupted."""
    if app.pipeline.forgotten().remains_in == "results":
        _replay(app)
        log_done(app, "results")
    leftovers.clear_outbox(app)
    refresh_local_offers(app)
    app.pipeline.settle(progress=app.progress)
    if ends := app.pipeline.end_idle_sessions():  # A session that lost a part has lost its end too.
        app.pipeline.settle(ends, progress=app.progress)


def erase(app: Probanda) -> int:
    """In embedded mode, beside other writers. Returns how many records left the log."""
    backend, forgotten, erased = app.pipeline.backend, app.pipeline.forgotten(), 0
    logs = {name: log for name, log in backend.logs.items() if isinstance(log, SqliteLog)}
    for name, log in logs.items():
        erased += log.erase(
            lambda record, name=name: forgotten.covers_record(name, record),
            lambda done, total: app.progress("Erasing", done, total),
        )
    for done, compact in enumerate((logs["events"].compact, backend.database.compact)):
        app.progress("Writing the files again", done, 2)
        compact()
    log_done(app, "log")
    return erased
