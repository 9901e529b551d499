"""Rules about branches: "never push to `main`", "branch names start with `fix/`"."""

import re
from collections.abc import Iterator, Sequence

from ...text.lazy_pattern import lazy_pattern
from ..orders import BranchBan, BranchNames
from ..sentences import CODE, Sentence
from .phrases import IS_BANNED, LABEL, RUN, clause, forbidding, orders_like

_BRANCH = rf"(?:{CODE}|main|master|develop|trunk|dev|production|staging)"
_BRANCHES = rf"(?:the )?(?P<branches>{_BRANCH}(?:(?:,? or |,? and |, | ?/ ?){_BRANCH})*)(?: branch(?:es)?)?"
_BRANCH_NAME = lazy_pattern(r"[\w-]{1,40}(?:\.[\dx]+)*(?:[/-]\*)?")
_VERB = (
    rf"(?:commit(?:s|ting)?|(?:force[- ]?)?push(?:es|ing)?|merge|work|develop|make changes(?! to ⟦)|{CODE})"
)
_VERBS = rf"(?P<verbs>{_VERB}(?:(?: or | and |/){_VERB})?)"
_DIRECTLY = r"(?: (?:code|changes|anything))*(?: (?:directly|straight))?"
_BANS = (
    forbidding(rf"(?:direct(?:ly)? |{RUN} )?{_VERBS}{_DIRECTLY} (?:to|on|onto|into|in) {_BRANCHES}"),
    forbidding(rf"(?P<verbs>force[- ]push) {_BRANCHES}"),
    clause(
        rf"(?P<verbs>work|commit) (?:on|in|to) (?:a )?(?:feature |new )?branch(?:es)?(?:,| —)?"
        rf" (?:never|not|rather than|instead of)(?: committing)?(?: directly)?(?: on| to)? {_BRANCHES}"
    ),
    clause(rf"^(?:direct )?{_VERBS}{_DIRECTLY} (?:to|on) {_BRANCHES} {IS_BANNED}"),
    clause(
        rf"^{LABEL}{_BRANCHES}(?: is protected|:| —| (?:is|tracks|holds) (?=.*push directly))[^⟦]{{0,60}}?"
        rf"\b(?:never|do not|no) (?:direct )?{_VERBS}"
        rf"{_DIRECTLY}(?: (?:to|on) it)?"
    ),
)
_WORK_ON_A_BRANCH = clause(
    rf"^{LABEL}(?:you must |always )?(?:(?:work|develop) (?:on|in)|create(?! new branches$)|use) (?:a )?"
    r"(?:(?:new|separate|feature|topic) )+branch(?:es)?"
    r"(?: for (?:all|every|each|any) (?:changes?|work|tasks?)"
    rf"| (?:from|off)(?: of)? (?:main|master|{CODE})"
    r"| before (?:making (?:any )?changes|committing|starting (?:any )?work))?"
    r"(?!.*(?:never|not))"
)

_ABOUT_NAMES = lazy_pattern(
    r"\bbranch(?:es)? (?:nam(?:es?|ing|ed)|prefix(?:es)?|conventions?|format|pattern)\b"
    r"|\b(?:name|prefix) (?:(?:your|the|all|new|feature) )*branch"
    r"|\bbranch(?:es)? (?:(?:must|should|are) )?(?:start|begin|(?:be )?(?:named|prefixed)|follow|use)\b"
    r"|^branch(?::| —) |^(?:create|use) (?:a )?(?:\w+ )?branch(?:es)? (?:from \S+ )?(?:named|prefixed)"
)
_NO_DEMAND = lazy_pattern(
    r"\b(?:without|never|not|avoid|no|prefer\w*|optional|can|may|typically|usually|recommended|suggested|if"
    r"|when|protected|releases? branch\w*|automatically|ci|triggers?|deploys?)\b"
)
_EXAMPLES = lazy_pattern(r"\b(?:e\.g|for example|examples?|such as|like)\b")
_OPEN_LIST = lazy_pattern(r"\betc\b|\.\.\.|…|\bor similar")
_CREATES = lazy_pattern(r"^git (?:checkout -b|switch -c) ")
_PLACEHOLDER = lazy_pattern(
    r"<[^<>]*>|\{[^{}]*\}|\[[^\[\]]*\]|\$\w+"
    r"|^(?:type|kind|category|prefix|scope|area|author|initials|(?:your-?|user-?)?name|user|[A-Z_]+)$"
)


def branch_bans(sentence: Sentence) -> Iterator[BranchBan]:
    for found in (each for form in _BANS for each in orders_like(form, sentence)):
        git = [code for code in sentence.codes_in(found["verbs"]) if code.startswith("git ")]
        verbs = " ".join([found["verbs"], *git])
        if not (branches := _branches(sentence, found["branches"])):
            continue
        if re.search(r"force|push -f", verbs):
            yield BranchBan("force push", branches)
        elif "push" in verbs:
            yield BranchBan("push", branches)
        if re.search("commit|work|develop|changes$", verbs):
            yield BranchBan("commit", branches)
    if _WORK_ON_A_BRANCH.search(sentence.words):
        yield BranchBan("commit", ("main", "master"))


def _branches(sentence: Sentence, words: str) -> tuple[str, ...]:
    listed = re.findall(rf"\b(?!or\b|and\b)[a-z]+|{CODE}", words)
    names = [(sentence.codes_in(each) or [each])[0].removeprefix("origin/") for each in listed]
    return tuple(names) if all(map(_BRANCH_NAME.fullmatch, names)) else ()


def branch_names(sentence: Sentence, items: Sequence[Sentence]) -> Iterator[BranchNames]:
    """The names stand in the sentence, or else in the `items` that it introduces."""
    if not _ABOUT_NAMES.search(sentence.words) or _NO_DEMAND.search(sentence.words):
        return
    said = [sentence] if any("/" in code for code in sentence.codes) else [sentence, *items]
    if any(
        _ABOUT_NAMES.search(each.words) or _NO_DEMAND.search(each.words.partition("⟦")[0])
        for each in said[1:]
    ):
        return
    given = [code for each in said for code in each.codes_in(_EXAMPLES.split(each.words)[0])]
    shown = [_CREATES.sub("", code) for code in given]
    names = [name for name in shown if " " not in _PLACEHOLDER.sub("", name) and not name.endswith(".md")]
    if not any("/" in name for name in names) or any("/" not in name and "-" in name for name in names):
        return
    if _EXAMPLES.search(sentence.words.partition("⟦")[0]):
        return
    is_open = any(_OPEN_LIST.search(each.words) for each in said)
    prefixes = ["*"] if is_open else [prefix for name in names if "/" in name for prefix in _prefixes(name)]
    yield BranchNames(("*",) if "*" in prefixes else tuple(dict.fromkeys(prefixes)))


def _prefixes(name: str) -> list[str]:
    """`feat|fix/<topic>` has two."""
    first = _PLACEHOLDER.sub("*", name).partition("/")[0].strip("()")
    return [_PLACEHOLDER.sub("*", each) for each in first.split("|")]


def prefixes_shown(code: str) -> list[str]:
    """Of the branch that a sample command creates."""
    return _prefixes(_CREATES.sub("", code)) if _CREATES.match(code) and "/" in code else []
