"""Files to read first: "read `STYLE.md` before editing", or a list under "Before you start"."""

import re
from collections.abc import Iterator, Sequence

from ...text.lazy_pattern import lazy_pattern
from ..commands import is_file
from ..orders import Reading
from ..sentences import CODE, CODES, Sentence
from .deadlines import deadline_in
from .phrases import FIRM, HEDGE, MUST, paths_at
from .triggers import CHANGED, files_of

_WORKING = (
    r"(?:edit|modify|chang|writ|updat|touch|review|implement|work|mak|do|start|beginn?|contribut"
    r"|cod)(?:e|ing)?"
)
_ANY_WORK = r"(?:(?:on|any|a|the|new|your|code|work|changes?|edits?|tasks?|anything|else|coding|working) ?)*"
_HERE = r"(?: ?(?:in|on|to) (?:this|the) (?:repo|repository|project|codebase))?"
_FIRST = lazy_pattern(
    rf"(?:\bbefore (?:you )?(?:{_WORKING}(?: or {_WORKING})?|any)"
    rf"(?: (?:on |in |changes (?:to|in) )?(?P<changed>{CHANGED}|tests)| {_ANY_WORK})?{_HERE}"
    r"|\bat the (?:start|beginning) of (?:a|each|every|the) (?:new )?(?:session|task|conversation)"
    r"|^(?:required|mandatory) reading|\bfirst$)"
    r"(?= ?(?:$|[,:;)(]|—|read\b|always\b|you\b))"
)
_READ = lazy_pattern(
    rf"(?:^|[:;,] |— ){MUST}(?:read|review|consult)(?: and (?:follow|understand))? (?:the )?"
    rf"(?:(?:[a-z-]+ ){{1,4}}?(?:\(|in |at ))?(?P<files>{CODES})(?![^;—]* or )"
)
_ONLY_READ = lazy_pattern(
    rf"(?:important: )?{MUST}read(?: and (?:follow|understand))? (?:the )?(?P<files>{CODES})"
    r"(?: as well| carefully| in full)?(?=$|;| —| and (?:follow|fill))"
)
_TESTS = ("*_test.*", "test_*", "*.test.*", "*.spec.*", "*_spec.rb")
_LISTED = lazy_pattern(rf"(?P<files>{CODE})(?:$|:| —| \()")
# A harness puts these before the model by itself, with no call.
_LOADED = lazy_pattern(r"(?:AGENTS|CLAUDE|GEMINI|copilot-instructions)\.md$|^\.c(?:laude|ursor)/rules/")


def readings_in(sentence: Sentence, leads: Sequence[Sentence]) -> Iterator[Reading]:
    if not _FIRST.search(sentence.words) and (plain := list(_plain_readings(sentence))):
        yield from plain
        return
    own = _FIRST.search(sentence.words)
    timed = sentence if own or not leads else leads[0]
    if not (first := own or _FIRST.search(timed.words)):
        return
    words = sentence.words.replace(first[0], "", 1).lstrip(" ,:") if own else sentence.words
    is_list = not own and re.search(r"\bread(?:ing)?\b", timed.words)
    found = _READ.search(words) or (_LISTED.match(words) if is_list else None)
    around = f"{words} {timed.words.replace(first[0], '')}"
    changed = _TESTS if first["changed"] == "tests" else files_of(timed, first["changed"] or "")
    if not found or changed is None or HEDGE.search(around) or re.search(r"^(?:for|to)\b|relevant", around):
        return
    if " or " in found["files"] or (first[0] == "first" and not FIRM.search(words)):
        return
    yield from (Reading(path, changed) for path in _files(sentence, found["files"]))


def _plain_readings(sentence: Sentence) -> Iterator[Reading]:
    """With no moment, or with one such as "before opening a pull request"."""
    timed = deadline_in(sentence)
    found = _ONLY_READ.match(timed.rest if timed else sentence.words)
    milestones = timed.deadline.milestones if timed else ()
    if not found or " or " in found["files"] or "finish" in milestones or (timed and timed.deadline.paths):
        return
    if timed or FIRM.search(found[0]) or "follow" in found[0]:
        yield from (Reading(path, (), milestones) for path in _files(sentence, found["files"]))


def _files(sentence: Sentence, words: str) -> list[str]:
    return [path for path in paths_at(sentence, words) if is_file(path) and not _LOADED.search(path)]
