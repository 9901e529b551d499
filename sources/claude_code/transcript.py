"""Claude Code transcripts."""

from collections.abc import Iterable
from typing import Any, ClassVar

from pydantic import Field, ValidationError

from ...models import limits
from ...models.claims.comments import edit_changes_only_comments
from ...models.claims.statements import tells_of_a_pass
from ...models.errors import BadInput, describe
from ...models.events import Compaction, Message, TaskEnd, ToolCall
from ..claiming import key_in
from ..fields import as_record, as_text, blocks_in, branch_of, derived_id, digest, texts_in
from ..harness import HarnessReader, Memory
from ..instructions import Instructions
from ..pairing import keep_recent
from ..reader import Found, Rank, Record, time_in
from ..repositories import project_at
from .instructions import take_attachment
from .prompts import follows_a_cleared_context, is_prompt, result_from_outside
from .requests import LatestRequest
from .tasks import task_end_in
from .tools import args_of, output_of, result_of

_RECENT = 256
_NO_MODEL = "<synthetic>"  # On text that Claude Code wrote in the model's place.
# Records that can open a file before any message does, and a key that marks each.
_OPENERS = {"summary": "leafUuid", "file-history-snapshot": "messageId"}


class _Memory(Memory):
    models: dict[str, str] = Field(default_factory=dict[str, str])
    """By session."""
    chains: dict[str, str] = Field(default_factory=dict[str, str])
    """From a recent record of a subagent with no `agentId` to that subagent's first record."""
    sessions: list[str] = Field(default_factory=list[str])
    request: LatestRequest = LatestRequest()


