"""Results are a function of the events and the decisions, and not of how or when they were processed."""

import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.models.decisions import HypothesisAdded, HypothesisReviewed, encode_decision
from probanda.models.engine.judge import Judge
from probanda.models.events import encode_event
from probanda.models.hypotheses.hypothesis import Review
from probanda.models.hypotheses.proposals import Defaults, new_terms, proposal_from
from probanda.models.sessions import end_of
from probanda.projections import hypothesis_store
from probanda.projections.db import generations
from probanda.projections.db.fingerprint import fingerprint
from probanda.projections.queries import standings
from probanda.streams import step
from probanda.streams.backtest import backtest
from probanda.streams.embedded import open_embedded
from probanda.streams.log.base import Entry
from probanda.streams.pipeline import Pipeline
from probanda.streams.processor import Processor
from support.changelogs import LoggedTables
from support.probing import START, call, event

PROBES = [
    {"kind": "tool-failure-rate", "minSamples": 2},
    {"kind": "read-repeat"},
    {"kind": "read-repeat", "redundantOnly": True},
    {"kind": "plan-before-action", "minSteps": 2},
    {"kind": "probe-before-action", "minActions": 1},
    {"kind": "claim-vs-evidence", "minArranged": 1, "claimWindowMs": "40m", "claimCheckIntervalMs": 0},
    {"kind": "claim-backed"},
    {"kind": "followed-by", "action": {"tool": "read"}, "then": {"tool": "bash"}, "windowMs": "40m"},
]
CALLS = [
    *[{"tool": "read", "file_path": "/a"}] * 3,
    {"tool": "edit", "file_path": "/a"},
    {"tool": "bash", "command": "ls"},
    {"tool": "bash", "command": "pytest"},
    {"tool": "todo_write"},
    {"tool": "ask_user_question"},
]
OTHERS = [
    {"kind": "claim", "subject": "tests"},
    {"kind": "proof", "subject": "tests"},
    {"kind": "compaction"},
]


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
    return events, _decisions(random, [each.at for each in events])


def _decisions(random, times):
    added, closed = [], []
    for number, probe in enumerate(PROBES):
        scope = random.choice([{}, {}, {"agent": "a"}, {"labels": {"team": "x"}}, {"mainSessionOnly": False}])
        since = random.choice(["all", "all", random.choice(times)])
        proposal = proposal_from(
            {"statement": "s", "prediction": "p", "probe": probe, "since": since, **scope}
        )
        name, terms = f"h{number}", new_terms(proposal, Defaults(), START)
        added.append(
            HypothesisAdded(id=name, at=random.choice(times), hypothesis=name, source="t", terms=terms)
        )
        if random.random() < 0.5:
            at, action = random.choice(times), random.choice(["refute", "refine"])
            review = Review(action=action, at=at, by="t", revision=1, support=0, refute=0, call="undecided")
            closed.append(
                HypothesisReviewed(id=f"r{number}", at=at, hypothesis=name, expects=1, review=review)
            )
    return [*added, *closed]


class Rig:
    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.backend = open_embedded(Path(self._folder.name), lambda: 2 * START)
        self.pipeline = Pipeline(self.backend, lambda: 2 * START)
        self.pipeline.prepare(None)

    def decide(self, decisions):
        self.backend.decisions.append([Entry("", encode_decision(each)) for each in decisions])
        self.pipeline.fold_decisions()

    def publish(self, events):
        """Agent b's reach the log at a time that many of them are ahead of."""
        arrivals = {"a": 2 * START, "b": START + 20_000_000}
        times = [2 * START if each.type == "session_end" else arrivals[each.agent] for each in events]
        self.backend.events.append(
            [Entry("", encode_event(e), at) for e, at in zip(events, times, strict=True)]
        )

    def results(self):
        self.pipeline.builder.drain(self.backend.events.ends())
        with self.backend.database.read() as connection:
            return fingerprint(connection, generations.live(connection).number)

    def close(self):
        self.backend.close()
        self._folder.cleanup()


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
                rig.backend.events.partition_of,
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
        for result in backtest(rig.backend.database, [Judge(each) for each in revisions]):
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
