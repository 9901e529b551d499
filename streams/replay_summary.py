"""Sets a generation that is being built against the live one, at one point of the log."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from ..models.hypotheses.replay_diff import difference_json
from ..models.hypotheses.standing import Standing, Totals
from ..models.text.json_object import Json
from ..models.text.times import format_time
from ..projections import horizon, hypothesis_store, replays
from ..projections.db import checkpoints, generations
from ..projections.db.checkpoints import DECISIONS
from ..projections.db.database import Database
from ..projections.db.generations import Generation
from ..projections.queries import moved_verdicts, standings
from .builder import Backend, Progress


@dataclass(frozen=True)
class Before:
    """The live generation at one moment. Workers may take it further while the other is built."""

    generation: Generation
    read_to: dict[int, int]
    decided: int
    standings: dict[str, Standing]
    """By revision."""


def before(backend: Backend) -> Before | None:
    """None if the live generation is half built or broken, which must not stop the replay that mends it."""
    with backend.database.read() as connection:
        live = generations.live(connection)
        read_to = {
            part: point.position for part, point in checkpoints.read_all(connection, live.number).items()
        }
        if len(read_to) <= live.partitions or checkpoints.unmet_goals(connection, live.number):
            return None
        try:
            found = {each.revision.key: each for each in _standings(connection, live.number)}
        except ValueError:
            return None
    return Before(live, read_to, read_to.pop(DECISIONS), found)


def _standings(connection: Connection, generation: int) -> list[Standing]:
    hypotheses = hypothesis_store.hypotheses(connection, generation)
    totals = standings.totals_of(connection, generation, [each.current.key for each in hypotheses])
    return [Standing(each.current, totals[each.current.key], each) for each in hypotheses]


def summarise(database: Database, old: Before, new: Generation, now: int, progress: Progress) -> Json:
    """`new` has read as far as `old` had."""
    pair = moved_verdicts.Pair(old.generation.number, new.number)
    compared, unchecked = list[Json](), list[str]()
    with database.read() as connection:
        found, since = _standings(connection, new.number), horizon.whole_since(connection, *pair)
        for done, after in enumerate(found):
            progress("Comparing the evidence", done, len(found))
            key = after.revision.key
            was = old.standings.get(key) or Standing(after.revision, Totals(), after.hypothesis)
            if was.totals.catching_up or after.totals.catching_up:
                unchecked.append(after.hypothesis.id)
                continue
            moves = moved_verdicts.moves_of(connection, pair, key, old.read_to, since)
            examples = moved_verdicts.examples_of(connection, pair, key, moves)
            compared.append(difference_json(was, after, moves, examples))
    return {
        "at": format_time(now),
        "rolesChanged": new.roles.settings != old.generation.roles.settings,
        "rulesChanged": new.rules != old.generation.rules,
        "verdictsChanged": sum(each["verdictsChanged"] for each in compared),
        "detailExpiredBefore": format_time(since) if since else None,
        "hypotheses": compared,
        "unchecked": unchecked,
    }


def keep(database: Database, new: Generation, summary: Json | None) -> None:
    """With those of the live generation. The switch makes them visible together with the results."""
    with database.write() as connection:
        earlier = replays.kept(connection, generations.live(connection).number)
        _drop_examples_of_lost_events(connection, new.number, earlier)
        replays.keep(connection, new.number, [summary, *earlier] if summary else earlier)


def _drop_examples_of_lost_events(connection: Connection, generation: int, summaries: Sequence[Json]) -> None:
    quoting = [each for summary in summaries for each in summary["hypotheses"] if each["examples"]]
    events = {(example["agent"], example["event"]) for each in quoting for example in each["examples"]}
    held = moved_verdicts.places(connection, generation, events)
    for each in quoting:
        each["examples"] = [one for one in each["examples"] if (one["agent"], one["event"]) in held]
