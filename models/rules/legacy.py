"""The block of rules that the DSH self-test plugin wrote. It is read, and never changed."""

import re

from .markdown import find_fences

OLD_BEGIN = "<!-- dsh-agent-self-test:start -->"
OLD_END = "<!-- dsh-agent-self-test:end -->"

_ITEM = re.compile(r"(?:[-*+]|[0-9]{1,9}[.)]) ")


def old_block(lines: list[str]) -> list[str] | None:
    """Its lines that are not blank, or None if there is no such block."""
    code = find_fences(lines).code
    markers = {line.strip(): index for index, line in reversed(list(enumerate(lines))) if index not in code}
    if not markers.get(OLD_BEGIN, len(lines)) < markers.get(OLD_END, -1):
        return None
    return [line for line in lines[markers[OLD_BEGIN] + 1 : markers[OLD_END]] if line.strip()]


def holds(lines: list[str], rule: str) -> bool:
    """Whether the rule is one of these lines, or a run of them: the plugin wrote free text.

    A part of a line is no match, as "never" may stand before it.
    """
    for first, line in enumerate(lines):
        item = _ITEM.match(line)
        for text in {line, line[item.end() :] if item else line}:
            last = first
            while rule.startswith(f"{text} ") and (last := last + 1) < len(lines):
                text = f"{text} {lines[last]}"
            if text == rule:
                return True
    return False
