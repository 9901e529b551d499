"""Sentences about trouble. Text from logs is untrusted: it is quoted, on one line, and short."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..text.times import MINUTE, SECOND
from ..text.wording import counted
from .causes import BLANK
from .costs import Cost
from .fixes import Fix
from .history import Call, sessions_of
from .ordinary import is_the_shells_own

_MAX_QUOTED_CHARS = 100
_MOST_NAMES = 2


def _tame(text: str, most: int) -> str:
    visible = "".join(each if each.isprintable() else " " for each in text)
    line = " ".join(visible.replace("`", "'").replace("<!--", "<!-").replace("-->", "->").split())
    return line if len(line) <= most else line[: most - 1].rstrip(" .,:") + BLANK


def code(text: str) -> str:
    return f"`{_tame(text, _MAX_QUOTED_CHARS)}`"


def quoted(text: str) -> str:
    """Only its first sentence, where that says enough: the rest is mostly advice."""
    first = text.partition(". ")[0]
    line = _tame(first if len(first) >= 16 else text, _MAX_QUOTED_CHARS)
    return '"' + line.replace('"', "'").rstrip(".:") + '"'


def commonest(values: Iterable[str]) -> list[tuple[str, int]]:
    """Ties are in alphabetical order, so that the order of the calls makes no difference."""
    return sorted(Counter(values).items(), key=lambda each: (-each[1], each[0]))


def _names(calls: Sequence[Call]) -> list[str]:
    """Commonest first. Which command of a chain failed is a guess, so one that failed alone outweighs it."""
    alone = {call.name for call in calls if len(call.commands) == 1}

    def name_of(call: Call) -> str:
        suspects = (call.name, *(each.head for each in call.commands))
        return next((each for each in suspects if each in alone), call.name)

    return [name for name, _ in commonest(map(name_of, calls))]


def named(calls: Sequence[Call]) -> str:
    if all(map(is_the_shells_own, calls)):
        return "Shell lines"
    names = [code(name) for name in _names(calls)]
    return " and ".join(names) if len(names) <= _MOST_NAMES else f"{names[0]} and others"


def how_often(calls: Sequence[Call]) -> str:
    return f"{counted(len(calls), 'time')} in {counted(len(sessions_of(calls)), 'session')}"


def what_worked(fix: Fix) -> str:
    kind, wrong, right = fix.change.kind, *map(code, fix.change[1:3])
    did = {
        "use": f"{right} in place of {wrong}",
        "tool": f"{right} in place of {wrong}",
        "drop": f"Leaving out {wrong}",
        "add": f"Adding {right}",
        "set": f"Setting {right}",
        "folder": f"Running it in {_folder(fix)}",
        "path": right,
        "range": "Reading a range of lines",
        "first": f"Another try after {right}",
        "read": "Another try after reading the file",
    }[kind]
    return f"{did} worked next, in {fix.sessions:,} of {counted(fix.studied, 'session')}."


def rule_from(fix: Fix, calls: Sequence[Call], cause: str) -> str:
    """Where what failed often works, the rule holds only for this error."""
    names = _names(calls)
    name = code(names[0]) + (" or the like" if len(names) > 1 else "")
    kind, wrong, right, within = fix.change.kind, *map(code, fix.change[1:])
    where = f", with {within}" if fix.change.within else ""
    if kind == "read" and re.search(r"(?i)\b(?:modified|changed) since\b", cause):
        return "After a formatter or another command has changed a file, read it again before you edit it."
    if kind == "read" and re.search(r"(?i)\bread\b", cause):
        return "Read a file before you change it."
    if kind == "read":
        return "Just before you change a file, read those lines again, and copy the old text from them."
    if kind == "range":
        return f"Give {within} an offset and a limit for a large file, or search the file instead."
    if fix.was_tried:
        return f"If {name} fails with {quoted(cause)}, run {right} again before you retry."
    if kind == "first" and not fix.is_only_way:
        return f"Run {right} before {name}, unless you already have. Without it you get {quoted(cause)}."
    advice = {
        "use": f"use {right}, not {wrong}{where}",
        "tool": f"use {right}, not {wrong}",
        "drop": f"do not pass {wrong} to {within}" if fix.is_only_way else f"run {within} without {wrong}",
        "add": f"pass {right} to {within}",
        "set": f"set {right} for {within}",
        "folder": f"run {within} in {_folder(fix)}",
        "path": f"use {right}",
        "first": f"run {right} before {name}",
    }[kind]
    if fix.is_only_way:
        return f"{advice[0].upper()}{advice[1:]}."
    return f"If {name} fails with {quoted(cause)}, {advice}."


def _folder(fix: Fix) -> str:
    return code(fix.change.right) if fix.change.right else "the project's top folder"


def cost_in_words(cost: Cost) -> str | None:
    """Rounded, as it is an estimate."""
    parts: list[str] = []
    if cost.tokens:
        cached = f" ({100 * cost.cached // cost.tokens}% from the cache)" if cost.cached else ""
        parts.append(f"{float(f'{cost.tokens:.2g}'):,.0f} tokens{cached}")
    if cost.ms and cost.ms >= 2 * MINUTE:
        parts.append(counted(round(cost.ms / MINUTE), "minute"))
    elif cost.ms and cost.ms >= SECOND:
        parts.append(counted(round(cost.ms / SECOND), "second"))
    if cost.usd and cost.usd >= 0.005:
        parts.append(f"${cost.usd:,.2f}")
    return f"about {', '.join(parts)}" if parts else None
