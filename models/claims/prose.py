"""The sentences of a Markdown reply that the agent says in its own voice."""

import re
from collections.abc import Iterator

# Longer "sentences" are pasted data. The cap also keeps the grammar's cost per character constant.
MAX_SENTENCE_CHARS = 600

_FENCE = re.compile(r"(?:[-*+] |\d{1,3}[.)] )?(`{3,}|~{3,})")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s")
_UNTICKED = re.compile(r"\[ ?\]|[☐⬜❌✗✘⏳]")
_END = re.compile(r"[.!?][*_]{0,2} ")
_QUOTED_OR_END = re.compile(rf"`[^`]{{0,300}}`|\"[^\"]{{0,300}}\"|“[^”]{{0,300}}”|(?P<end>{_END.pattern})")
_ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|vs|etc)\. $")
_INTENT = re.compile(
    r"\b(?:criteria|acceptance|definition of done|done when|goals?|plan|steps?|to.?dos?|next|checklist"
    r"|requirements?|prerequisites?|expect\w*|should|must|will|would|need to|make sure|ensure|verify|confirm"
    r"|if|once|until|unless|before|examples?|says?|said|wrote|reports|reported|template)\b|'ll\b",
    re.IGNORECASE,
)
_STEPS_PASS = re.compile(r"\bsteps (?:all |now )?pass")


def own_sentences(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it is in a list.

    Leaves out code, block quotes, open checkboxes, and what stands under "Next steps:" and the like.
    """
    section_is_intent = list_is_intent = False
    list_indent = -1
    for indent, line in _prose_lines(text):
        bullet = _BULLET.match(line)
        if line.startswith("#") or (line.startswith("**") and line.endswith("**") and line.count("**") == 2):
            section_is_intent, list_is_intent = bool(_INTENT.search(line)), False
        elif not bullet or indent <= list_indent:
            list_is_intent = False
        body = line[bullet.end() :].lstrip() if bullet else line
        listed = bullet is not None or line.startswith(("|", "✅", "✓"))
        if not (list_is_intent or (section_is_intent and listed) or _UNTICKED.match(body)):
            yield from ((sentence, listed) for sentence in _sentences(body))
        if not list_is_intent and line.rstrip("*").endswith(":"):
            lead_in = line.rpartition(". ")[2].rpartition("! ")[2]
            list_is_intent = bool(_INTENT.search(_STEPS_PASS.sub("", lead_in)))
            list_indent = indent if bullet else -1


def _prose_lines(text: str) -> Iterator[tuple[int, str]]:
    fence = ""
    for raw in text.splitlines():
        line = raw.strip()
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif opening := _FENCE.match(line):
            fence = "" if opening[1] in line[opening.end() :] else opening[1]
        elif line and not line.startswith(">"):
            indent = len(raw) - len(raw.lstrip())
            if _BULLET.match(line) or (indent < 4 and not raw.startswith("\t")):
                yield indent, line


def _sentences(line: str) -> Iterator[str]:
    start = 0
    marks = _QUOTED_OR_END.finditer(line) if _END.search(line) else ()
    ends = [mark.end() for mark in marks if mark["end"]]
    for end in [*ends, len(line)]:
        if end < len(line) and _ABBREVIATION.search(line, max(0, end - 6), end):
            continue
        if 0 < end - start <= MAX_SENTENCE_CHARS:
            yield line[start:end].strip()
        start = end
