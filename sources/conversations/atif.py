"""Harbor's Agent Trajectory Interchange Format, version 1."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from ...models import limits
from ...models.errors import BadInput
from ...models.events import Compaction, ToolCall
from ..fields import as_folder, as_list, as_record, as_text, derived_id, digest, whole_number
from ..harness import Memory
from ..outcomes import JudgesOutput, Result
from ..reader import Rank, Record
from ..repositories import project_at
from ..usage import Tokens
from .base import ConversationReader
from .calls import call_of, is_shell, result_of, text_of


@dataclass
class _Trajectory:
    session: str
    depth: int
    parent: str
    agent: Record
    last: dict[str, Any]
    """The fields of its latest own step."""
    at: int | None = None
    cwd: str | None = None
    forked: bool = False


class AtifReader(ConversationReader[Memory], JudgesOutput):
    format: ClassVar[str] = "atif"
    names_agents: ClassVar[bool] = True
    memory_type = Memory

    def __init__(self, agent: str | None, now: int, memory: str | None) -> None:
        super().__init__(agent, now, memory)
        self._chosen_agent = agent

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return as_text(record.get("schema_version")).startswith("ATIF-v") and "steps" in record

    def take(self, record: Record) -> None:
        if not as_text(record.get("schema_version")).startswith("ATIF-v1."):
            raise BadInput("schema_version: this release reads ATIF-v1")
        if not isinstance(record.get("steps"), list):
            raise BadInput("steps: expected a list")
        name = as_text(as_record(record.get("agent")).get("name"))[: limits.MAX_NAME_CHARS]
        self.agent, self.memory.project = self._chosen_agent or name or self.format, ""
        self._trajectory(None, record)

    def _trajectory(self, parent: _Trajectory | None, record: Record) -> None:
        # Subagents may share their run's `session_id`.
        name = as_text(record.get("trajectory_id") or record.get("session_id")) or digest(record)[:16]
        session = derived_id(f"{parent.session}/{name}" if parent else name)
        depth, agent = parent.depth + 1 if parent else 0, as_record(record.get("agent"))
        trajectory = _Trajectory(session, depth, parent.session if parent else "", agent, {})
        trajectory.at = self.before_first_time(record.get("steps"))
        cwds = [as_record(as_record(step).get("extra")).get("cwd") for step in as_list(record.get("steps"))]
        self._move(trajectory, next(filter(None, cwds), None))
        self.each(record, "steps", partial(self._step, trajectory))
        self.each(record, "subagent_trajectories", lambda _, child: self._trajectory(trajectory, child))
        if trajectory.last:
            metrics = as_record(record.get("final_metrics"))
            self.note_end(trajectory.last, as_record(record.get("extra")), as_record(metrics.get("extra")))

    def _move(self, trajectory: _Trajectory, cwd: object) -> None:
        trajectory.cwd = as_folder(as_text(cwd), trajectory.cwd)
        self.memory.project = self.memory.project or project_at(trajectory.cwd or "")

    def _step(self, trajectory: _Trajectory, index: int, step: Record) -> None:
        if step.get("is_copied_context") is True:
            trajectory.forked = True
            return
        extra, source, text = as_record(step.get("extra")), step.get("source"), text_of(step.get("message"))
        self._move(trajectory, extra.get("cwd"))
        common = self._common(trajectory, index, step)
        if trajectory.forked:
            trajectory.forked = False
            self.note_fork(common)
        if source == "agent":
            self._reply(step, text, common)
        elif source == "user":
            self.note_message("user", text, common)
        elif source != "system":
            raise BadInput("source: expected agent, user or system")
        elif "context_management" in extra or text.startswith("Performed context summarization"):
            self.pairing.note([Compaction(**common)], Rank.FIRST_HAND)

    def _reply(self, step: Record, text: str, common: dict[str, Any]) -> None:
        metrics = as_record(step.get("metrics"))
        counts = map(metrics.get, ("prompt_tokens", "completion_tokens", "cached_tokens"))
        written = as_record(metrics.get("extra")).get("cache_creation_input_tokens")
        self.note_usage(Tokens.of(*counts, written).without_cache(), common, metrics.get("cost_usd"))
        requests = [as_record(each) for each in as_list(step.get("tool_calls"))]
        results = [as_record(each) for each in as_list(as_record(step.get("observation")).get("results"))]
        if results and not requests:
            self.not_understood("an observation with no tool_calls")
        # OpenHands gives its final reply to a tool.
        last_words = (each.get("arguments") for each in requests if each.get("function_name") == "finish")
        said = [text, *(as_text(as_record(each).get("message")) for each in last_words)]
        self.note_message("assistant", "\n\n".join(said), common)
        for number, (request, result) in enumerate(zip(requests, _paired(requests, results), strict=True)):
            own = {"id": derived_id(common["id"], number), "batch": common["id"]}
            call = call_of(request.get("function_name"), request.get("arguments"), common | own)
            self.pairing.call(call, Rank.FIRST_HAND)
            output = text_of(result.get("content"))
            self.pairing.result(call.id, self._result(call, result, step, output, common), output)

    def _result(self, call: ToolCall, result: Record, step: Record, output: str, common: Record) -> Result:
        if not result:
            return Result(ok=None)
        extra = as_record(result.get("extra"))
        if len(step["tool_calls"]) == 1:
            extra = as_record(step.get("extra")) | extra
        failed = extra.get("tool_result_is_error", extra.get("is_error"))
        return result_of(output, failed, self.outcomes, shell=is_shell(call.tool, common))

    def _common(self, trajectory: _Trajectory, index: int, step: Record) -> dict[str, Any]:
        trajectory.at, untimed = self.time_or_stand_in(step.get("timestamp"), trajectory.at)
        session, depth, parent = trajectory.session, trajectory.depth, trajectory.parent
        if as_record(step.get("extra")).get("is_sidechain") is True:
            session, depth, parent = derived_id(f"{session}/sidechain"), depth + 1, session
        model = as_text(step.get("model_name") or trajectory.agent.get("model_name"))
        common = self.common(session, trajectory.at, depth, model, parent)
        if version := as_text(trajectory.agent.get("version")):
            common["labels"]["version"] = version[: limits.MAX_NAME_CHARS]
        # A continuation may keep the session's id, and numbers its steps anew.
        number = whole_number(step.get("step_id")) or index + 1
        content = digest([step.get(name) for name in ("timestamp", "message", "tool_calls")])[:8]
        common |= {"id": derived_id(session, number, content), "cwd": trajectory.cwd}
        common["untimed"] = untimed or None
        if session == trajectory.session:
            trajectory.last = common
        return common


def _paired(requests: list[Record], results: list[Record]) -> list[Record]:
    """Each call's result, or an empty one. Those that name no call go in order, if they come out even."""
    named: dict[str, list[Record]] = {}
    for result in reversed(results):
        named.setdefault(as_text(result.get("source_call_id")), []).append(result)
    unnamed = named.pop("", [])
    paired = [(named.get(as_text(each.get("tool_call_id"))) or [{}]).pop() for each in requests]
    if len(unnamed) != paired.count({}):
        return paired
    return [result or unnamed.pop() for result in paired]
