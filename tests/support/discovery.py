"""Discovery over sessions that are given as lists of calls."""

from probanda.models.discovery.history import History
from probanda.models.discovery.ranking import ranked, troubles_in
from probanda.models.events import ToolCall
from probanda.models.text.times import HOUR


def calls_of(*sessions):
    return [
        ToolCall(id=f"{s}-{n}", agent="a", session=f"s{s}", at=10**12 + s * HOUR + n, **{"cwd": "/w", **step})
        for s, steps in enumerate(sessions)
        for n, step in enumerate(steps)
    ]


def discoveries(calls):
    history = History.of(calls)
    return ranked(troubles_in(history), history, {})


def troubles(*sessions):
    return [each.trouble for each in discoveries(calls_of(*sessions))]
