"""Copilot CLI's session logs, `events.jsonl`."""

from typing import Any, ClassVar

from pydantic import Field

from ...models import limits
from ...models.errors import BadInput
from ...models.events import Compaction, Message, ToolCall
from ..branches import StatedBranch
from ..fields import as_folder, as_list, as_record, as_text, branch_of, derived_id, digest, whole_number
from ..harness import HarnessReader, Memory
from ..outcomes import Result, exited, stopped
from ..pairing import keep_recent
from ..reader import Rank, Record, time_in
from ..repositories import project_at
from ..usage import Tokens, usage_of
from .requests import Requests
from .tools import POLLS, SHELLS, call_of, denial_of, exit_in, output_of, result_of, running_shell

_RECENT = 256
_PARTIAL = ("tool.execution_progress", "tool.execution_partial_result", "tool.user_requested")


class _Memory(Memory):
    stated_branch: StatedBranch = Field(default_factory=StatedBranch)
    session: str = ""
    cwd: str | None = None
    branch: str | None = None
    model: str = ""
    batches: dict[str, str] = Field(default_factory=dict[str, str])
    """By call, the reply that chose it, until the call starts."""
    denials: dict[str, str] = Field(default_factory=dict[str, str])
    """By call, why it was not permitted."""
    running: dict[str, str] = Field(default_factory=dict[str, str])
    """By shell, the calls whose command outlived their answer."""
    requests: Requests = Requests()


class CopilotReader(HarnessReader[_Memory]):
    format: ClassVar[str] = "copilot"
    memory_type = _Memory

    @classmethod
    def recognises(cls, record: Record) -> bool:
        header = as_record(record.get("data"))
        return record.get("type") == "session.start" and header.keys() >= {"sessionId", "copilotVersion"}

    def checked(self, call: ToolCall) -> ToolCall:
        return self.memory.stated_branch.checked(call, self.memory.cwd)

    def take(self, record: Record) -> None:
        memory, kind, data = self.memory, as_text(record.get("type")), as_record(record.get("data"))
        at = time_in(record, "timestamp", self.now)
        memory.latest = max(memory.latest, at)
        match kind:
            case "user.message" if not _subagent(record) and data.get("source") in (None, "user"):
                self._end_turn()
                self.pairing.note([Message(role="user", **self._common(record, at))], Rank.FIRST_HAND)
            case "assistant.message":
                self._reply(record, data, at)
            case "tool.execution_start":
                self._call(record, data, at)
            case "tool.execution_complete":
                self._result(data, at)
            case "permission.completed" if why := denial_of(data):
                keep_recent(memory.denials, self._id_of(data), why, _RECENT)
            case "system.notification":
                told = as_record(data.get("kind"))
                if (code := whole_number(told.get("exitCode"))) is not None:
                    self._end_command(as_text(told.get("shellId")), exited(code, "", at), "")
            case _ if kind.startswith("tool.") and kind not in _PARTIAL:
                self.not_understood(kind)
            case _:
                self._session_event(kind, record, data, at)

    def _session_event(self, kind: str, record: Record, data: Record, at: int) -> None:
        if kind in ("session.start", "session.resume", "session.shutdown", "abort"):
            self._end_turn()
        if kind in ("session.start", "session.resume"):
            self.memory.session = derived_id(as_text(data.get("sessionId"))) or self.memory.session
            self._move_to(as_record(data.get("context")))
        elif kind == "session.context_changed":
            self._move_to(data)
        elif kind == "session.compaction_complete" and data.get("success") is not False:
            self.pairing.note([Compaction(**self._common(record, at))], Rank.FIRST_HAND)
        elif kind == "session.shutdown":
            for model, tokens in self.memory.requests.shut_down(data).items():
                common = self._common(record, at, model)
                self._usage(derived_id(common["id"], model), tokens, common)

    def _move_to(self, context: Record) -> None:
        memory = self.memory
        memory.cwd = as_folder(as_text(context.get("cwd")), memory.cwd)
        memory.branch = branch_of(context.get("branch")) if context else memory.branch
        root = as_text(context.get("gitRoot")) or memory.cwd or ""
        memory.project = memory.project or project_at(root, as_text(context.get("repository")))

    def _reply(self, record: Record, data: Record, at: int) -> None:
        memory = self.memory
        memory.model = as_text(data.get("model"))[: limits.MAX_NAME_CHARS] or memory.model
        common = self._common(record, at)
        for request in as_list(data.get("toolRequests")):
            keep_recent(memory.batches, self._id_of(as_record(request)), common["id"], _RECENT)
        self._usage(common["id"], memory.requests.replied(memory.model, data), common)
        if (text := as_text(data.get("content"))).strip():
            self.note_reply(Message(role="assistant", **common), text, Rank.FIRST_HAND)

    def _usage(self, request: str, tokens: Tokens, common: dict[str, Any]) -> None:
        if any(tokens):
            self.pairing.note([usage_of(request, tokens, common)], Rank.FIRST_HAND)

    def _call(self, record: Record, data: Record, at: int) -> None:
        if not as_text(data.get("toolCallId")):
            raise BadInput("toolCallId: missing")
        memory, call_id = self.memory, self._id_of(data)
        own = {"id": call_id, "cwd": memory.cwd, "branch": memory.branch}
        common = self._common(record, at) | own | {"batch": memory.batches.pop(call_id, None)}
        self.pairing.call(call_of(data, common), Rank.FIRST_HAND)

    def _result(self, data: Record, at: int) -> None:
        call_id, output, result = self._id_of(data), output_of(data), result_of(data, at)
        tool = self.pairing.tool_of(call_id)
        if why := self.memory.denials.pop(call_id, None):
            result = stopped(why, at)
        elif tool in SHELLS and (shell := running_shell(output)):
            keep_recent(self.memory.running, shell, call_id, limits.MAX_OPEN_CALLS)
            return
        elif tool in SHELLS and (ended := exit_in(output, at)):
            result = ended[1]
        elif tool in POLLS and (ended := exit_in(output, at)):  # The exit is the command's. The poll worked.
            self._end_command(*ended, output)
        self.pairing.result(call_id, result.model_copy(update={"chars": len(output)}), output)

    def _end_command(self, shell: str, result: Result, output: str) -> None:
        if self.pairing.is_open(call_id := self.memory.running.pop(shell, "")):
            self.pairing.result(call_id, result, output)

    def _end_turn(self) -> None:
        """A command that still runs was left in the background."""
        for shell in list(self.memory.running):
            self._end_command(shell, Result(ok=True, still_running=True), "")

    def _id_of(self, call: Record) -> str:
        """With the session, because some providers number their calls anew in each."""
        return derived_id(self.memory.session, as_text(call.get("toolCallId")))

    def _common(self, record: Record, at: int, model: str = "") -> dict[str, Any]:
        memory, subagent = self.memory, _subagent(record)
        if not memory.session:
            raise BadInput("no session.start record comes before it, so its session is not known")
        session = derived_id(f"{memory.session}/{subagent}") if subagent else memory.session
        parent = memory.session if subagent else ""
        common = self.common(session, at, 1 if subagent else 0, model or memory.model, parent)
        return {**common, "id": derived_id(as_text(record.get("id")) or digest(record))}


def _subagent(record: Record) -> str:
    return as_text(record.get("agentId") or as_record(record.get("data")).get("parentToolCallId"))
