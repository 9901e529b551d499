"""The grammar of when something is due: "before committing", "after changing P"."""

import re
from typing import NamedTuple

from .commands import paths_in
from .orders import Deadline, Milestone
from .sentences import CODE, CODES, Sentence

_LANGUAGES = {
    "python": ("*.py",),
    "rust": ("*.rs",),
    "go": ("*.go",),
    "ruby": ("*.rb",),
    "java": ("*.java",),
    "kotlin": ("*.kt",),
    "swift": ("*.swift",),
    "php": ("*.php",),
    "sql": ("*.sql",),
    "proto": ("*.proto",),
    "dart": ("*.dart",),
    "javascript": ("*.js", "*.jsx"),
    "typescript": ("*.ts", "*.tsx"),
    "rst": ("*.rst",),
    "markdown": ("*.md",),
}
_LANGUAGE = "|".join(_LANGUAGES)
_ANY = r"(?:(?:a|an|the|any|every|each|all|your|new|this) )*"
_WORK = (
    rf"{_ANY}(?:(?:code|source|coding|{_LANGUAGE}) )?(?:changes?|code|work|tasks?|files?|anything|edits?|it)"
)
_PULL_REQUEST = rf"{_ANY}(?:prs?|pull requests?|mrs?|merge requests?)"
_DONE = r"(?:as |is |are )?(?:done|complete|completed|finished)"
_MILESTONES: dict[Milestone, str] = {
    "commit": rf"(?:(?:making|creating) )?{_ANY}(?:git )?commit(?:s|t?ing)?(?: {_WORK})?",
    "push": rf"{_ANY}(?:git )?push(?:es|ing)?(?: {_WORK}| commits| to (?:the )?(?:remote|github))?",
    "pull request": (
        rf"(?:(?:open|creat|submit|submitt|rais|send|fil|mak)(?:e|ing)?(?: or \w+)? )?{_PULL_REQUEST}"
        rf"(?: submission)?|request(?:ing)? (?:a )?review|submit(?:ting)?(?: {_WORK})?"
    ),
    "finish": (
        rf"(?:finish(?:ing)?|complet(?:e|ing|ion)|finali[sz](?:e|ing)|concluding|wrapping up)(?: {_WORK})?"
        rf"|(?:consider|declar|mark|call|claim|report|say)(?:e|ing)? (?:{_WORK} |you're |you are )?{_DONE}"
        r"|(?:claiming|reporting|declaring) (?:completion|success)|(?:final )?hand-?off"
        rf"|{_WORK} is considered {_DONE}"
        rf"|hand(?:ing)? (?:{_WORK} )?(?:off|back)(?: {_WORK})?|end(?:ing)? (?:your|the|a) turn"
        r"|(?:returning|responding|replying) to the user"
    ),
}
_MILESTONE = "|".join(_MILESTONES.values())
# What follows a deadline must not narrow it, as in "before committing a migration".
_CLOSED = (
    r"(?=$|[,:;)]| —| \(| (?:run|always|you|please|make sure|ensure|verify|so|with|using|via|checklist"
    r"|and (?:fix|ensure|make|commit|address|resolve|include|verify|before)"
    r"|to (?:ensure|verify|check|make|catch|confirm|validate|avoid|prevent|keep|format|fix|regenerate|update)"
    rf"|must|should|{CODE})(?!\w))"
)
_BEFORE = re.compile(
    rf"\b(?:before|prior to) (?:you )?(?P<what>(?:{_MILESTONE}|{CODE})"
    rf"(?:(?:,? or |,? and |, | ?/ ?)(?:{_MILESTONE}|merging))*)"
    rf"(?: (?:to|in) (?P<paths>{CODES}))?{_CLOSED}"
)
_TITLES: dict[Milestone, re.Pattern[str]] = {
    "commit": re.compile(
        r"\bpre-commit (?:checklist|requirements|steps)|^commit checklist|^pre-commit(?=: (?:always )?run)"
    ),
    "push": re.compile(r"\bpre-push (?:checklist|requirements|steps)"),
    "pull request": re.compile(
        r"\b(?:(?:pre-)?pr|pull request|pre-submission) checklist|^(?:all|every) "
        r"(?:prs?|pull requests?)(?= must pass)"
    ),
    "finish": re.compile(
        r"^definition of done|\b(?:task )?completion (?:checklist|requirements)"
        r"|\b(?:when|once) (?:you are |you're )?(?:done|finished)"
        rf"(?: (?:with|making) (?:a series of )?{_WORK})?{_CLOSED}"
        rf"|\bat the end of (?:a|the|each|every|your) (?:task|turn|work){_CLOSED}"
        rf"|\bafter (?:finishing|completing) {_WORK}{_CLOSED}"
    ),
}
_VERB = r"(?:(?:chang|edit|modify|modifi|touch|updat|add|remov|writ|generat)(?:e|ed|ing)?)"
_CHANGING = rf"(?:(?:have )?{_VERB}(?:(?:,| or|, or| and|/) ?{_VERB})*)"
_CHANGES = r"(?:changes?|edits?|modifications?)"
_WHAT = (
    rf"{_ANY}(?:(?:(?:(?:{_LANGUAGE}|source) )?(?:files?|code|anything) (?:in|under) )?(?:the )?"
    rf"(?P<paths>{CODES})"
    rf"(?: files?| director(?:y|ies))?|(?:(?:{_LANGUAGE}|source) )?(?:code|files?))"
)
_AFTER = [
    re.compile(pattern + _CLOSED)
    for pattern in (
        rf"\b(?:after|when(?:ever)?|if|any ?time|every time) (?:you |you've )?{_CHANGING}:? {_WHAT}",
        rf"^(?:files? )?changed(?: files?)?: {_WHAT}",
        rf"\b(?:after|when(?:ever)? (?=you|mak)|if (?=you))\s?(?:you )?(?:(?:mak(?:e|ing)|made) )?{_ANY}"
        rf"(?:(?:set|batch|series) of )?(?:(?:code|source|file|{_LANGUAGE}) )*{_CHANGES}"
        rf"(?: (?:to|in|under) {_WHAT})?",
        rf"\b(?:after|when(?:ever)?|if) {_WHAT} (?:changes?|(?:is|are) (?:changed|modified|edited))",
        r"\bafter (?:editing|implementation|implementing changes)(?P<paths>)",
    )
]


