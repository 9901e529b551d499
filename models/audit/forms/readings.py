"""Files to read first: "read `STYLE.md` before editing", or a list under "Before you start"."""

import re
from collections.abc import Iterator, Sequence

from ...text.lazy_pattern import lazy_pattern
from ..commands import is_file
from ..orders import Reading
from ..sentences import CODE, CODES, Sentence
from .phrases import FIRM, HEDGE, MUST, paths_at
from .triggers import CHANGED, files_of

_WORKING = (
    r"(?:edit|modify|chang|writ|touch|review|implement|work|mak|do|start|beginn?|contribut|cod)(?:e|ing)?"
)
_ANY_WORK = r"(?:(?:on|any|a|the|new|your|code|work|changes?|edits?|tasks?|anything|else|coding|working) ?)*"
_HERE = r"(?: ?(?:in|on|to) (?:this|the) (?:repo|repository|project|codebase))?"
_FIRST = lazy_pattern(
    rf"(?:\bbefore (?:you )?(?:{_WORKING}(?: or {_WORKING})?|any)"
    rf"(?: (?:on |in |changes (?:to|in) )?(?P<changed>{CHANGED})| {_ANY_WORK})?{_HERE}"
    r"|\bat the (?:start|beginning) of (?:a|each|every|the) (?:new )?(?:session|task|conversation)"
    r"|^(?:required|mandatory) reading|\bfirst$)"
    r"(?= ?(?:$|[,:;)(]|—|read\b|always\b|you\b))"
)
_READ = lazy_pattern(
    rf"(?:^|[:;,] |— ){MUST}(?:read|review|consult)(?: and (?:follow|understand))? (?:the )?"
    rf"(?:(?:[a-z-]+ ){{1,4}}?(?:\(|in |at ))?(?P<files>{CODES})(?![^;—]* or )"
)
_LISTED = lazy_pattern(rf"(?P<files>{CODE})(?:$|:| —| \()")
# A harness puts these before the model by itself, with no call.
_LOADED = lazy_pattern(r"(?:AGENTS|CLAUDE|GEMINI|copilot-instructions)\.md$|^\.c(?:laude|ursor)/rules/")


def readings_in(sentence: Sentence, leads: Sequence[Sentence]) -> Iterator[Reading]:
    own = _FIRST.search(sentence.words)
    timed = sentence if own or not leads else leads[0]
    if not (first := own or _FIRST.search(timed.words)):
        return
    words = sentence.words.replace(first[0], "", 1).lstrip(" ,:") if own else sentence.words
    is_list = not own and re.search(r"\bread(?:ing)?\b", timed.words)
    found = _READ.search(words) or (_LISTED.match(words) if is_list else None)
    around = f"{words} {timed.words.replace(first[0], '')}"
    changed = files_of(timed, first["changed"] or "")
    if not found or changed is None or HEDGE.search(around) or re.search(r"^(?:for|to)\b|relevant", around):
        return
    if " or " in found["files"] or (first[0] == "first" and not FIRM.search(words)):
        return
    for path in paths_at(sentence, found["files"]):
        if is_file(path) and not _LOADED.search(path):
            yield Reading(path, changed)
