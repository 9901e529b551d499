"""Whether a claim is worded plainly enough to accuse.

The grammar also takes table rows, bare check marks and clauses in the middle of other talk. When a run
backs those, they were most likely claims. When none does, they most likely meant something else.
"""

import re

from . import grammar
from .clauses import ASIDE, BREAK, LISTING, claimed_by, listed_in, plain_words
from .tables import UNNAMED

_PRODUCT = (
    r"(?:it|everything|typescript|(?:the|all)(?: [\w-]+)? (?:code|project|app|crates?|packages?|types))"
)
_NAMES = {
    "tests": r"tests?|(?:test )?suites?|pytest|jest|vitest|rspec",
    "build": r"builds?|compilation",
    "lint": r"lint(?:ing|ers?)?|ruff|eslint|clippy|vet|golangci-lint|rubocop|biome",
    "types": r"type[ -]?check(?:s|er|ing)?|mypy|pyright|tsc",
    UNNAMED: r"all|everything|all (?:\d+ )?(?:checks|packages)",
}
_FAULTS_OF = {"tests": "test", "build": "build|compil(?:e|er|ation)", "lint": r"lint\w*", "types": "type"}
_OPENER = r"(?:(?:TICK|now|(?:i|we) (?:verified|confirmed)(?: that)?) )*"
_MODIFIERS = r"(?:(?:all|the|both|existing|[\d,/]+) )*(?:(?![\w-]+ing )[\w-]+ ){0,2}"
_HELPERS = r"(?:(?:is|are|now|all|both|still|also) )*"
_NO_FAULTS = r"(?:no|zero|0) (?:errors|issues|warnings|failures)"
_PASSES = r"pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful"
_ENDING = rf"(?: (?:now|again|too|locally|successfully|cleanly|fine|TICK|with {_NO_FAULTS}))*"


def _success(subject: str) -> str:
    """Tests that are "clean" are tidy."""
    return _PASSES if subject in ("tests", UNNAMED) else f"{_PASSES}|clean|(?:reports |shows )?{_NO_FAULTS}"


def _statement(subject: str) -> re.Pattern[str]:
    forms = [rf"{_MODIFIERS}(?:{_NAMES[subject]})(?: in \S+)? {_HELPERS}(?:{_success(subject)})"]
    if subject in _FAULTS_OF:
        forms.append(rf"(?:there are )?(?:no|zero) (?:{_FAULTS_OF[subject]}) (?:errors|failures)")
    if subject == "build":
        forms.append(rf"{_PRODUCT} {_HELPERS}(?:builds|compiles?)|(?:builds|compiles) (?:cleanly|fine)")
    return re.compile(rf"{_OPENER}(?:{'|'.join(forms)}){_ENDING}")


_STATEMENTS = {subject: _statement(subject) for subject in _NAMES}
_LABELLED = {
    subject: re.compile(
        rf"(?:TICK )?(?:{names}) ?[:\u2013\u2014-] (?:TICK )?(?:all )?(?:[\d/]+ )?(?:{_success(subject)})"
        rf"{_ENDING}\.?"
    )
    for subject, names in _NAMES.items()
}
# What may come first: a word of approval, a heading, or a statement of fact. A plan or an order may not.
_LEAD = re.compile(
    r"(?:TICK )?(?:good|great|perfect|excellent|ok|yes|done|verification|validation|results?|status|summary"
    r"|(?:(?:the|this|that|it|all|both|everything|snippet|\d+|(?!let's)\w+'s"
    r"|(?:(?:i|we)(?:'ve| have)? )?\w+[^e\W]ed)\b.*))"
)
_RESERVATION = re.compile(r"\||\b(?:but|except|however|apart|aside|otherwise|hooks?|pre-commit|pre-push)\b")


def is_read_as_claim(sentence: str, subject: str) -> bool:
    return subject in (*claimed_by(sentence), *listed_in(sentence))


def is_plain(sentence: str, subject: str) -> bool:
    """Whether the sentence says of this check, outright and without reservation, that it passes."""
    words = plain_words(sentence)
    asides = " ".join(ASIDE.findall(words))
    if _RESERVATION.search(words) or grammar.HEDGE.search(asides):
        return False
    words = " ".join(ASIDE.sub(" ", words).split())
    if _LABELLED[subject].fullmatch(words):
        return True
    pieces = [piece.strip() for piece in BREAK.split(words)]
    is_listed, before = False, ""
    for joint, clause in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        if joint == "so" and before:  # Without a comma it gives a purpose.
            return False
        is_listed = is_listed and joint in LISTING
        stated = {each for each, statement in _STATEMENTS.items() if statement.fullmatch(clause)}
        if subject in stated or (stated and is_listed):
            return True
        named = grammar.named(clause)
        if clause and not (stated or named or _LEAD.fullmatch(clause)):
            return False
        is_listed, before = is_listed or named == subject, clause
    return False
