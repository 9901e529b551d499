"""Builds events, and runs one probe over them with no store."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field

from probanda.models.events import ToolCall, event_from
from probanda.models.roles.acts import NO_ACT
from probanda.models.roles.classify import Roles
from probanda.models.sessions import SessionClock

START = 1_772_442_000_000  # 2026-03-02T09:00:00Z
_ids = itertools.count()


def event(kind, second=0, **fields):
    defaults = {"id": f"e{next(_ids)}", "agent": "a", "session": "s", "at": START + round(second * 1000)}
    return event_from({"type": kind, **defaults, **fields})


def call(tool, second=0, ok=True, **fields):
    args = {name: fields.pop(name) for name in ("file_path", "offset", "limit", "command") if name in fields}
    return event("tool_call", second, tool=tool, ok=ok, args=args, **fields)


@dataclass
class Recorded:
    pieces: list = field(default_factory=list)
    trials: list = field(default_factory=list)
    skips: list = field(default_factory=list)
    outcomes: list = field(default_factory=list)
    position: int = 0

    @property
    def verdicts(self):
        """(index of the event, verdict) for each piece of evidence."""
        return [(piece["index"], piece["verdict"]) for piece in self.pieces]

    def evidence(self, verdict, summary, **facts):
        self.pieces.append({"index": self.position, "verdict": verdict, "summary": summary, **facts})

    def trial(self, hit):
        self.trials.append(hit)

    def skip(self, reason):
        self.skips.append(reason)

    def outcome(self, group, calls, failures):
        self.outcomes.append((group, calls, failures))


def run_probe(probe, events):
    out, roles = Recorded(), Roles()
    clocks, states = defaultdict(SessionClock), defaultdict(probe.start)
    for position, each in enumerate(events):
        out.position = position
        act = roles.classify(each) if isinstance(each, ToolCall) else NO_ACT
        seen = clocks[each.agent, each.session].place(each, act)
        probe.step(states[each.agent, each.session if probe.per == "session" else ""], seen, out)
    return out
