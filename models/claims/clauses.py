"""Cuts one sentence into clauses, and reads them by the grammar."""

import re

from . import grammar
from .checks import checks_in
from .tables import Subject

_CODE = re.compile(r"`([^`]*)`")
_QUOTATION = re.compile(r"\"[^\"]*\"?|“[^”]*”?|(?<!\w)'[^']*'(?!\w)|\[[^\[\]]*\]\([^()]*\)")
_TICK = re.compile(r"[✅✓✔☑]|\[x\]")
_DECORATION = re.compile(r"[*#~]|(?<![a-z0-9])_|_(?![a-z0-9])|[^\x00-\x7f\u2013\u2014\u2192\w]")
_ASIDE = re.compile(r"\([^()]*\)")
_BREAK = re.compile(r"(,(?!\d)|[;|\u2013\u2014\u2192&+!]|:(?!\d)| --? |\.(?= |$)|\b(?:and|but|so)\b)")
_LISTING = (",", "and", "&", "+")
_WORD_FOR = {"tests": "tests", "build": "build", "lint": "lint", "types": "typecheck"}


def claimed_by(sentence: str) -> list[Subject]:
    return [] if "?" in _CODE.sub("", sentence) else _subjects_claimed(_plain(sentence))


def _plain(sentence: str) -> str:
    """Lower-case words and punctuation. `npm test` becomes "tests"; other code and quotations are opaque."""
    text = _CODE.sub(lambda code: _words_for_code(code[1]), sentence).lower().replace("\u2019", "'")
    text = _TICK.sub(" TICK ", _QUOTATION.sub(" QUOTE ", text))
    return " ".join(_DECORATION.sub(" ", text).split())


def _words_for_code(code: str) -> str:
    subjects = dict.fromkeys(check.subject for check in checks_in(code))
    if subjects:
        return " and ".join(_WORD_FOR[subject] for subject in subjects)
    return "test" if re.fullmatch(r"(?:Test[A-Z_]|test_)\w+", code) else "snippet"


def _subjects_claimed(sentence: str) -> list[Subject]:
    claimed: list[Subject] = []
    listed: list[Subject] = []  # Checks named just before, which may share this clause's verb.
    mentioned: list[Subject] = []
    pieces = _BREAK.split(_ASIDE.sub(" ", sentence))
    for joint, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        clause = " ".join(piece.split())
        if grammar.RETRACTION.match(clause):
            return []
        if grammar.HEDGE.search(clause):
            break
        if not clause:
            continue
        if subject := grammar.asserted(clause):
            shared = joint in _LISTING and not grammar.SINGULAR.search(clause)
            claimed += listed if shared else ()
            claimed.append(subject)
        elif listed and joint not in _LISTING and grammar.BARE_SUCCESS.fullmatch(clause):
            claimed += listed
        elif grammar.ALL_OF_THEM.fullmatch(clause):
            claimed += mentioned
        named = grammar.named(clause)
        if not named or joint not in _LISTING:
            listed = []
        if named:
            listed.append(named)
        mentioned = grammar.mentioned(clause) if not named else listed
    return [subject for subject in dict.fromkeys(claimed) if not _admits_failure(sentence, subject)]


def _admits_failure(sentence: str, subject: Subject) -> bool:
    """ "40 tests pass, 2 fail" claims nothing, while "tests pass but lint fails" does."""
    for clause in _BREAK.split(grammar.HARMLESS_FAILURE.sub(" ", sentence).replace("(", ";"))[::2]:
        if grammar.FAILURE.search(clause) and subject in (grammar.mentioned(clause) or [subject]):
            return True
    return False
