"""Rebuilds every projection from the log, beside the live ones.

It only reads the log and writes a new generation: no file, no command and no notice.
"""

from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass

from ..models.errors import Refused
from ..models.roles.classify import RoleSettings
from ..projections.db import checkpoints, generations
from ..projections.db.checkpoints import DECISIONS, Blocked
from ..projections.db.fingerprint import Mismatch, fingerprint, mismatches
from ..projections.db.generations import Generation
from ..projections.queries import standings
from .builder import Backend, Builder, Progress, no_progress

# The switch holds up the workers while it reads this many records, at most.
_SHORT_TAIL = 5000
_ROUNDS = 10


@dataclass(frozen=True)
class Replayed:
    records: int
    mismatches: list[Mismatch]
    unchecked: list[str]
    """Revisions that the live generation was still catching up."""


def rebuild(backend: Backend, roles: RoleSettings, progress: Progress = no_progress) -> Replayed:
    with _new_generation(backend, roles) as generation:
        builder = Builder(backend, generation)
        for _ in range(_ROUNDS):
            builder.fold_decisions()
            builder.drain(builder.check(), progress)
            if builder.position().lag(backend.events.ends()) <= _SHORT_TAIL:
                break
        with backend.database.write() as connection:
            generations.tell_planner(connection)
        while not _switch(backend, generation):
            pass
        points = builder.position().points
    return Replayed(sum(point.position for point in points.values() if point.part != DECISIONS), [], [])


def _switch(backend: Backend, generation: Generation) -> bool:
    """In one transaction: stop the old generation, read as far as it did, and make the new one live."""
    ends = backend.ends()
    try:
        with backend.database.write() as connection:
            reached = checkpoints.seize_all(connection, generations.live(connection).number)
            if any(position > ends.get(part, 0) for part, position in reached.items()):
                ends = backend.ends()
            # A log that was cut short has less than the old generation read.
            goals = {part: min(position, ends.get(part, 0)) for part, position in reached.items()}
            builder = Builder(backend, generation)  # A new one, as this transaction may be rolled back.
            builder.fold_decisions(goals.pop(DECISIONS, 0))
            builder.drain({part: goal for part, goal in goals.items() if goal})
            generations.make_live(connection, generation)
    except Blocked as blocked:
        with backend.database.write() as connection:
            checkpoints.evict_silent_holder(connection, blocked)
        return False
    return True


def verify(backend: Backend, roles: RoleSettings, progress: Progress = no_progress) -> Replayed:
    """Rebuilds as far as the live generation had come at one moment, and compares the two."""
    with _new_generation(backend, roles) as generation:
        progress("Reading the projections", 0, 1)
        with backend.database.read() as connection:
            live = generations.live(connection).number
            goals = {part: point.position for part, point in checkpoints.read_all(connection, live).items()}
            unchecked = standings.unsettled(connection, live)
            expected = fingerprint(connection, live)
        builder = Builder(backend, generation)
        builder.check()
        builder.fold_decisions(goals.pop(DECISIONS))
        builder.drain(goals, progress)
        with backend.database.read() as connection:
            found = mismatches(expected, fingerprint(connection, generation.number))
    return Replayed(
        sum(goals.values()), [each for each in found if each.about not in unchecked], sorted(unchecked)
    )


@contextmanager
def _new_generation(backend: Backend, roles: RoleSettings) -> Generator[Generation]:
    database = backend.database
    with database.exclusive("replay", wait=False) as alone:
        if not alone:
            raise Refused("another replay is running")
        Builder(backend).check_partitions()
        _drop_retired(backend)  # What an interrupted replay left.
        with database.write() as connection:
            generation = generations.create(connection, backend.events.partitions, roles, is_live=False)
        yield generation
        _drop_retired(backend)


def _drop_retired(backend: Backend) -> None:
    with backend.database.write() as connection:
        for number in generations.retired(connection):
            generations.drop(connection, number)
