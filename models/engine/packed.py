"""An event as it will be logged. In this form it is cheap to hold, to sort and to pass between processes."""

from typing import NamedTuple

from ..events import Event, encode_event, stored_event


class Packed(NamedTuple):
    """The encoded event, beside the fields that are needed on its way to the log."""

    agent: str
    id: str
    session: str
    at: int
    type: str
    tool: str | None
    """None unless it is a call."""
    untimed: bool
    body: bytes

    def unpacked(self) -> Event:
        return stored_event(self.body.decode())


def pack(event: Event) -> Packed:
    tool, body = event.tool if event.type == "tool_call" else None, encode_event(event)
    return Packed(event.agent, event.id, event.session, event.at, event.type, tool, bool(event.untimed), body)
