"""What an `exec` script printed of its commands' results."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..fields import as_list, as_record, as_text, whole_number, with_json

_MAX_LINES = 5000
_EXIT = re.compile(
    r"^\W{0,3}(?:process exited with code|exit[ _]?(?:code)?)\W{1,3}?(-?\d{1,10})\W{0,3}$",
    re.IGNORECASE | re.MULTILINE,
)
_PROCESS = re.compile(r"^\W{0,3}session[ _]?id\W{1,3}(\d{1,10})\W{0,3}$", re.IGNORECASE | re.MULTILINE)


class Printed(NamedTuple):
    exit_code: int | None = None
    process: str = ""
    """The number under which it can be polled, if it still runs."""
    output: str = ""


def printed_for(commands: int, blocks: list[str]) -> list[Printed]:
    """One for each command, in order. It is empty where the results cannot be matched to the commands."""
    results = [result for block in blocks for result in _results_in(block)]
    text = "\n".join(blocks)
    if commands == 1:
        stated = next(reversed(_EXIT.findall(text)), None), next(iter(_PROCESS.findall(text)), "")
        plain = Printed(None if stated[0] is None else int(stated[0]), stated[1], text)
        # A loop prints several results for one line of the script.
        return [plain] if not results else results if len(results) == 1 else [Printed()]
    if not results and len(blocks) == commands:
        return [printed_for(1, [block])[0] for block in blocks]
    return results if len(results) == commands else [Printed()] * commands


def _results_in(block: str) -> Iterator[Printed]:
    whole = with_json(block)
    lines = (line for line in block.split("\n")[:_MAX_LINES] if line.startswith(("{", "[")))
    for value in map(with_json, lines) if isinstance(whole, str) else [whole]:
        yield from _results_within(value)


def _results_within(value: object) -> Iterator[Printed]:
    fields = as_record(value)
    code, process = whole_number(fields.get("exit_code")), whole_number(fields.get("session_id"))
    if code is not None or process is not None:
        yield Printed(code, "" if code is not None else str(process), as_text(fields.get("output")))
    else:
        for inner in as_list(value) or fields.values():
            yield from _results_within(inner)
