"""Totals and rates do not depend on what has expired, or when."""

from contextlib import closing
from random import Random
from unittest import mock

import pytest
from sqlalchemy import text

from probanda.models.engine.judge import Judge
from probanda.projections import hypothesis_store, usage
from probanda.projections.db import generations
from probanda.projections.expiry import detail
from probanda.streams import step
from probanda.streams.backtest import backtest
from probanda.streams.processor import Processor
from probanda.streams.retention.expiry import Expiry
from support.changelogs import LoggedTables
from support.histories import CALLS, OTHERS, Rig, decisions_about
from support.probing import START, call, event
from support.results import DETAIL

ALL_OF_IT = 3 * START


def history(random):
    """Sessions that end and go on, with subagents, wrong clocks, usage and events that are sent again."""
    second, events = 5000, []
    for index in range(random.randint(60, 120)):
        second += random.choice([0, 1, 1, 1, 30, 61, 1800, -40, -1700 if second > 3000 else 0])
        session = random.choice("sstu")
        common = {
            "id": f"e{index}",
            "agent": random.choice("aab"),
            "session": session,
            "labels": {"team": random.choice("xxy")},
            "second": second + random.choice([0] * 20 + [3600, 8 * 3600]),
            **({"depth": 1, "parent_session": "s"} if session == "u" else {}),
            "untimed": random.choice([None] * 20 + [True]),
        }
        others = [{"kind": "usage", "input": index, "cost_usd": random.choice([None, 0.5])}] * 2
        shape = random.choice([*CALLS, *CALLS, *OTHERS, *others, *[{"kind": "session_end"}] * 5])
        ok = random.choice([True, True, False, None])
        events.append(call(ok=ok, **shape, **common) if "tool" in shape else event(**shape, **common))
        if random.random() < 0.1:
            events.append(random.choice(events))
    return events, decisions_about(random, [each.at for each in events])


def conclusions(rig):
    totals = {key: digest for key, digest in rig.results().items() if key[0] not in DETAIL}
    with rig.backend.database.read() as connection:
        generation = generations.live(connection).number
        stored = hypothesis_store.hypotheses(connection, generation)
        tokens = sorted(map(repr, usage.totals(connection, generation, "session")))
        causes = sorted(map(tuple, connection.execute(text("SELECT * FROM failure_causes"))))
    judges = [Judge(revision) for each in stored for revision in each.revisions]
    return totals, tokens, causes, [each.reading.totals for each in backtest(rig.backend, judges)]


@pytest.mark.parametrize(
    "seeds", [range(4), pytest.param(range(4, 100), marks=pytest.mark.long)], ids=["few", "many"]
)
def test_nothing_changes_with_expiry_at_any_moment_among_restarts_and_late_decisions(seeds):
    with mock.patch.object(step, "woken", wraps=step.woken) as woken:
        for seed in seeds:
            events, decisions = history(random := Random(seed))
            with closing(Rig()) as keeping, closing(Rig()) as expiring:
                keeping.decide(decisions)
                keeping.publish(events)
                run_with_expiry(expiring, random, events, decisions)
                assert conclusions(expiring) == conclusions(keeping), f"seed {seed}"
    assert woken.call_count > len(seeds)


@mock.patch.object(step, "CATCH_UP_PAGE", 17)
@mock.patch.object(detail, "PAGE", 11)
def run_with_expiry(rig, random, events, decisions):
    database, log, changelog = rig.backend.database, rig.backend.events, []
    rig.publish(events)
    expiry = Expiry(database, log, rig.pipeline.builder.position().generation.number)

    def new_processor():
        tables = LoggedTables(random.choice([changelog, []]))
        return Processor(database, log, tables, most_unsaved=random.choice([0, 0, 12]))

    early = random.choice([0, 4, 8])
    rig.decide(decisions[:early])
    processors, waiting, offset = [new_processor(), new_processor()], decisions[early:], 0
    while offset < len(events) or waiting:
        processor, move = random.choice(processors), random.random()
        if move < 0.45:
            start, offset = offset, min(len(events), offset + random.randint(1, 9))
            for batch in log.read(0, start, offset):
                processor.take(batch)
        elif move < 0.55 and waiting:
            rig.decide([waiting.pop(0)])
        elif move < 0.7:
            processor.catch_up(0)
        elif move < 0.75:
            processors[random.randrange(2)] = new_processor()
        else:  # Not the evidence yet, as these reviews are dated far back.
            list(expiry.of_live(ALL_OF_IT, {0: random.randint(offset // 2, len(events))}, shared=False))
            if random.random() < 0.5:
                list(expiry._other_states(ALL_OF_IT))
    rig.results()
    list(expiry.of_live(ALL_OF_IT, {0: len(events)}, shared=True))
    with database.read() as connection:
        assert connection.scalar(text("SELECT count(*) FROM evidence_rows")) == 0
