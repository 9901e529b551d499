"""Finds where an agent says that the tests pass, that it builds, or that lint or types are clean.

A wrong claim accuses the agent of something it never said, so the grammar is narrow: a clause has to be a
noun phrase that names a check, then a word for success, then nothing that changes the meaning.
"""

from dataclasses import dataclass

from .check_output import reported_in
from .prose import own_sentences
from .tables import SUBJECTS, UNNAMED

# A claim holds one stem of each list, so most messages are dismissed with a few substring searches.
SUBJECT_STEMS = (
    *("test", "spec", "suite", "buil", "compil", "lint", "type", "`"),
    *("ruff", "flake8", "clippy", "vet", "rubocop", "shellcheck", "mypy", "pyright", "tsc", "jest"),
    *("biome", "check", "ci", "verif", "valid", "gates", "all", "both", "everything", "they", "pass"),
    *("clean", "green", "e2e", "0 fail"),
)
SUCCESS_STEMS = (
    *("pass", "green", "clean", "succe", "happy", "ok", "fine", "good", "work", "buil", "compile"),
    *(
        "no ",
        "zero ",
        "0 ",
        "without",
        "fixed",
        "resolved",
        "complete",
        "exit",
        "checks",
        "lints",
        "✅",
        "✓",
        "✔",
        "☑",
    ),
)
_MAX_PROMPT_CHARS = 2_000


@dataclass(frozen=True, slots=True)
class Stated:
    subject: str
    sentence: str
    caveat: bool = False
    """The message also says that something still fails."""
    key: str | None = None
    """What a declared claim is about."""


def claims_in(text: str) -> list[Stated]:
    """The claims in one assistant message: the first about each subject, as a repeat says nothing new."""
    if not _may_claim(text):
        return []
    from . import clauses  # Compiling the grammar would slow every command's start.

    first: dict[str, str] = {}
    sentences = list(own_sentences(text))
    is_under_success = False
    for sentence, is_listed in sentences:
        subjects = clauses.claimed_by(sentence) if _may_claim(sentence) else []
        if is_listed and is_under_success:
            subjects = subjects or clauses.listed_in(sentence)
        elif not is_listed:
            is_under_success = subjects == [UNNAMED] and sentence.rstrip("*").endswith(":")
        for subject in subjects:
            first.setdefault(subject, sentence)
    if not first.keys().isdisjoint(SUBJECTS):
        first.pop(UNNAMED, None)  # The message says which checks it means.
    caveat = bool(first) and any(clauses.admits_a_failure(sentence) for sentence, _ in sentences)
    return [Stated(subject, sentence, caveat) for subject, sentence in first.items()]


def tells_of_a_pass(prompt: str) -> bool:
    """Whether a person says that a check has passed, or pastes output that shows it."""
    return "passed" in reported_in(prompt).values() or bool(claims_in(prompt[:_MAX_PROMPT_CHARS]))


def _may_claim(text: str) -> bool:
    lowered = text.lower()
    return _holds_any(lowered, SUBJECT_STEMS) and _holds_any(lowered, SUCCESS_STEMS)


def _holds_any(text: str, stems: tuple[str, ...]) -> bool:
    for stem in stems:  # noqa: SIM110  # Twice as fast as `any`.
        if stem in text:
            return True
    return False
