"""What the readers of all harnesses share: a memory between runs, and calls that wait for results."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Generic, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from ..models import limits
from ..models.claims.statements import tells_of_a_pass
from ..models.errors import BadInput, describe
from ..models.events import Message, SessionStart, ToolCall
from ..models.masking import mask
from .claiming import claims_from
from .fields import derived_id
from .instructions import Instructions
from .pairing import Pairing, Unpaired
from .reader import Found, Rank, Record

_NAMED_KINDS = 10


class Memory(BaseModel):
    """Stored in the file's bookmark, so it holds metadata only, and new fields need defaults."""

    v: Literal[1] = 1
    unpaired: Unpaired = Unpaired()
    latest: int = 0
    """The latest time in the file."""
    project: str = ""
    instructions: Instructions = Instructions()
    not_understood: dict[str, int] = {}
    """By kind, how many records seem to tell of the agent's work in a way that the reader does not know."""


_Memory = TypeVar("_Memory", bound=Memory)


class HarnessReader(ABC, Generic[_Memory]):
    format: ClassVar[str]
    names_agents: ClassVar[bool] = False
    max_record_bytes: ClassVar[int] = limits.MAX_LINE_BYTES
    max_nesting: ClassVar[int] = limits.MAX_LINE_NESTING
    memory_type: type[_Memory]

    def __init__(self, agent: str | None, now: int, memory: str | None) -> None:
        self.agent = agent or self.format
        self.now = now
        self.memory = self.memory_type.model_validate_json(memory or "{}")
        self.pairing = Pairing(self.memory.unpaired, self.checked)
        self.place: tuple[str, int] | None = None
        """The file and line of the record that is being read, where the caller knows them."""
        self.written_at = now
        """When the file was last changed, where the caller knows. It stands in for times that it lacks."""

    @abstractmethod
    def take(self, record: Record) -> None:
        """Tell `pairing` of the record's calls, results and other events."""

    def read(self, record: Record) -> Iterable[Found]:
        try:
            self.take(record)
        except ValidationError as error:
            raise BadInput(describe(error)) from None
        return self.pairing.ready()

    def pause(self, idle_since: int | None) -> Iterable[Found]:
        return self.pairing.pause(give_up=idle_since is not None and self.memory.latest < idle_since)

    @property
    def waiting(self) -> int:
        return self.pairing.waiting

    @property
    def unfinished_calls(self) -> list[ToolCall]:
        return [call for call, _ in self.pairing.unpaired().calls]

    @property
    def kinds_not_understood(self) -> dict[str, int]:
        return dict(self.memory.not_understood)

    def remember(self) -> str:
        self.memory.unpaired = self.pairing.unpaired()
        return self.memory.model_dump_json()

    def not_understood(self, kind: str) -> None:
        counts, name = self.memory.not_understood, mask(kind[:1000])[:80] or "no type"
        name = name if name in counts or len(counts) < _NAMED_KINDS else "other"
        counts[name] = counts.get(name, 0) + 1

    def note_fork(self, common: dict[str, Any]) -> None:
        """The session goes on from a history that belongs to another."""
        start = {**common, "id": derived_id(common["session"], "forked"), "forked": True}
        self.pairing.note([SessionStart.model_validate(start)], Rank.FIRST_HAND)

    def note_rules(self, record: str, common: dict[str, Any]) -> None:
        """The rules in force from this record on."""
        self.pairing.note([self.memory.instructions.event(record, common)], Rank.FIRST_HAND)

    def note_prompt(self, prompt: Message, text: str, rank: Rank) -> None:
        if tells_of_a_pass(text):
            prompt = prompt.model_copy(update={"tells_of_pass": True})
        self.pairing.note([prompt], rank)

    def note_reply(self, reply: Message, text: str, rank: Rank) -> None:
        """The reply, and the claims in its text."""
        claims = claims_from(reply, text)
        if claims and self.place:
            place = {"transcript": self.place[0][-limits.MAX_PATH_CHARS :], "line": self.place[1]}
            claims = [claim.model_copy(update=place) for claim in claims]
        self.pairing.note([reply, *claims], rank)

    def checked(self, call: ToolCall) -> ToolCall:
        """A last look at each masked call, in their order."""
        return call

    def common(
        self, session: str, at: int, depth: int, model: str | None, parent: str = ""
    ) -> dict[str, Any]:
        """The fields that every event has, but for its id. `parent` is a subagent's parent session."""
        labels = {"harness": self.format, "model": model, "project": self.memory.project}
        known = {name: value[: limits.MAX_NAME_CHARS] for name, value in labels.items() if value}
        known["source"] = "transcript"
        common = {"agent": self.agent, "session": session, "at": at, "depth": depth, "labels": known}
        return {**common, "parent_session": parent} if parent else common
