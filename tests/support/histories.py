"""What random histories are made of, and a store to run them through."""

import tempfile
from pathlib import Path

from probanda.models.decisions import HypothesisAdded, HypothesisReviewed, encode_decision
from probanda.models.events import encode_event
from probanda.models.hypotheses.hypothesis import Review
from probanda.models.hypotheses.proposals import Defaults, new_terms, proposal_from
from probanda.projections.db import generations
from probanda.projections.db.fingerprint import fingerprint
from probanda.streams.embedded import open_embedded
from probanda.streams.log.base import Entry
from probanda.streams.pipeline import Pipeline
from support.probing import START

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


def decisions_about(random, times):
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
