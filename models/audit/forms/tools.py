"""A harness's own tools that must not be used: "do not use TodoWrite"."""

import re
from collections.abc import Iterator

from ..orders import ToolBan
from ..sentences import CODE, Sentence
from .phrases import forbidding, orders_like

# Only names that can mean nothing else: "Edit" or "Task" could.
_NAMES = ("TodoWrite", "TaskCreate", "WebFetch", "WebSearch", "AskUserQuestion", "EnterPlanMode")
_TOOLS = {name.lower(): name for name in _NAMES}
_TOOL = rf"(?:{'|'.join(_TOOLS)}|{CODE})"
_BAN = forbidding(rf"(?:use|call) (?:the )?(?P<tools>{_TOOL}(?:(?:,? or |, |/){_TOOL})*)(?: tools?)?")


def tool_bans(sentence: Sentence) -> Iterator[ToolBan]:
    for found in orders_like(_BAN, sentence):
        words = [*re.findall("[a-z]+", found["tools"]), *map(str.lower, sentence.codes_in(found["tools"]))]
        if tools := tuple(_TOOLS[word] for word in words if word in _TOOLS):
            yield ToolBan(tools)
