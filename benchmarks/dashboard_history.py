"""A large synthetic history in Postgres, made cheaply.

One day of a fleet goes through Kafka and the real processor. SQL then copies its rows to the days before,
under other ids, and multiplies the totals. The log holds only filler for those days, so never replay it.
"""

import sys
from collections import Counter
from itertools import cycle, islice
from random import Random

from confluent_kafka import Producer
from sqlalchemy import text

from probanda.app.services.hypotheses import lifecycle
from probanda.app.services.notices import reflection
from probanda.app.services.trials import lifecycle as trials
from probanda.app.settings import Settings
from probanda.app.wiring import Probanda, wall_clock
from probanda.models.events import Experiment, ToolCall, Usage, event_from
from probanda.models.hypotheses.hypothesis import Hypothesis
from probanda.models.hypotheses.starters import STARTERS
from probanda.models.simulation import Fleet, agent_names, events
from probanda.models.text.times import DAY, SECOND
from probanda.models.trials import coin
from probanda.projections import hypothesis_store, tables
from probanda.projections import trials as trial_store
from probanda.projections.db import bulk
from probanda.projections.registry import GENERATION_TABLES
from probanda.projections.stored_events import id_hash
from probanda.streams.change_notices import due_change_notices
from probanda.streams.log.base import ends_of

SESSIONS_A_DAY, CALLS_A_SESSION, LONG_SESSION_CALLS = 36, 20, 3000
RUN_EVERY, RUNS_A_STUDY, BATCH_EVENTS = 2000, 50, 30_000
COMMON_CAUSE, RARE_CAUSE = "bash: python: command not found", "FAILED test_"
_WORDS = "billing ledger parser router cache auth mailer queue search export users orders".split()  # noqa: SIM905

_TIMES = "at dated previous_at high_at appended_at first_at last_at started_at ended_at day"
_COPIES = {
    **dict.fromkeys(_TIMES.split(), f"{{0}} - k * {DAY}::bigint"),
    **dict.fromkeys(("session", "parent", "study"), "k || '-' || {0}"),
    **dict.fromkeys(("id", "event", "request"), "left({0}, -4) || suffix"),
    **dict.fromkeys(("position", "last_position"), "{0} - k * (CAST(:sizes AS bigint[]))[part + 1]"),
    "id_hash": "{0} # mask",
    "sampling_key": "hashtextextended(session || agent, k) & ((1::bigint << 48) - 1)",
    "cause": f"CASE WHEN starts_with({{0}}, '{RARE_CAUSE}') THEN {{0}} || ' on day ' || k ELSE {{0}} END",
}
_COPIED = (
    "stored_events tool_days session_rows stretch_rows session_totals parent_rows ask_rows edit_rows "
    "evidence_rows sample_rows tool_sample_rows failure_rows cause_days usage_rows experiment_rows "
    "assignment_rows score_rows"
)
_MULTIPLIED = {
    "tool_totals": "calls failures unknown",
    "agent_totals": "sessions events asks blind_asks",
    "tallies": "violated survived skipped hindsight",
    "share_tallies": "sessions trials hits",
}


def opened(environment, **options):
    return Probanda.open(Settings.from_environment(environment), **options)


def _suffix(copy):
    return f"{copy:04}"


def _call(call, random, repository):
    """The simulator's agents all edit ten files and fail in four ways."""
    changes = {"cwd": repository}
    if "file_path" in call.args and call.tool == "edit":
        changes["args"] = {"file_path": f"src/{'_'.join(random.sample(_WORDS, 2))}.py"}
    if call.tool == "bash" and not call.ok:
        rare = f"{RARE_CAUSE}{'_'.join(random.sample(_WORDS, 3))}"
        changes["error"] = random.choice([COMMON_CAUSE, rare, f"no module named {random.choice(_WORDS)}"])
    return changes


