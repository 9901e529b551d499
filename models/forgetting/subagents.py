"""Finds the subagents of sessions, and theirs. A log may hold a subagent's events before its parent's."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from ..engine.admission import Record
from ..errors import BadInput
from ..events import decode_event
from .selection import Request

SessionKey = tuple[str, str]
"""Agent and session."""


def subagents_of(request: Request, events: Iterable[Record]) -> set[SessionKey]:
    """Below the sessions that were named, a parent must be of the same agent, as ids may repeat."""
    if not request.sessions:
        return set()
    named, agents = set(request.sessions), set(request.agents)
    children, found = defaultdict[SessionKey, set[SessionKey]](set), set[SessionKey]()
    for record in events:
        if b"parent_session" in record.value:
            with suppress(BadInput):
                event = decode_event(record.value)
                if event.parent_session and (not agents or event.agent in agents):
                    own = (
                        found
                        if event.parent_session in named
                        else children[event.agent, event.parent_session]
                    )
                    own.add((event.agent, event.session))
    waiting = list(found)
    while waiting:
        new = children.pop(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found
