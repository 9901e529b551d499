"""Codex rollouts, with and without the envelope `{timestamp, type, payload}`."""

import re
from typing import Any, ClassVar

from pydantic import Field

from ...models.errors import BadInput
from ...models.events import Compaction, Message, ToolCall
from ..branches import StatedBranch
from ..fields import as_folder, as_record, as_text, derived_id, whole_number
from ..harness import HarnessReader, Memory
from ..outcomes import Result
from ..reader import Rank, Record, time_in
from ..repositories import project_at
from ..usage import Tokens, usage_of
from .calls import Calls, CallsMemory
from .items import item_in
from .requests import Requests
from .threads import Thread, thread_of
from .tools import CALL_ITEMS, output_of

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
_TURN_ENDS = ("task_complete", "turn_complete", "turn_aborted")
_INJECTED = re.compile(r"\s*(?:<|# AGENTS\.md|\Z)")
_STATED_FOLDER = re.compile(r"<cwd>(.{1,4096}?)</cwd>|Current working directory: (.+)")


class _Memory(Memory):
    stated_branch: StatedBranch = Field(default_factory=StatedBranch)
    thread: Thread | None = None
    cwd: str | None = None
    model: str = ""
    calls: CallsMemory = CallsMemory()
    requests: Requests = Requests()
    noted: tuple[int, int] = (0, 0)
    """The time of the latest event with no id of its own, and how many came before it at that time."""
    prompt_from: str = ""
    """The kind of record that told of this turn's prompt. Some releases write both kinds."""


