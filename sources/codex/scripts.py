"""The calls inside an `exec` script, for releases of Codex that give them no records of their own."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from ...models.events import ToolCall
from ...models.masking import redact
from ..fields import derived_id
from ..outcomes import Result, exited
from .script_output import Printed, printed_for
from .script_source import steps_in
from .tools import SHELLS, call_of


class Inner(BaseModel):
    call: ToolCall
    polls: str = ""
    """The process of a `write_stdin`."""

    @property
    def is_understood(self) -> bool:
        return bool(self.call.args or self.call.tool == "write_stdin")


def calls_in(script: ToolCall, source: str, common: dict[str, Any]) -> list[Inner]:
    inner: list[Inner] = []
    for number, (tool, arguments) in enumerate(steps_in(source), 1):
        item = {"call_id": derived_id(script.id, number), "name": tool, "input": arguments}
        call = redact(call_of(item, {**common, "batch": script.batch}))
        assert isinstance(call, ToolCall)
        polls = arguments.get("session_id", "") if tool == "write_stdin" else ""
        inner.append(Inner(call=call, polls=polls[:20] if polls.isdecimal() else ""))
    return inner


def outcomes(inner: list[Inner], blocks: list[str], *, completed: bool) -> Iterator[tuple[Inner, Printed]]:
    """Of a script that did not run to its end, only the commands that are seen to have started."""
    commands = [each for each in inner if each.call.tool != "apply_patch"]
    printed = printed_for(len(commands), blocks)
    if [each.call.tool in SHELLS for each in commands] == [True, False] and not commands[1].polls:
        printed[0] = printed[1] if any(printed[1]) else printed_for(1, blocks)[0]  # It polls its own command.
    by_call = {each.call.id: result for each, result in zip(commands, printed, strict=True)}
    for each in inner:
        result = by_call.get(each.call.id, Printed())
        if completed or result.exit_code is not None or result.process:
            yield each, result


def result_of_inner(call: ToolCall, printed: Printed, at: int | None) -> Result:
    """A patch or a poll that fails ends its script. The script's own call has the size of the output."""
    if call.tool not in SHELLS:
        return Result(ok=True, at=at)
    # Of an unknown command, a 1 may be an answer.
    if printed.exit_code is None or (printed.exit_code == 1 and not call.args):
        return Result(ok=None, at=at)
    return exited(printed.exit_code, printed.output, at)
