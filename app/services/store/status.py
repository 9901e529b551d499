"""Is the pipeline keeping up, and where is the loop stuck?"""

from collections.abc import Sequence
from contextlib import suppress

from ....models.errors import ProbandaError
from ....models.hypotheses.standing import Standing
from ....models.rules.advice import sync_command
from ....models.text.json_object import Json
from ....models.text.times import HOUR, format_time
from ....models.text.wording import counted
from ....projections import wrong_clocks
from ....projections.db import checkpoints, heartbeats, waiting_spans
from ....projections.queries import facts
from ....projections.queries.standings import fitting
from ....streams.builder import Position
from ....streams.log.base import LogDamaged
from ...wiring import REBUILDING, REPLAY_DUE, Probanda, Snapshot
from ..forgetting import forget
from ..hypotheses.descriptions import time_or_null
from ..hypotheses.lookup import standings_of
from . import retention

_CLOCKS_NAMED = 5
_SPANS_OVERDUE_MS = 2 * HOUR  # A server places them after one.

_MOST_COMMANDS = 5


def status(app: Probanda, *, serving: bool = False) -> Json:
    """A server does the workers' part while there are none, so it is `serving` and misses none."""
    backend, problems = app.pipeline.backend, list[str]()
    with app.reading(partial=True) as snapshot:
        position = app.pipeline.builder.position()
        found, agents = standings_of(snapshot), facts.agents(*snapshot)
        offered = fitting(*snapshot, found)
        rebuilding = bool(checkpoints.unmet_goals(*snapshot))
        set_aside = facts.count_set_aside(*snapshot)
        expired = retention.stamp(snapshot)
        clocks = _wrong_clocks(snapshot)
        spans = waiting_spans.backlog(snapshot.connection)
        workers = heartbeats.alive(snapshot.connection) if backend.has_workers else {}
    ends = _log_ends(app, problems)
    partitions = [
        {
            "partition": part,
            "offset": point.position,
            "lag": position.lag({part: ends[part]}) if part in ends else None,
            "worker": next((worker for worker, owned in workers.items() if part in owned), None),
        }
        for part, point in sorted(position.points.items())
        if part >= 0
    ]
    problems += map(_about_clock, clocks[:_CLOCKS_NAMED])
    if backend.has_workers and not (workers or serving):
        problems.append(
            "No worker is running, so published events wait in Kafka unless `probanda serve` runs. "
            "Start one: probanda worker"
        )
    problems += app.pipeline.outbox.problems()
    if spans.since and app.now() - spans.since > _SPANS_OVERDUE_MS:
        problems.append(
            "Spans have waited for their parents for over two hours. "
            "Only a running server ends the wait: probanda serve"
        )
    problems += forget.problems(app)
    if rebuilding:
        problems.append(REBUILDING)
    if position.generation.replay_is_due:
        problems.append(REPLAY_DUE)
    return {
        "mode": "fleet" if backend.has_workers else "embedded",
        "store": backend.database.name,
        "lag": position.lag(ends) if ends else None,
        "partitions": partitions,
        "workers": [{"worker": worker, "partitions": owned} for worker, owned in workers.items()],
        "agents": [{**each, "last_event_at": format_time(each["last_event_at"])} for each in agents],
        "setAside": set_aside,
        "waitingSpans": {"traces": spans.traces, "bytes": spans.size, "since": time_or_null(spans.since)},
        "rebuilding": rebuilding,
        "replayDue": position.generation.replay_is_due,
        "forgottenRemainsIn": app.pipeline.forgotten().remains_in,
        **expired,
        "wrongClocks": clocks,
        "catchingUp": [each.hypothesis.id for each in found if each.totals.catching_up],
        "problems": [*problems, *filter(None, [roles_warning(app, position)])],
        "stuck": [] if rebuilding else _stuck(offered, has_events=bool(agents)),
    }


def _wrong_clocks(snapshot: Snapshot) -> list[Json]:
    return [
        {"agent": agent, "session": session, "dated": format_time(at), "aheadMs": ahead, "sessions": count}
        for agent, session, at, ahead, count in wrong_clocks.by_agent(*snapshot)
    ]


def _about_clock(clock: Json) -> str:
    others = f" ({counted(clock['sessions'], 'session')} had such events)" * (clock["sessions"] > 1)
    return (
        f"Check the clock of whatever publishes for agent {clock['agent']}: in session {clock['session']}, "
        f"an event dated {clock['dated']} was about {clock['aheadMs'] / HOUR:.1f} hours ahead{others}."
    )


def _log_ends(app: Probanda, problems: list[str]) -> dict[int, int]:
    """Empty if the log cannot be asked. The rest of the status is still worth having."""
    log, ends = app.pipeline.backend.events, dict[int, int]()
    try:
        bounds = log.bounds()
        ends = {part: each.end for part, each in bounds.items()}
        problems += app.pipeline.backend.warnings()
        app.pipeline.builder.refuse_lost_logs()
        app.pipeline.builder.check()
        for part, each in bounds.items():
            log.check(part, each, 0)
    except ProbandaError as error:
        problems.append(str(error))
    return ends


def roles_warning(app: Probanda, position: Position) -> str | None:
    if app.config.roles in (None, position.generation.roles.settings):
        return None
    return (
        "The configuration's tool roles are not in force. To recompute the evidence with them: "
        "probanda replay"
    )


def _stuck(found: Sequence[Standing], has_events: bool) -> list[Json]:
    if not has_events:
        return [
            {"stage": "no events", "hypotheses": [], "advice": "Publish events, or run: probanda ingest PATH"}
        ]
    if not found:
        return [{"stage": "no hypotheses", "hypotheses": [], "advice": "Add the starters: probanda report"}]
    unwritten = [
        each for each in found if each.status == "confirmed" and each.hypothesis.rule_written_at is None
    ]
    stages = {
        ("no evidence", "probanda show ID says why"): [
            each
            for each in found
            if each.status == "active" and not (each.support or each.refute or each.totals.shares.trials)
        ],
        ("findings unreviewed", "probanda review ID confirm, refute or refine"): [
            each for each in found if each.status == "finding"
        ],
        ("confirmed with no rule written", _how_to_write(unwritten)): unwritten,
    }
    return [
        {"stage": stage, "hypotheses": [each.hypothesis.id for each in stuck], "advice": advice}
        for (stage, advice), stuck in stages.items()
        if stuck
    ]


def _how_to_write(unwritten: Sequence[Standing]) -> str:
    commands = dict.fromkeys(
        sync_command(each.hypothesis.terms.agent, each.hypothesis.terms.labels)
        if each.hypothesis.standing_rules
        else "probanda rules add ID TEXT"
        for each in unwritten
    )
    more = " ; and likewise for the rest" * (len(commands) > _MOST_COMMANDS)
    return " ; ".join([*commands][:_MOST_COMMANDS]) + more


def prepare_for_status(app: Probanda) -> None:
    """As for any command, but a lost log or the workers' rebuild is reported, and stops nothing."""
    app.pipeline.prepare(app.config.roles)
    if not app.pipeline.backend.has_workers:
        with suppress(LogDamaged):
            app.prepare()
            app.upgrade()
