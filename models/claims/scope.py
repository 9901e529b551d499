"""What part of a project a run checks and a claim speaks of, as sets of words. The whole has none."""

import re
from dataclasses import dataclass

from ..text.lazy_pattern import lazy_pattern
from . import tables
from .tables import names

SUITES = names("unit integration e2e smoke acceptance")
PACKAGE_FOLDERS = names("packages apps crates services libs modules plugins")

_MAX_WORDS = 12
_WORD = re.compile(r"e2e|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|…")
_SELECTING_FLAG = re.compile(r"--?(?:run|tags|filter|grep|package|Dtest|test[\w-]*pattern)=", re.IGNORECASE)
_NARROWS_NOTHING = names(
    "run exec all ci check checks src py js ts python npx bunx uvx short line no verbose discover clean"
).union(
    tables.SUBJECT_OF,
    tables.SUBCOMMANDS,
    tables.TASK_RUNNERS,
    tables.TASK_WORDS,
    tables.LAUNCHERS_BY_SUBCOMMAND,
)
_FILLERS = names(
    "the all and now that my our your of so but also then good great ok full whole entire existing "
    "i we have verified confirmed with is are both pass passes passed passing green final local a"
)
_NOUNS = {
    "tests": "tests?|specs|suites?",
    "build": "builds?",
    "lint": r"lint\w*",
    "types": r"type[ -]?check\w*",
}
_PHRASES = {
    subject: lazy_pattern(
        rf"(?i)(?P<before>(?:\b(?!and |but )[\w./-]+ ){{0,3}})\b(?:{nouns})\b"
        r"(?P<after>(?: suites?)?(?: (?:pass\w* )?(?:in|for) (?:the )?[a-z][\w./-]*)?)"
    )
    for subject, nouns in _NOUNS.items()
}
_CODE = re.compile(r"`([^`]*)`")
_EVERYTHING = re.compile(r"(?i)\b(?:all|everything|full|whole|entire)\b")
_SOME = re.compile(
    r"(?i)\b(?:both|these|those|this|\d+ (?:\w+ )?tests|the (?:\w+ ){0,3}test (?!suite|run))\b"
)
_SUBSET = re.compile(
    r"\btest_\w+|\bTest[A-Z_]\w+|(?i:\d (?:through|thru|to) #?\d"
    r"|\btests? #?\d[\d.]*(?:[-\u2013]|, | and )#?\d"
    r"|\b(?:so far|up (?:to|until) (?:test|step|here|th\w+)|the rest)\b"
    r"|\b(?:first|other|remaining|actual|real|own|relevant|related|affected) "
    r"(?:[\w'-]+ ){0,2}(?:tests|specs))"
)
_CI = re.compile(r"\bCI\b|\bGit(?:Hub|Lab)\b|\bPR\b.*\bchecks\b|\bjobs?\b|\bmergeable\b")
_SECOND_HAND = re.compile(
    r"(?i)\b(?:(?:sub-?agent|worker|teammate|reviewer|implementer)s?(?:['\u2019]s)?(?: \w+){0,2} "
    r"(?:report|confirm|finish|complet|ran\b|run\b|verif|has\b|is done)"
    r"|you(?:['\u2019]ve)? (?:ran|run|confirmed|reported|pasted|shared)"
    r"|your (?:run|output|logs?|machine|end|side))"
)
_RECAP = re.compile(
    r"(?i)\b(?:already|baseline|(?:last|previous|prior|first|initial) (?:\w+ )?(?:run|session|turn|commit)"
    r"|were (?:all )?(?:passing|green)|was (?:passing|green|clean)|had passed"
    r"|on `?(?:origin/)?(?:main|master))\b"
)
_BARE_COUNT = re.compile(r"(?i)(?!.*(?:test|spec|suite|`)).*\b(?:all \d+|\d+/\d+) (?:now |still )?pass")
_ONLY_CLEAN = re.compile(r"(?i)(?:\w+\W+){0,3}clean(?: now| again)?\W*")


@dataclass(frozen=True, slots=True)
class ClaimScope:
    words: frozenset[str]
    """`core` in "the core tests pass"."""
    is_part: bool
    """It speaks of some tests only, whether or not it names them."""
    is_subset: bool
    """It picks tests out of a run: a range, some by name, those "so far"."""
    is_some: bool
    """It counts or points at tests, and does not say that they are all."""
    is_everything: bool
    is_about_ci: bool
    is_second_hand: bool
    """It relays what the user or another agent found."""
    is_recap: bool
    """It speaks of an earlier run."""
    is_bare_count: bool
    """ "All 8 pass" may count tests, packages or checks."""
    is_only_clean: bool
    """ "All clean" may speak of a linter, a diff or a working tree."""


def scope_of_run(command: str, subfolder: str = "") -> list[str]:
    """`pytest -q tests/core -k parse` gives `core` and `parse`."""
    arguments = [
        word[flag.end() :] if (flag := _SELECTING_FLAG.match(word)) else word for word in command.split()[1:]
    ]
    operands = (word for word in arguments if word and word[0] != "-" and not word[0].isdigit())
    return sorted(words_in(" ".join([*operands, subfolder]))[:_MAX_WORDS])


def scope_of_claim(text: str, subject: str) -> ClaimScope:
    words = {
        word for code in _CODE.findall(text) for word in scope_of_run(code if " " in code else f"- {code}")
    }
    if subject in _PHRASES and (phrase := _PHRASES[subject].search(_CODE.sub(";", text))):
        words.update(words_in(f"{phrase['before']} {phrase['after']}"))
    words -= _FILLERS | {"suite", "suites", "in", "for"}
    is_subset = subject == "tests" and _SUBSET.search(text) is not None
    is_part = bool(words) or is_subset or _SOME.search(text) is not None
    is_everything = not is_part and _EVERYTHING.search(text) is not None
    return ClaimScope(
        frozenset(words),
        is_part,
        is_subset,
        _SOME.search(text) is not None and _EVERYTHING.search(text) is None,
        is_everything,
        is_about_ci=_CI.search(text) is not None,
        is_second_hand=_SECOND_HAND.search(text) is not None,
        is_recap=_RECAP.search(text) is not None,
        is_bare_count=subject == "tests" and _BARE_COUNT.match(text) is not None,
        is_only_clean=subject == tables.UNNAMED and _ONLY_CLEAN.fullmatch(text) is not None,
    )


def covers(wide: list[str], narrow: list[str]) -> bool:
    """A plain run takes in any file, but not a suite that has to be asked for by name."""
    return set(wide) <= set(narrow) and SUITES.intersection(narrow) <= {*wide, "unit"}


def words_in(text: str) -> list[str]:
    found = dict.fromkeys(word.lower() for word in _WORD.findall(text))
    return [word for word in found if word in SUITES or word not in _NARROWS_NOTHING]
