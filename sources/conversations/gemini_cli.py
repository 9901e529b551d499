"""Gemini CLI's chats: one JSON document, or JSON Lines in which a message is written again as it grows."""

import re
from functools import partial
from pathlib import PurePath
from typing import Any, ClassVar

from pydantic import Field

from ...models import limits
from ...models.errors import BadInput
from ...models.events import Compaction
from ...models.text.digests import sha256
from ..fields import as_folder, as_list, as_record, as_text, derived_id, digest, whole_number
from ..harness import Memory
from ..outcomes import Result, exited, stopped, telling_line
from ..pairing import keep_recent
from ..reader import Rank, Record, time_in
from ..repositories import folder_named_in, project_at
from ..usage import Tokens
from .base import ConversationReader
from .calls import call_of, text_of

_RECENT = 512
_ONE_BATCH_MS = 100
_TAIL_CHARS = 600
_NOT_PROMPTS = ("<session_context>", "<hook_context>")
# These lines follow a command's output. Newer releases leave out an exit code of 0.
_EXIT = re.compile(
    r"^Exit Code: (-?\d{1,10})$(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*+\Z", re.M
)
_SIGNAL = re.compile(r"^Signal: \w+$(?:\n(?:Background PIDs|Process Group PGID): .*)*+\Z", re.M)
_STOPPED = {
    "refused": re.compile(r"\[Operation Cancelled\].{0,20}User (?:denied|did not allow)"),
    "blocked": re.compile(r"Tool execution (?:blocked|denied by policy|for .{0,200} denied by policy)"),
    "needs approval": re.compile(r".{0,300} requires user confirmation, which is not supported"),
    "interrupted": re.compile(r"Command was cancelled by user"),
    "cancelled": re.compile(r"\[Operation Cancelled\]"),
}


class _Memory(Memory):
    session: str = ""
    parent: str = ""
    depth: int = 0
    project_hash: str = ""
    """The SHA-256 of the working folder, which the log does not name."""
    cwd: str | None = None
    model: str = ""
    taken: dict[str, bool] = Field(default_factory=dict[str, bool])
    """Digests of the latest things that have been read, as the log repeats them."""


