"""life-log.jsonl, and any other log of `{at, summary}` lines: claims and proofs, found by their markers."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from pydantic import BaseModel

from ...models import limits
from ...models.claims.heartbeats import LIFE_CYCLE, Heartbeat
from ...models.errors import BadInput
from ...models.events import Claim, Proof
from ...models.shell.secrets import excerpt
from ..fields import digest
from ..reader import Found, Rank, Record, time_in
from .base import PluginReader

SESSION = "heartbeats"


class _Memory(BaseModel):
    markers: str
    last: str = ""
    repeats: int = 0
    """Equal lines in a row each count, as they did for the plugin."""


class HeartbeatReader(PluginReader):
    format: ClassVar[str] = "heartbeat-log"
    heartbeats: ClassVar[Sequence[Heartbeat]] = (LIFE_CYCLE,)

    def __init__(self, agent: str | None, now: int, memory: str | None) -> None:
        """Raises KeyError for a memory made with other markers, so that the file is read again."""
        super().__init__(agent, now, memory)
        markers = digest([each.model_dump() for each in self.heartbeats])
        self._memory = _Memory.model_validate_json(memory) if memory else _Memory(markers=markers)
        if self._memory.markers != markers:
            raise KeyError(markers)

    @classmethod
    def marked(cls, wanted: Sequence[Heartbeat]) -> "type[HeartbeatReader]":
        class Marked(HeartbeatReader):
            heartbeats = wanted

        return Marked

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return "at" in record and isinstance(record.get("summary"), str)

    def read(self, record: Record) -> Iterable[Found]:
        if not isinstance(summary := record.get("summary"), str):
            raise BadInput("summary: expected text")
        at, memory = time_in(record, "at", self.now), self._memory
        line = digest([at, summary])
        memory.repeats, memory.last = memory.repeats + 1 if line == memory.last else 0, line
        return [
            (
                kind(
                    id=f"heartbeat:{digest([line, memory.repeats, heartbeat.subject, kind is Claim])}",
                    agent=self.agent,
                    session=SESSION,
                    at=at,
                    labels={"source": self.format},
                    subject=heartbeat.subject,
                    text=excerpt(summary, limits.MAX_PROSE_CHARS),
                ),
                Rank.FIRST_HAND,
            )
            for heartbeat in self.heartbeats
            for kind, marker in ((Claim, heartbeat.claim), (Proof, heartbeat.proof))
            if marker in summary
        ]

    def remember(self) -> str:
        return self._memory.model_dump_json()
