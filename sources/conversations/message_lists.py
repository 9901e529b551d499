"""Lists of chat messages, as benchmarks, data sets and an agent's own loop save them."""

from collections.abc import Iterable
from typing import Any, ClassVar

from pydantic import BaseModel

from ...models import limits
from ...models.errors import BadInput
from ...models.events import Message
from ..fields import as_list, as_record, as_text, derived_id, digest
from ..harness import Memory
from ..outcomes import JudgesOutput
from ..reader import Found, Rank, Record
from .base import ConversationReader
from .calls import call_of, is_shell, result_of, text_of
from .messages import Answer, answers_in, is_call_item, is_message, requests_in, tokens_in

_LISTS = ("messages", "traj", "trajectory", "conversation", "history", "input")
_SESSION_IDS = ("session_id", "conversation_id", "thread_id")
_RUN_NAMES = ("task_id", "instance_id", "id", "trial")


class _Conversation(BaseModel):
    session: str = ""
    model: str = ""
    digest: str = ""
    """Of its messages so far. Call ids repeat, within a run too, so a call's id is made of this."""
    at: int | None = None
    untimed: bool = True
    batch: str | None = None
    open_calls: dict[str, list[str]] = {}
    """The events that await a result, by the digest of the call's id, or else of its tool."""


class _Bare(BaseModel):
    """A list with no record around it, whose messages come one by one."""

    conversation: _Conversation = _Conversation()
    system_prompt: str = ""
    """A digest. Where it comes again, another list has begun."""
    line: int = 0
    on_line: int = 0
    prompts: int = 0
    """Those from before the first reply, which have no session yet."""


class _Memory(Memory):
    bare: _Bare = _Bare()


