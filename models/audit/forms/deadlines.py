"""When something is due: "before committing", "when you are done", "after changing P"."""

import re
from typing import NamedTuple

from ...text.lazy_pattern import lazy_pattern
from ..orders import Deadline, Milestone
from ..sentences import CODE, CODES, Sentence
from .moments import with_plain_moments
from .triggers import ANY, CHANGED, KINDS, files_of

_WORK = (
    rf"{ANY}(?:(?:code|source|coding|final|{KINDS}) ){{0,2}}"
    r"(?:changes?|code|work|tasks?|files?|anything|edits?|it|implementation|results?|features?)"
)
_PULL_REQUEST = rf"{ANY}(?:prs?|pull[- ]requests?|mrs?|merge requests?)"
_REMOTE = r"(?:the )?(?:remote|github|origin)"
_DONE = r"(?:as |is |are )?(?:done|complete|completed|finished|ready)"
_MILESTONES: dict[Milestone, str] = {
    "commit": (
        rf"(?:(?:making|creating|staging and) )?{ANY}(?:git )?comm?it(?:s|t?ing)?(?: {_WORK})?"
        rf"|checking in(?: {_WORK})?"
    ),
    "push": rf"{ANY}(?:git )?push(?:es|ing)?(?: {_WORK}| commits| {ANY}branch| to {_REMOTE})?",
    "pull request": (
        r"(?:(?:open|creat|submit|submitt|rais|send|fil|mak|propos)(?:e|ing)?(?: or \w+|/\w+)? )?"
        rf"{_PULL_REQUEST}(?: submission| creation| is (?:opened|created|submitted))?"
        rf"|(?:(?:request(?:ing)?|asking for) (?:a )?)?review(?! ⟦)"
        rf"|(?:submit(?:ting)?|submission)(?: {_WORK})?(?: for review)?"
    ),
    "finish": (
        rf"(?:finish(?:ing)?|complet(?:e|ing|ion)|finali[sz](?:e|ing)|concluding|wrapping up)(?: {_WORK})?"
        rf"|(?:consider|declar|mark|call|claim|report|say)(?:e|ing)? (?:{_WORK} |you're |you are )?{_DONE}"
        r"|(?:claiming|reporting|declaring|task) (?:completion|success)|(?:final )?hand-?off"
        rf"|{_WORK} is (?:considered )?{_DONE}|(?:you're|are) done|stopping|yielding"
        rf"|hand(?:ing)? (?:{_WORK} |control )?(?:off|back|over)(?: {_WORK})?(?: to the user)?"
        rf"|end(?:ing)? {ANY}(?:turn|session|task)"
        rf"|(?:presenting|delivering|returning) {_WORK}(?: to the user)?"
        r"|(?:returning|responding|replying|reporting back)(?: control)?(?: to the user)?"
        rf"|(?:prompting|asking)(?: the user)? for input|{ANY}final (?:response|answer|message)"
    ),
}
_MILESTONE = "|".join(_MILESTONES.values())
_PURPOSES = (
    "ensure|verify|check|make|catch|confirm|validate|avoid|prevent|keep|format|fix|regenerate|update|run"
    "|maintain|generate|rebuild|refresh|sync|auto-fix|apply|see|match|lint|test|detect|find|save|pick|get|reformat|auto-format|enforce"
)
# What follows a deadline must not narrow it, as in "before committing a migration".
_CLOSED = (
    r"(?=$|[,:;)!]| —| \(| (?:(?:re-?)?run|always|you|please|make sure|ensure|verify|so|with|using|via|by"
    r"|checklist|checks|locally|every time|even|as (?:it|this|ci)|because|since|in this (?:repo"
    r"|repository|project)|or ci will"
    r"|and (?:fix|ensure|make|commit|address|resolve|include|verify|before|confirm|check|keep|add"
    r"|update|report|note)"
    rf"|to (?:{_PURPOSES})|must|should|also|update|{CODE})(?!\w))"
)
_BEFORE = lazy_pattern(
    rf"\b(?:before|prior to) (?:you )?(?P<what>(?:{_MILESTONE}|{CODE})"
    rf"(?:(?:,? or |,? and |, | ?[/&] ?)(?:before )?(?:{_MILESTONE}|merging|merge|releasing))*)"
    rf"(?: (?:to|in|that touch(?:es)?|touching) (?P<changed>{CHANGED}))?{_CLOSED}"
)
_CHECKLIST = r"(?:checklist|requirements|steps|workflow|verification|validation|quality gates?)"
_TITLES: dict[Milestone, re.Pattern[str]] = {
    "commit": lazy_pattern(
        rf"\bpre-commit {_CHECKLIST}|^commit checklist|^pre-commit(?=: (?:(?:always )?run|⟦))"
        r"|^(?:all|every|each) commits?(?= must pass)"
        rf"|^when commit?ting(?: changes)?(?: (?:related )?(?:to|in) (?P<changed>{CHANGED}))?(?=,|$)"
    ),
    "push": lazy_pattern(rf"\bpre-push (?:{_CHECKLIST}|checks)"),
    "pull request": lazy_pattern(
        r"\b(?:(?:pre-)?pr|pull request) (?:checklist|requirements)"
        rf"|\bpre-(?:pr|submission|submit) (?:{_CHECKLIST}|checks)"
        r"|^(?:all|every|each) (?:prs?|pull requests?)(?= must (?:pass|update))"
        rf"|^when (?:opening|creating|submitting) {_PULL_REQUEST}(?=,|$)"
        r"|\b(?:in|with|for) (?:every|each) (?:pr|pull request)(?=$|[,;])"
    ),
    "finish": lazy_pattern(
        rf"^definition of done|\b(?:task )?completion (?:checklist|requirements)|^post-(?:change|edit) \w+"
        r"|\b(?:when|once) (?:you are |you're |you )?(?:done|finished|finish|finishing|completing)"
        rf"(?: (?:with |making )?(?:a series of )?{_WORK})?{_CLOSED}"
        rf"|\bat the end of {ANY}(?:task|turn|work|session){_CLOSED}"
        r"|\bafter (?:finishing|completing|you finish|you complete"
        r"|you(?: have|'ve| are|'re) (?:finished|done))"
        rf"(?: making| with)? {_WORK}{_CLOSED}"
        r"|^(?:all|every) (?:(?:code )?changes?|code)(?= must (?:pass|be formatted))"
        rf"|\bas (?:the|a|your) (?:last|final) step(?: of {ANY}task)?{_CLOSED}"
    ),
    # That something must pass before a merge is for CI to show.
    "merge": lazy_pattern(r"\bbefore merg(?:e|ing)(?=$|, (?:always )?run )"),
}
_VERB = r"(?:(?:chang|edit|modify|modifi|touch|updat|add|remov|writ|generat|creat|delet|renam)(?:e|ed|ing)?)"
_CHANGING = rf"(?:(?:have )?{_VERB}(?:(?:,| or|, or| and|/) ?{_VERB})*)"
_ONLY_ADDING = lazy_pattern(r"\b(?:add|creat|generat(?:e|ing)\b|remov|delet|renam)")
_ALSO_EDITING = lazy_pattern(r"\b(?:chang|edit|modif|touch|updat|writ)")
_ONE_IN_MIND = lazy_pattern(r"\b(?:the|this) (?:file|script|page|change|edit)$")
_CHANGES = r"(?:changes?|edits?|modifications?)"
_WHAT = rf"(?P<changed>{CHANGED})"
_AFTER = [
    lazy_pattern(pattern + _CLOSED)
    for pattern in (
        rf"\b(?:after|when(?:ever)?|if|any ?time|every time) (?:you |you've )?{_CHANGING}:? {_WHAT}",
        rf"\bafter \w+ {_CHANGES} \((?P<changed>{CODES})\)",
        rf"^for (?P<changed>{KINDS}|{CODES})(?: code)? {_CHANGES}(?=, (?:always )?run |$)",
        rf"^for {_CHANGES} (?:to|in|under) (?P<changed>{CODES})(?=, (?:always )?run |$)",
        rf"^(?:change type|type of change|change): (?:code|(?P<changed>{KINDS})(?: code)?)(?: changes)?$",
        rf"^(?:files? )?changed(?: files?)?: {_WHAT}",
        rf"\b(?:after|when(?:ever)? (?=you|mak)|if (?=you)"
        rf"|(?:for|on|with) (?=every|each|any|all))\s?(?:you )?"
        rf"(?:(?:mak(?:e|ing)|made) )?{ANY}(?:(?:set|batch|series|round) of )?"
        rf"(?:(?:code|source|file|{KINDS}|{CODE}) )*{_CHANGES}(?: (?:to|in|under) {_WHAT})?",
        rf"\b(?:after|when(?:ever)?|if) {_WHAT}"
        rf" (?:change[sd]?|(?:is|are|was|were) (?:changed|modified|edited))",
        rf"^(?:any )?{_CHANGES} (?:to|in|under) {_WHAT} (?:requires?|needs?)"
        rf"(?: you to)?(?: running| re-running)?",
        rf"\bafter (?:editing|coding|implementation|implementing {_WORK}"
        r"|(?:each|every) (?:task|(?:chunk|piece|unit) of work))",
    )
]
_LEFT_OVER = lazy_pattern(r"(?:^|(?<=[:—;] ))(?:[ ,:—]|and )+| ?\( ?\)| +(?=[ ,:;)]|$)")


