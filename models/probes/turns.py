"""Gives a declared probe its steps, among them the end of a turn.

A reply ends a turn only if no call follows it, which the user's next message or the session's end shows.
"""

from abc import abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

from ..claims.steps import Step, steps_of
from ..sessions import Seen
from .base import Out, Probe, Verdict
from .matchers import Matcher

_TURN_END = (Step(kind="turn_end"),)


@dataclass(slots=True)
class Turn:
    replied_in: int | None = None
    """The stretch of a reply that nothing has followed yet."""
    owed: list[bool] | None = None
    """The trials of that turn's end, once a session's end has given its evidence."""


_State = TypeVar("_State", bound=Turn)


@dataclass
class _HeldBack:
    """Keeps the trials, and passes the rest on."""

    out: Out | None
    trials: list[bool] = field(default_factory=list[bool])

    def trial(self, hit: bool) -> None:
        self.trials.append(hit)

    def evidence(self, verdict: Verdict, summary: str, **facts: Any) -> None:
        if self.out:
            self.out.evidence(verdict, summary, **facts)

    def skip(self, reason: str) -> None:
        if self.out:
            self.out.skip(reason)

    def outcome(self, group: str, calls: int, failures: int) -> None:
        """Declared probes have no groups."""


class StepProbe(Probe[_State]):
    @abstractmethod
    def judge(self, state: _State, seen: Seen, steps: Sequence[Step], out: Out) -> None:
        """Advance `state` by the steps of one event."""

    def waiting_trials(self, state: _State, seen: Seen) -> list[bool]:
        return []

    @cached_property
    def _minds_turns(self) -> bool:
        tables = [cast(tuple[Matcher, ...], value) for _, value in self if isinstance(value, tuple)]
        return any(matcher.turn_end for table in tables for matcher in table)

    def step(self, state: _State, seen: Seen, out: Out) -> None:
        event = seen.event
        if self._minds_turns and event.type in ("message", "tool_call"):
            if event.type == "message" and event.role == "user":
                self.end(state, seen, out)
            if state.replied_in == seen.stretch:  # Or else its own stretch has counted them.
                for hit in state.owed or ():
                    out.trial(hit)
            is_reply = event.type == "message" and event.role == "assistant"
            state.replied_in, state.owed = seen.stretch if is_reply else None, None
        self.judge(state, seen, steps_of(seen), out)

    def end(self, state: _State, seen: Seen, out: Out) -> None:
        if state.replied_in is not None and state.owed is None:
            self.judge(state, seen, _TURN_END, held := _HeldBack(out))
            state.owed = held.trials

    def open_trials(self, state: _State, seen: Seen) -> list[bool]:
        if state.replied_in != seen.stretch:
            return self.waiting_trials(state, seen)
        self.end(ended := deepcopy(state), seen, _HeldBack(None))
        return [*(ended.owed or ()), *self.waiting_trials(ended, seen)]
