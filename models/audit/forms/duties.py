"""What must be run by a deadline: "run X", "X must pass", "run the tests"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...claims.runners import run_of
from ...claims.tables import SUBJECT_OF, TASK_RUNNERS
from ...text.lazy_pattern import lazy_pattern
from ..commands import Command, command, commands_in
from ..orders import Deadline, Duty
from ..sentences import CODE, CODES, Sentence
from .phrases import AUTOMATIC, CHORE, HEDGE, LABEL, MUST, NARROWS
from .subjects import jobs_in

SHORTCUT = lazy_pattern(
    r"(?i)^\W*or\b|\b(?:shortcut|shorthand|all-in-one|alternatively|equivalently"
    r"|all of the (?:\w+ ){0,2}above"
    r"|in (?:one|a single) (?:command|step|go)|(?:all|everything) at once"
    r"|or (?:just|simply)|individually|(?:runs|does) both)\b"
)
"""It offers another way to do what the lines around it demand."""
_ORDER = lazy_pattern(
    rf"(?:^|[:;,] |— |\(){MUST}(?:(?:re-?)?run|execute|format|lint|test|type-?check|check|verify"
    r"|validate|ensure|make sure|compile|sync|(?:add|create) a changeset"
    r"|confirm|(?:re-?)?build|(?:re-?)?generate|pass|apply|update|fix|review|keep(?= ⟦)"
    rf"|use(?= {CODE}(?:$|[,;]| to (?:format|lint|check|verify|validate|regenerate|run|test|fix))))\b"
)
_PASSES = lazy_pattern(
    r"\b(?:(?:must|should|needs? to|has to|have to) (?:all |both |always )?"
    r"(?:pass|succeed|be (?:run|green|clean|(?:formatted|linted|checked) (?:with|using)))"
    r"|(?:is|are) (?:required|mandatory))\b"
)
_LABELLED = lazy_pattern(rf"(?:^|: |— |\(|\b(?:with|via|using) )(?:always )?{CODE}")
# Past these, the sentence explains or advises, and its commands are no longer demanded.
_ASIDE = lazy_pattern(
    r"; (?!run|then)|, otherwise|\b(?:which|because|since|so that|instead of|rather than|not just|not"
    rf"|(?:and {CODE} )?to (?:auto-?|automatically )fix|to fix|and fix|see)\b(?<!do not)"
    rf"|(?<=⟧){CHORE}|(?<=passes){CHORE}|(?<=pass){CHORE}|,? even (?:if|for|when)\b"
    r"|(?<=⟧)(?: locally)? — (?!run)|(?<=⟧): (?!run)"
    r"|(?<=⟧) to (?:ensure|verify|check|catch|confirm|make sure)\b(?!.*(?:⟦|\b(?:if|when|unless)\b))"
)
_BRACKETS = lazy_pattern(
    r"(?<=⟧) \((?!or )[^()]*\)|\((?:runs|includes|same as|equivalent|alias|see|this|it"
    r"|which|use|fix|auto|although|though|note|takes|because)[^()]*\)"
)
_CONDITION = lazy_pattern(r"\W*(?:if(?! (?:\S+ ){1,3}fails?\b)|only|when|optional|for)\b")
_SAMPLE = lazy_pattern(r",? \(?(?:e\.g\.|for example|such as)")
_UNASKED = lazy_pattern(r"(?<=^run ⟦0⟧)(?: \([^()]*\))? automatically")
_TERSE = lazy_pattern(rf"(?:[a-z ]+: )?(?:always )?{CODE}(?:(?:,? and|,| \+|,? then| [—•]) {CODE})*(?: —)?")
_ALONE = lazy_pattern(r"(?:[a-z ]+: )?⟦0⟧")
_OR_IN_PROSE = lazy_pattern(rf"{CODE},? \(?or (?!(?:just |simply |run |use )*{CODE}|ci will|the \w+ will)")
_SOME_TESTS = lazy_pattern(r"\b(?:appropriate|relevant|affected|targeted|related|focused) (?:\w+ )?tests?\b")
_COMMIT = lazy_pattern(r"(?:^|: )always (commit|push)(?: (?:your |the |all )?(?:changes|work))?$")
_ALWAYS = lazy_pattern(
    rf"{LABEL}(?:you must )?always (?:also )?run (?P<what>{CODES}|[a-z -]+?)"
    rf"(?: to (?:ensure|verify|check|catch|keep|format|lint) (?:(?!{NARROWS})[a-z ])+)?"
)
_TIDIES = lazy_pattern(r"fmt|format|lint|clippy|prettier|ruff|rubocop|\bvet\b|type-?check|mypy")
_NOT_A_DUTY = lazy_pattern(
    r".* --(?:help|version)|(?:cd|export|echo|source|set|cp|mv|rm|mkdir|cat|ls|open|grep"
    r"|rg|gh|glab|git(?! (?:status|diff))"
    r"|(?:\S+ )*(?:pre-commit|prek|lefthook|husky) install"
    r"|\S+ run \*|(?:cargo|go) \w+/\w+)(?: |$)"
)
_SCRIPT = lazy_pattern(r"(?:(?:bash|sh|php|node|python3?|ruby) )?[\w.-]*/")
_CHECKING = lazy_pattern(
    r"fmt|format|lint|check|test|verify|valid|gen"
    r"|tidy|vet|style|spell|black|isort|prettier|pre-?commit|prek"
)
_KEEPS_RUNNING = lazy_pattern(r"\b(?:dev|start|serve|server|watch)$")
_SETUP = lazy_pattern(r"(?<!-no-)\b(?:setup|deploy|publish|release|clean|install|i|uv sync)$")


def duties_in(sentence: Sentence, words: str, deadline: Deadline, *, listed: bool = False) -> list[Duty]:
    """`words` is the sentence less its deadline. What is `listed` under a deadline needs no verb."""
    words = _BRACKETS.sub(
        lambda aside: aside[0] if re.search(r"\((?:if|only|when|optional|for)\b", aside[0]) else "", words
    )
    if sample := _SAMPLE.search(words):  # "Run the tests (e.g. `make test`)" still asks for the tests.
        return [] if HEDGE.search(words[: sample.start()]) else _by_name(words[: sample.start()], deadline)
    head = _ASIDE.split(words, maxsplit=1)[0].rstrip(" ,")
    is_order = _ORDER.search(head) or _PASSES.search(head) or _TERSE.fullmatch(head)
    if (step := _git_step(sentence, head)) and deadline.milestones == ("finish",):
        return [Duty(deadline, (command(step),))]
    if not (is_order or (listed and _LABELLED.search(head))):
        return [] if HEDGE.search(words) or AUTOMATIC.search(words) else _by_name(head, deadline)
    has_condition = _CONDITION.match(words, len(head))
    if has_condition or HEDGE.search(head) or AUTOMATIC.search(_UNASKED.sub("", head)):
        return []
    if (
        _SOME_TESTS.search(head.partition("⟦")[0])
        and len(sentence.codes_in(head)) == 1
        and " and " not in head
    ):
        return [Duty(deadline, subject="tests")]  # The command is one way to run them.
    if _OR_IN_PROSE.search(head) or re.match(r"\w+ or (?:build|run|test)\b", head):
        return []
    if not sentence.codes_in(head):
        return _by_name(head, deadline)
    groups = [group for group in _alternatives(sentence, head, listed) if _may_be_due(group, head, listed)]
    return [Duty(_within_folder(deadline, sentence.codes_in(head)), group) for group in groups]


def _git_step(sentence: Sentence, words: str) -> str | None:
    """Git is a duty only where the order is that and nothing else."""
    if found := _COMMIT.search(words):
        return f"git {found[1]}"
    return "git push" if words == "run ⟦0⟧" and sentence.codes[0] == "git push" else None


def _may_be_due(group: tuple[Command, ...], words: str, listed: bool) -> bool:
    """Steps also hold samples and setup. So a command has to look like a check, unless it is to be "run"."""
    first = group[0]
    text = " ".join(first.words)
    is_task = (first.program in TASK_RUNNERS and len(first.words) > 1) or _SCRIPT.match(first.text)
    is_check = (
        is_task
        or text in ("git status", "git diff")
        or run_of(first.words).subjects
        or _CHECKING.search(" ".join(first.words[:3]))
    )
    is_run = re.search(r"(?:run|execute):? ⟦|⟧ (?:\w+ be run|(?:must |should )?pass)", words) or (
        _ALONE.fullmatch(words) and not listed
    )
    return bool(is_run or (is_check and not _SETUP.search(text))) and not _KEEPS_RUNNING.search(text)


def _within_folder(deadline: Deadline, codes: list[str]) -> Deadline:
    """`cd web && npm test` is for changes under `web`."""
    found = re.match(r"\(?cd (\w[\w/-]*?)/? &&", codes[0]) if len(codes) == 1 else None
    return replace(deadline, paths=(found[1],)) if found and not deadline.paths else deadline


def _alternatives(sentence: Sentence, words: str, listed: bool) -> Iterator[tuple[Command, ...]]:
    """Each group holds commands of which one is enough."""
    groups: list[list[Command]] = []
    pieces = re.split(f"({CODE})", words)
    is_run = False
    needs_no_verb = (
        listed or _ALONE.fullmatch(words) or re.search(r"⟧ (?:must |should )?pass(?:es)?\b", words)
    )
    for before, mark in zip(pieces[::2], pieces[1::2], strict=False):
        [code] = sentence.codes_in(mark)
        continues = re.fullmatch(r",? ?(?:and|or|then|and then|followed by|\+|/)? ?", before) is not None
        is_run = (
            bool(re.search(r"\b(?:run|execute|running) $", before))
            or (is_run and continues)
            or (bool(needs_no_verb) and " " in code)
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
    return [Duty(deadline, subject=job) for job in jobs_in(words)]


def standing_duties(sentence: Sentence) -> list[Duty]:
    """ "Always run the linter" names no moment. Of other commands, it may only say which one to use."""
    found = _ALWAYS.fullmatch(sentence.words)
    if not found or not _TIDIES.search(" ".join([found["what"], *sentence.codes])):
        return []
    return duties_in(sentence, f"run {found['what']}", Deadline(("finish",)))