class RolloutReader(HarnessReader[_Memory]):
    format: ClassVar[str] = "codex"
    memory_type = _Memory

    @classmethod
    def recognises(cls, record: Record) -> bool:
        enveloped = record.get("type") in _ENVELOPES and isinstance(record.get("payload"), dict)
        return enveloped or _is_bare_header(record)

    def checked(self, call: ToolCall) -> ToolCall:
        return self.memory.stated_branch.checked(call, self.memory.cwd)

    def take(self, record: Record) -> None:
        memory = self.memory
        kind, payload = record.get("type"), as_record(record.get("payload"))
        if _is_bare_header(record):
            kind, payload = "session_meta", record
        elif "payload" not in record:
            kind, payload = "response_item", record
        timed = record.get("timestamp") is not None
        at = time_in(record, "timestamp", self.now) if timed else memory.latest
        memory.latest = max(memory.latest, at)
        if kind == "session_meta":
            self._header(payload, at)
            return
        if memory.thread and memory.thread.copying:
            memory.thread.reaches(record, at)
        if kind == "turn_context":
            memory.model = as_text(payload.get("model"))[:200] or memory.model
            self._move_to(as_text(payload.get("cwd")))
        elif kind == "response_item":
            self._response(payload, at, timed, bare=payload is record)
        elif kind == "event_msg":
            self._event(payload, at, timed)
        elif kind == "world_state":
            self._world_state(payload, at, whole_number(record.get("ordinal")))
        elif kind == "token_usage_record":
            self._usage(memory.requests.recorded(payload), at, timed)
        elif kind == "compacted" and not self._thread().copying:
            self.pairing.note([Compaction(**self._numbered(at, timed))], Rank.FIRST_HAND)

    @property
    def unfinished_calls(self) -> list[ToolCall]:
        """With those that running scripts will make."""
        inner = (each.call for script in self.memory.calls.scripts.values() for each in script)
        return [*super().unfinished_calls, *inner]

    def _header(self, header: Record, at: int) -> None:
        memory, thread = self.memory, thread_of(header, at)
        known = memory.thread
        if known and (thread.id == known.id or (known.copying and at - known.opened_at < 1000)):
            return  # A fork repeats the headers of its ancestors.
        if known and thread.id == known.forked_from:
            return
        self._calls().end_turn()
        memory.thread, memory.project, memory.requests = thread, "", Requests()
        self._move_to(as_text(header.get("cwd")), as_text(as_record(header.get("git")).get("repository_url")))
        if thread.copying:
            self.note_fork(self.common(thread.session, at, thread.depth, memory.model, thread.parent))

    def _move_to(self, folder: str, remote: str = "") -> None:
        self.memory.cwd = as_folder(folder, self.memory.cwd)
        self.memory.project = self.memory.project or project_at(self.memory.cwd or "", remote)

    def _world_state(self, payload: Record, at: int, ordinal: int | None) -> None:
        """All files come as one text, as cut to the budget. A later record may hold only what changed."""
        files, thread = as_record(payload.get("state")).get("agents_md"), self._thread()
        if files is not None and (payload.get("full") is True or "text" in as_record(files)):
            self.memory.instructions.start_over()
            self.memory.instructions.load("", as_text(as_record(files).get("text")))
            # A fork has the instructions that it copied.
            common = self.common(thread.session, at, thread.depth, self.memory.model, thread.parent)
            self.note_rules(derived_id(at, ordinal or 0), common)

    def _response(self, item: Record, at: int, timed: bool, bare: bool) -> None:
        kind = as_text(item.get("type"))
        if kind == "web_search_call":  # The provider runs it, so no output follows.
            name = item.get("id") or self._numbered(at, timed)["id"]
            ok = {"completed": True, "failed": False}.get(as_text(item.get("status")))
            self._calls().whole({**item, "call_id": name}, self._for_call(at, timed), Result(ok=ok))
        elif kind in CALL_ITEMS:
            self._calls().begin(item, self._for_call(at, timed))
        elif kind in _OUTPUTS:
            self._calls().answer(item, at if timed else None)
        elif kind.endswith("_call") or "call_id" in item:
            self.not_understood(kind)
        elif kind == "message" and item.get("role") == "assistant":
            if (text := output_of(item.get("content"))).strip():
                self._message("assistant", text, at, timed)
        elif kind == "message" and item.get("role") == "user" and bare:
            text = output_of(item.get("content"))
            if not _INJECTED.match(text):
                self._message("user", text, at, timed)
            elif text.startswith("<environment_context>") and (stated := _STATED_FOLDER.search(text[:9000])):
                self._move_to(stated[1] or stated[2])

    def _event(self, event: Record, at: int, timed: bool) -> None:
        kind, item = as_text(event.get("type")), item_in(event)
        if kind == "user_message" or item.get("type") == "UserMessage":
            if self.memory.prompt_from in ("", kind) and not self._thread().depth:
                self.memory.prompt_from = kind
                text = as_text(event.get("message")) or output_of(item.get("content"))
                self._message("user", text, at, timed)
        elif kind == "token_count":
            self._usage(self.memory.requests.counted(event), at, timed)
        elif kind in _TURN_ENDS:
            self.memory.prompt_from = ""
            self._calls().end_turn()
        elif item:
            self._calls().complete(item, self._for_call(at, timed))

    def _message(self, role: str, text: str, at: int, timed: bool) -> None:
        if not self._thread().copying:
            message = Message.model_validate({**self._numbered(at, timed), "role": role})
            note = self.note_prompt if role == "user" else self.note_reply
            note(message, text, Rank.FIRST_HAND)

    def _usage(self, tokens: Tokens | None, at: int, timed: bool) -> None:
        if tokens is None:
            return
        memory, thread = self.memory, self._thread()
        batch, memory.calls.chosen = memory.calls.chosen, None
        unnamed = derived_id(thread.session, memory.requests.response or memory.requests.total or at)
        if not thread.copying:
            self.pairing.note(
                [usage_of(batch or unnamed, tokens, self._for_call(at, timed))], Rank.FIRST_HAND
            )

    def _calls(self) -> Calls:
        copying = self.memory.thread is not None and self.memory.thread.copying
        rank = Rank.MIRRORED if copying else Rank.FIRST_HAND
        return Calls(self.memory.calls, self.pairing, rank, self.not_understood)

    def _thread(self) -> Thread:
        if self.memory.thread is None:
            raise BadInput("no session_meta record comes before it, so its session is not known")
        return self.memory.thread

    def _for_call(self, at: int, timed: bool) -> dict[str, Any]:
        """A copied call is the parent's, and counts only if the parent's own file is never read."""
        thread = self._thread()
        common = self.common(thread.session, at, thread.depth, self.memory.model, thread.parent)
        if thread.copying:
            common |= {"session": thread.forked_from or thread.session, "depth": 0, "parent_session": None}
        common["branch"] = thread.branch
        return {**common, "cwd": self.memory.cwd, "untimed": (thread.copying or not timed) or None}

    def _numbered(self, at: int, timed: bool) -> dict[str, Any]:
        common, (last_at, count) = self._for_call(at, timed), self.memory.noted
        self.memory.noted = at, count + 1 if at == last_at else 0
        return {**common, "id": derived_id(common["session"], *self.memory.noted)}


def _is_bare_header(record: Record) -> bool:
    return "type" not in record and "instructions" in record and "id" in record and "timestamp" in record