class Found(NamedTuple):
    deadline: Deadline
    rest: str
    """The sentence without the words that gave the deadline."""


def deadline_in(sentence: Sentence) -> Found | None:
    found = _deadline_in(sentence)
    if found and "before " not in found.rest:
        return found
    plain = with_plain_moments(sentence.words)
    return found if plain == sentence.words else _deadline_in(Sentence(plain, sentence.codes)) or found


def _deadline_in(sentence: Sentence) -> Found | None:
    rest = sentence.words
    milestones: list[Milestone] = []
    parts: list[re.Match[str]] = []
    if before := _BEFORE.search(rest):
        what = " ".join([before["what"], *sentence.codes_in(before["what"])])
        milestones.extend(name for name in _MILESTONES if re.search(rf"\b(?:{_MILESTONES[name]})\b", what))
        if not milestones:
            return None
        parts.append(before)
        rest = re.sub(rf"(?:,? (?:and|or) )?{re.escape(before[0])}", "", rest, count=1)
    if after := next(filter(None, (pattern.search(rest) for pattern in _AFTER)), None):
        if _ONLY_ADDING.search(after[0]) and not _ALSO_EDITING.search(after[0]):
            return None  # A call does not show that a file is new.
        if _ONE_IN_MIND.search(after[0]):
            return None
        parts.append(after)
        rest = rest.replace(after[0], "", 1)
    for name, pattern in _TITLES.items():
        if not milestones and (title := pattern.search(rest)):
            milestones.append(name)
            parts.append(title)
            rest = rest.replace(title[0], "", 1)
    if milestones == ["merge"] and not re.match(r"[ ,]*(?:always )?run ", rest):
        return None
    files = [files_of(sentence, _changed(part)) for part in parts]
    if not parts or None in files:
        return None
    paths = tuple(path for each in files for path in each or ())
    return Found(Deadline(tuple(milestones or ["finish"]), paths), _LEFT_OVER.sub("", rest))


def _changed(found: re.Match[str]) -> str:
    """The words that may name files. In "before `git commit`", the code is none."""
    named = found.groupdict()
    return named.get("changed") or (re.sub(CODE, "", found[0]) if "what" in named else found[0])
