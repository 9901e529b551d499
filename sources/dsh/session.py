"""DSH session logs, formats 0 to 4."""

from typing import Any, ClassVar

from ...models.errors import BadInput
from ...models.events import Compaction, Message
from ..fields import as_folder, as_record, as_text, blocks_in, derived_id, texts_in, whole_number
from ..harness import HarnessReader, Memory
from ..outcomes import Result
from ..reader import Rank, Record, time_in
from ..repositories import project_at
from ..usage import Tokens, usage_of
from . import instructions
from .calls import blocks_a_call, counts_of, outcome_of
from .tools import call_of, depth_of, id_of

_NESTED_STARTS = ("tool/code-dispatch-start", "tool/ptc-dispatch-start")
_NESTED_ENDS = ("tool/code-dispatch", "tool/ptc-dispatch")
_MESSAGES = ("user/message", "assistant/message", "compaction/summary")
_EVENTS = ("tool/call", "tool/result", "turn/end", *_NESTED_STARTS, *_NESTED_ENDS, *_MESSAGES)


class _Memory(Memory):
    session: str = ""
    depth: int = 0
    parent: str = ""
    cwd: str | None = None
    model: str = ""
    created_at: int = 0
    seed_length: int | None = None
    """A fork starts with a copy of its parent's events. Format 0 says how many."""
    seeded: bool = False
    """Later formats say only that there is a copy, and mark its end."""
    past_marker: bool = False
    blocked: bool = False
    """A hook has just refused a call."""
    messages: int = 0
    records_instructions: bool = False
    """Earlier formats may have given the model instructions in other ways."""


