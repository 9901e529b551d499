"""The grammar of what must be run by a deadline."""

import re
from collections.abc import Iterator

from ..claims.tables import SUBJECT_OF, Subject
from .commands import Command, commands_in
from .orders import Deadline, Duty
from .sentences import CODE, Sentence

_CONDITIONS = "if|when|whenever|where|unless|except|only|after|before|once|first time|depending|as needed"
_SUGGESTIONS = "optional(?:ly)?|consider|may|might|can|could|ideally|recommended|sometimes|as appropriate"
_SAMPLES = r"e\.g|for example|such as|one of|either|alternatively|otherwise|specific|single|individual|watch"
_DENIALS = r"do not(?! (?:skip|cancel|commit|push))|never(?! skip)|no need|not (?:need|requir|necess)\w*"
_SOME_WORK = (
    r"for (?!(?:all|every|any|each|errors|issues|formatting|linting|type|code|style|lint)\b)"
    r"(?:\S+ ){1,4}(?:changes|work|files|edits|code)"
)
HEDGE = re.compile(rf"\b(?:{_CONDITIONS}|{_SUGGESTIONS}|{_SAMPLES}|{_DENIALS}|{_SOME_WORK})\b")
"""With one of these, a command is not demanded every time."""
AUTOMATIC = re.compile(
    r"\b(?:automatic(?:ally)?|hooks?|husky|lint-staged|lefthook|(?:it|this|ci) (?:runs|will run))\b"
)
_MUST = (
    r"(?:(?:you|agents?|claude|contributors|please|always|also|then|and|first|must|should|need to"
    r"|remember to|be sure to|make sure (?:to|you)|ensure you|do not forget to|at minimum,?"
    r"|at least) )*"
)
_ORDER = re.compile(
    rf"(?:^|[:;,] |— ){_MUST}(?:(?:re-?)?run|execute|use|format|lint|test|type-?check|check|verify"
    r"|validate|ensure|make sure"
    r"|confirm|(?:re)?build|(?:re)?generate|pass|apply|update|fix|review|keep(?= ⟦))\b"
)
_PASSES = re.compile(
    r"\b(?:(?:must|should|needs? to|has to|have to) (?:all |both |always )?"
    r"(?:pass|succeed|be (?:run|green|clean|(?:formatted|linted|checked) with))"
    r"|(?:is|are) (?:required|mandatory))\b"
)
_LABELLED = re.compile(rf"(?:^|: |— |\(|\b(?:with|via|using) )(?:always )?{CODE}")
# Past these, the sentence explains or advises, and its commands are no longer demanded.
_ASIDE = re.compile(
    r"; (?!run|then)|\b(?:which|because|since|so that|instead of|rather than|not just|not"
    r"|to (?:auto-?)?fix|and fix|see)\b(?<!do not)|(?<=⟧) — (?!run)|(?<=⟧): (?!run)"
)
_BRACKETS = re.compile(
    rf"(?<=⟧) \((?!or {CODE})[^()]*\)|\((?:runs|includes|same as|equivalent|alias|see|this|it"
    r"|which|use|fix|auto)[^()]*\)"
)
_SUBJECTS: dict[Subject, str] = {
    "tests": r"(?:tests|test suite)",
    "lint": r"(?:lint|linters?|linting)(?: checks?)?",
    "types": r"type[- ]?check(?:s|er|ing)?",
    "build": r"build",
}
_THE = r"(?:(?:the|all|full|existing|unit|relevant|a) )*"
_NAMED = rf"{_THE}(?:{'|'.join(_SUBJECTS.values())}|format(?:ter|ting)?)"
_NAMED_LIST = rf"{_NAMED}(?:(?:,? and |, | ?[/+&] ?){_NAMED})*"
_BY_NAME = re.compile(
    rf"(?:^|: ){_MUST}(?:(?:run |(?=lint|type-?check))(?P<run>{_NAMED_LIST})|"
    rf"(?:(?:ensure|make sure|verify) (?:that )?)?(?P<pass>{_NAMED_LIST})"
    r" (?:must |should )?(?:pass(?:es)?|succeeds?))(?: locally)?(?:$|[,;]| —| and | to )"
)
_NOT_A_DUTY = re.compile(
    r"(?:cd|export|echo|source|set|cp|mv|rm|mkdir|cat|ls|open|grep|rg|gh|glab|git(?! (?:status|diff))"
    r"|(?:\S+ )*(?:pre-commit|prek|lefthook|husky) install)(?: |$)"
)


def duties_in(sentence: Sentence, words: str, deadline: Deadline, *, listed: bool = False) -> list[Duty]:
    """`words` is the sentence less its deadline. What is `listed` under a deadline needs no verb."""
    words = _BRACKETS.sub(
        lambda aside: aside[0] if re.search(r"\((?:if|only|when|optional|for)\b", aside[0]) else "", words
    )
    head = _ASIDE.split(words, maxsplit=1)[0]
    start = _ORDER.search(head) or _PASSES.search(head)
    terse = re.fullmatch(rf"(?:[a-z ]+: )?(?:always )?{CODE}(?:(?:,? and|,| \+|, then) {CODE})*", head)
    if not (start or terse or (listed and _LABELLED.search(head))):
        return _by_name(head, deadline) if listed and not HEDGE.search(words) else []
    if (
        HEDGE.search(head)
        or AUTOMATIC.search(head)
        or re.match(r"\W*(?:if|only|when|optional|for)\b", words[len(head) :])
    ):
        return []
    groups = list(_alternatives(sentence, head, listed))
    return [Duty(deadline, group) for group in groups] or (
        _by_name(head, deadline) if not sentence.codes_in(head) else []
    )


def _alternatives(sentence: Sentence, words: str, listed: bool) -> Iterator[tuple[Command, ...]]:
    """Each group holds commands of which one is enough."""
    groups: list[list[Command]] = []
    pieces = re.split(f"({CODE})", words)
    is_run = False
    for before, mark in zip(pieces[::2], pieces[1::2], strict=False):
        [code] = sentence.codes_in(mark)
        continues = re.fullmatch(r",? ?(?:and|or|then|and then|followed by|\+|/)? ?", before) is not None
        is_run = (
            bool(re.search(r"\b(?:run|execute|running) $", before))
            or (is_run and continues)
            or (listed and " " in code)
            or code in SUBJECT_OF
        )
        commands = [
            each for each in commands_in(code, is_run=is_run) if not _NOT_A_DUTY.match(" ".join(each.words))
        ]
        if re.search(r"\b(?:in|from|under|inside|of|on|by|against) (?:the )?$", before):
            continue
        if groups and re.search(r"\bor\b|/", before):
            groups = [[*group, *commands] for group in groups]
        else:
            groups += [[each] for each in commands]
    return (tuple(group) for group in groups)


def _by_name(words: str, deadline: Deadline) -> list[Duty]:
    """ "Run the tests" names no command, so any known runner will do."""
    found = _BY_NAME.search(words)
    named = (found["run"] or found["pass"]) if found else ""
    return [Duty(deadline, subject=name) for name, form in _SUBJECTS.items() if re.search(form, named)]
