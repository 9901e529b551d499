"""What part of a project a run checks and a claim speaks of, as sets of words. The whole has none."""

import re
from dataclasses import dataclass

from ..text.lazy_pattern import lazy_pattern
from . import tables
from .tables import names

SUITES = names("unit integration e2e smoke acceptance")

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
_SOME = re.compile(r"(?i)\b(?:both|these|those|this|\d+ (?:\w+ )?tests|the test (?!suite))\b")
_CI = re.compile(r"\bCI\b|\bGit(?:Hub|Lab)\b|\bPR\b.*\bchecks\b|\bjobs?\b|\bmergeable\b")


@dataclass(frozen=True, slots=True)
class ClaimScope:
    words: frozenset[str]
    """`core` in "the core tests pass"."""
    is_part: bool
    """It speaks of some tests only, whether or not it names them."""
    is_everything: bool
    is_about_ci: bool


def scope_of_run(command: str, subfolder: str = "") -> list[str]:
    """`pytest -q tests/core -k parse` gives `core` and `parse`."""
    arguments = [
        word[flag.end() :] if (flag := _SELECTING_FLAG.match(word)) else word for word in command.split()[1:]
    ]
    operands = (word for word in arguments if word and word[0] != "-" and not word[0].isdigit())
    return sorted(_words(" ".join([*operands, subfolder]))[:_MAX_WORDS])


def scope_of_claim(text: str, subject: str) -> ClaimScope:
    words = {
        word for code in _CODE.findall(text) for word in scope_of_run(code if " " in code else f"- {code}")
    }
    if subject in _PHRASES and (phrase := _PHRASES[subject].search(_CODE.sub(";", text))):
        words.update(_words(f"{phrase['before']} {phrase['after']}"))
    words -= _FILLERS | {"suite", "suites", "in", "for"}
    is_part = bool(words) or _SOME.search(text) is not None
    is_everything = not is_part and _EVERYTHING.search(text) is not None
    return ClaimScope(frozenset(words), is_part, is_everything, _CI.search(text) is not None)


def covers(wide: list[str], narrow: list[str]) -> bool:
    """A plain run takes in any file, but not a suite that has to be asked for by name."""
    return set(wide) <= set(narrow) and SUITES.intersection(narrow) <= {*wide, "unit"}


def _words(text: str) -> list[str]:
    found = dict.fromkeys(word.lower() for word in _WORD.findall(text))
    return [word for word in found if word in SUITES or word not in _NARROWS_NOTHING]
