"""Rebuilds every projection from the log, beside the live ones.

It only reads the log and writes a new generation: no file, no command and no notice. Running workers
build their own partitions of it (`replay_share.py`). The command folds the decisions, and switches.
"""

from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from ..models.errors import Refused
from ..models.roles.classify import RoleSettings
from ..models.text.json_object import Json
from ..models.text.wording import counted
from ..projections import horizon, hypothesis_store
from ..projections.db import checkpoints, generations
from ..projections.db.checkpoints import DECISIONS, Blocked
from ..projections.db.fingerprint import Mismatch, fingerprint, mismatches
from ..projections.db.generations import Generation
from ..projections.queries import standings
from . import replay_summary
from .builder import Backend, Builder, Progress, no_progress
from .waiting import wait_for_workers

# The switch holds up the workers while it reads this many records, at most.
_SHORT_TAIL = 5000
_WORTH_WORKERS = 5000
_ROUNDS = 10
_UPGRADING = "Recomputing the results with this release's rules"


@dataclass(frozen=True)
class Replayed:
    records: int
    mismatches: list[Mismatch]
    unchecked: list[str]
    """Revisions that the live generation was still catching up."""
    summary: Json | None = None


def rebuild(
    backend: Backend,
    roles: RoleSettings,
    progress: Progress = no_progress,
    *,
    accept_loss: bool = False,
    summary_at: int | None = None,
    hand_on: Callable[[Connection, int], None] = lambda _connection, _generation: None,
) -> Replayed:
    """Refuses a log that has lost records, as they would leave the database too, unless `accept_loss`.

    With `summary_at`, it keeps a summary of what changed. Without, the earlier summaries are erased too,
    unless `hand_on` writes them into the new generation.
    """
    with _new_generation(backend, roles, accept_loss) as generation:
        builder, summary = Builder(backend, generation), None
        if summary_at is not None:
            summary = _compare(backend, builder, summary_at, progress).summary
        for _ in range(_ROUNDS):
            builder.fold_decisions()
            _build(backend, builder, builder.check(), progress)
            if builder.position().lag(backend.events.ends()) <= _SHORT_TAIL:
                break
        if summary_at is not None:
            replay_summary.keep(backend.database, generation, summary)
        with backend.database.write() as connection:
            hand_on(connection, generation.number)
            generations.tell_planner(connection)
        _past_paused_workers(backend, partial(_switch, backend, generation))
        points = builder.position().points
    return Replayed(
        sum(point.position for point in points.values() if point.part != DECISIONS), [], [], summary
    )


def diff(
    backend: Backend, roles: RoleSettings, now: int, progress: Progress, *, accept_loss: bool = False
) -> Replayed:
    """The summary that `rebuild` would give. It switches nothing."""
    with _new_generation(backend, roles, accept_loss) as generation:
        return _compare(backend, Builder(backend, generation), now, progress)


def _compare(backend: Backend, builder: Builder, now: int, progress: Progress) -> Replayed:
    """Builds exactly as far as the live generation has come, so that no newer event passes for a change."""
    if (before := replay_summary.before(backend)) is None:
        return Replayed(0, [], [])
    builder.fold_decisions(min(before.decided, backend.decisions.ends()[0]))
    goals = {part: min(before.read_to.get(part, 0), end) for part, end in builder.check().items()}
    _build(backend, builder, goals, progress)
    summary = replay_summary.summarise(backend.database, before, builder.position().generation, now, progress)
    return Replayed(sum(goals.values()), [], [], summary)


def upgrade(backend: Backend, progress: Progress, now: int) -> Replayed | None:
    """Replays with today's rules, if nobody has yet."""
    builder = Builder(backend)
    if not builder.position().generation.replay_is_due:
        return None
    progress(_UPGRADING, 0, 1)
    with backend.database.exclusive("replay"):
        generation = builder.position().generation
        if generation.replay_is_due:
            return rebuild(
                backend,
                generation.roles.settings,
                lambda _, done, total: progress(_UPGRADING, done, total),
                summary_at=now,
            )
    return None


