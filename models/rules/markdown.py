"""Just enough Markdown to tell a file's own lines from the examples that it quotes."""

import re
from dataclasses import dataclass

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_OPENER = re.compile(r"(?:(?P<item> {0,3}(?:[-*+]|[0-9]{1,9}[.)]) {1,4})| {0,3})(?P<run>`{3,}+(?!.*`)|~{3,})")


def split_lines(text: str) -> list[str]:
    """Lines with their endings. Unlike `str.splitlines`, only CR and LF end one."""
    return _LINE.findall(text)


def line_ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def indentation(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


@dataclass(frozen=True)
class Fences:
    code: frozenset[int]  # Indexes of the lines in fenced code, the fences included.
    unclosed: int | None  # Where a fence opens that would swallow anything added at the end.


def find_fences(lines: list[str]) -> Fences:
    code: set[int] = set()
    run, margin, opened = "", 0, 0
    for index, line in enumerate(lines):
        bare = line.strip(" \t\r\n")
        if run and bare and indentation(line) < margin:
            run = ""  # A fence that opens a list item ends with that item.
        if run:
            code.add(index)
            if bare.startswith(run) and not bare.strip(run[0]) and indentation(line) < margin + 4:
                run = ""
        elif opener := _OPENER.match(line):
            code.add(index)
            run, margin, opened = opener["run"], len(opener["item"] or ""), index
    return Fences(frozenset(code), opened if run and margin == 0 else None)