class Found(NamedTuple):
    deadline: Deadline
    rest: str
    """The sentence without the words that gave the deadline."""


def deadline_in(sentence: Sentence) -> Found | None:
    rest = sentence.words
    milestones: list[Milestone] = []
    paths: list[str | None] = []
    before = _BEFORE.search(rest)
    if before:
        what = " ".join([before["what"], *sentence.codes_in(before["what"])])
        milestones.extend(name for name in _MILESTONES if re.search(rf"\b(?:{_MILESTONES[name]})\b", what))
        if not milestones:
            return None
        rest = rest.replace(before[0], "", 1)
    after = next(filter(None, (pattern.search(rest) for pattern in _AFTER)), None)
    for found in filter(None, (before, after)):
        paths += [
            path for code in sentence.codes_in(found["paths"] or "") for path in paths_in(code) or [None]
        ]
        if not found["paths"]:
            paths += [
                glob for name in re.findall(rf"\b(?:{_LANGUAGE})\b", found[0]) for glob in _LANGUAGES[name]
            ]
    if after:
        rest = rest.replace(after[0], "", 1)
    for name, pattern in _TITLES.items():
        if not milestones and (title := pattern.search(rest)):
            milestones.append(name)
            rest = rest.replace(title[0], "", 1)
    if None in paths or not (milestones or after):
        return None
    deadline = Deadline(tuple(milestones or ["finish"]), tuple(path for path in paths if path))
    return Found(deadline, re.sub(r"(?:^|(?<=[:—;] ))(?:[ ,:—]|and )+| +(?=[ ,:;]|$)", "", rest))
