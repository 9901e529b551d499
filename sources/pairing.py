"""Pairs calls with their results, for any harness, and gives events out in the order of the calls."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel

from ..models import limits
from ..models.claims.check_output import reported_in
from ..models.events import Event, ToolCall
from ..models.masking import redact
from .claiming import concluded
from .outcomes import Result
from .reader import Found, Rank

_Value = TypeVar("_Value")


class Unpaired(BaseModel):
    """What a bookmark keeps."""

    calls: list[tuple[ToolCall, Rank]] = []
    results: dict[str, Result] = {}


@dataclass(slots=True)
class _Turn:
    """A place in the order of events."""

    rank: Rank
    events: list[Event]
    open_call: ToolCall | None = None
    queued: bool = True


class Pairing:
    def __init__(
        self, unpaired: Unpaired, checked: Callable[[ToolCall], ToolCall] = lambda call: call
    ) -> None:
        self._checked = checked
        self._queue = deque(_Turn(rank, [], call) for call, rank in unpaired.calls)
        self._open = {turn.open_call.id: turn for turn in self._queue if turn.open_call}
        self._early = dict(unpaired.results)

    def note(self, events: list[Event], rank: Rank) -> None:
        """Events that need no result. They wait for the calls before them."""
        self._queue.append(_Turn(rank, events))

    def call(self, call: ToolCall, rank: Rank) -> None:
        if call.id in self._open:
            return
        safe = redact(call)
        assert isinstance(safe, ToolCall)
        self._open[call.id] = turn = _Turn(rank, [], self._checked(safe))
        self._queue.append(turn)
        if early := self._early.pop(call.id, None):
            self._close(call.id, early)
        elif len(self._open) > limits.MAX_OPEN_CALLS:
            self._close(next(iter(self._open)), None)

    def result(self, call_id: str, result: Result, output: str) -> None:
        if call_id in self._open:
            self._close(call_id, result, output)
        else:
            result = result.model_copy(update={"reported": reported_in(output) | result.reported})
            keep_recent(self._early, call_id, result, limits.MAX_EARLY_RESULTS)

    def ready(self, patience: int | None = None) -> list[Found]:
        """The events whose turn has come. An open call loses its turn when more than `patience` wait."""
        patience = limits.MAX_QUEUED_EVENTS if patience is None else patience
        found: list[Found] = []
        while self._queue and (self._queue[0].open_call is None or len(self._queue) > patience):
            turn = self._queue.popleft()
            turn.queued = False
            found += [(event, turn.rank) for event in turn.events]
        return found

    def pause(self, *, give_up: bool) -> list[Found]:
        if give_up:
            self.give_up()
        return self.ready(patience=0)

    def give_up(self) -> None:
        """The open calls count with an unknown outcome."""
        for call_id in list(self._open):
            self._close(call_id, None)

    def is_open(self, call_id: str) -> bool:
        return call_id in self._open

    def tool_of(self, call_id: str) -> str | None:
        turn = self._open.get(call_id)
        return turn.open_call.tool if turn and turn.open_call else None

    @property
    def waiting(self) -> int:
        return len(self._open)

    def unpaired(self) -> Unpaired:
        calls = [(turn.open_call, turn.rank) for turn in self._open.values() if turn.open_call]
        return Unpaired(calls=calls, results=self._early)

    def _close(self, call_id: str, result: Result | None, output: str | None = None) -> None:
        turn = self._open.pop(call_id)
        call, turn.open_call = turn.open_call, None
        assert call is not None
        if result is None:
            turn.events, turn.rank = [call], Rank.UNANSWERED
        else:
            turn.events = concluded(call, result, output)
        if not turn.queued:
            turn.queued = True
            self._queue.append(turn)


def keep_recent(recent: dict[str, _Value], key: str, value: _Value, limit: int) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]