class GeminiReader(ConversationReader[_Memory]):
    format: ClassVar[str] = "gemini-cli"
    memory_type = _Memory

    @classmethod
    def recognises(cls, record: Record) -> bool:
        is_reply = record.get("type") == "gemini" and record.keys() >= {"id", "timestamp"}
        return is_reply or record.keys() >= {"sessionId", "projectHash"}

    def take(self, record: Record) -> None:
        if "sessionId" in record:
            self._header(record)
            self.each(record, "messages", lambda _, message: self._message(message))
        elif "$set" in record:
            self.each(as_record(record["$set"]), "messages", lambda _, message: self._rewritten(message))
        elif "$rewindTo" not in record:
            self._message(record)

    def _header(self, header: Record) -> None:
        session = derived_id(as_text(header["sessionId"]))
        path = PurePath(self.place[0] if self.place else "")
        is_subagent = header.get("kind") == "subagent"
        parent = path.parent.name if is_subagent and path.parent.parent.name == "chats" else ""
        memory = self.memory
        memory.session, memory.parent, memory.depth = session, derived_id(parent), int(is_subagent)
        memory.project_hash = as_text(header.get("projectHash"))[:64]
        memory.cwd, memory.project = None, ""
        marked = (folder_named_in(f"{each}/.project_root") for each in path.parents[1:3] if self.place)
        for folder in (*as_list(header.get("directories")), *marked):
            self._find_folder(folder)
        for message in as_list(header.get("messages")):
            self._find_folder_in(as_record(message))

    def _find_folder_in(self, message: Record) -> None:
        for call in as_list(message.get("toolCalls")):
            for name in ("file_path", "absolute_path", "dir_path", "path"):
                self._find_folder(as_record(as_record(call).get("args")).get(name))

    def _find_folder(self, path: object) -> None:
        """The working folder is the one above this path that has the project's hash."""
        if self.memory.cwd or not isinstance(path, str) or len(path) > limits.MAX_PATH_CHARS:
            return
        for end in re.finditer(r"[/\\]|\Z", path):
            if sha256(folder := path[: end.start()]) == self.memory.project_hash:
                self.memory.cwd, self.memory.project = as_folder(folder, None), project_at(folder)

    def _rewritten(self, message: Record) -> None:
        """The history was replaced. Its messages have been logged before, but for a summary."""
        if "<state_snapshot>" in text_of(message.get("content"))[:2000]:
            common = self._common(message)
            if self._is_new(common["id"]):
                self.pairing.note([Compaction(**common)], Rank.FIRST_HAND)

    def _message(self, message: Record) -> None:
        kind, text = message.get("type"), text_of(message.get("content"))
        if kind not in ("user", "gemini"):
            if message.get("toolCalls"):
                self.not_understood(as_text(kind))
            return
        self._find_folder_in(message)
        common = self._common(message)
        if text.strip() and not text.lstrip().startswith(_NOT_PROMPTS) and self._is_new(common["id"]):
            self.note_message("user" if kind == "user" else "assistant", text, common)
        counts = as_record(message.get("tokens"))
        if counts and self._is_new(common["id"], counts):
            own = Tokens.of(counts.get("input"), counts.get("output"), counts.get("cached"))
            more = Tokens.of(counts.get("tool"), counts.get("thoughts"))
            self.note_usage(Tokens.of(*map(sum, zip(own, more, strict=True))).without_cache(), common)
        self.each(message, "toolCalls", partial(self._call, common | {"batch": common["id"]}, []))

    def _call(self, common: dict[str, Any], ends: list[int], index: int, call: Record) -> None:
        """Calls are logged when their batch has ended. A wordless reply may join the message before it."""
        end = time_in(call, "timestamp", self.now) if "timestamp" in call else None
        if end and ends and end - ends[-1] > _ONE_BATCH_MS:
            common |= {"at": ends[-1], "batch": derived_id(common["id"], index)}
        ends += filter(None, [end])
        call_id = derived_id(common["id"], index)
        output, result = _result_of(call, end)
        if not self._is_new(call_id, result is None):
            return
        arguments = as_record(call.get("args"))
        if call.get("name") == "read_file" and (skipped := whole_number(arguments.get("offset"))):
            arguments = arguments | {"offset": skipped + 1}
        self.pairing.call(call_of(call.get("name"), arguments, common | {"id": call_id}), Rank.FIRST_HAND)
        if result:
            self.pairing.result(call_id, result.model_copy(update={"chars": len(output)}), output)

    def _is_new(self, *what: object) -> bool:
        key = digest(what)[:12]
        is_new = key not in self.memory.taken
        keep_recent(self.memory.taken, key, True, _RECENT)
        return is_new

    def _common(self, message: Record) -> dict[str, Any]:
        memory, at = self.memory, time_in(message, "timestamp", self.now)
        if not (name := as_text(message.get("id"))):
            raise BadInput("id: missing")
        memory.session = memory.session or derived_id(name)  # The header was cut off.
        memory.latest = max(memory.latest, at)
        memory.model = as_text(message.get("model"))[: limits.MAX_NAME_CHARS] or memory.model
        common = self.common(memory.session, at, memory.depth, memory.model, memory.parent)
        return common | {"id": derived_id(memory.session, name), "cwd": memory.cwd}


def _result_of(call: Record, at: int | None) -> tuple[str, Result | None]:
    """The output, and no result for a call that has not ended."""
    parts = (as_record(part).get("functionResponse") for part in as_list(call.get("result")))
    response = as_record(as_record(next(filter(None, parts), None)).get("response"))
    output, status = as_text(response.get("error") or response.get("output")), call.get("status")
    if status is None:
        return output, Result(ok=None)
    if status not in ("success", "error", "cancelled"):
        return output, None
    is_shell = call.get("name") == "run_shell_command"
    text = output.strip().removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    why = next((why for why, words in _STOPPED.items() if words.match(text)), None)
    if status == "cancelled" or (why and (is_shell or status == "error")):
        return output, stopped(why or "cancelled", at)
    if is_shell and (result := _command_result(text, at)):
        return output, result
    error = telling_line(output or as_text(call.get("resultDisplay"))) if status == "error" else None
    return output, Result(ok=status == "success", at=at, error=error)


def _command_result(text: str, at: int | None) -> Result | None:
    """The status is `success` whenever the command could be started."""
    if found := _EXIT.search(text[-_TAIL_CHARS:]):
        printed = text[: -len(found[0])].partition("Output: ")[2].replace("\nError: (none)", "")
        return exited(int(found[1]), printed.removeprefix("(empty)"), at)
    if text.startswith("Command was automatically cancelled"):
        return Result(ok=False, at=at, error="Timed out")
    if _SIGNAL.search(text[-_TAIL_CHARS:]):
        return Result(ok=False, at=at, error="Ended by a signal")
    return Result(ok=True, at=at, still_running=True) if text.startswith("Command moved to back") else None
