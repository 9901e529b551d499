"""OpenCode's sessions, as `opencode export` writes them."""

import re
from functools import partial
from typing import Any, ClassVar

from ...models.errors import BadInput
from ...models.events import Compaction
from ..fields import as_folder, as_list, as_record, as_text, derived_id, whole_number
from ..harness import Memory
from ..outcomes import Result, exited, stopped, telling_line
from ..reader import Rank, Record, time_in
from ..repositories import project_at
from ..usage import Tokens
from .base import ConversationReader
from .calls import call_of

_STOPPED = {
    "refused": re.compile(r"(?:Error: )?The user (?:rejected permission|dismissed this question)"),
    "blocked": re.compile(r"(?:Error: )?The user has specified a rule which prevents"),
    "interrupted": re.compile(r"(?:Error: )?Tool execution aborted"),
}
_TAIL_CHARS = 600


class OpenCodeReader(ConversationReader[Memory]):
    format: ClassVar[str] = "opencode"
    memory_type = Memory

    @classmethod
    def recognises(cls, record: Record) -> bool:
        session = as_record(record.get("info"))
        return as_text(session.get("id")).startswith("ses_") and isinstance(record.get("messages"), list)

    def take(self, record: Record) -> None:
        if not self.recognises(record):
            raise BadInput("expected a session's `info` and its `messages`")
        self.memory.project = project_at(as_text(record["info"].get("directory")))
        self.each(record, "messages", partial(self._message, record["info"]))

    def _message(self, session: Record, _: int, message: Record) -> None:
        info = as_record(message.get("info"))
        role, times = "user" if info.get("role") == "user" else "assistant", as_record(info.get("time"))
        created = time_in(times, "created", self.now)
        self.memory.latest = max(self.memory.latest, created)
        model = as_text(info.get("modelID") or as_record(info.get("model")).get("modelID"))
        name, parent = derived_id(session["id"]), derived_id(as_text(session.get("parentID")))
        common = self.common(name, created, 1 if parent else 0, model, parent)
        folder = as_text(as_record(info.get("path")).get("cwd") or session.get("directory"))
        # A shared export may have all its ids redacted to the same text.
        common |= {"id": derived_id(name, created, role), "cwd": as_folder(folder, None)}
        parts = [as_record(part) for part in as_list(message.get("parts"))]
        if any(part.get("type") == "compaction" for part in parts):
            self.pairing.note([Compaction(**common)], Rank.FIRST_HAND)
        elif role == "user":
            self.note_message(role, "\n".join(map(_words_of, parts)), common)
        else:
            self.note_usage(_tokens_of(as_record(info.get("tokens"))), common, info.get("cost"))
            if info.get("summary") is not True:
                self.each(message, "parts", partial(self._part, common))

    def _part(self, message: dict[str, Any], index: int, part: Record) -> None:
        state = as_record(part.get("state"))
        times = as_record(state.get("time") or part.get("time"))
        at = time_in(times, "start", self.now) if "start" in times else message["at"]
        common = message | {"id": derived_id(message["id"], index), "at": at}
        if part.get("type") != "tool":
            if state:
                self.not_understood(as_text(part.get("type")))
            self.note_message("assistant", _words_of(part), common)
            return
        call = call_of(part.get("tool"), state.get("input"), common | {"batch": message["id"]})
        self.pairing.call(call, Rank.FIRST_HAND)
        if state.get("status") in ("completed", "error"):
            output = as_text(state.get("output") or state.get("error"))
            result = _result_of(state, output, whole_number(times.get("end")))
            self.pairing.result(call.id, result.model_copy(update={"chars": len(output)}), output)


def _words_of(part: Record) -> str:
    is_spoken = part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
    return as_text(part.get("text")) if is_spoken else ""


def _result_of(state: Record, output: str, at: int | None) -> Result:
    if state["status"] == "error":
        why = next((why for why, words in _STOPPED.items() if words.match(output)), None)
        return stopped(why, at) if why else Result(ok=False, at=at, error=telling_line(output))
    details = as_record(state.get("metadata"))
    if (code := whole_number(details.get("exit"))) is not None:
        return exited(code, output, at)
    if "exit" not in details:
        return Result(ok=True, at=at)
    if "User aborted the command" in output[-_TAIL_CHARS:]:
        return stopped("interrupted", at)
    timed_out = "exceeding timeout" in output[-_TAIL_CHARS:]
    return Result(ok=False, at=at, error="Timed out" if timed_out else "Ended by a signal")


def _tokens_of(counts: Record) -> Tokens:
    cache = as_record(counts.get("cache"))
    tokens = Tokens.of(counts.get("input"), counts.get("output"), cache.get("read"), cache.get("write"))
    # Releases differ in whether `output` includes reasoning. The total shows which.
    reasoning = Tokens.of(counts.get("reasoning")).input
    is_apart = counts.get("total") == sum(tokens) + reasoning
    return tokens._replace(output=tokens.output + reasoning) if is_apart else tokens
