"""Follows each Codex call to its end, of which up to three kinds of record may tell."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from ...models import limits
from ..fields import as_record, as_text, derived_id, whole_number
from ..outcomes import Result, exited
from ..pairing import Pairing, keep_recent
from ..reader import Rank, Record
from .items import call_of_item, result_of_item
from .scripts import Inner, calls_in, outcomes, result_of_inner
from .tools import SHELLS, arguments_of, blocks_of, call_of, cell_of, output_of, process_of, result_of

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
    scripts: dict[str, list[Inner]] = {}
    """The calls inside each unfinished script, by the call or the cell that will bring its output."""
    itemised: list[str] = []
    """The tools whose calls from scripts have been seen to get records of their own."""


@dataclass(frozen=True, slots=True)
class Calls:
    memory: CallsMemory
    pairing: Pairing
    rank: Rank
    not_understood: Callable[[str], None]

    def begin(self, item: Record, common: dict[str, Any]) -> None:
        call = call_of(item, common)
        self.memory.batch = self.memory.batch or call.id
        self.memory.chosen = self.memory.chosen or self.memory.batch
        polled = as_record(arguments_of(item)).get("session_id") if call.tool == "write_stdin" else None
        keep_recent(self.memory.recent, call.id, str(whole_number(polled) or ""), _RECENT)
        call = call.model_copy(update={"batch": self.memory.batch})
        self.pairing.call(call, self.rank)
        if call.tool == "exec":
            self._await_script(call.id, calls_in(call, as_text(item.get("input")), common))
        elif call.tool == "wait":
            cell = as_record(arguments_of(item)).get("cell_id")
            self._await_script(call.id, self.memory.scripts.pop(f"cell {cell}", []))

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
        if inner := memory.scripts.pop(call_id, None):
            if cell := cell_of(output):
                self._await_script(f"cell {cell}", inner)
            else:
                self._end_script(inner, blocks_of(item.get("output")), at, completed=result.ok is True)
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
        if call_id not in self.memory.recent:  # A script may have told of it already.
            call_id = self.memory.running.pop(str(item.get("process_id")), call_id)
        if call_id not in self.memory.recent and not self.pairing.is_open(call_id):
            call = call_of_item({**item, "id": call_id}, common)
            if call.tool in ("exec_command", "apply_patch") and call.tool not in self.memory.itemised:
                self.memory.itemised = [*self.memory.itemised, call.tool]
            self.pairing.call(call, self.rank)
            keep_recent(self.memory.recent, call_id, "", _RECENT)
        elif ended[0].ok is False and ended[0].exit_code is None and not ended[1]:
            return  # It never started, and only the answer says whether it was refused.
        result, output = ended
        shown = as_text(item.get("formatted_output")) or output  # The model's copy is cut short.
        self._settle(call_id, result.model_copy(update={"chars": len(shown)}), output)

    def end_turn(self) -> None:
        """A command that still runs was left in the background. No other call will be answered now."""
        for inner in self.memory.scripts.values():
            for each in filter(self._has_no_record, inner):
                self.pairing.call(each.call, self.rank)
        self.memory.scripts = {}
        for call_id in self.memory.running.values():
            self._settle(call_id, Result(ok=True, still_running=True), "")
        # The end of such a command may be logged later. Other calls need no room in the bookmark now.
        self.memory.left = [*self.memory.left, *self.memory.running.values()][-_RECENT:]
        self.memory.recent = dict.fromkeys(self.memory.left, "")
        self.memory.running, self.memory.batch, self.memory.chosen = {}, None, None
        self.pairing.give_up()

    def _await_script(self, key: str, inner: list[Inner]) -> None:
        if inner:
            keep_recent(self.memory.scripts, key, inner, _RECENT)

    def _has_no_record(self, inner: Inner) -> bool:
        tool = "apply_patch" if inner.call.tool == "apply_patch" else "exec_command"
        return tool not in self.memory.itemised

    def _end_script(self, inner: list[Inner], blocks: list[str], at: int | None, *, completed: bool) -> None:
        running = self.memory.running
        for each, printed in outcomes(inner, blocks, completed=completed):
            if each.polls and printed.exit_code is not None:
                ended = exited(printed.exit_code, printed.output, at)
                self._settle(running.pop(each.polls, ""), ended, printed.output)
            if not self._has_no_record(each):
                continue
            if not each.is_understood:
                self.not_understood(f"{each.call.tool} with computed arguments in a script")
            self.pairing.call(each.call, self.rank)
            if each.call.tool in SHELLS and printed.process and printed.exit_code is None:
                keep_recent(running, printed.process, each.call.id, limits.MAX_OPEN_CALLS)
            else:
                self._settle(each.call.id, result_of_inner(each.call, printed, at), printed.output)

    def _settle(self, call_id: str, result: Result, output: str) -> None:
        if self.pairing.is_open(call_id):
            self.pairing.result(call_id, result, output)