def _lifelike(fleet, offers):
    """The simulator's events, with projects, usage, delegating calls, trial arms and experiments."""
    random, calls, begun = Random(0), 0, set()
    for event in events(fleet):
        run, agent, number = event.session.split("-")
        project = f"project-{(int(agent) + int(number) % 3) % 20}"
        own = {"labels": event.labels | {"project": project}}
        own |= {"parent_session": f"{run}-{agent}-{int(number) - 1}"} if event.depth else {}
        who = {"agent": event.agent, "session": event.session, "at": event.at, "depth": event.depth, **own}
        if event.session not in begun:
            begun.add(event.session)
            if event.depth:
                above = who | {"session": own["parent_session"], "depth": 0, "parent_session": None}
                yield ToolCall(id=f"{event.id}-d", tool="subagent", ok=True, task=event.session, **above)
                yield event_from(above | {"type": "session_end", "id": f"{event.id}-e"})
            else:
                yield from (event_from(coin.assignment(o, event.agent, event.session) | who) for o in offers)
        if isinstance(event, ToolCall):
            calls += 1
            own |= _call(event, random, f"/srv/{project}")
            if calls % 2:
                yield Usage(id=f"{event.id}-u", output=300, cache_read=random.randrange(10**5), **who)
            if calls % RUN_EVERY == 0:
                study, index = divmod(calls // RUN_EVERY, RUNS_A_STUDY)
                about = {"study": f"study-{study}", "name": "Build", "metric": "time", "direction": "lower"}
                result = {"step": "log", "index": index, "value": 100 - index, "status": "kept"}
                yield Experiment(id=f"run-{calls}", agent=event.agent, at=event.at, **about, **result)
        yield event.model_copy(update=own)


def _a_day(fleet, offers):
    """One more session is very long, and lies among the others."""
    who = {"agent": agent_names(fleet)[0], "session": "long", "tool": "grep"}
    long = (
        ToolCall(id=f"long-{n}", at=fleet.start + n * 10 * SECOND, ok=n != LONG_SESSION_CALLS - 9, **who)
        for n in range(LONG_SESSION_CALLS)
    )
    day = sorted([*_lifelike(fleet, offers), *long], key=lambda event: event.at)
    return [event.model_copy(update={"id": event.id + _suffix(0)}) for event in day]


def _add_hypotheses(app, fleet, count):
    """The five starters cover the fleet, and the rest one agent each."""
    lifecycle.add_starters(app)
    kinds = (each for each in cycle(STARTERS.values()) for _ in range(max(1, fleet.agents - 1)))
    own = zip(kinds, islice(cycle(agent_names(fleet)), count - len(STARTERS)), strict=False)
    lifecycle.add(app, [each.model_copy(update={"agent": agent}) for each, agent in own])


def _skip_offsets(app, environment, counts):
    """Leaves room for the copies before the real day, in each partition's log, checkpoint and cursors."""
    producer = Producer({"bootstrap.servers": environment["PROBANDA_BROKER"], "linger.ms": 200})
    topic, partition_of = (
        f"{environment['PROBANDA_NAMESPACE']}.events",
        app.pipeline.backend.events.partition_of,
    )
    for part, count in counts.items():
        for sent in range(1, count + 1):
            producer.produce(topic, b"", partition=part)
            if sent % 50_000 == 0 or sent == count:
                producer.flush()
    with app.reading() as snapshot:
        owners = [*hypothesis_store.hypotheses(*snapshot), *trial_store.trials(*snapshot)]
    revisions = [each.current if isinstance(each, Hypothesis) else each.revision for each in owners]
    live = [
        (snapshot.generation, part, each.key, None, None, None, None)
        for each in revisions
        for part in ([partition_of(each.terms.agent)] if each.terms.agent else counts)
    ]
    with app.pipeline.database.write() as connection:
        moved = text("UPDATE checkpoints SET position = :count WHERE part = :part")
        connection.execute(moved, [{"count": count, "part": part} for part, count in counts.items()])
        bulk.upsert(connection, tables.cursors, live, "replace")


def _copied(table, name):
    is_offset_of_no_partition = name == "position" and "part" not in table.c
    return ("{0}" if is_offset_of_no_partition else _COPIES.get(name, "{0}")).format(f'"{name}"')


def _copy(app, days, sizes):
    """A checksum is linear, so one mask turns the hash of any id into that of the id with another suffix."""
    copies = ", ".join(
        f"({k}, '{_suffix(k)}', {id_hash('', _suffix(0)) ^ id_hash('', _suffix(k))}::bigint)"
        for k in range(days - 1, 0, -1)
    )
    for table in GENERATION_TABLES:
        with app.pipeline.database.write() as connection:
            if table.name in _COPIED.split() and days > 1:
                print(f"  {table.name}", file=sys.stderr)
                values = ", ".join(_copied(table, column.name) for column in table.c)
                # The lateral subquery makes them go in a day at a time, as real rows would.
                rows = f"""
                    INSERT INTO {table.name} SELECT copy.* FROM (VALUES {copies}) AS copies (k, suffix, mask),
                    LATERAL (SELECT {values} FROM day OFFSET 0) AS copy"""
                connection.execute(text(f"ALTER TABLE {table.name} SET UNLOGGED"))
                connection.execute(text(f"CREATE TEMP TABLE day ON COMMIT DROP AS TABLE {table.name}"))
                connection.execute(text(rows), {"sizes": [sizes[part] for part in range(max(sizes) + 1)]})
            elif names := _MULTIPLIED.get(table.name, "").split():
                sums = ", ".join(f"{name} = {name} * {days}" for name in names)
                connection.execute(text(f"UPDATE {table.name} SET {sums}"))
    with app.pipeline.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        for table in GENERATION_TABLES:  # As autovacuum would, within a minute.
            connection.execute(text(f"VACUUM (ANALYZE) {table.name}"))


def fill(environment, calls, agents, hypotheses):
    """With at least so many calls, which end yesterday."""
    start = wall_clock() // DAY * DAY - DAY
    fleet = Fleet(agents=agents, sessions=SESSIONS_A_DAY, calls=CALLS_A_SESSION, start=start)
    days = -(-calls // (agents * SESSIONS_A_DAY * CALLS_A_SESSION + LONG_SESSION_CALLS))
    print(f"Loading one day, for {days} days", file=sys.stderr)
    with opened(environment, clock=lambda: start - days * DAY) as app:
        _add_hypotheses(app, fleet, hypotheses)
        trials.start(app, "plans-first", "Write a plan before a run of calls.")
        with app.reading() as snapshot:
            day = _a_day(fleet, [each.offer for each in trial_store.trials(*snapshot)])
    with opened(environment) as app:
        sizes = Counter(app.pipeline.backend.events.partition_of(event.agent) for event in day)
        _skip_offsets(app, environment, {part: size * (days - 1) for part, size in sizes.items()})
        for first in range(0, len(day), BATCH_EVENTS):
            app.pipeline.builder.drain(ends_of(app.pipeline.publish(day[first : first + BATCH_EVENTS])))
        lifecycle.review(app, "rereads", "confirm", rule="Read a file once.", by="benchmark")
        for agent in agent_names(fleet)[:5]:
            reflection.trigger(app, agent)
        app.pipeline.settle()
        _copy(app, days, sizes)
        print("  Searching for changes, as a worker does while events come", file=sys.stderr)
        due_change_notices(app.pipeline.backend, app.now())
