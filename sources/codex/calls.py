"""Follows each Codex call to its end, of which up to three kinds of record may tell."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ...models import limits
from ..fields import as_record, as_text, derived_id, whole_number
from ..outcomes import Result
from ..pairing import Pairing, keep_recent
from ..reader import Rank, Record
from .items import call_of_item, result_of_item
from .tools import arguments_of, call_of, output_of, process_of, result_of

_RECENT = 256


class CallsMemory(BaseModel):
    recent: dict[str, str] = {}
    """The latest calls, each with the process that it polls, if any."""
    running: dict[str, str] = {}
    """By process, the calls whose command outlived their answer."""
    left: list[str] = []
    """The calls that were still running when their turn ended."""
    batch: str | None = None
    """The first of the calls that have come since the last answer."""
    chosen: str | None = None
    """The batch of the request whose tokens are still to come."""


@dataclass(frozen=True, slots=True)
class Calls:
    memory: CallsMemory
    pairing: Pairing
    rank: Rank

    def begin(self, item: Record, common: dict[str, Any]) -> None:
        call = call_of(item, common)
        self.memory.batch = self.memory.batch or call.id
        self.memory.chosen = self.memory.chosen or self.memory.batch
        polled = as_record(arguments_of(item)).get("session_id") if call.tool == "write_stdin" else None
        keep_recent(self.memory.recent, call.id, str(whole_number(polled) or ""), _RECENT)
        self.pairing.call(call.model_copy(update={"batch": self.memory.batch}), self.rank)

    def whole(self, item: Record, common: dict[str, Any], result: Result) -> None:
        call = call_of(item, common)
        self.pairing.call(call, self.rank)
        self.pairing.result(call.id, result, "")

    def answer(self, item: Record, at: int | None) -> None:
        """What the model was told."""
        memory, call_id = self.memory, derived_id(as_text(item.get("call_id")))
        memory.batch = None
        if call_id in memory.recent and not self.pairing.is_open(call_id):
            return
        output = output_of(item.get("output"))
        result, body = result_of(output, at)
        if as_record(item.get("output")).get("success") is False and result.ok and result.exit_code is None:
            result = Result(ok=False, at=at)
        if polled := memory.recent.get(call_id):
            if result.exit_code is not None:  # The exit is the command's. The poll itself worked.
                self._settle(memory.running.pop(polled, ""), result, body)
            result = Result(ok=True, at=at) if result.ok or result.exit_code is not None else result
        elif (process := process_of(output)) and self.pairing.is_open(call_id):
            keep_recent(memory.running, process, call_id, limits.MAX_OPEN_CALLS)
            return
        self.pairing.result(call_id, result.model_copy(update={"chars": len(output)}), body)

    def complete(self, item: Record, common: dict[str, Any]) -> None:
        """What the interface was told, which is more exact."""
        ended = result_of_item(item, None if common["untimed"] else common["at"])
        call_id = derived_id(as_text(item.get("id")))
        if ended is None or item.get("source") in ("user_shell", "unified_exec_interaction"):
            return
        if call_id not in self.memory.recent and not self.pairing.is_open(call_id):
            self.pairing.call(call_of_item({**item, "id": call_id}, common), self.rank)
            keep_recent(self.memory.recent, call_id, "", _RECENT)
        elif ended[0].ok is False and ended[0].exit_code is None and not ended[1]:
            return  # It never started, and only the answer says whether it was refused.
        result, output = ended
        shown = as_text(item.get("formatted_output")) or output  # The model's copy is cut short.
        self._settle(call_id, result.model_copy(update={"chars": len(shown)}), output)

    def end_turn(self) -> None:
        """A command that still runs was left in the background. No other call will be answered now."""
        for call_id in self.memory.running.values():
            self._settle(call_id, Result(ok=True, still_running=True), "")
        # The end of such a command may be logged later. Other calls need no room in the bookmark now.
        self.memory.left = [*self.memory.left, *self.memory.running.values()][-_RECENT:]
        self.memory.recent = dict.fromkeys(self.memory.left, "")
        self.memory.running, self.memory.batch, self.memory.chosen = {}, None, None
        self.pairing.give_up()

    def _settle(self, call_id: str, result: Result, output: str) -> None:
        if self.pairing.is_open(call_id):
            self.pairing.result(call_id, result, output)