class SessionReader(HarnessReader[_Memory]):
    format: ClassVar[str] = "dsh"
    memory_type = _Memory

    @classmethod
    def recognises(cls, record: Record) -> bool:
        if record.get("type") == "session":
            return record.keys() >= {"version", "id", "createdAt"}
        return record.get("type") in _EVENTS and isinstance(record.get("data"), dict)

    def take(self, record: Record) -> None:
        memory, kind, data = self.memory, record.get("type"), as_record(record.get("data"))
        if kind == "session":
            self._header(record)
        elif kind == "session/end-seed":
            memory.past_marker = True
        elif kind == "request/context":
            memory.model = as_text(data.get("model"))[:200] or memory.model
        elif kind == "working-directory/change":
            memory.cwd = as_folder(as_text(data.get("cwd")), memory.cwd)
        elif kind == "hook/result":
            memory.blocked = memory.blocked or blocks_a_call(data)
        elif kind in _EVENTS:
            if not memory.session:
                raise BadInput("no session header comes before it, so its session is not known")
            at = time_in(record, "time", self.now) if record.get("time") else None
            inherited = self._inherited(record, at)
            self._instructions(as_text(kind), data, memory.created_at if inherited else at)
            if not inherited:
                memory.latest = max(memory.latest, at or 0)
                self._event(as_text(kind), data, at)
        elif as_text(kind).startswith("tool/"):
            self.not_understood(as_text(kind))

    def _header(self, header: Record) -> None:
        session = derived_id(as_text(header.get("id")))
        if not session:
            raise BadInput("id: missing from the session's header")
        created_at = time_in(header, "createdAt", self.now)
        self.pairing.give_up()
        cwd = as_folder(as_text(header.get("cwd")), None)
        self.memory = _Memory(
            session=session,
            depth=depth_of(header),
            parent=derived_id(as_text(header.get("parentSession"))) if depth_of(header) else "",
            cwd=cwd,
            project=project_at(cwd or ""),
            created_at=created_at,
            latest=created_at,
            seed_length=whole_number(header.get("seedLength")),
            seeded=header.get("isSeeded") is True or bool(header.get("seedLength")),
            records_instructions=(whole_number(header.get("version")) or 0) >= 4,
        )
        if self.memory.seeded:
            self.note_fork(self._common(created_at))

    def _inherited(self, record: Record, at: int | None) -> bool:
        memory, number = self.memory, whole_number(record.get("seq"))
        if memory.seed_length is not None and number is not None:
            return number < memory.seed_length
        # The copy may hold markers of its own, but its events keep their times.
        return memory.seeded and (not memory.past_marker or (at is not None and at < memory.created_at))

    def _instructions(self, kind: str, data: Record, at: int | None) -> None:
        """A fork has those that it copied."""
        memory, message = self.memory, as_record(data.get("message")) or data
        if kind == "user/message" and as_record(message.get("source")).get("kind") == instructions.SOURCE:
            instructions.take_message(message, memory.instructions)
            self.note_rules(as_text(message.get("id")) or str(at), self._common(at))
        elif kind == "assistant/message" and memory.records_instructions and not memory.instructions.known:
            memory.instructions.start_over()
            self.note_rules(instructions.NO_FILES, self._common(at))

    def _event(self, kind: str, data: Record, at: int | None) -> None:
        if kind == "turn/end":
            self.pairing.give_up()
        elif kind == "tool/result":
            message = as_record(data.get("message"))
            wrapped = [
                each for each in blocks_in(message.get("content")) if each.get("type") == "tool-result"
            ]
            result = wrapped[0] if wrapped else message or data
            named = result.get("toolCallId") or as_record(message.get("source")).get("callId")
            self._result(as_text(named or data.get("callId")), result, data, at)
        elif kind in _MESSAGES:
            self._message(kind, data, at)
            self._usage(kind, data, at)
        else:
            self._call(data, at)
            if kind in _NESTED_ENDS:
                self._result(as_text(data.get("subCallId")), data, data, at)

    def _call(self, data: Record, at: int | None) -> None:
        call_id = as_text(data.get("subCallId") or data.get("callId"))
        if not call_id:
            raise BadInput("callId: missing")
        common: dict[str, Any] = self._common(at) | {"cwd": self.memory.cwd, "batch": self._step(data)}
        call = call_of(call_id, as_text(data.get("name")), data.get("arguments"), common)
        self.pairing.call(call, Rank.FIRST_HAND)

    def _result(self, call_id: str, told: Record, data: Record, at: int | None) -> None:
        event_id, is_error = id_of(self.memory.session, call_id), told.get("isError") is True
        output = "\n".join(texts_in(blocks_in(told.get("content"))))
        code = as_text(as_record(data.get("error")).get("code"))
        tool = self.pairing.tool_of(event_id) or "bash"  # Before its call, a result may be a shell's.
        meta, blocked = as_record(data.get("meta")), self.memory.blocked
        outcome = outcome_of(tool, output, is_error=is_error, code=code, meta=meta, blocked=blocked)
        self.memory.blocked = blocked and outcome.get("error") != "blocked"
        self.pairing.result(event_id, Result(at=at, **outcome), output)

    def _message(self, kind: str, data: Record, at: int | None) -> None:
        memory, message = self.memory, as_record(data.get("message")) or data
        source = as_record(message.get("source"))
        text = "\n\n".join(texts_in(blocks_in(message.get("content"))))
        if kind == "assistant/message":
            memory.model, memory.blocked = as_text(source.get("model"))[:200] or memory.model, False
        is_prompt = kind == "user/message" and source.get("kind") == "user" and not memory.depth
        if not (is_prompt or kind == "compaction/summary" or (kind == "assistant/message" and text.strip())):
            return
        memory.messages += 1  # Not `seq`, which changes when DSH migrates a log.
        name = as_text(message.get("id") or data.get("compactionId")) or memory.messages
        common: dict[str, Any] = self._common(at) | {"id": derived_id(memory.session, "message", name)}
        if kind == "compaction/summary":
            self.pairing.note([Compaction(**common)], Rank.FIRST_HAND)
        elif is_prompt:
            self.pairing.note([Message(role="user", **common)], Rank.FIRST_HAND)
        else:
            self.note_reply(Message(role="assistant", **common), text, Rank.FIRST_HAND)

    def _usage(self, kind: str, data: Record, at: int | None) -> None:
        tokens = Tokens.of(*counts_of(as_record(data.get("usage"))))
        if any(tokens):
            step = self._step(data) if kind == "assistant/message" else None
            request = step or derived_id(self.memory.session, kind, self.memory.messages, at or 0)
            self.pairing.note([usage_of(request, tokens, self._common(at))], Rank.FIRST_HAND)

    def _step(self, data: Record) -> str | None:
        """One request to the model, and the calls that it chose."""
        turn, step = whole_number(data.get("turn")), whole_number(data.get("step"))
        return None if turn is None or step is None else derived_id(self.memory.session, turn, step)

    def _common(self, at: int | None) -> dict[str, Any]:
        memory = self.memory
        common = self.common(memory.session, at or memory.latest, memory.depth, memory.model, memory.parent)
        return {**common, "untimed": at is None or None}
