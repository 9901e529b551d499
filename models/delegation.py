"""Which call started which subagent."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .events import ToolCall
from .text.times import MINUTE, SECOND

_SLACK_MS = 10 * SECOND  # A call that only launches a subagent is over before that one's first event.
_UNKNOWN_DURATION_MS = MINUTE


class Delegation(NamedTuple):
    call: ToolCall
    is_named: bool
    """The log names the subagent. Otherwise only their times tie the two."""


def delegations(calls: Sequence[ToolCall], starts: Mapping[str, int | None]) -> dict[str, Delegation]:
    """By subagent. `calls` are the parent's that delegate, in order. A start that only stands in is None."""
    first_of_task = {call.task: call for call in reversed(calls) if call.task}
    found = {
        session: Delegation(call, True)
        for session in starts
        if (call := first_of_task.get(session) or first_of_task.get(session.rpartition("/")[2]))
    }
    free = [call for call in calls if not call.task and not call.untimed]
    for at, session in sorted((at, name) for name, at in starts.items() if at and name not in found):
        if under_way := [call for call in free if _was_under_way(call, at)]:
            # Calls that were made together start their subagents in order.
            latest = max(under_way, key=lambda call: (call.at <= at, -abs(at - call.at)))
            call = next(each for each in under_way if each is latest or (each.batch or 0) == latest.batch)
            found[session] = Delegation(call, False)
            free.remove(call)
    return found


def _was_under_way(call: ToolCall, at: int) -> bool:
    """A publisher may date a call by its start or by its end."""
    reach = _UNKNOWN_DURATION_MS if call.duration_ms is None else call.duration_ms + _SLACK_MS
    return abs(at - call.at) <= reach