class MessageListReader(ConversationReader[_Memory], JudgesOutput):
    format: ClassVar[str] = "messages"
    memory_type = _Memory

    def __init__(self, agent: str | None, now: int, memory: str | None) -> None:
        super().__init__(agent, now, memory)
        self._opening: list[Record] = []
        """A bare list up to its first call, which tells it from other runs of the same task."""

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return is_message(record) or _list_in(record) is not None

    def take(self, record: Record) -> None:
        self.memory.latest = min(self.written_at, self.now)
        if field := _list_in(record):
            self._run(record, field)
        elif is_message(record):
            self._bare_message(record)
        elif record.get("type") != "reasoning" and not any(record.get(name) == [] for name in _LISTS):
            raise BadInput(f"no list of messages under any of {', '.join(_LISTS)}")

    def pause(self, idle_since: int | None) -> Iterable[Found]:
        self._name_bare_list()
        return super().pause(idle_since)

    def _run(self, run: Record, field: str) -> None:
        self._close_bare_list()
        conversation = _Conversation(session=_session_of(run), model=as_text(run.get("model")))
        conversation.digest, conversation.at = conversation.session, self.before_first_time(run[field])
        self.memory.project = as_text(run.get("project"))
        self.each(run, field, lambda _, message: self._message(conversation, message))
        self.note_end(self._common(conversation), run, as_record(run.get("reward_info")))

    def _bare_message(self, message: Record) -> None:
        bare, line = self.memory.bare, self.place[1] if self.place else 0
        system_prompt = digest(message) if message.get("role") in ("system", "developer") else None
        if system_prompt == bare.system_prompt or (bare.on_line > 1 and line != bare.line):
            self._close_bare_list()
            bare = self.memory.bare
        bare.system_prompt = bare.system_prompt or system_prompt or "none"
        bare.line, bare.on_line = line, bare.on_line + 1 if line == bare.line else 1
        if bare.conversation.session:
            self._message(bare.conversation, message)
            return
        self._opening.append(message)
        if requests_in(message) or len(self._opening) >= limits.MAX_QUEUED_EVENTS:
            self._name_bare_list()

    def _name_bare_list(self) -> None:
        bare, opening, self._opening = self.memory.bare, self._opening, []
        conversation = bare.conversation
        if not any(each.get("role") == "assistant" or is_call_item(each) for each in opening):
            for message in opening:
                self._step(conversation, message)
                bare.prompts += message.get("role") == "user"
            return
        name = conversation.digest
        for message in opening:
            name = digest([name, message])
        conversation.session = name[:16]
        for number in range(bare.prompts):
            own = {"id": derived_id(conversation.session, "prompt", number), "role": "user"}
            self.pairing.note([Message.model_validate(self._common(conversation) | own)], Rank.FIRST_HAND)
        self.each({"messages": opening}, "messages", lambda _, each: self._message(conversation, each))

    def _close_bare_list(self) -> None:
        self._name_bare_list()
        if self.memory.bare.conversation.session:
            self.note_end(self._common(self.memory.bare.conversation))
        self.memory.bare = _Bare()

    def _step(self, conversation: _Conversation, message: Record) -> None:
        conversation.digest = digest([conversation.digest, message])
        conversation.at, conversation.untimed = self.time_or_stand_in(
            message.get("timestamp"), conversation.at
        )
        conversation.model = as_text(message.get("model"))[: limits.MAX_NAME_CHARS] or conversation.model

    def _message(self, conversation: _Conversation, message: Record) -> None:
        self._step(conversation, message)
        common, role = self._common(conversation), message.get("role")
        if role in ("user", "assistant"):
            self.note_message(role, text_of(message.get("content")), common)
        elif not is_message(message) and message.get("type") != "reasoning":
            self.not_understood(as_text(message.get("type") or role))
        self.note_usage(tokens_in(message), common)
        batch = conversation.batch if is_call_item(message) and conversation.batch else common["id"]
        conversation.batch = batch if is_call_item(message) else None
        for number, request in enumerate(requests_in(message)):
            own = {"id": derived_id(conversation.digest, number), "batch": batch}
            call = call_of(request.tool, request.arguments, common | own)
            self.pairing.call(call, Rank.FIRST_HAND)
            self._await(conversation, digest(request.id or request.tool), call.id, conversation.digest)
        for answer in answers_in(message):
            self._answer(conversation, answer, common)

    def _await(self, conversation: _Conversation, key: str, call_id: str, reply: str) -> None:
        """An id that a later reply uses again is no longer that of an unanswered call."""
        same_reply = [each for each in conversation.open_calls.get(key, ()) if each.startswith(reply)]
        conversation.open_calls[key] = [*same_reply, call_id]

    def _answer(self, conversation: _Conversation, answer: Answer, common: dict[str, Any]) -> None:
        calls, key = conversation.open_calls, digest(answer.id)
        if key not in calls:  # It names only its tool, or nothing.
            key = next(
                (each for each in calls if answer.id in ("", self.pairing.tool_of(calls[each][0]))), ""
            )
        if key not in calls:
            self.not_understood("a result with no call")
            return
        call_id = calls[key].pop(0)
        if not calls[key]:
            del calls[key]
        if tool := self.pairing.tool_of(call_id):
            result = result_of(answer.output, answer.failed, self.outcomes, shell=is_shell(tool, common))
            at = None if conversation.untimed else conversation.at
            self.pairing.result(call_id, result.model_copy(update={"at": at}), answer.output)

    def _common(self, conversation: _Conversation) -> dict[str, Any]:
        common = self.common(conversation.session, conversation.at or 0, 0, conversation.model)
        own = {"id": derived_id(conversation.session, conversation.digest[:16])}
        return common | own | {"untimed": conversation.untimed or None}


def _list_in(record: Record) -> str | None:
    firsts = ((name, as_list(record.get(name))[:3]) for name in _LISTS)
    return next((name for name, first in firsts if any(is_message(as_record(each)) for each in first)), None)


def _session_of(run: Record) -> str:
    """A benchmark's tasks have the same names for every model, so its runs are told apart by a digest."""

    def stated(names: tuple[str, ...]) -> list[str]:
        return [str(run[name]) for name in names if type(run.get(name)) in (str, int) and run[name] != ""]

    if own := stated(_SESSION_IDS):
        return derived_id(own[0])
    return derived_id("-".join([*stated(_RUN_NAMES), digest(run)[:12]]))