class TranscriptReader(HarnessReader[_Memory]):
    format: ClassVar[str] = "claude-code"
    memory_type = _Memory

    @classmethod
    def recognises(cls, record: Record) -> bool:
        kind = as_text(record.get("type"))
        if kind in _OPENERS:
            return _OPENERS[kind] in record
        # Gemini CLI's logs.json has `sessionId`, `type` and `message` too, but its message is plain text.
        return bool(kind) and "sessionId" in record and not isinstance(record.get("message"), str)

    def take(self, record: Record) -> None:
        at = self._time_in(record)
        if at is not None and at > self.memory.latest:
            self.memory.latest = at
        if record.get("type") != "progress":
            self._enter_session(record, at)
            self._take(record, at, Rank.MIRRORED if "forkedFrom" in record else Rank.FIRST_HAND)
        elif mirrored := _mirrored(record):
            self._take(mirrored, self._time_in(mirrored), Rank.MIRRORED)

    def pause(self, idle_since: int | None) -> Iterable[Found]:
        self.memory.request.give(self.pairing)
        return super().pause(idle_since)

    def _enter_session(self, record: Record, at: int | None) -> None:
        """A fork marks the records that it copied, or leaves them their own `sessionId`."""
        session, known = derived_id(as_text(record.get("sessionId"))), self.memory.sessions
        is_message = record.get("type") in ("user", "assistant") and not record.get("isSidechain")
        if is_message and session and at is not None and session not in known:
            if known or "forkedFrom" in record:
                self.note_fork(self._common(record, at))
            self.memory.sessions = [*known, session][-_RECENT:]

    def _time_in(self, record: Record) -> int | None:
        """None for a missing or bad time, which is a fault only in a record that needs one."""
        try:
            return time_in(record, "timestamp", self.now)
        except BadInput:
            return None

    def _take(self, record: Record, at: int | None, rank: Rank) -> None:
        kind = record.get("type")
        if kind == "assistant":
            self._assistant(record, at, rank)
        elif kind == "user":
            self._user(record, at, rank)
            self._notification(as_record(record.get("message")).get("content"), record, at, rank)
        elif kind == "attachment":
            self._attachment(as_record(record.get("attachment")), record, at, rank)
        elif kind == "system" and record.get("subtype") == "compact_boundary":
            common = self._common(record, at)
            self.pairing.note([Compaction(id=_id_of(record, common), **common)], rank)
            self.memory.instructions = Instructions()  # They are all recorded again.
        elif isinstance(record.get("message"), dict):
            self.not_understood(as_text(kind))

    def _attachment(self, attachment: Record, record: Record, at: int | None, rank: Rank) -> None:
        self._notification(attachment.get("prompt"), record, at, rank)  # It came in the middle of a turn.
        if take_attachment(attachment, self.memory.instructions):
            common = self._common(record, at)
            self.note_rules(_id_of(record, common), common)

    def _assistant(self, record: Record, at: int | None, rank: Rank) -> None:
        message = as_record(record.get("message"))
        blocks = blocks_in(message.get("content"))
        model = as_text(message.get("model"))
        common = self._common(record, at, "" if model == _NO_MODEL else model)
        # A progress record has only some of a subagent's requests. Its own file has them all.
        if rank == Rank.FIRST_HAND or "forkedFrom" in record:
            self.memory.request.see(record, common, rank, self.pairing)
        text = "\n\n".join(texts_in(blocks))
        if text.strip() and model != _NO_MODEL and not record.get("isApiErrorMessage"):
            self.note_reply(Message(id=_id_of(record, common), role="assistant", **common), text, rank)
        if uses := [block for block in blocks if block.get("type") == "tool_use"]:
            self._calls(uses, record, common, rank)
        for kind in (as_text(block.get("type")) for block in blocks):
            if kind.endswith("_tool_use"):
                self.not_understood(kind)

    def _calls(self, blocks: list[Record], record: Record, common: dict[str, Any], rank: Rank) -> None:
        cwd = as_text(record.get("cwd"))
        common["cwd"] = cwd if 0 < len(cwd) <= limits.MAX_PATH_CHARS else None
        common["branch"] = branch_of(record.get("gitBranch"))
        common["batch"] = derived_id(as_text(record["message"].get("id"))) or None
        faults: list[ValidationError] = []
        for block in blocks:
            try:
                self.pairing.call(_call(block, common), rank)
            except ValidationError as error:
                faults.append(error)
        if faults:
            raise BadInput(f"a tool_use block: {describe(faults[0])}")

    def _user(self, record: Record, at: int | None, rank: Rank) -> None:
        blocks = blocks_in(as_record(record.get("message")).get("content"))
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if not results and is_prompt(record, blocks):
            common = self._common(record, at)
            if follows_a_cleared_context(blocks) and common["session"] in self.memory.models:
                cleared = Compaction(id=derived_id(_id_of(record, common), "cleared"), **common)
                self.pairing.note([cleared], rank)
            prompt = Message(id=_id_of(record, common), role="user", **common)
            self.note_prompt(prompt, "\n\n".join(texts_in(blocks)), rank)
        elif record.get("isSidechain"):
            self._subagent(record)
        if not results:
            return
        if at is None and record.get("timestamp") is not None:
            at = time_in(record, "timestamp", self.now)
        details = as_record(record.get("toolUseResult")) if len(results) == 1 else {}
        if denial := as_text(record.get("toolDenialKind")):
            details = {**details, "toolDenialKind": denial}
        for block in results:
            output = output_of(block.get("content"))
            result = result_of(output, flagged=block.get("is_error") is True, details=details, at=at)
            call_id = derived_id(as_text(block.get("tool_use_id")))
            is_plan = self.pairing.tool_of(call_id) == "ExitPlanMode"
            if is_plan and result.error == "refused" and "the user said" not in output:
                # Accepting a plan with a cleared context is logged in the same words.
                result = result.model_copy(update={"error": "interrupted"})
            self.pairing.result(call_id, result, output)

    def _notification(self, content: object, record: Record, at: int | None, rank: Rank) -> None:
        text = output_of(content)
        if ended := task_end_in(text, as_text(record.get("sessionId"))):
            self.pairing.note([TaskEnd(**ended, **self._common(record, at))], rank)
        elif tells_of_a_pass(result_from_outside(text)):
            common = self._common(record, at)
            task = _id_of(record, common)
            self.pairing.note([TaskEnd(id=derived_id(task, "end"), task=task, **common)], rank)

    def _common(self, record: Record, at: int | None, model: str = "") -> dict[str, Any]:
        """The fields that all events of this record share."""
        memory = self.memory
        if at is None:
            at = time_in(record, "timestamp", self.now)  # Says what is wrong with it.
        session, parent = as_text(record.get("sessionId")), ""
        if not session:
            raise BadInput("sessionId: missing")
        if record.get("isSidechain"):
            session, parent = f"{session}/{self._subagent(record)}", derived_id(session)
        session = derived_id(session)
        if model:
            keep_recent(memory.models, session, model[: limits.MAX_NAME_CHARS], _RECENT)
        # The first folder names the project: a later `cd` changes `cwd`.
        if not memory.project:
            memory.project = project_at(as_text(record.get("cwd")))
        return self.common(session, at, 1 if parent else 0, memory.models.get(session), parent)

    def _subagent(self, record: Record) -> str:
        """Version 1.0 names no subagent, so there each chain of records is told apart by its first."""
        if named := as_text(record.get("agentId")):
            return named
        own = derived_id(as_text(record.get("uuid")))
        first = self.memory.chains.get(as_text(record.get("parentUuid"))) or own or "subagent"
        keep_recent(self.memory.chains, own, first, _RECENT)
        return first


def _call(block: Record, common: dict[str, Any]) -> ToolCall:
    given = block.get("input")
    own = {"id": block.get("id"), "tool": block.get("name"), "args": args_of(as_record(given))}
    own["comments_only"] = edit_changes_only_comments(given) or None
    own["key"] = key_in(own["tool"], given)
    return ToolCall.model_validate({**common, **own, "fingerprint": digest(given)})


def _mirrored(progress: Record) -> Record:
    """The subagent's record that a progress record carries, as its own file would have it."""
    data = as_record(progress.get("data"))
    if data.get("type") != "agent_progress":
        return {}
    outer = {name: progress.get(name) for name in ("sessionId", "cwd", "gitBranch", "timestamp")}
    subagent = data.get("agentId") or progress.get("parentToolUseID")
    return {**outer, **as_record(data.get("message")), "isSidechain": True, "agentId": subagent}


def _id_of(record: Record, common: dict[str, Any]) -> str:
    """A record keeps its `uuid` when a resumed session copies it."""
    return derived_id(
        as_text(record.get("uuid")) or digest([common["session"], common["at"], record["type"]])
    )
