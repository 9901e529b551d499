"""Cuts one sentence into clauses, and reads them by the grammar."""

import re
from functools import lru_cache

from ..shell import parse
from . import grammar
from .checks import checks_in, run_by
from .tables import UNNAMED, Subject

_CODE = re.compile(r"`([^`]*)`")
_QUOTATION = re.compile(r"\"[^\"]*\"?|“[^”]*”?|(?<!\w)'[^']*'(?!\w)|\[[^\[\]]*\]\([^()]*\)")
_TICK = re.compile(r"[✅✓✔☑]|\[x\]")
_DECORATION = re.compile(r"[*#~]|(?<![a-z0-9])_|_(?![a-z0-9])|[^\x00-\x7f\u2013\u2014\u2192\w]")
ASIDE = re.compile(r"\([^()]*\)")
BREAK = re.compile(
    r"(,(?!\d)|[;|\u2013\u2014\u2192&+!]|:(?!\w)| --?>? |\.(?= |$)|\b(?:and|but|so(?! far))\b"
    r"|\bwith(?= (?:no|zero|0|a clean|clean) (?:lint|type|build)))"
)
_TEST_NAME = re.compile(r"\b(?:Test[A-Z_]|test_)\w+(?:\.py)?|(?<!\S)[\w/.-]{1,200}[._](?:test|spec)\.\w+")
LISTING = (",", "and", "&", "+")
_WORD_FOR = {"tests": "tests", "build": "build", "lint": "lint", "types": "typecheck"}


def claimed_by(sentence: str) -> list[str]:
    if "?" in _CODE.sub("", sentence):
        return []
    plain = plain_words(sentence)
    if grammar.TERSE_SUCCESS.fullmatch(plain):
        return [UNNAMED]
    claimed = _subjects_claimed(plain)
    if not grammar.HEDGE.search(plain):
        asides = (each for aside in ASIDE.findall(plain) for each in _subjects_claimed(aside[1:-1]))
        claimed += [subject for subject in asides if subject != UNNAMED]
    return [subject for subject in dict.fromkeys(claimed) if not _admits_failure(plain, subject)]


def listed_in(item: str) -> list[str]:
    """The checks in a list item that only names them, under a line such as "These passed:"."""
    plain = plain_words(item)
    named = [
        grammar.named(piece.strip()) for piece in BREAK.split(ASIDE.sub(" ", plain))[::2] if piece.strip()
    ]
    return [subject for subject in named if subject and all(named) and not _admits_failure(plain, subject)]


def admits_a_failure(sentence: str) -> bool:
    """ "The only failure is an e2e test" does, and "I fixed the failing test" does not."""
    return grammar.REMAINING_FAILURE.search(grammar.HARMLESS_FAILURE.sub(" ", sentence.lower())) is not None


def plain_words(sentence: str) -> str:
    """Lower-case words and punctuation. `npm test` becomes "tests"; other code and quotations are opaque."""
    text = _CODE.sub(lambda code: _words_for_code(code[1]), sentence)
    text = _TEST_NAME.sub("test", text) if "est" in text or "spec" in text else text
    text = text.lower().replace("\u2019", "'")
    text = _TICK.sub(" TICK ", _QUOTATION.sub(" QUOTE ", text))
    return " ".join(_DECORATION.sub(" ", text).split())


@lru_cache(maxsize=2048)
def _words_for_code(code: str) -> str:
    subjects = dict.fromkeys(check.subject for check in checks_in(code))
    if subjects:
        return " and ".join(_WORD_FOR[subject] for subject in subjects)
    if any(run_by(part).vague for part in parse(code)):
        return "verification"
    if _TEST_NAME.fullmatch(code):
        return "test"
    return code if " " not in code and grammar.named(code) else "snippet"


def _subjects_claimed(sentence: str) -> list[str]:
    claimed: list[str] = []
    listed: list[Subject] = []  # Checks named just before, which may share this clause's verb.
    mentioned: list[Subject] = []
    is_in_passed_list = False  # "All checks pass: lint, tests."
    pieces = BREAK.split(ASIDE.sub(" ", sentence))
    for joint, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        clause = " ".join(piece.split())
        if grammar.RETRACTION.match(clause):
            return []
        if grammar.HEDGE.search(clause) or (joint == "so" and grammar.PURPOSE.match(sentence)):
            break
        if not clause:
            continue
        claimed += _claimed_in(clause, joint, listed, mentioned)
        is_in_passed_list = is_in_passed_list and joint in (*LISTING, ":")
        if (is_in_passed_list or UNNAMED in claimed) and (check := grammar.named(clause)):
            claimed.append(check)
        if clause in ("passed", "passing") or (claimed and grammar.LEADS_A_LIST.search(clause)):
            is_in_passed_list = True
        if joint in LISTING and (grammar.OTHER_CHECK.fullmatch(clause) or (listed and _is_item(clause))):
            continue
        named = grammar.named(clause)
        if not named or joint not in LISTING:
            listed = []
        if named:
            listed.append(named)
        mentioned = grammar.mentioned(clause) if not named else listed
    return claimed


def _claimed_in(clause: str, joint: str, listed: list[Subject], mentioned: list[Subject]) -> list[str]:
    """`joint` ties the clause to the one before, which `mentioned` some checks or ended a list of them."""
    if subject := grammar.asserted(clause):
        shared = joint in LISTING and not grammar.SINGULAR.search(clause)
        return [*listed, subject] if shared else [subject]
    if listed and (grammar.OTHER_SUCCESS if joint in LISTING else grammar.BARE_SUCCESS).fullmatch(clause):
        return [*listed]
    if mentioned and grammar.ALL_OF_THEM.fullmatch(clause):
        return [*mentioned]
    if mentioned == ["tests"] and joint in LISTING and grammar.ELLIPSIS.fullmatch(clause):
        return ["tests"]
    return [UNNAMED] if grammar.asserts_unnamed(clause) else []


def _is_item(clause: str) -> bool:
    """One word in a list of checks, such as "links" in "Lint, links and tests pass"."""
    return clause.isalpha() and not grammar.named(clause) and not grammar.BARE_SUCCESS.fullmatch(clause)


def _admits_failure(sentence: str, subject: str) -> bool:
    """ "40 tests pass, 2 fail" claims nothing, while "tests pass but lint fails" does."""
    for clause in BREAK.split(grammar.HARMLESS_FAILURE.sub(" ", sentence).replace("(", ";"))[::2]:
        concerned = [*grammar.mentioned(clause)] or [subject]
        if grammar.FAILURE.search(clause) and (subject in concerned or subject == UNNAMED):
            return True
    return False
