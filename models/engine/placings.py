"""What the log cannot say of a page of its own records: which counted, and where each fell in its session.

Most places follow from the session's previous event on the page, so only the others are written down.
"""

from collections.abc import Iterable
from typing import NamedTuple

import orjson


class Placing(NamedTuple):
    at: int
    previous_at: int | None
    stretch: int


class Placings:
    """Either written with `accept` and `note`, or read with `counted` and `placing`, in the log's order."""

    def __init__(self, start: int, encoded: str = "[[],[]]") -> None:
        self._start = self._next = start
        gaps, unusual = orjson.loads(encoded)
        self._gaps: list[list[int]] = gaps
        self._unusual: dict[int, list[int | None]] = {each[0]: each[1:] for each in unusual}
        self._latest: dict[tuple[str, str], Placing] = {}

    def accept(self, offset: int) -> None:
        if offset > self._next:
            self._gaps.append([self._next - self._start, offset - self._start])
        self._next = offset + 1

    def note(self, offset: int, session: tuple[str, str], dated: int, placing: Placing) -> None:
        if placing != self._usual(session, dated):
            pause = None if placing.previous_at is None else placing.at - placing.previous_at
            self._unusual[offset - self._start] = [placing.at - dated, pause, placing.stretch]
        self._latest[session] = placing

    def encoded(self, stop: int) -> str:
        self.accept(stop)
        return orjson.dumps([self._gaps, [[key, *each] for key, each in self._unusual.items()]]).decode()

    def counted(self, stop: int) -> Iterable[range]:
        """The offsets of the accepted records."""
        edges = [self._start, *(self._start + edge for gap in self._gaps for edge in gap), stop]
        return (range(low, high) for low, high in zip(edges[::2], edges[1::2], strict=True) if low < high)

    def placing(self, offset: int, session: tuple[str, str], dated: int) -> Placing:
        if unusual := self._unusual.get(offset - self._start):
            shift, pause, stretch = unusual
            at = dated + (shift or 0)
            placing = Placing(at, None if pause is None else at - pause, stretch or 0)
        else:
            placing = self._usual(session, dated)
        self._latest[session] = placing
        return placing

    def _usual(self, session: tuple[str, str], dated: int) -> Placing:
        if (latest := self._latest.get(session)) is None:
            return Placing(dated, None, 0)
        return Placing(max(dated, latest.at), latest.at, latest.stretch)
