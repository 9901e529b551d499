"""Finds where an agent says that the tests pass, that it builds, or that lint or types are clean.

A wrong claim accuses the agent of something it never said, so the grammar is narrow: a clause has to be a
noun phrase that names a check, then a word for success, then nothing that changes the meaning.
"""

from dataclasses import dataclass

from .prose import own_sentences
from .tables import Subject

# A claim holds one stem of each list, so most messages are dismissed with a few substring searches.
SUBJECT_STEMS = (
    *("test", "spec", "suite", "buil", "compil", "lint", "type", "`"),
    *("ruff", "flake8", "clippy", "vet", "rubocop", "shellcheck", "mypy", "pyright", "tsc", "jest"),
)
SUCCESS_STEMS = (
    *("pass", "green", "clean", "succe", "happy", "ok", "fine", "good", "work", "builds", "compile"),
    *("no ", "zero ", "0 ", "without", "fixed", "resolved", "✅", "✓", "✔", "☑"),
)


@dataclass(frozen=True, slots=True)
class Stated:
    subject: Subject
    sentence: str


def claims_in(text: str) -> list[Stated]:
    """The claims in one assistant message: the first about each subject, as a repeat says nothing new."""
    if not _may_claim(text):
        return []
    from .clauses import claimed_by  # Compiling the grammar would add a tenth to every command's start.

    first: dict[Subject, Stated] = {}
    for sentence in filter(_may_claim, own_sentences(text)):
        for subject in claimed_by(sentence):
            first.setdefault(subject, Stated(subject, sentence))
    return list(first.values())


def _may_claim(text: str) -> bool:
    lowered = text.lower()
    return _holds_any(lowered, SUBJECT_STEMS) and _holds_any(lowered, SUCCESS_STEMS)


def _holds_any(text: str, stems: tuple[str, ...]) -> bool:
    for stem in stems:  # noqa: SIM110  # Twice as fast as `any`.
        if stem in text:
            return True
    return False
