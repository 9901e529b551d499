"""Results are a function of the events and the decisions, and not of how or when they were processed."""

from contextlib import closing
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.models.decisions import HypothesisAdded
from probanda.models.engine.judge import Judge
from probanda.models.hypotheses.proposals import Defaults, new_terms, proposal_from
from probanda.models.sessions import end_of
from probanda.projections import hypothesis_store
from probanda.projections.db import generations
from probanda.projections.queries import standings
from probanda.streams import step
from probanda.streams.backtest import backtest
from probanda.streams.processor import Processor
from support.changelogs import LoggedTables
from support.histories import CALLS, OTHERS, PROBES, Rig, decisions_about
from support.probing import START, call, event


@st.composite
def histories(draw):
    """Two agents' events, with pauses, times that step back or are hours ahead, ends, and ids that repeat."""
    random, second, events = draw(st.randoms(use_true_random=True)), 5000, []
    for index in range(random.randint(20, 80)):
        second += random.choice([0, 1, 1, 1, 30, 61, 1800, -40, -1700 if second > 3000 else 0])
        common = {
            "id": f"e{random.randrange(index + 1) if random.random() < 0.1 else index}",
            "agent": random.choice("aab"),
            "session": random.choice("sst"),
            "depth": int(random.random() < 0.1),
            "labels": {"team": random.choice("xxy")},
            "second": second + random.choice([0] * 20 + [3600, 8 * 3600, 8 * 3600]),
        }
        shape = random.choice([*CALLS, *CALLS, *OTHERS, {"kind": "session_end"}, {"kind": "session_end"}])
        ok = random.choice([True, True, False, None])
        events.append(call(ok=ok, **shape, **common) if "tool" in shape else event(**shape, **common))
    return events, decisions_about(random, [each.at for each in events])


def in_one_go(events, decisions):
    with closing(Rig()) as rig:
        rig.decide(decisions)
        rig.publish(events)
        return rig.results()


@settings(max_examples=25)
@given(histories())
def test_adding_hypotheses_after_their_events_equals_adding_them_before(history):
    events, decisions = history
    with closing(Rig()) as rig, mock.patch.object(step, "CATCH_UP_PAGE", 7):
        rig.publish(events)
        rig.results()
        rig.decide(decisions)
        assert rig.results() == in_one_go(events, decisions)


@settings(max_examples=40)
@given(histories(), st.randoms(use_true_random=True))
def test_results_do_not_depend_on_batches_restarts_rivals_or_when_decisions_arrive(history, random):
    events, decisions = history
    with closing(Rig()) as rig, mock.patch.object(step, "CATCH_UP_PAGE", 7):
        rig.publish(events)
        changelog = []  # A new owner finds snapshots of any age in it.

        def new_processor():
            return Processor(
                rig.backend.database,
                rig.backend.events,
                LoggedTables(random.choice([changelog, changelog, []])),
                most_unsaved=random.choice([0, 12, 1000, 1000]),
                memory=random.choice([5000, 30_000, 10**9, 10**9]),
            )

        processors, waiting, offset = [new_processor(), new_processor()], list(decisions), 0
        while offset < len(events) or waiting:
            processor, move = random.choice(processors), random.random()
            if move < 0.5:
                start, offset = (
                    max(0, offset - random.choice([0, 0, 5])),
                    min(len(events), offset + random.randint(1, 9)),
                )
                for batch in rig.backend.events.read(0, start, offset):
                    processor.take(batch)
            elif move < 0.75 and waiting:
                rig.decide([waiting.pop(0)])
            elif move < 0.8:
                processor.snapshot(0)
            elif move < 0.9:
                processor.catch_up(0)
            else:
                processors[random.randrange(2)] = new_processor()
        assert rig.results() == in_one_go(events, decisions)


@settings(max_examples=25)
@given(histories(), st.randoms(use_true_random=True))
def test_rates_do_not_depend_on_when_a_timer_ended_a_session(history, random):
    events, decisions = history
    finish = [end_of(agent, session, 2 * START, -1, 0) for agent in "ab" for session in "st"]
    interrupted = []
    for index, each in enumerate(events):
        interrupted += [
            each,
            *[end_of(each.agent, each.session, each.at, index, 0)] * (random.random() < 0.3),
        ]

    def without_events(results):
        return {key: digest for key, digest in results.items() if key[0] != "event_rows"}

    assert without_events(in_one_go(interrupted + finish, decisions)) == without_events(
        in_one_go(events + finish, decisions)
    )


@settings(max_examples=25)
@given(histories())
def test_a_backtest_gives_what_the_same_hypothesis_has_stored(history):
    events, decisions = history
    with closing(Rig()) as rig:
        rig.decide(decisions)
        rig.publish(events)
        before = rig.results()
        with rig.backend.database.read() as connection:
            generation = generations.live(connection).number
            revisions = [
                each for one in hypothesis_store.hypotheses(connection, generation) for each in one.revisions
            ]
            stored = standings.totals_of(connection, generation, [each.key for each in revisions])
        for result in backtest(rig.backend, [Judge(each) for each in revisions]):
            stored[result.judge.key].hindsight = 0
            assert result.reading.totals == stored[result.judge.key]
        assert rig.results() == before


def test_a_stretch_ends_alike_when_a_hypothesis_starts_within_a_batch():
    """A wrong clock gives it a trial before its start, whose stretch then ends among events that it skips."""
    seconds = 0, 1800, 7400, 7403, 2060, 2062, 3900, 5700, 6000
    events = [call("read", second, file_path=f"/{second}") for second in seconds]
    proposal = {"statement": "s", "prediction": "p", "probe": PROBES[1], "since": START + 5_800_000}
    terms = new_terms(proposal_from(proposal), Defaults(), START)
    decisions = [HypothesisAdded(id="h", at=START, hypothesis="h", source="t", terms=terms)]
    with closing(Rig()) as rig:
        rig.decide(decisions)
        for each in events:
            rig.publish([each])
            one_by_one = rig.results()
    assert one_by_one == in_one_go(events, decisions)