def _build(backend: Backend, builder: Builder, ends: Mapping[int, int], progress: Progress) -> None:
    """The workers read up to `ends` if there are any. What they leave, this process does."""
    position = builder.position()
    if position.lag(ends) > _WORTH_WORKERS and (workers := backend.running_workers()):
        number = position.generation.number
        _past_paused_workers(backend, lambda connection: checkpoints.set_goals(connection, number, ends))
        doing = f"Replaying on {counted(workers, 'worker')}"
        wait_for_workers(backend, builder, ends, None, lambda _, done, total: progress(doing, done, total))
    builder.drain(ends, progress)


def _switch(backend: Backend, generation: Generation, connection: Connection) -> None:
    """In one transaction: stop the old generation, read as far as it did, and make the new one live."""
    ends = backend.ends()
    reached = checkpoints.seize_all(connection, generations.live(connection).number)
    if any(position > ends.get(part, 0) for part, position in reached.items()):
        ends = backend.ends()
    # A log that was cut short has less than the old generation read.
    goals = {part: min(reached.get(part, 0), end) for part, end in ends.items()}
    builder = Builder(backend, generation)  # A new one, as this transaction may be rolled back.
    builder.fold_decisions(goals.pop(DECISIONS))
    builder.drain(goals)
    found = standings.findings_beyond_count(connection, generation.number)
    hypothesis_store.store_findings(connection, generation.number, found)
    generations.make_live(connection, generation)


def verify(backend: Backend, roles: RoleSettings, progress: Progress = no_progress) -> Replayed:
    """Rebuilds as far as the live generation had come at one moment, and compares the two."""
    with _new_generation(backend, roles) as generation:
        progress("Reading the projections", 0, 1)
        with backend.database.read() as connection:
            live = generations.live(connection).number
            goals = {part: point.position for part, point in checkpoints.read_all(connection, live).items()}
            unchecked = standings.unsettled(connection, live)
            since = horizon.whole_since(connection, live, generation.number)
            expected = fingerprint(connection, live, since)
        builder = Builder(backend, generation)
        builder.check()
        builder.fold_decisions(goals.pop(DECISIONS))
        _build(backend, builder, goals, progress)
        with backend.database.read() as connection:
            found = mismatches(expected, fingerprint(connection, generation.number, since))
    return Replayed(
        sum(goals.values()), [each for each in found if each.about not in unchecked], sorted(unchecked)
    )


@contextmanager
def _new_generation(
    backend: Backend, roles: RoleSettings, accept_loss: bool = False
) -> Generator[Generation]:
    database = backend.database
    with database.exclusive("replay", wait=False) as alone:
        if not alone:
            raise Refused("another replay is running")
        live = Builder(backend)
        if not accept_loss:
            live.refuse_lost_logs()
        if not accept_loss or "events" not in live.lost_logs():  # A new topic may have any count.
            live.check_partitions()
        goals = dict.fromkeys(range(backend.events.partitions), 0)  # Nobody reads it before it is whole.
        _past_paused_workers(backend, _drop_retired)  # What an interrupted replay left.
        with database.write() as connection:
            generation = generations.create(connection, goals, roles, is_live=False)
            if (before := backend.horizon()) is not None:
                horizon.advance(connection, generation.number, before)
        yield generation
        _past_paused_workers(backend, _drop_retired)


def _drop_retired(connection: Connection) -> None:
    for number in generations.retired(connection):
        checkpoints.seize_all(connection, number)  # A worker may still be building it.
        generations.drop(connection, number)


def _past_paused_workers(backend: Backend, write: Callable[[Connection], None]) -> None:
    """Runs a transaction again until no paused worker holds a checkpoint that it needs."""
    while True:
        try:
            with backend.database.write() as connection:
                return write(connection)
        except Blocked as blocked:
            with backend.database.write() as connection:
                checkpoints.evict_silent_holder(connection, blocked)
