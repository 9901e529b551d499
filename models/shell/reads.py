"""Which lines a printing program shows."""

import re
from typing import NamedTuple

from .arguments import Arguments

_SED_RANGE = re.compile(r"([0-9]{1,9})(?:,(\+?[0-9]{1,9}|\$))? ?p")
_MAX_RANGES = 16
_COUNT = re.compile(r"[0-9]{1,9}")


class Lines(NamedTuple):
    first: int = 1
    last: int | None = None
    exact: bool = True

    def narrowed(self, by: "Lines") -> "Lines":
        """What is left when these lines are piped into a program that shows `by` of its input."""
        if not (self.exact and by.exact):
            return SOME
        first = self.first + by.first - 1
        ends = [end for end in (self.last, by.last and self.first + by.last - 1) if end]
        last = min(ends, default=None)
        return SOME if last is not None and last < first else Lines(first, last)


WHOLE = Lines()
SOME = Lines(exact=False)


def lines_shown(name: str, arguments: Arguments) -> list[Lines]:
    if name == "sed":
        return _sed(arguments)
    if arguments.has("-tail", "-last", "-r", "--line-range"):
        return [SOME]
    if name == "tail":
        count = arguments.text("-n", "--lines")
        from_line = count.startswith("+") and _COUNT.fullmatch(count[1:]) and not arguments.has("-f", "-F")
        return [Lines(max(int(count), 1)) if from_line else SOME]
    if name == "head":
        short = next((flag[1:] for flag in arguments.flags if flag[1:].isdigit()), "10")
        return [SOME if arguments.has("-c", "--bytes") else _top(arguments.text("-n", "--lines") or short)]
    count = arguments.text("-totalcount", "-head", "-first")
    return [_top(count) if count else WHOLE]


def _top(count: str) -> Lines:
    return Lines(1, int(count)) if _COUNT.fullmatch(count) and int(count) else SOME


def _sed(arguments: Arguments) -> list[Lines]:
    if not arguments.has("-n", "--quiet", "--silent") or arguments.has("-f", "--file"):
        return [SOME]
    scripts = arguments.values("-e", "--expression") or arguments.operands[:1]
    shown = [
        _sed_range(step.strip()) for script in scripts for step in script.text.split(";") if step.strip()
    ]
    return shown if 0 < len(shown) <= _MAX_RANGES and SOME not in shown else [SOME]


def _sed_range(step: str) -> Lines:
    if not (found := _SED_RANGE.fullmatch(step)) or not (first := int(found[1])):
        return SOME
    end = found[2] or found[1]
    if end == "$":
        return Lines(first)
    return Lines(first, first + int(end) if end.startswith("+") else max(first, int(end)))
