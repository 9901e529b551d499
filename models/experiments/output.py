"""Reads a command's output in pieces of any size, and holds only its end and its METRIC lines."""

import re

from ..limits import MAX_METRICS, MAX_NAME_CHARS, MAX_OUTPUT_BYTES

_LONGEST_LINE = 1024
_COLOURS = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")
_METRIC = re.compile(r"\s*METRIC\s+([^=]*[^=\s])\s*=\s*(.*?)\s*")


class Output:
    def __init__(self, metric: str = "") -> None:
        self.metrics: dict[str, str] = {}
        """The last value given for each name, as it was printed."""
        self.size = 0
        self._metric = metric
        self._tail = b""
        self._line = b""

    def feed(self, piece: bytes) -> None:
        self.size += len(piece)
        self._tail = (self._tail + piece)[-MAX_OUTPUT_BYTES:]
        whole, _, rest = (self._line + piece.replace(b"\r", b"\n")).rpartition(b"\n")
        self._line = rest[: _LONGEST_LINE + 1]
        if b"METRIC" in whole:
            for line in whole.split(b"\n"):
                self._read(line)

    def end(self) -> None:
        self._read(self._line)
        self._line = b""

    @property
    def tail(self) -> str:
        return self._tail.decode(errors="replace")

    def _read(self, line: bytes) -> None:
        if len(line) > _LONGEST_LINE or b"METRIC" not in line:
            return
        found = _METRIC.fullmatch(_COLOURS.sub(b"", line).decode("utf-8-sig", "replace"))
        if found and len(name := found[1]) <= MAX_NAME_CHARS and name.isprintable():
            has_room = len(self.metrics.keys() - {self._metric}) < MAX_METRICS
            if has_room or name == self._metric or name in self.metrics:
                self.metrics[name] = found[2]
